"""Dependency cycles. A container counts as two points, its start and its end, with all that it contains between."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from language_puppet.analysis.graph.model import Edge
from language_puppet.catalog.resource import RIdentifier

Point = tuple[RIdentifier, bool]  # True for the end of a container
Steps = Mapping[Point, Mapping[Point, Edge | None]]
_MOST_TRIES = 40  # at a shorter cycle


def expanded(edges: Iterable[Edge], containers: Collection[RIdentifier]) -> Steps:
    """For each point, those that directly follow it, and why."""
    steps: dict[Point, dict[Point, Edge | None]] = defaultdict(dict)
    for edge in edges:
        source, target, kind, position = edge
        if kind == "contains":
            steps[source, False][target, False] = edge
            steps[target, target in containers][source, True] = Edge(target, source, "inside", position)
        else:
            steps[source, source in containers][target, False] = edge
    for container in sorted(containers):
        steps.setdefault((container, False), {(container, True): None})
    return dict(steps)


def cycles(steps: Steps) -> Iterator[tuple[Edge, ...]]:
    """One for each knot. It is the shortest through any point of the first that is found."""
    for knot in _knots(steps):
        first = next(iter(knot))
        if len(knot) > 1 or first in steps.get(first, ()):
            found = _way(steps, knot, first, first)
            best = min((_way(steps, knot, point, point) for point in found[:_MOST_TRIES]), key=len)
            edges = [edge for pair in zip(best, best[1:] + best[:1]) if (edge := steps[pair[0]][pair[1]])]
            start = edges.index(min(edges, key=lambda edge: (edge.kind in ("contains", "inside"), edge[:3])))
            yield (*edges[start:], *edges[:start])  # from the same edge on every node


def _knots(steps: Steps) -> Iterator[dict[Point, None]]:
    """The strongly connected components, by Kosaraju's two passes."""
    finished: list[Point] = []
    before: dict[Point, list[Point]] = {}
    for root in steps:
        stack = [] if root in before else [(root, iter(steps[root]))]
        before.setdefault(root, [])
        while stack:
            point, following = stack[-1]
            for after in following:
                if after not in before:
                    before[after] = [point]
                    stack.append((after, iter(steps.get(after, ()))))
                    break
                before[after].append(point)
            else:
                finished.append(stack.pop()[0])
    placed: set[Point] = set()
    for root in reversed(finished):
        if root not in placed:
            knot = [root]
            placed.add(root)
            for point in knot:
                knot += (fresh := [each for each in before[point] if each not in placed])
                placed.update(fresh)
            yield dict.fromkeys(knot)


def shortest_way(steps: Steps, start: Point, end: Point) -> tuple[Edge, ...]:
    points = _way(steps, steps, start, end)
    return tuple(edge for pair in zip(points, [*points[1:], end]) if (edge := steps[pair[0]][pair[1]]))


def _way(steps: Steps, within: Collection[Point], start: Point, end: Point) -> list[Point]:
    """The points from `start` up to the one before `end`, or none if there is no way."""
    came_from: dict[Point, Point] = {}
    queue = [start] if start in steps else []
    for point in queue:
        if end in steps[point]:
            way = [point]
            while way[-1] != start:
                way.append(came_from[way[-1]])
            return way[::-1]
        fresh = [after for after in steps[point] if after in within and after not in came_from and after != start]
        came_from |= dict.fromkeys(fresh, point)
        queue += fresh
    return []
