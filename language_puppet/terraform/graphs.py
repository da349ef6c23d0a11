"""The order of a graph, or the error for its cycle."""

from collections.abc import Callable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise, starmap

from language_puppet.errors import Position, PuppetError


def in_order[T](
    needs: Mapping[T, Iterable[T]],
    describe: Callable[[T], tuple[str, Position | None]],
    link: Callable[[T, T], Position | None] = lambda earlier, later: None,
) -> list[T]:
    """Each comes after all that it needs. A cycle is placed at one of its links, or else at one of its members."""
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as fault:
        names, positions = zip(*map(describe, cycle := fault.args[1]))
        path = [name for name, _ in groupby(names)]
        shown = " -> ".join(path if len(path) > 1 else path * 2)
        position = next(filter(None, [*starmap(link, pairwise(cycle)), *positions]), None)
        raise PuppetError(f"these depend on each other in a cycle: {shown}", position) from None
