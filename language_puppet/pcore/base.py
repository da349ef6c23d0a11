"""What all data types share, the few that have no parameters, and how types are written."""

import math
from typing import Any, NamedTuple

from language_puppet.values.model import ARRAY, ATOMS, DEFAULT, Binary, Hash, PuppetType, Value
from language_puppet.values.text import interpolated, quoted
from language_puppet.values.times import TimeData
from language_puppet.values.versions import Version, VersionRange

Assumed = frozenset[tuple[int, int]]  # pairs of recursive types that are taken to fit while they are being compared


class Size(NamedTuple):
    low: Any = 0
    high: Any = math.inf

    def holds(self, count: int) -> bool:
        return bool(self.low <= count <= self.high)

    def covers(self, other: Size) -> bool:
        return bool(self.low <= other.low and other.high <= self.high)


ANY_SIZE = Size()
EMPTY = Size(0, 0)


def bounds(limits: Size | None) -> tuple[Value, ...]:
    """A range as the parameters of a type."""
    if limits is None or limits == (-math.inf, math.inf):
        return ()
    return (DEFAULT if limits.low == -math.inf else limits.low, *([] if limits.high == math.inf else [limits.high]))


class Style(NamedTuple):
    expanded: bool = False  # aliases and object types show their definitions
    open_aliases: frozenset[str] = frozenset()
    type_set: Any = None


class Word(str):
    """Text that is written without quotes."""


class DataType(PuppetType):
    """`sure` holds Python classes whose every instance is accepted: a test on it often saves the call of `accepts`."""

    name = "Any"
    sure: frozenset[type] = frozenset()

    def accepts(self, value: Value) -> bool:
        return True

    def covers(self, other: DataType, assumed: Assumed = frozenset()) -> bool:
        return other.fits(self, assumed)

    def fits(self, wider: DataType, assumed: Assumed) -> bool:
        """A union overrides this, to ask about each of its members."""
        return wider.covers_single(self, assumed)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, type(self))

    def arguments(self) -> tuple[Value, ...]:
        """What stands in the brackets after the name."""
        return ()

    def identity(self) -> object:
        return self.arguments()

    def generalized(self) -> DataType:
        return self

    def normalized(self) -> DataType:
        """The simplest way to write this type, as an alias keeps it."""
        return self

    def resolved(self) -> DataType:
        """The type behind any aliases."""
        return self

    def iterated(self) -> DataType | None:
        """The type of what iterating over an instance gives, or None."""
        return None

    def text(self, style: Style) -> str:
        arguments = self.arguments()
        return self.name + (written(arguments, style) if arguments else "")

    def __str__(self) -> str:
        return self.text(Style())


class UnitType(DataType):
    """The elements of an empty collection, which fit anywhere."""

    name = "Unit"

    def covers(self, other: DataType, assumed: Assumed = frozenset()) -> bool:
        return True

    def fits(self, wider: DataType, assumed: Assumed) -> bool:
        return True


class UndefType(DataType):
    name = "Undef"
    sure = frozenset([type(None)])

    def accepts(self, value: Value) -> bool:
        return value is None


class DefaultType(DataType):
    name = "Default"

    def accepts(self, value: Value) -> bool:
        return value is DEFAULT


class BinaryType(DataType):
    name = "Binary"

    def accepts(self, value: Value) -> bool:
        return type(value) is Binary


class TypeReference(DataType):
    """A name that stands for no known type. Nothing is an instance of it."""

    name = "TypeReference"

    def __init__(self, target: str = "UnresolvedReference") -> None:
        self.target = target

    def accepts(self, value: Value) -> bool:
        return False

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return self == other

    def arguments(self) -> tuple[Value, ...]:
        return (self.target,)


ANY = DataType()
ANY.sure = ATOMS | {tuple, Hash}
UNIT = UnitType()
UNDEF = UndefType()


def written(value: Value, style: Style = Style()) -> str:  # noqa: B008
    """A value as it stands among the parameters of a type."""
    if isinstance(value, DataType):
        return value.text(style)
    if isinstance(value, ARRAY):
        return f"[{', '.join(written(item, style) for item in value)}]"
    if type(value) is Hash:
        return f"{{{', '.join(f'{written(key, style)} => {written(item, style)}' for key, item in value.items())}}}"
    if isinstance(value, (str, Version, VersionRange, TimeData)) and type(value) is not Word:
        return quoted(str(value))
    return "undef" if value is None else interpolated(value)
