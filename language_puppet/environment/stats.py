"""Counts and times, over the life of a compiler."""

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple


class Measure(NamedTuple):
    times: int = 0
    seconds: float = 0


class MStats(dict[str, Measure]):
    """By name, the slowest first."""

    @property
    def total(self) -> Measure:
        return Measure(sum(each.times for each in self.values()), sum(each.seconds for each in self.values()))


class Stats:
    """A catalog's time is all of it. Any other time is that thing's own, without what is measured inside it."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0])
        self._inside = 0.0

    def timed[T](self, group: str, name: str, work: Callable[..., T], *arguments: Any) -> T:
        before, started = self._inside, perf_counter()
        try:
            return work(*arguments)
        finally:
            seconds, sums = perf_counter() - started, self._sums[group, name]
            sums[0] += 1
            sums[1] += seconds if group == "catalog" else seconds - (self._inside - before)
            self._inside = before + seconds

    def _of(self, group: str) -> MStats:
        found = [(name, Measure(int(sums[0]), sums[1])) for (each, name), sums in self._sums.items() if each == group]
        return MStats(sorted(found, key=lambda pair: -pair[1].seconds))

    parsing = property(lambda self: self._of("parse"), doc="By file, whether it was parsed or came from the cache.")
    catalogs = property(lambda self: self._of("catalog"), doc="By node.")
    templates = property(lambda self: self._of("template"), doc="By file; inline ones are under ''.")
    classes = property(lambda self: self._of("class"))
    defines = property(lambda self: self._of("define"))

    def __repr__(self) -> str:
        groups = {
            name: getattr(self, name).total for name in ("parsing", "catalogs", "templates", "classes", "defines")
        }
        return f"<{', '.join(f'{name}: {each.times} in {each.seconds:.3f} s' for name, each in groups.items())}>"
