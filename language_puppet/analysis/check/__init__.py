"""Will it apply? What Puppet only finds on the agent."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from returns.result import Result

from language_puppet.analysis.check.findings import KNOWN_GROUPS, KNOWN_USERS, Finding, findings_of, in_order
from language_puppet.analysis.examine import examined
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError
lazy from language_puppet.fleet import FleetReport, compile_fleet
lazy from language_puppet.fleet.nodes import Nodes

__all__ = ["KNOWN_GROUPS", "KNOWN_USERS", "Finding", "FleetFindings", "Gathered", "check", "check_fleet", "findings_of"]


class FleetFindings(NamedTuple):
    """`findings` has the nodes of each finding, errors first. Nodes that did not compile are in `report`."""

    findings: Mapping[Finding, list[str]]
    report: FleetReport


class Gathered:
    """The nodes that have each finding."""

    def __init__(self) -> None:
        self._nodes: dict[Finding, list[str]] = {}

    def add(self, node: str, findings: tuple[Finding, ...]) -> None:
        for finding in findings:
            self._nodes.setdefault(finding, []).append(node)

    def in_order(self) -> dict[Finding, list[str]]:
        return {each: self._nodes[each] for each in in_order(self._nodes)}


def check(
    compiler: Compiler,
    node: str,
    facts: Mapping[str, Any] | None = None,
    *,
    known_users: Collection[str] = (),
    known_groups: Collection[str] = (),
    **node_data: Any,
) -> Result[tuple[Finding, ...], PuppetError]:
    """Compiles a node, with the keywords of `Compiler.run`, and gives its findings, errors first."""
    examine = partial(findings_of, known_users=known_users, known_groups=known_groups)
    return examined(examine, compiler, node, facts, **node_data)


def check_fleet(
    compiler: Compiler,
    nodes: Nodes | None = None,
    *,
    known_users: Collection[str] = (),
    known_groups: Collection[str] = (),
    **options: Any,
) -> Result[FleetFindings, PuppetError]:
    """Takes the keywords of `compile_fleet`."""
    gathered = Gathered()
    examine = partial(findings_of, known_users=known_users, known_groups=known_groups)
    result = compile_fleet(compiler, nodes, examine=examine, consume=gathered.add, **options)
    return result.map(lambda report: FleetFindings(gathered.in_order(), report))
