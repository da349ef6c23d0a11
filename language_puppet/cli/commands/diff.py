"""`language-puppet diff`."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import fleet_keywords, fleet_options, fleet_status, nodes_from, show_failures
from language_puppet.cli.options import Options
from language_puppet.cli.report import harmless, listed
lazy from language_puppet.analysis.diff import FleetDiff, Ignoring, checked_out, diff_fleets, read_catalogs
lazy from language_puppet.cli import diff_view
lazy from language_puppet.compiler import Compiler
lazy from language_puppet.errors import PuppetError


@click.command("diff")
@click.argument("old")
@click.argument("new")
@shared.node_options(required=False)
@fleet_options
@shared.environment_options
@click.option("--repo", type=shared.FOLDER, help="The environment's folder in git, for revisions.  [default: .]")
@click.option("--ignore", "rules", multiple=True, metavar="RULE", help="Such as 'File[/tmp/*]' or '*[*].mode'.")
@click.option("--ignore-file", type=click.File(encoding="utf-8-sig", errors="replace"), help="Rules, one on each line.")
@click.option("--tags", is_flag=True, help="Count a change of tags.")
@click.option("--lines", is_flag=True, help="Count a change of file or line.")
@shared.format_option("text", "json", "markdown")
def command(old: str, new: str, form: str, rules: tuple[str, ...], ignore_file: Any, **options: Any) -> None:
    """Show what changes. OLD and NEW are each an environment, catalog JSON, a folder of such, or a git revision."""
    notes: list[str] = []
    with shared.exiting(2):
        listed_rules = [rule for line in ignore_file or () if (rule := line.strip()) and not rule.startswith("#")]
        ignoring = Ignoring([*rules, *listed_rules], tags=not options["tags"], lines=not options["lines"])
        roots = [os.path.abspath(each) for each in (old, new, options["repo"] or ".")]
        sides = [_side(each, roots, options, notes) for each in (old, new)]
    files = [next(iter(side)) for side, given in zip(sides, (old, new)) if os.path.isfile(given)]
    if files:  # a lone catalog stands for the one node, whatever name it has
        node = options["node"] = options["node"] or files[0]
        sides = [
            {node: next(iter(side.values()))} if os.path.isfile(given) else side
            for side, given in zip(sides, (old, new))
        ]
    compiler = next((side for side in sides if isinstance(side, Compiler)), None)
    nodes = nodes_from(compiler, options) if compiler else None
    diff = shared.finished(diff_fleets(sides[0], sides[1], nodes, ignoring, options["node"], **fleet_keywords(options)))
    notes += _gaps(diff)
    if form == "json":
        shared.show_json(diff.to_data() | {"notes": notes})
    elif form == "markdown":
        click.echo(diff_view.markdown(diff, notes))
    else:
        for names, changes in diff.groups:
            heading = [click.style(f"On {listed(names)}", bold=True)] if len(diff.compared) > 1 else []
            click.echo("\n".join([*heading, diff_view.coloured(diff_view.change_lines(changes)), ""]))
        for name, report in diff.reports.items():
            if report.errors():
                click.echo(click.style(f"The {name} side does not compile:", bold=True))
                show_failures(report._replace(unsettled=()), err=False)
        click.echo("\n".join([*(f"warning: {note}" for note in notes), diff_view.summary(diff)]))
    sys.exit(max([int(bool(diff.groups or any(diff.missing.values()))), *map(fleet_status, diff.reports.values())]))


def _gaps(diff: FleetDiff) -> Iterator[str]:
    for name, nodes in diff.missing.items():
        yield from [f"the {name} side has no catalog of {listed(nodes)}"] if nodes else ()
    for name, report in diff.reports.items():
        yield from (
            [f"on the {name} side, exports do not settle for {listed(report.unsettled)}"] if report.unsettled else ()
        )


def _side(given: str, roots: list[str], options: Options, notes: list[str]) -> Any:
    is_environment = any(os.path.exists(f"{given}/{name}") for name in ("manifests", "environment.conf", "modules"))
    if is_environment:
        return _compiler(os.path.abspath(given), roots, options)
    if os.path.exists(given):
        if catalogs := read_catalogs(given):
            return catalogs
        raise PuppetError(f"'{given}' has neither manifests nor catalogs")
    try:
        checkout = click.get_current_context().with_resource(checked_out(given, options["repo"] or "."))
    except PuppetError as error:
        raise error.about(f"'{given}' is no file, folder or git revision") from None
    if checkout.is_pinned_otherwise:
        notes.append(f"{harmless(given)} pins other modules than the working tree, whose modules are used for it")
    working = _compiler(checkout.repository, roots, options)
    return _compiler(checkout.directory, roots, options, modules=checkout.untracked(working.layout.modules))


def _compiler(directory: str, roots: list[str], options: Options, **more: Any) -> Compiler:
    """A folder of `--modulepath` that lies within a side stands for the same folder of each side."""

    def own(folder: str) -> str:
        within = [os.path.relpath(folder, root) for root in sorted(roots, key=len, reverse=True)]
        choices = [f"{directory}/{each}" for each in (*within, folder) if not each.startswith(("..", "/"))]
        return next(filter(os.path.isdir, choices), folder)

    modulepath = options["modulepath"] and [own(folder) for folder in options["modulepath"]]
    return shared.compiler_from(directory, options | {"modulepath": modulepath}, **more)
