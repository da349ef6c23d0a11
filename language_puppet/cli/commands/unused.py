"""`language-puppet unused`."""

import sys
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import fleet_keywords, fleet_options, fleet_status, narrowed, nodes_from, show_failures
from language_puppet.cli.report import counted, exit_status, harmless, show_error
lazy from language_puppet.analysis.unused import find_unused


@click.command("unused")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options(required=False)
@fleet_options
@shared.environment_options
@click.option("--module", "modules", multiple=True, help="Search this module, instead of the environment's own.")
@shared.format_option("text", "json")
def command(directory: str, modules: tuple[str, ...], form: str, **options: Any) -> None:
    """List the classes, defines, functions, templates and Hiera keys that no node reached."""
    compiler = shared.compiler_from(directory, options)
    nodes = nodes_from(compiler, options)
    unused, _, report, unread = shared.finished(
        find_unused(compiler, nodes, modules=modules, only=options["node"], **fleet_keywords(options))
    )
    report = narrowed(report, options["node"])
    if form == "json":
        errors = report.to_data()["errors"] + [each.to_data() | {"nodes": []} for each in unread]
        shared.show_json({"unused": [each.to_data() for each in unused], "errors": errors})
    else:
        for each in unused:
            place = each.position._replace(column=0)
            click.echo(f"{each.kind} {harmless(each.name)}" + click.style(f"  # {harmless(str(place))}", dim=True))
        for error in unread:
            show_error(error, err=False)
        show_failures(report, err=False)
        failed = sum(bool(each.error) for each in report.nodes)
        doubt = f"; {counted(failed, 'node')} did not compile, and may need some of them" if failed else ""
        click.echo(f"{len(unused):,} not reached by {counted(len(report.nodes) - failed, 'node')}{doubt}")
    sys.exit(max([int(bool(unused)), fleet_status(report), *map(exit_status, unread)]))
