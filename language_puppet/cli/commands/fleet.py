"""`language-puppet fleet`."""

import os
import sys
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import fleet_keywords, fleet_options, fleet_status, nodes_from, show_failures
from language_puppet.cli.options import FOLDER, finished, show_json
from language_puppet.cli.report import counted, listed, show_log
lazy from language_puppet.fleet import compile_fleet


@click.command("fleet")
@click.argument("directory", type=FOLDER)
@fleet_options
@shared.environment_options
@click.option(
    "--out", type=click.Path(file_okay=False), help="Write each catalog there as NODE.json, secrets included."
)
@click.option("--commit", is_flag=True, help="Put the catalogs and facts in the store, once the exports have settled.")
@shared.format_option("text", "json", "junit")
def command(directory: str, out: str | None, form: str, **options: Any) -> None:
    """Compile many nodes, which collect each other's exports."""
    if out and options["facts_dir"] and os.path.realpath(out) == os.path.realpath(options["facts_dir"]):
        raise click.UsageError("--out would overwrite the facts in --facts-dir")
    compiler = shared.compiler_from(directory, options)
    nodes = nodes_from(compiler, options)
    report = finished(compile_fleet(compiler, nodes, out=out, commit=options["commit"], **fleet_keywords(options)))
    if form == "json":
        show_json(report.to_data())
    elif form == "junit":
        click.echo(report.to_junit())
    else:
        for entry, names in report.warnings():
            show_log(entry, err=False)
            click.echo(f"  on {listed(names)}")
        show_failures(report, err=False)
        failed = sum(bool(each.error) for each in report.nodes)
        click.echo(
            f"{counted(len(report.nodes), 'node')}: {len(report.nodes) - failed} compiled, {failed} failed, "
            f"in {counted(report.rounds, 'round')} and {report.seconds:.1f} s"
        )
    sys.exit(fleet_status(report))
