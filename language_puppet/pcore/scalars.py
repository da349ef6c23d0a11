"""The types of numbers, strings, Booleans, regular expressions, times, versions and URIs."""

import math
from collections.abc import Iterable
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.pcore.base import ANY_SIZE, Assumed, DataType, Size, bounds
from language_puppet.regexp import Regexp
from language_puppet.values.comparison import matches
from language_puppet.values.model import DEFAULT, EMPTY_HASH, NUMBER, Hash, Value
from language_puppet.values.text import fold_case
from language_puppet.values.times import TimeData, Timespan, Timestamp
from language_puppet.values.uri import Uri
from language_puppet.values.versions import Version, VersionRange, joined

_STRINGS: frozenset[type] = frozenset([str])


class ScalarType(DataType):
    name = "Scalar"
    sure = frozenset([str, int, float, bool])

    def accepts(self, value: Value) -> bool:
        return isinstance(value, (str, int, float, Regexp, TimeData, Version, VersionRange))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, (ScalarType, SemVerRangeType))


class ScalarDataType(ScalarType):
    name = "ScalarData"

    def accepts(self, value: Value) -> bool:
        return isinstance(value, (str, int, float))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, ScalarDataType)


class RangeType(ScalarType):
    unbounded: frozenset[type] = frozenset()

    def __init__(self, low: Any = -math.inf, high: Any = math.inf) -> None:
        if low > high:
            raise PuppetError(f"the lower bound of {self.name}[{low}, {high}] is above the upper one")
        self.low = low
        self.high = high
        self.sure = self.unbounded if (low, high) == (-math.inf, math.inf) else frozenset()

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, type(self)) and self.low <= other.low and other.high <= self.high

    def arguments(self) -> tuple[Value, ...]:
        return bounds(Size(self.low, self.high))

    def generalized(self) -> DataType:
        return type(self)()


class NumericType(RangeType, ScalarDataType):
    name = "Numeric"
    unbounded = NUMBER

    def accepts(self, value: Value) -> bool:
        return type(value) in NUMBER and self.low <= value <= self.high


class IntegerType(NumericType):
    name = "Integer"
    unbounded = frozenset([int])

    def accepts(self, value: Value) -> bool:
        return type(value) is int and self.low <= value <= self.high

    @property
    def is_finite(self) -> bool:
        return bool(-math.inf < self.low and self.high < math.inf)

    def iterated(self) -> DataType | None:
        return IntegerType()


class FloatType(NumericType):
    name = "Float"
    unbounded = frozenset([float])

    def accepts(self, value: Value) -> bool:
        return type(value) is float and self.low <= value <= self.high


class TimespanType(RangeType):
    """The bounds are nanoseconds."""

    name = "Timespan"
    instances: type[TimeData] = Timespan

    def accepts(self, value: Value) -> bool:
        return type(value) is self.instances and self.low <= value.nanoseconds <= self.high

    def identity(self) -> object:
        return self.low, self.high

    def arguments(self) -> tuple[Value, ...]:
        ends = super().arguments()[: 1 if self.low == self.high else 2]
        return tuple(end if end is DEFAULT else self.instances(end) for end in ends)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return type(other) is type(self) and super().covers_single(other, assumed)


class TimestampType(TimespanType):
    name = "Timestamp"
    instances = Timestamp


class BooleanType(ScalarDataType):
    name = "Boolean"

    def __init__(self, value: bool | None = None) -> None:
        self.value = value
        self.sure = frozenset([bool] if value is None else [])

    def accepts(self, value: Value) -> bool:
        return type(value) is bool and (self.value is None or self.value is value)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, BooleanType) and self.value in (None, other.value)

    def arguments(self) -> tuple[Value, ...]:
        return () if self.value is None else (self.value,)

    def generalized(self) -> DataType:
        return BooleanType()


class TextType(ScalarDataType):
    """String, Enum or Pattern. `known` lists the instances, where the type names them."""

    sure: frozenset[type] = frozenset()
    known: tuple[str, ...] = ()
    size: Size | None = None
    ignores_case = False

    @property
    def lengths(self) -> Size:
        if self.known:
            return Size(min(map(len, self.known)), max(map(len, self.known)))
        return self.size or ANY_SIZE

    def iterated(self) -> DataType | None:
        return StringType(Size(1, 1))


class StringType(TextType):
    name = "String"

    def __init__(self, size: Size | None = None, value: str | None = None) -> None:
        self.size = size
        self.known = () if value is None else (value,)
        if size is None and value is None:
            self.sure = _STRINGS

    def accepts(self, value: Value) -> bool:
        if not isinstance(value, str):
            return False
        if self.size:
            return bool(self.size[0] <= len(value) <= self.size[1])
        return not self.known or value in self.known

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, TextType):
            return False
        if self.known:
            return self == other or (type(other) is EnumType and len(other.known) == 1 and not other.ignores_case)
        return (self.size or ANY_SIZE).covers(other.lengths)

    def arguments(self) -> tuple[Value, ...]:
        return bounds(self.size)

    def identity(self) -> object:
        return self.size, self.known

    def generalized(self) -> DataType:
        return STRING


