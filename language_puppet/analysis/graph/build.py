"""From a catalog to its graph, in the agent's order: generated resources, stated edges, then automatic ones."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from language_puppet.analysis.graph.agent import Agent, texts
from language_puppet.analysis.graph.autorequires import CoreRules
from language_puppet.analysis.graph.cycles import cycles, expanded
from language_puppet.analysis.graph.model import REFRESHING, Edge, Graph
from language_puppet.analysis.secrets import Secrets
from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.native import RELATIONSHIPS
from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.compiler import Compiler
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.monad import InterpreterMonad, Run, answer
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.ruby.agent import ModuleRules
from language_puppet.values.model import Hash, Sensitive, Symbol, flatten, holds_secret

_COMES_FIRST = ("before", "notify", "autobefore", "autonotify")
_MOST_GENERATIONS = 100


def built(compiler: Compiler, reader: InterpreterReader, run: Run[Compiled]) -> tuple[Graph, Agent]:
    action: InterpreterMonad[Any] = InterpreterMonad(
        lambda reader, state: (_Builder(reader, state, Secrets.of(run)).build(run.result.unwrap()), state)
    )
    graph, agent = answer(compiler.perform(action, reader, run.state).result)
    return graph, agent


def place_of(resource: Resource, attribute: str) -> Position | None:
    binding = resource.bindings.get(attribute)
    return (binding and binding.position) or resource.position


def references(resource: Resource, metaparameter: str) -> list[RIdentifier]:
    binding = resource.bindings.get(metaparameter)
    return [RIdentifier.parse(str(each)) for each in flatten([binding.value]) if each] if binding else []


class _Builder:
    def __init__(self, reader: InterpreterReader, state: InterpreterState, secrets: Secrets) -> None:
        self._agent = agent = Agent(reader, secrets)
        self._modules = ModuleRules(reader, state, agent.is_windows, agent.find)
        self._order: dict[tuple[RIdentifier, RIdentifier], Edge] = {}
        self._containment: list[Edge] = []
        self._contain_calls = {
            (state.resources[outer].rid, state.resources[inner].rid): position
            for outer, inner, _, position in state.declarations.containment
        }

    def build(self, compiled: Compiled) -> tuple[Graph, Agent]:
        agent, catalog = self._agent, compiled.catalog
        for links in compiled.edges.values():
            for source, target, kind, position in links:
                if (source, target) not in self._order or kind.value in REFRESHING:
                    self._order[source, target] = Edge(source, target, kind.value, position)
        for outer, inner in catalog.containment:
            declared = place_of(catalog[inner], "stage") if outer.itype == "Stage" else catalog[inner].position
            self._containment.append(
                Edge(outer, inner, "contains", self._contain_calls.get((outer, inner)) or declared)
            )
        fresh = list(catalog.values())
        agent.add(fresh)
        for _ in range(_MOST_GENERATIONS):
            if not (fresh := self._generation(fresh)):
                break
        else:
            raise PuppetError(f"{fresh[0].rid.itype} resources generate others without end", kind="limit")
        for edge in self._automatic():
            self._unless_related(edge)
        containers = frozenset(
            rid for rid in agent.resources if agent.methods(rid.itype).name in ("", "stage", "component")
        )
        edges = (*self._containment, *self._order.values())
        found = tuple(sorted(cycles(expanded(edges, containers)), key=lambda cycle: cycle[0][:3]))
        unknown = tuple(self._modules.unknown)
        return Graph(catalog.node, agent.resources, containers, edges, found, unknown, agent.secrets), agent

    def _unless_related(self, edge: Edge) -> None:
        """Only a direct edge, either way, keeps an automatic one out. That is how an autorequire can close a cycle."""
        if (edge.target, edge.source) not in self._order:
            self._order.setdefault((edge.source, edge.target), edge)

    def _generation(self, resources: list[Resource]) -> list[Resource]:
        """Hands resources to the modules' types, and gives the new ones that they generate."""
        agent = self._agent
        for rid, key in self._modules.add(resources):
            if (methods := agent.methods(rid.itype)).ruby_type and methods.is_isomorphic:
                agent.know(rid, key)
        first_containers = {edge.target: edge.source for edge in reversed(self._containment)}
        fresh = []
        for maker, type_name, title, attributes, comes_first in self._modules.generated(resources[0].rid):
            position = agent.resources[maker].position
            if not (rid := agent.find(type_name, title)):
                made = self._generated(agent.resources[maker], RIdentifier.of(type_name, title), attributes)
                fresh.append(made)
                agent.add([made])
                rid = made.rid
                if maker in first_containers:
                    self._containment.append(Edge(first_containers[maker], rid, "contains", position))
                for edge in self._stated(made):
                    self._order[edge.source, edge.target] = edge
            earlier, later = (rid, maker) if comes_first else (maker, rid)
            self._unless_related(Edge(earlier, later, "generates", position))
        return fresh

    def _generated(self, maker: Resource, rid: RIdentifier, attributes: Hash) -> Resource:
        """Ruby saw secrets in the clear. Where one may be in play, only the maker's open values are left open."""
        open_values = (maker.rid.iname, *maker.attributes.values())
        made = tuple(texts((rid.iname, *attributes.values())))
        has_secret = holds_secret(open_values) or self._agent.secrets.guarded(made) != made
        bindings = {}
        for name, value in attributes.items():
            is_open = not has_secret or value in open_values or name in RELATIONSHIPS
            value = str(value) if type(value) is Symbol else value
            bindings[name] = Binding(value if is_open else Sensitive(value), place_of(maker, name))
        if has_secret and rid.iname not in open_values:
            rid = RIdentifier(rid.itype, f"number {len(self._agent.resources)}, generated by {maker.rid}")
        return Resource(rid, bindings, maker.tags, maker.position, "compilable_type")

    def _stated(self, made: Resource) -> Iterator[Edge]:
        for kind in RELATIONSHIPS:
            for reference in references(made, kind):
                if other := self._agent.find(*reference):
                    yield _edge(made.rid, kind, other, made.position)

    def _automatic(self) -> Iterator[Edge]:
        agent, core, by_modules = self._agent, CoreRules(self._agent), defaultdict(list)
        for rid, kind, other in self._modules.relationships():
            by_modules[rid].append(_edge(rid, kind, other, agent.resources[rid].position))
        for rid, resource in agent.resources.items():
            for attribute, other in core.required_by(resource):
                yield Edge(other, rid, "autorequire", place_of(resource, attribute))
            yield from by_modules.get(rid, ())


def _edge(rid: RIdentifier, kind: str, other: RIdentifier, position: Position | None) -> Edge:
    return Edge(rid, other, kind, position) if kind in _COMES_FIRST else Edge(other, rid, kind, position)
