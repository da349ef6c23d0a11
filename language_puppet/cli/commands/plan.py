"""`language-puppet plan`."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import IO, Any
lazy import json

import click

from language_puppet.cli import options as shared
from language_puppet.cli.report import counted, exit_status, harmless, show_error, show_log
lazy from language_puppet.executors.scripted import ScriptedExecutor
lazy from language_puppet.executors.ssh import SshExecutor
lazy from language_puppet.functions.plans.executor import Event, Finished, Job, Started, concealed
lazy from language_puppet.functions.plans.messages import message_text
lazy from language_puppet.functions.plans.running import Typed
lazy from language_puppet.interpreter.monad import Run
lazy from language_puppet.interpreter.state import LogEntry
lazy from language_puppet.plans import PlanFailure, plain
lazy from language_puppet.plans.project import NoPuppetDB, project_concurrency


@click.command("plan")
@click.argument("name")
@click.argument("parameters", nargs=-1, metavar="[KEY=VALUE]...", callback=shared.pairs)
@click.option("--project", type=shared.FOLDER, default=".", show_default=True, help="The project or environment.")
@click.option("--targets", "-t", multiple=True, metavar="A,B", help="For the plan's $targets or $nodes.")
@click.option("--params", type=click.File("rb"), help="Parameters as JSON; '-' is standard input. Use it for secrets.")
@click.option("--inventory", type=shared.FILE, help="In place of the project's inventory.yaml.")
@click.option("--known-hosts", type=shared.FILE, help="In place of ~/.ssh/known_hosts.")
@click.option("--concurrency", type=click.IntRange(1), help="The most jobs at once: the project's setting, or 100.")
@click.option("--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="The limit for one job.")
@click.option("--dry-run", is_flag=True, help="Reach no target: list the jobs, and take each as done, with no output.")
@click.option("--verbose", "-v", is_flag=True, help="Show each job's output too.")
@shared.format_option("text", "json")
@shared.code_options
@shared.store_options
def command(name: str, parameters: dict[str, str], project: str, form: str, **options: Any) -> None:
    """Run the plan NAME. Progress goes to standard error, and what the plan returns to standard output."""
    shown: dict[int, Event] = {}

    def progress(event: Event) -> None:
        if isinstance(event, LogEntry):
            shown[id(event)] = event
        _show_event(event, options["verbose"], options["dry_run"])

    compiler = shared.compiler_from(project, options)
    usual = os.path.join(project, "inventory.yaml")
    if not options["store"]:
        compiler.store = NoPuppetDB()
    inventory = options["inventory"] or (usual if os.path.exists(usual) else None)
    with shared.exiting():
        given = _read_parameters(options["params"]) | {key: Typed(text) for key, text in parameters.items()}
        if options["dry_run"]:
            executor: Any = ScriptedExecutor(inventory, progress=progress)
        else:
            limits = {key: options[key] for key in ("known_hosts", "timeout")}
            limits["concurrency"] = options["concurrency"] or project_concurrency(project)
            executor = SshExecutor(inventory, progress=progress, **limits)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with executor:
            run = compiler.plan_run(name, given, executor, targets=",".join(options["targets"]) or None)
    except KeyboardInterrupt:
        click.echo("interrupted: the jobs under way were stopped", err=True)
        sys.exit(130)
    for entry in run.logs:
        if id(entry) not in shown:
            show_log(entry)
    _show_end(run, form, executor.calls if options["dry_run"] else None)


def _read_parameters(file: IO[bytes] | None) -> dict[str, Any]:
    try:
        given = json.load(file) if file else {}
    except ValueError as fault:
        raise click.UsageError(f"--params is not valid JSON: {fault}") from None
    if not isinstance(given, dict):
        raise click.UsageError("--params must hold a JSON object")
    return given


def _show_event(event: Event, is_verbose: bool, is_dry: bool) -> None:
    if isinstance(event, Started):
        line = f"{harmless(event.description)} on {counted(len(event.jobs), 'target')}"
        click.secho(line, bold=True, err=True)
    elif isinstance(event, Finished):
        job, error = event.job, event.value.get("_error")
        word = click.style("failed", fg="red") if error else click.style("not run" if is_dry else "ok", fg="green")
        subject = job.label if job.action in ("write", "delete") else job.target.safe_name
        said = error["msg"] if error else event.value.get("_output") if job.action == "apply" else None
        lines = [f"{harmless(subject)}: {word}" + (f": {harmless(said)}" if said else "")]
        if (is_verbose or error) and job.action in ("command", "script", "task"):
            output = event.value.get("merged_output" if is_verbose else "stdout", event.value.get("_output"))
            shown = event.value.without(["_error"]) or "" if output is None else output
            lines += harmless(message_text(concealed(shown, job.secrets))).splitlines()
        click.echo("  " + "\n".join(lines).replace("\n", "\n    "), err=True)
    elif event.level not in ("message", "verbose"):
        show_log(event)
    elif is_verbose or event.level == "message":
        click.echo(harmless(event.message), err=True)


def _show_end(run: Run[Any], form: str, not_run: Sequence[Job] | None) -> None:
    error, value = run.result.swap().value_or(None), run.result.value_or(None)
    if form == "json":
        data = {"status": "failure" if error else "success", "value": plain(value)}
        if error:
            data["error"] = error.to_data() | ({"failure": plain(error.data)} if isinstance(error, PlanFailure) else {})
        if not_run is not None:
            data["jobs"] = [{"target": job.target.safe_name, "job": job.label} for job in not_run]
        shared.show_json(data)
    elif value is not None:
        click.echo(harmless(message_text(value)))
    if error:
        show_error(error)
        sys.exit(exit_status(error))