class EnumType(TextType):
    name = "Enum"

    def __init__(self, values: Iterable[str] = (), ignores_case: bool = False) -> None:
        self.known = tuple(sorted(set(values)))
        self.ignores_case = ignores_case

    def accepts(self, value: Value) -> bool:
        if self.ignores_case and isinstance(value, str):
            return fold_case(value) in map(fold_case, self.known)
        return isinstance(value, str) and value in self.known

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, TextType) or not self.known:
            return isinstance(other, TextType)
        return bool(other.known) and self.ignores_case >= other.ignores_case and all(map(self.accepts, other.known))

    def arguments(self) -> tuple[Value, ...]:
        return (*self.known, True) if self.ignores_case else self.known

    def generalized(self) -> DataType:
        return StringType(self.lengths) if self.known else STRING


class PatternType(TextType):
    name = "Pattern"

    def __init__(self, patterns: Iterable[Regexp] = ()) -> None:
        self.patterns = tuple(dict.fromkeys(patterns))

    def accepts(self, value: Value) -> bool:
        if not isinstance(value, str):
            return False
        for pattern in self.patterns:
            if pattern.search(value):
                return True
        return not self.patterns

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, TextType):
            return False
        return not self.patterns or self == other or (bool(other.known) and all(map(self.accepts, other.known)))

    def arguments(self) -> tuple[Value, ...]:
        return self.patterns

    def identity(self) -> object:
        return frozenset(self.patterns)

    def iterated(self) -> DataType | None:
        return None


class RegexpType(ScalarType):
    name = "Regexp"
    sure = frozenset()

    def __init__(self, pattern: Regexp | None = None) -> None:
        self.pattern = pattern

    def accepts(self, value: Value) -> bool:
        return type(value) is Regexp and self.pattern in (None, value)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, RegexpType) and self.pattern in (None, other.pattern)

    def arguments(self) -> tuple[Value, ...]:
        return (self.pattern,) if self.pattern else ()


class SemVerType(ScalarType):
    name = "SemVer"
    sure = frozenset()

    def __init__(self, ranges: Iterable[VersionRange] = ()) -> None:
        self.ranges = tuple(ranges)
        self.intervals = joined(interval for each in self.ranges for interval in each.intervals)
        if len(self.ranges) > len(self.intervals):
            self.ranges = tuple(VersionRange.between(each.low, each.high, each.open_high) for each in self.intervals)

    def accepts(self, value: Value) -> bool:
        return type(value) is Version and (not self.ranges or any(each.holds(value) for each in self.ranges))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, SemVerType) or not self.ranges:
            return isinstance(other, SemVerType)
        return bool(other.ranges) and all(
            any(ours.low.rank <= theirs.low.rank and theirs.end <= ours.end for ours in self.intervals)
            for theirs in other.intervals
        )

    def arguments(self) -> tuple[Value, ...]:
        return self.ranges


class SemVerRangeType(DataType):
    name = "SemVerRange"

    def accepts(self, value: Value) -> bool:
        return type(value) is VersionRange


class UriType(DataType):
    name = "URI"

    def __init__(self, parts: Hash = EMPTY_HASH) -> None:
        self.parts = parts

    @staticmethod
    def of(uri: Uri) -> UriType:
        parts = {name: str(part) for name, part in uri.parts.items() if part not in (None, "")}
        if (parts.get("scheme"), parts.get("port")) in (("http", "80"), ("https", "443")):
            del parts["port"]
        return UriType(Hash(parts | ({"host": parts["host"].lower()} if "host" in parts else {})))

    def accepts(self, value: Value) -> bool:
        return type(value) is Uri and all(matches(value.parts[name], part) for name, part in self.parts.items())

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, UriType) and parameters_cover(self.parts, other.parts)

    def arguments(self) -> tuple[Value, ...]:
        return (self.parts,) if self.parts else ()

    def generalized(self) -> DataType:
        return UriType()


def parameters_cover(ours: Hash, theirs: Hash) -> bool:
    def covers(wide: Value, narrow: Value) -> bool:
        both_types = isinstance(wide, DataType) and isinstance(narrow, DataType)
        return bool(matches(narrow, wide)) or (both_types and wide.covers(narrow))

    return all(name in theirs and covers(value, theirs[name]) for name, value in ours.items())


STRING = StringType()
