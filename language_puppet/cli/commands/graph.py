"""`language-puppet graph`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import examine_nodes, fleet_options, fleet_status, show_failures
from language_puppet.cli.report import counted, harmless
from language_puppet.errors import PuppetError, did_you_mean
lazy from language_puppet.analysis.check.findings import unchecked
lazy from language_puppet.analysis.graph import render
lazy from language_puppet.analysis.graph.build import built
lazy from language_puppet.catalog.resource import RIdentifier
lazy from language_puppet.compiler import Compiler
lazy from language_puppet.interpreter.monad import Run
lazy from language_puppet.interpreter.reader import InterpreterReader


class _Drawing(NamedTuple):
    text: str
    cycles: int
    notes: tuple[str, ...]


@click.command("graph")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options(required=False)
@fleet_options
@shared.environment_options
@shared.format_option("text", "json", "dot", "graphml", "svg", "html")
@click.option("--around", metavar="TYPE[TITLE]", help="Only this resource, what it contains, and their neighbours.")
@click.option("--fold", is_flag=True, help="Only classes and stages, with the edges of what is in them.")
@click.option("--out", type=click.Path(file_okay=False), help="Write each graph there as NODE.FORMAT.")
def command(directory: str, form: str, around: str | None, fold: bool, out: str | None, **options: Any) -> None:
    """Show the graph by which the agent would order a catalog."""
    node, facts = options["node"], options["facts_dir"]
    if out and facts and os.path.realpath(out) == os.path.realpath(facts):
        raise click.UsageError("--out would put the graphs among the facts in --facts-dir")
    if not node and not out and (facts or options["store"]):
        raise click.UsageError("a fleet's graphs need --out, or --node to choose one")
    compiler = shared.compiler_from(directory, options)
    statuses = [0]
    notes = dict[str, None]()

    def show(name: str, drawing: _Drawing) -> None:
        _write(drawing.text, out, f"{name}.{'txt' if form == 'text' else form}")
        notes.update(dict.fromkeys(drawing.notes))
        statuses.append(min(drawing.cycles, 1))
        if drawing.cycles:
            click.echo(f"{harmless(name)} has {counted(drawing.cycles, 'dependency cycle')}", err=True)

    if report := examine_nodes(compiler, options, partial(_draw, form, around, fold), show, unanswered=2):
        show_failures(report)
        statuses.append(fleet_status(report))
    for note in notes:
        click.echo(f"note: {harmless(note)}", err=True)
    sys.exit(max(statuses))


def _draw(
    form: str, around: str | None, fold: bool, compiler: Compiler, reader: InterpreterReader, run: Run[Any]
) -> _Drawing:
    graph, agent = built(compiler, reader, run)
    part = graph
    if around:
        type_name, title = RIdentifier.parse(around)
        if not (centre := agent.find(type_name, title) or agent.find(type_name, title.strip("'\""))):
            raise PuppetError(f"the catalog has no {around}{did_you_mean(around, map(str, graph.resources))}")
        part = graph.around(centre)
    text = render(part.folded() if fold else part, form)
    return _Drawing(text, len(graph.cycles), tuple(each.message for each in unchecked(graph)))


def _write(text: str, folder: str | None, name: str) -> None:
    if folder is None:
        sys.stdout.buffer.write(text.encode())
        return
    if "/" in name or "\0" in name:
        raise click.UsageError(f"{name!r} cannot be the name of a file")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, name).touch(0o600)  # a page holds attributes, marked as secret or not
        Path(folder, name).write_text(text, encoding="utf-8")
    except OSError as fault:
        raise click.UsageError(f"{fault.filename} cannot be written: {fault.strerror}") from None
