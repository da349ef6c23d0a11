"""Types made of other types: Variant, Optional, NotUndef and aliases."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore.base import ANY, UNDEF, Assumed, DataType, Style, TypeReference
from language_puppet.pcore.scalars import (
    EnumType,
    FloatType,
    IntegerType,
    PatternType,
    RangeType,
    SemVerType,
    StringType,
    TextType,
)
from language_puppet.values.model import ATOMS, Hash, Value


class Wrapper(DataType):
    """A type whose one parameter is another type."""

    def __init__(self, inner: DataType | None = None) -> None:
        self.inner = inner

    def arguments(self) -> tuple[Value, ...]:
        return (self.inner,) if self.inner else ()

    def identity(self) -> object:
        return self.inner

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if type(other) is not type(self):
            return False
        return not self.inner or (other.inner is not None and self.inner.covers(other.inner, assumed))

    def generalized(self) -> DataType:
        return type(self)(self.inner and self.inner.generalized())

    def normalized(self) -> DataType:
        return type(self)(self.inner and self.inner.normalized())


class _UndefWrapper(Wrapper):
    def arguments(self) -> tuple[Value, ...]:
        return self.inner.known if type(self.inner) is StringType and self.inner.known else super().arguments()

    def normalized(self) -> DataType:
        inner = self.inner and self.inner.normalized()
        if isinstance(inner, _UndefWrapper) and type(inner) is not type(self):
            return type(self)(inner.inner).normalized()
        return inner if inner and inner.covers(UNDEF) == self.accepts(None) else type(self)(inner)


class OptionalType(_UndefWrapper):
    name = "Optional"

    def __init__(self, inner: DataType | None = None) -> None:
        super().__init__(inner)
        self.sure = UNDEF.sure | inner.sure if inner else UNDEF.sure

    def accepts(self, value: Value) -> bool:
        return value is None or (self.inner is not None and self.inner.accepts(value))

    def fits(self, wider: DataType, assumed: Assumed) -> bool:
        return wider.covers(UNDEF, assumed) and (not self.inner or wider.covers(self.inner, assumed))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return other == UNDEF or not self.inner or self.inner.covers(other, assumed)


class NotUndefType(_UndefWrapper):
    name = "NotUndef"

    def __init__(self, inner: DataType | None = None) -> None:
        super().__init__(None if inner == ANY else inner)

    def accepts(self, value: Value) -> bool:
        return value is not None and (self.inner is None or self.inner.accepts(value))

    def fits(self, wider: DataType, assumed: Assumed) -> bool:
        if self.inner and not self.inner.covers(UNDEF):
            return wider.covers(self.inner, assumed)
        return wider.covers_single(self, assumed)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return not other.covers(UNDEF, assumed) and (not self.inner or self.inner.covers(other, assumed))


class VariantType(DataType):
    name = "Variant"

    def __init__(self, members: tuple[DataType, ...] = ()) -> None:
        self.members = members
        self.sure = frozenset().union(*(member.sure for member in members))

    def accepts(self, value: Value) -> bool:
        if type(value) in self.sure:
            return True
        for member in self.members:  # noqa: SIM110 (a generator would double the time)
            if member.accepts(value):
                return True
        return False

    def fits(self, wider: DataType, assumed: Assumed) -> bool:
        if wider in (ANY, VariantType()):
            return True
        if not self.members:
            return isinstance(wider, NotUndefType) and wider.covers_single(self, assumed)
        return all(wider.covers(member, assumed) for member in self.members)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return any(member.covers(other, assumed) for member in self.members)

    def arguments(self) -> tuple[Value, ...]:
        return self.members

    def identity(self) -> object:
        return frozenset(self.members)

    def generalized(self) -> DataType:
        return variant(member.generalized() for member in self.members)

    def normalized(self) -> DataType:
        members = [member.normalized() for member in self.members]
        if len(members) > 1 and any(member == UNDEF or isinstance(member, OptionalType) for member in members):
            rest = [member.inner if isinstance(member, OptionalType) else member for member in members]
            return OptionalType(variant(member for member in rest if member and member != UNDEF)).normalized()
        members = _flattened(members)
        for belongs, merge in _MERGES:
            if len(alike := list(filter(belongs, members))) > 1:
                others, merged = [member for member in members if not belongs(member)], merge(alike)
                members = merged + others if isinstance(alike[0], (RangeType, SemVerType)) else others + merged
        return variant(members)


def _flattened(types: Iterable[DataType]) -> list[DataType]:
    return [member for each in types for member in (each.members if isinstance(each, VariantType) else (each,))]


def variant(types: Iterable[DataType]) -> DataType:
    members = tuple(dict.fromkeys(_flattened(types)))
    return members[0] if len(members) == 1 else VariantType(members)


def _merge_ranges(ranges: list[Any]) -> list[DataType]:
    """The last range takes in each earlier one that it meets; then the same for those that are left."""
    if not ranges:
        return []
    merged, apart, gap = ranges[-1], [], type(ranges[0]) is IntegerType
    for each in ranges[:-1]:
        if each.low <= merged.high + gap and merged.low <= each.high + gap:
            merged = type(each)(min(each.low, merged.low), max(each.high, merged.high))
        else:
            apart.append(each)
    return [merged, *_merge_ranges(apart)]


_MERGES: list[tuple[Callable[[Any], bool], Callable[[list[Any]], list[DataType]]]] = [
    (
        lambda member: isinstance(member, NotUndefType),
        lambda alike: [NotUndefType(variant(member.inner or ANY for member in alike).normalized())],
    ),
    (
        lambda member: isinstance(member, TextType) and bool(member.known) and not member.ignores_case,
        lambda alike: [EnumType(value for member in alike for value in member.known)],
    ),
    (
        lambda member: isinstance(member, EnumType) and member.ignores_case,
        lambda alike: [EnumType([value.lower() for member in alike for value in member.known], True)],
    ),
    (
        lambda member: isinstance(member, PatternType),
        lambda alike: [PatternType(pattern for member in alike for pattern in member.patterns)],
    ),
    (
        lambda member: isinstance(member, SemVerType),
        lambda alike: [SemVerType(each for member in alike for each in member.ranges)],
    ),
    (lambda member: isinstance(member, IntegerType), _merge_ranges),
    (lambda member: isinstance(member, FloatType), _merge_ranges),
]


_OTHER_SCALARS = {"Undef", "Boolean", "Integer", "Float", "Numeric", "Default", "Binary", "Sensitive", "Type", "URI"}
_TEXTS = {"String", "Enum", "Pattern", "Scalar", "ScalarData"}
_NEVER = [  # types that never accept a string, an array, a hash
    _OTHER_SCALARS | {"Array", "Tuple", "Hash", "Struct"},
    _OTHER_SCALARS | _TEXTS | {"Hash", "Struct"},
    _OTHER_SCALARS | _TEXTS | {"Array", "Tuple"},
]


_MOST_KEPT = 500  # texts for one alias, and characters in each


class Named(DataType):
    """A type that is defined after it is named, so that its definition can refer to it."""

    _define: Callable[[], Any] | None = None

    def complete(self) -> None:
        if define := self._define:
            self._define = None
            try:
                self._take(define())
            except BaseException:
                self._define = define
                raise

    def _take(self, definition: Any) -> None:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text(Style(expanded=True))


class Alias(Named):
    def __init__(self, name: str, define: Callable[[], DataType], is_builtin: bool = False) -> None:
        self.name = name
        self.target: DataType = TypeReference()
        self.is_builtin = is_builtin
        self._texts: set[str] = set()  # some that it has accepted: the same few paths and names come again and again
        self._define = define

    def _take(self, definition: DataType) -> None:
        self.target = definition if self.is_builtin else definition.normalized()
        if not list(_alternatives(self, set())):
            raise PuppetError(f"the type {self.name} is defined by nothing but itself or a bare Variant")
        if isinstance(self.target, VariantType):
            self.target = variant(member for member in self.target.members if member is not self)
        self.sure = self.target.sure

    @cached_property
    def _by_class(self) -> dict[type, list[DataType]]:
        """The types that could accept a value, by its class. Aliases and unions are taken apart: they could loop."""
        members = list(dict.fromkeys(_alternatives(self, set())))
        texts, arrays, hashes = ([each for each in members if each.name not in others] for others in _NEVER)
        return {object: members, str: texts, tuple: arrays, Hash: hashes}

    def accepts(self, value: Value) -> bool:
        if (kind := type(value)) in self.sure or (kind is str and value in self._texts):
            return True
        candidates = self._by_class
        for member in candidates[kind if kind in candidates else object]:
            if member.accepts(value):
                if self._is_tangled and kind not in ATOMS and value:
                    raise unsupported(f"matching a collection against {self.name}, where two recursive aliases meet,")
                if kind is str and len(value) < _MOST_KEPT and len(self._texts) < _MOST_KEPT:
                    self._texts.add(value)
                return True
        return False

    @cached_property
    def _is_tangled(self) -> bool:
        """Where one value passes through two recursive aliases, Puppet's guard against loops refuses good ones."""
        same_value = _aliases_within(self, (VariantType, _UndefWrapper))
        recursive = [each for each in {self, *same_value} if each in _aliases_within(each, DataType)]
        return self in recursive and len(recursive) > 1

    def covers(self, other: DataType, assumed: Assumed = frozenset()) -> bool:
        return self is other or other.fits(self, assumed)

    def fits(self, wider: DataType, assumed: Assumed) -> bool:
        pair = (id(wider), id(self))
        return pair in assumed or wider.covers(self.target, assumed | {pair})

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return any(each.covers(other, assumed) for each in _alternatives(self, set()))

    def identity(self) -> object:
        return self.name

    def resolved(self) -> DataType:
        return self.target.resolved()

    def iterated(self) -> DataType | None:
        return self.target.iterated()

    def text(self, style: Style) -> str:
        if not style.expanded or self.is_builtin or self.name in style.open_aliases:
            return str(style.type_set.name_for(self) if style.type_set else self.name)
        definition = self.target.text(style._replace(open_aliases=style.open_aliases | {self.name}))
        if style.type_set:
            return definition if self in style.type_set.types.values() else str(style.type_set.name_for(self))
        return f"{self.name} = {definition}"


def _alternatives(union: DataType, seen: set[str]) -> Iterator[DataType]:
    if isinstance(union, Alias):
        if union.name not in seen:
            seen.add(union.name)
            yield from _alternatives(union.target, seen)
    elif isinstance(union, VariantType):
        for member in union.members:
            yield from _alternatives(member, seen)
    elif isinstance(union, OptionalType) and union.inner:
        yield UNDEF
        yield from _alternatives(union.inner, seen)
    else:
        yield union


def _aliases_within(alias: Alias, through: Any) -> set[Alias]:
    """Those that its definition leads to, by way of types of the classes `through`."""
    found: set[Alias] = set()
    parts: list[Value] = [alias.target]
    for part in parts:
        if isinstance(part, Alias):
            parts += [] if part in found else [part.target]
            found.add(part)
        elif isinstance(part, through):
            parts += part.arguments()
        elif type(part) is Hash:
            parts += part.values()
    return found
