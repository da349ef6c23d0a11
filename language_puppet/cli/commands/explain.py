"""`language-puppet explain`."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import examine_nodes, fleet_options, fleet_status, show_failures, show_grouped
from language_puppet.cli.report import harmless, listed
from language_puppet.errors import Position
lazy from language_puppet.analysis.explain import Explanation, NotInCatalog, Origin, explanation_of
lazy from language_puppet.pcore.base import written

_WIDEST_VALUE = 100


@click.command("explain")
@click.argument("directory", type=shared.FOLDER)
@click.argument("resource")
@click.argument("attribute", required=False)
@shared.node_options(required=False)
@fleet_options
@shared.environment_options
@click.option("--versus", "other", metavar="RESOURCE", help="Tell why it comes before or after this one.")
@shared.format_option("text", "json")
def command(directory: str, resource: str, attribute: str | None, other: str | None, form: str, **options: Any) -> None:
    """Tell what declared a resource, such as 'File[/etc/motd]', and what set each of its attributes."""
    examine = partial(explanation_of, resource=resource, attribute=attribute, other=other)
    compiler, found = shared.compiler_from(directory, options), dict[str, Any]()

    def keep(node: str, explanation: Explanation) -> None:
        found[node] = explanation.to_data() if form == "json" else "\n".join(_lines(explanation))

    if report := examine_nodes(compiler, options, examine, keep, trace=True):
        if lacking := [each.node for each in report.nodes if found and isinstance(each.error, NotInCatalog)]:
            click.echo(f"nothing to explain on {listed(lacking)}", err=True)
            others = tuple(each for each in report.nodes if not isinstance(each.error, NotInCatalog))
            report = report._replace(nodes=others)
        found |= {node: error for error, nodes in report.errors() for node in nodes}
        show_failures(report._replace(nodes=()))
    show_grouped(found, form, is_one=bool(options["node"]))
    sys.exit(fleet_status(report))


def _line(text: str, position: Position | None) -> str:
    place = f"  # {position._replace(column=0)}" if position else ""
    return harmless(text).replace("\n", "\\n") + click.style(harmless(place), dim=True)


def _lines(explanation: Explanation) -> Iterator[str]:
    first, *rest = explanation.chain
    yield click.style(_line(*first), bold=True)
    for text, position in rest:
        yield _line(f"  {'declared in ' * text[0].isupper()}{text}", position)
    for name, origins in explanation.attributes.items():
        yield click.style(harmless(name), bold=True) + ("" if origins else " is not set")
        for place, origin in enumerate(origins):
            is_added_to = place and origins[place - 1].kind == "arrow"
            yield from _origin_lines(origin, "  ", "added to " if is_added_to else "instead of " if place else "")
    if explanation.order == "unrelated":
        yield harmless(f"nothing orders it and {explanation.other}, so the agent follows the manifests' order")
    elif explanation.edges:
        yield click.style(
            harmless(f"{explanation.order} {explanation.other}" if explanation.order else "ordering"), bold=True
        )
        yield from (_line(f"  {edge}", edge.position) for edge in explanation.edges)


def _origin_lines(origin: Origin, indent: str, lead: str) -> Iterator[str]:
    value = written(origin.value)
    value = value if len(value) <= _WIDEST_VALUE else f"{value[: _WIDEST_VALUE - 3]}..."
    source = origin.name if origin.kind == "variable" else f"{origin.kind} {origin.name}".strip()
    yield _line(f"{indent}{lead}{source}: {value}", origin.position)
    for each in origin.uses:
        yield from _origin_lines(each, f"{indent}  ", "from ")
