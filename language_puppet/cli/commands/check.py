"""`language-puppet check`."""

import sys
from collections import Counter
from functools import partial
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import examine_nodes, fleet_options, fleet_status, show_failures
from language_puppet.cli.report import counted, harmless, listed
from language_puppet.errors import Position
lazy from language_puppet.analysis.check import Finding, Gathered, findings_of

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def _names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in given for name in names.split(",")]


@click.command("check")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options(required=False)
@fleet_options
@shared.environment_options
@click.option(
    "--known-users", "users", multiple=True, metavar="A,B", callback=_names, help="Users that need no resource."
)
@click.option(
    "--known-groups", "groups", multiple=True, metavar="A,B", callback=_names, help="Groups that need no resource."
)
@shared.format_option("text", "json")
def command(directory: str, form: str, users: list[str], groups: list[str], **options: Any) -> None:
    """Find what only the agent would: cycles, refused values, missing sources."""
    node, gathered = options["node"], Gathered()
    examine = partial(findings_of, known_users=users, known_groups=groups)
    report = examine_nodes(shared.compiler_from(directory, options), options, examine, gathered.add)
    findings = gathered.in_order()
    counts = Counter[str](each.level for each in findings)
    if form == "json":
        failures = report.to_data() if report else {"errors": [], "unsettled": []}
        found = [each.to_data() | {"nodes": names} for each, names in findings.items()]
        shared.show_json({"findings": found, "errors": failures["errors"], "unsettled": failures["unsettled"]})
    else:
        for finding, names in findings.items():
            click.echo(_text(finding) + ("" if node else f"\n  on {listed(names)}"))
        if report:
            show_failures(report, err=False)
        failed = sum(bool(each.error) for each in report.nodes) if report else 0
        totals = [counted(counts[level], level) for level in _COLOURS]
        totals += [f"{counted(failed, 'node')} did not compile"] if failed else []
        subject = counted(len(report.nodes), "node") if report and not node else harmless(node)
        click.echo(f"{subject}: {', '.join(totals)}")
    sys.exit(max(min(counts["error"], 1), fleet_status(report)))


def _text(finding: Finding) -> str:
    def at(position: Position | None, indent: str) -> list[str]:
        return [click.style(f"{indent}at {harmless(position.file)}:{position.line}", dim=True)] if position else []

    label = click.style(f"{finding.level}: ", fg=_COLOURS[finding.level], bold=True)
    lines = [label + harmless(f"{finding.resource}: {finding.message}" if finding.resource else finding.message)]
    lines += at(finding.position, "  ")
    for edge in finding.path:
        lines += [f"  {harmless(str(edge))}", *at(edge.position, "    ")]
    return "\n".join(lines)
