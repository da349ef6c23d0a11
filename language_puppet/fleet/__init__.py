"""Many nodes at once, which collect each other's exports. A command on one node imports no executor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from language_puppet.lazy import exports

if TYPE_CHECKING:
    from language_puppet.environment.facts import NodeData as NodeData
    from language_puppet.fleet.nodes import FactsFolder as FactsFolder
    from language_puppet.fleet.nodes import StoredNodes as StoredNodes
    from language_puppet.fleet.report import FleetReport as FleetReport
    from language_puppet.fleet.report import NodeResult as NodeResult
    from language_puppet.fleet.rounds import compile_fleet as compile_fleet

_EXPORTS = {"nodes": "FactsFolder NodeData StoredNodes", "report": "FleetReport NodeResult", "rounds": "compile_fleet"}
__all__, __getattr__ = exports(__name__, _EXPORTS)
