"""`language-puppet fuzz`."""

import sys
from typing import Any
lazy import tempfile

import click

from language_puppet.cli import options as shared
from language_puppet.cli.report import counted, harmless, show_error
lazy from language_puppet.environment.facts import read_facts
lazy from language_puppet.testing.differential import RealPuppet
lazy from language_puppet.testing.fuzzing import MARKED_FAIL, Finding, Fuzzer
lazy from language_puppet.testing.project import system_for
lazy from language_puppet.testing.subject import Subject

_HEADINGS = {
    "fault": "The signature allows these, and they do not compile",
    "deliberate": "The code refuses these with fail()",
    "unknown": "Puppet's answer to these is not known",
}


@click.command("fuzz")
@click.argument("directory", type=shared.FOLDER)
@click.argument("name", metavar="CLASS")
@click.option("--os", "system", metavar="NAME-RELEASE", help="Facts of this system, not of one in metadata.json.")
@click.option("--facts", type=shared.FILE, help="Facts from a file, as JSON or YAML.")
@click.option("--pre", default="", metavar="CODE", help="Code to run before the class is declared.")
@click.option("--title", default="example", show_default=True, help="The title, for a defined type.")
@click.option("--examples", type=click.IntRange(1), default=500, show_default=True, help="How many to try.")
@click.option("--seed", type=int, default=0, show_default=True, help="Another seed tries other examples.")
@click.option("--confirm", metavar="RUBY", help="Ask real Puppet about each, with a Ruby that can require 'puppet'.")
@shared.code_options
@shared.format_option("text", "json")
def command(directory: str, name: str, form: str, confirm: str | None, **options: Any) -> None:
    """Find parameters that CLASS allows and cannot compile. DIRECTORY is a module or a control repo.

    CLASS may be a defined type too.
    """
    _prepare_hypothesis()
    with shared.exiting(2):
        subject = _subject(directory, options)
        fuzzer = _fuzzer(subject, name, options)
        real = confirm and click.get_current_context().with_resource(RealPuppet(confirm, subject.compiler))
        findings = [fuzzer.checked(each, real) if real else each for each in fuzzer]
    findings.sort(key=lambda each: each.error.position or ())
    (_show_json if form == "json" else _show_text)(fuzzer, findings)
    kinds = {finding.kind for finding in findings}
    sys.exit(1 if "fault" in kinds else 3 if "unknown" in kinds else 0 if fuzzer.search.passed else 1)


def _prepare_hypothesis() -> None:
    """It would keep its files in the current folder."""
    try:
        from hypothesis.configuration import set_hypothesis_home_dir
    except ImportError:
        raise click.UsageError("fuzz needs the extra 'testing': pip install '.[testing]'") from None
    set_hypothesis_home_dir(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))


def _subject(directory: str, options: shared.Options) -> Subject:
    def opener(directory: str, modulepath: list[str] | None, **more: Any) -> Any:
        return shared.compiler_from(directory, options | {"modulepath": modulepath}, functions=MARKED_FAIL, **more)

    return click.get_current_context().with_resource(Subject(directory, options["modulepath"], opener=opener))


def _fuzzer(subject: Subject, name: str, options: shared.Options) -> Fuzzer:
    if options["facts"] and options["system"]:
        raise click.UsageError("give --facts or --os, not both")
    system = options["system"] or system_for(name, subject.compiler.layout)
    facts = subject.facts(read_facts(options["facts"]) if options["facts"] else system)
    return Fuzzer(subject, name, facts, **{key: options[key] for key in ("title", "pre", "examples", "seed")})


def _show_text(fuzzer: Fuzzer, findings: list[Finding]) -> None:
    for kind, heading in _HEADINGS.items():
        if chosen := [each for each in findings if each.kind == kind]:
            click.secho(f"# {heading}\n", bold=True)
        for finding in chosen:
            click.echo(harmless(finding.code))
            show_error(finding.error, err=False)
            click.echo("" if finding.confirmed is None else harmless(f"  Real Puppet {_verdict(finding)}\n"))
    for name, reason in fuzzer.signature.unvaried.items():
        click.echo(harmless(f"${name} was not varied: {reason}"))
    faults = sum(finding.kind == "fault" for finding in findings)
    search = fuzzer.search
    click.echo(f"{counted(faults, 'fault')}; {search.passed:,} of {counted(search.tried, 'example')} compiled")


def _verdict(finding: Finding) -> str:
    if finding.confirmed:
        return "refuses it too."
    return f"refuses it, but not as we do: {finding.puppet_says}" if finding.puppet_says else "compiles it."


def _show_json(fuzzer: Fuzzer, findings: list[Finding]) -> None:
    listed = [each._asdict() | {"error": each.error.to_data()} for each in findings]
    counts = {"examples": fuzzer.search.tried, "compiled": fuzzer.search.passed}
    shared.show_json({**counts, "findings": listed, "not_varied": fuzzer.signature.unvaried})
