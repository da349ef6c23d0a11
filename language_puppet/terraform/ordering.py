"""From relationships and containment to the least `depends_on` that keeps Puppet's order."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from itertools import chain, islice
from typing import NamedTuple

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import RIdentifier
from language_puppet.errors import Position
from language_puppet.terraform.graphs import in_order

MANY = 20
Vertex = tuple[RIdentifier, str]  # a container has a "before" and an "after"; any other resource is one vertex, ""
Graph = dict[Vertex, dict[Vertex, Position | None]]  # to what comes just before, and the relationship's place


class _Done(NamedTuple):
    """What is complete at a vertex: the `latest` addresses by their numbers, and a bit for each that these imply."""

    latest: Mapping[int, str]
    implied: int


class Ordering(NamedTuple):
    depends_on: dict[RIdentifier, list[str]]
    barriers: dict[str, list[str]]


def ordering(
    compiled: Compiled,
    addresses: Mapping[RIdentifier, str],
    outputs: Collection[RIdentifier],
    barrier_name: Callable[[str], str],
) -> Ordering:
    """Only `addresses` can be depended on; order passes through everything else.

    Where many wait for many, they wait for one barrier instead, or the lists would grow as their product.
    """
    graph = _graph(compiled)
    order = in_order(
        graph,
        lambda vertex: (str(vertex[0]), compiled.catalog[vertex[0]].position),
        lambda earlier, later: graph[later][earlier],
    )
    waiting = _waiting(graph, order, addresses, outputs)
    uses = Counter(chain.from_iterable(graph.values()))
    result, done = Ordering({}, {}), dict[Vertex, _Done]()
    for number, vertex in enumerate(order):
        rid, side = vertex
        here = _merged([done[each] for each in graph[vertex]])
        if address := addresses.get(rid):
            result.depends_on[rid] = list(here.latest.values())
        elif len(here.latest) > MANY and len(waiting[vertex]) > MANY:
            address = f"terraform_data.{barrier_name(f'{side} {rid}')}"
            result.barriers[address] = list(here.latest.values())
        if rid in outputs:
            result.depends_on[rid] = [address] if address else list(here.latest.values())
        if uses[vertex]:
            done[vertex] = _Done({number: address}, here.implied | _bits(here.latest)) if address else here
        for each in graph[vertex]:  # or a long chain would keep a long number for each of its links
            uses[each] -= 1
            if not uses[each]:
                del done[each]
    return result


def _graph(compiled: Compiled) -> Graph:
    catalog = compiled.catalog
    containers = {outer for outer, _ in compiled.catalog.containment}
    first = {rid: (rid, "before" if rid in containers else "") for rid in catalog}
    last = {rid: (rid, "after" if rid in containers else "") for rid in catalog}
    graph: Graph = {vertex: {} for rid in catalog for vertex in (first[rid], last[rid])}
    for outer, inner in catalog.containment:
        graph[first[inner]][first[outer]] = graph[last[outer]][last[inner]] = None
    for link in chain.from_iterable(compiled.edges.values()):
        graph[first[link.link_dst]][last[link.link_src]] = link.link_pos
    return graph


def _waiting(
    graph: Graph, order: list[Vertex], addresses: Collection[RIdentifier], outputs: Collection[RIdentifier]
) -> dict[Vertex, set[RIdentifier]]:
    """The blocks that would list what is complete at each vertex, or enough of them to tell that there are many."""
    waiting: dict[Vertex, set[RIdentifier]] = {vertex: set() for vertex in order}
    for vertex in reversed(order):
        if (rid := vertex[0]) in outputs:
            waiting[vertex].add(rid)
        for earlier in graph[vertex]:
            if len(waiting[earlier]) <= MANY:
                waiting[earlier].update([rid] if rid in addresses else islice(waiting[vertex], MANY + 1))
    return waiting


def _merged(earlier: list[_Done]) -> _Done:
    if len(distinct := {id(each): each for each in earlier}) == 1:
        return earlier[0]
    latest: dict[int, str] = {}
    implied = 0
    for each in distinct.values():
        latest |= each.latest
        implied |= each.implied
    return _Done({number: address for number, address in latest.items() if not implied >> number & 1}, implied)


def _bits(numbers: Collection[int]) -> int:
    return sum(1 << number for number in numbers)
