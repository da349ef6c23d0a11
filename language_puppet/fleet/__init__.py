"""Many nodes at once, which collect each other's exports. A command on one node imports no executor."""

lazy from language_puppet.environment.facts import NodeData
lazy from language_puppet.fleet.nodes import FactsFolder, StoredNodes
lazy from language_puppet.fleet.report import FleetReport, NodeResult
lazy from language_puppet.fleet.rounds import compile_fleet

__all__ = ["FactsFolder", "FleetReport", "NodeData", "NodeResult", "StoredNodes", "compile_fleet"]
