"""The graph by which an agent orders a catalog."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from language_puppet.analysis.secrets import Secrets
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import Position, place_data
from language_puppet.ruby.agent import Unknown

REFRESHING = frozenset(("notify", "subscribe", "autonotify", "autosubscribe"))


class Edge(NamedTuple):
    """`source` is applied before `target`. `kind` is a metaparameter, an automatic rule, 'generates' or 'contains'.

    On a cycle it can also be 'inside', from a resource to the container that is not done before it is.
    """

    source: RIdentifier
    target: RIdentifier
    kind: str
    position: Position | None

    def __str__(self) -> str:
        if self.kind in ("contains", "inside"):
            return f"{self.source} {'contains' if self.kind == 'contains' else 'is inside'} {self.target}"
        return f"{self.source} {'~>' if self.kind in REFRESHING else '->'} {self.target} ({self.kind})"

    def to_data(self) -> dict[str, Any]:
        return {"source": str(self.source), "target": str(self.target), "kind": self.kind, **place_data(self.position)}


class Graph(NamedTuple):
    """`resources` has those that the agent generates too. `cycles` has a short one for each knot of resources."""

    node: str
    resources: Mapping[RIdentifier, Resource]
    containers: frozenset[RIdentifier]
    edges: tuple[Edge, ...]
    cycles: tuple[tuple[Edge, ...], ...] = ()
    unknown: tuple[Unknown, ...] = ()
    secrets: Secrets = Secrets()

    def parents(self) -> dict[RIdentifier, RIdentifier]:
        """One container for each resource that has any: the last, so that `contain` wins over a stage."""
        return {edge.target: edge.source for edge in self.edges if edge.kind == "contains"}

    def around(self, centre: RIdentifier) -> Graph:
        """A resource, all that it contains, and their direct neighbours."""
        inside = {centre}
        containment = [edge for edge in self.edges if edge.kind == "contains"]
        while more := {edge.target for edge in containment if edge.source in inside} - inside:
            inside |= more
        edges = tuple(edge for edge in self.edges if edge.source in inside or edge.target in inside)
        kept = inside.union(*(edge[:2] for edge in edges))
        return self._replace(resources={rid: each for rid, each in self.resources.items() if rid in kept}, edges=edges)

    def folded(self) -> Graph:
        """Only classes, nodes and stages, each with the edges of the resources in it."""
        kept = {rid: each for rid, each in self.resources.items() if rid.itype in ("Class", "Node", "Stage")}
        parents = self.parents()

        def holder(rid: RIdentifier) -> RIdentifier:
            while rid not in kept and rid in parents:
                rid = parents[rid]
            return rid

        def lifted(edges: tuple[Edge, ...]) -> tuple[Edge, ...]:
            moved = [Edge(holder(edge.source), holder(edge.target), *edge[2:]) for edge in edges]
            return tuple({(*edge[:2], edge.kind == "contains"): edge for edge in moved if edge[0] != edge[1]}.values())

        edges = lifted(self.edges)
        kept |= {rid: self.resources[rid] for edge in edges for rid in edge[:2]}
        return self._replace(resources=kept, edges=edges, cycles=tuple(filter(None, map(lifted, self.cycles))))

    def to_data(self) -> dict[str, Any]:
        return {
            "node": self.node,
            "resources": [
                {"type": rid.itype, "title": rid.iname, "container": rid in self.containers} | place_data(each.position)
                for rid, each in self.resources.items()
            ],
            "edges": [edge.to_data() for edge in self.edges],
            "cycles": [[edge.to_data() for edge in cycle] for cycle in self.cycles],
            "unknown": [each._asdict() | {"resource": str(each.resource)} for each in self.unknown],
        }
