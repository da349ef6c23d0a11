"""What is applied before what, and what refreshes what, in the graph that an agent builds."""

from itertools import groupby

from language_puppet.analysis.graph import Graph
from language_puppet.analysis.graph.cycles import expanded
from language_puppet.analysis.graph.model import REFRESHING
from language_puppet.catalog.resource import RIdentifier


def chain(graph: Graph, first: RIdentifier, later: RIdentifier, refreshes: bool = False) -> list[RIdentifier]:
    """A shortest chain by which `later` waits for `first`, or is refreshed by it. It is empty if there is none.

    A refresh is followed only through containers: whether a resource passes one on is decided on the agent.
    """
    edges = [each for each in graph.edges if not refreshes or each.kind in ("contains", *REFRESHING)]
    steps = expanded(edges, graph.containers)
    queue = [(first, first in graph.containers)]
    paths = {queue[0]: [first]}
    for point in queue:
        for following, edge in steps.get(point, {}).items():
            if following == (later, False):
                return [rid for rid, _ in groupby([*paths[point], later])]
            if following not in paths and (not refreshes or (edge and following[0] in graph.containers)):
                paths[following] = [*paths[point], following[0]]
                queue.append(following)
    return []
