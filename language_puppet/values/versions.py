"""Semantic versions and their ranges."""

import math
import re
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

from language_puppet.errors import PuppetError
from language_puppet.values.model import Rich, Value

QUALIFIER = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_NUMBER = "0|[1-9][0-9]*"
_TAIL = rf"(?:-({QUALIFIER}))?(?:\+({QUALIFIER}))?"
_FULL = re.compile(rf"({_NUMBER})\.({_NUMBER})\.({_NUMBER}){_TAIL}\n?")
_PARTIAL = re.compile(rf"([xX*]|{_NUMBER})(?:\.([xX*]|{_NUMBER})(?:\.([xX*]|{_NUMBER}){_TAIL})?)?")


class Version(Rich):
    __slots__ = ("build", "numbers", "prerelease")

    def __init__(self, numbers: Iterable[float], prerelease: str | None = None, build: str | None = None) -> None:
        self.numbers = (*numbers, 0, 0, 0)[:3]
        self.prerelease = prerelease
        self.build = build

    @staticmethod
    def read(value: Value) -> Version | None:
        if isinstance(value, Version):
            return value
        found = _FULL.fullmatch(value) if isinstance(value, str) else None
        if not found or re.search(r"(?:^|\.)0\d+(?:\.|$)", found[4] or ""):
            return None
        return Version(map(int, found.groups()[:3]), found[4], found[5])

    @property
    def rank(self) -> tuple[Any, ...]:
        """Sorts as the specification says: a pre-release before its release, numbers before words."""
        if self.prerelease is None:
            return self.numbers, 1
        parts = filter(None, self.prerelease.split("."))
        return self.numbers, 0, [(0, int(part)) if part.isdigit() else (1, part) for part in parts]

    def identity(self) -> object:
        return self.numbers, self.prerelease, self.build

    def __str__(self) -> str:
        numbers = ".".join(map(str, self.numbers)).replace("inf", "Infinity")
        return numbers + "".join(
            mark + part for mark, part in zip("-+", (self.prerelease, self.build)) if part is not None
        )


LOWEST = Version((), "")
HIGHEST = Version((math.inf,))


class Interval(NamedTuple):
    low: Version = LOWEST
    high: Version = HIGHEST
    open_low: bool = False
    open_high: bool = False

    @property
    def start(self) -> tuple[Any, ...]:
        return self.low.rank, int(self.open_low)

    @property
    def end(self) -> tuple[Any, ...]:
        return self.high.rank, -self.open_high

    def holds(self, version: Version) -> bool:
        """A pre-release is only inside when one of the bounds is a pre-release of the same numbers."""
        if self.low.rank == self.high.rank and self.low != version:
            return False
        named = any(bound.prerelease and bound.numbers == version.numbers for bound in (self.low, self.high))
        return self.start <= (version.rank, 0) <= self.end and (not version.prerelease or named or self == Interval())

    def meet(self, other: Interval) -> Interval:
        lower = max(self, other, key=lambda each: each.start)
        upper = min(self, other, key=lambda each: each.end)
        return Interval(lower.low, upper.high, lower.open_low, upper.open_high)


class VersionRange(Rich):
    __slots__ = ("intervals", "text")

    def __init__(self, intervals: Iterable[Interval], text: str) -> None:
        self.intervals = joined(intervals)
        self.text = text

    @staticmethod
    def parse(text: str) -> VersionRange:
        alternatives = re.split(r"\s*\|\|\s*", re.sub(r"([><=~^])(?:\s+|\s*v)", r"\1", text))
        return VersionRange([_alternative(alternative, text) for alternative in alternatives], text or "*")

    @staticmethod
    def between(low: Version, high: Version, open_high: bool = False) -> VersionRange:
        # Puppet names the bounds of such a range the wrong way round.
        return VersionRange(
            [Interval(low, high, False, open_high)], f">={high} <{low}" if open_high else f"{high} - {low}"
        )

    def holds(self, value: Value) -> bool:
        version = Version.read(value)
        return version is not None and any(interval.holds(version) for interval in self.intervals)

    def identity(self) -> object:
        return self.intervals

    def __str__(self) -> str:
        return self.text


def joined(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    """In order, with those that overlap or touch made one, and the empty ones left out."""
    result: list[Interval] = []
    for interval in sorted((each for each in intervals if each.start <= each.end), key=lambda each: each.start):
        if result and interval.start <= (result[-1].high.rank, 0):
            upper = max(result[-1], interval, key=lambda each: each.end)
            result[-1] = result[-1]._replace(high=upper.high, open_high=upper.open_high)
        else:
            result.append(interval)
    return tuple(result)


def _alternative(alternative: str, whole: str) -> Interval:
    if hyphen := re.fullmatch(r"(\S+)\s+-\s+(\S+)", alternative):
        return Interval(_partial(hyphen[1], whole)[0], _partial(hyphen[2], whole)[0])
    return reduce(Interval.meet, [_comparison(word, whole) for word in alternative.split()], Interval())


def _partial(text: str, whole: str) -> tuple[Version, list[int]]:
    """The version with zeros for its wildcards, and the numbers before the first wildcard."""
    found = _PARTIAL.fullmatch(text)
    if not found:
        raise PuppetError(f"'{whole}' is not a range of semantic versions")
    parts = [int(part) if part.isdigit() else -1 for part in found.groups("x")[:3]]
    return Version([max(part, 0) for part in parts], found[4], found[5]), parts[: [*parts, -1].index(-1)]


def _comparison(word: str, whole: str) -> Interval:
    operator, operand = re.findall(r"^([<>]=|~[>=]|[<>=~^]|)(.*)", word)[0]
    version, given = _partial(operand, whole)
    if operator == ">=":
        return Interval(version)
    if operator == "<" or (operator == ">" and not given):
        return Interval(high=version, open_high=True)
    if not given:
        return Interval()
    if len(given) == 3 and operator in ("", "=", ">", "<="):
        return Interval(
            LOWEST if operator == "<=" else version, HIGHEST if operator == ">" else version, operator == ">"
        )
    fixed = given[: 1 if operator == "^" and given[0] else 2]
    beyond = Version([*fixed[:-1], fixed[-1] + 1])
    if operator == ">":
        return Interval(beyond)
    return Interval(LOWEST if operator == "<=" else version if len(given) == 3 else Version(given), beyond, False, True)
