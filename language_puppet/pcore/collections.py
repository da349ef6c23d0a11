"""The types of arrays and hashes, and of the parameters of a function."""

from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import NamedTuple

from language_puppet.pcore.base import ANY, ANY_SIZE, EMPTY, UNDEF, UNIT, Assumed, DataType, Size, bounds
from language_puppet.pcore.scalars import STRING, StringType
from language_puppet.pcore.unions import NotUndefType, OptionalType, variant
from language_puppet.values.model import ARRAY, Hash, Value


class Container(DataType):
    size: Size | None = None

    @property
    def counts(self) -> Size:
        return self.size or ANY_SIZE


class CollectionType(Container):
    name = "Collection"

    def __init__(self, size: Size | None = None) -> None:
        self.size = size
        self.sure = frozenset(() if size else (*ARRAY, Hash))

    def accepts(self, value: Value) -> bool:
        return (isinstance(value, ARRAY) or type(value) is Hash) and (not self.size or self.size.holds(len(value)))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, Container) and self.counts.covers(_counts_as_written(other))

    def arguments(self) -> tuple[Value, ...]:
        return bounds(self.size)

    def generalized(self) -> DataType:
        return CollectionType()

    def normalized(self) -> DataType:
        return CollectionType()

    def iterated(self) -> DataType | None:
        return ANY


def _counts_as_written(container: Container) -> Size:
    """Here Puppet counts a Struct's optional keys as present, and takes a bare Tuple to be empty."""
    if isinstance(container, (StructType, TupleType)) and not container.size:
        return Size(len(container.members), len(container.members))
    return container.counts


def _all_fit(expected: DataType, values: Iterable[Value]) -> bool:
    sure = expected.sure
    for value in values:  # noqa: SIM110
        if type(value) not in sure and not expected.accepts(value):
            return False
    return True


class ArrayType(Container):
    name = "Array"

    def __init__(self, element: DataType = ANY, size: Size | None = None) -> None:
        self.element = UNIT if size == EMPTY else element
        self.size = size
        self.sure = frozenset(ARRAY if element is ANY and not size else ())

    def accepts(self, value: Value) -> bool:
        if not isinstance(value, ARRAY) or (self.size and not self.size.holds(len(value))):
            return False
        return self.element is ANY or _all_fit(self.element, value)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, (ArrayType, TupleType)) or not self.counts.covers(_counts_as_written(other)):
            return False
        elements = other.members if isinstance(other, TupleType) else (other.element,)
        return all(self.element.covers(element, assumed) for element in elements)

    def arguments(self) -> tuple[Value, ...]:
        if self.size == EMPTY:
            return (0, 0)
        return (self.element, *bounds(self.size)) if self.size or self.element != ANY else ()

    def generalized(self) -> DataType:
        return ArrayType(self.element.generalized())

    def normalized(self) -> DataType:
        return ArrayType() if self.element == ANY else ArrayType(self.element.normalized(), self.size)

    def iterated(self) -> DataType | None:
        return self.element


class TupleType(Container):
    name = "Tuple"

    def __init__(self, members: Iterable[DataType] = (), size: Size | None = None) -> None:
        self.members = tuple(members)
        self.size = size

    @property
    def counts(self) -> Size:
        return self.size or (Size(len(self.members), len(self.members)) if self.members else ANY_SIZE)

    def places(self) -> Iterable[DataType]:
        """The type of each element: the last member repeats."""
        return chain(self.members, repeat(self.members[-1] if self.members else ANY))

    def accepts(self, value: Value) -> bool:
        if not isinstance(value, ARRAY) or not self.counts.holds(len(value)):
            return False
        return all(member.accepts(item) for item, member in zip(value, self.places()))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, (ArrayType, TupleType)) or not self.counts.covers(other.counts):
            return False
        if isinstance(other, ArrayType):
            theirs = (other.element,) * min(len(self.members), other.counts.high)
        elif self.members and not other.members:
            return bool(self.counts.low == 0)
        else:
            theirs = other.members
        return all(ours.covers(their, assumed) for their, ours in zip(theirs, self.places()))

    def arguments(self) -> tuple[Value, ...]:
        return (*self.members, *bounds(self.size)) if self.members else ()

    def identity(self) -> object:
        return self.members, self.size

    def generalized(self) -> TupleType:
        return TupleType([member.generalized() for member in self.members], self.size)

    def normalized(self) -> TupleType:
        return TupleType([member.normalized() for member in self.members], self.size)

    def iterated(self) -> DataType | None:
        return variant(self.members)


class HashType(Container):
    name = "Hash"

    def __init__(self, key: DataType = ANY, value: DataType = ANY, size: Size | None = None) -> None:
        self.key, self.value = (UNIT, UNIT) if size == EMPTY else (key, value)
        self.size = size
        self.sure = frozenset([Hash] if key is value is ANY and not size else ())

    def accepts(self, value: Value) -> bool:
        if type(value) is not Hash or (self.size and not self.size.holds(len(value))):
            return False
        return (self.key is ANY or _all_fit(self.key, value if value.wraps_keys else value.entries)) and (
            self.value is ANY or _all_fit(self.value, value.entries.values())
        )

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, (HashType, StructType)) or not self.counts.covers(_counts_as_written(other)):
            return False
        if isinstance(other, HashType):
            return self.key.covers(other.key, assumed) and self.value.covers(other.value, assumed)
        return all(
            self.key.accepts(key) and self.value.covers(each.type, assumed) for key, each in other.members.items()
        )

    def arguments(self) -> tuple[Value, ...]:
        if self.size == EMPTY:
            return (0, 0)
        return (self.key, self.value, *bounds(self.size)) if self.size or (self.key, self.value) != (ANY, ANY) else ()

    def generalized(self) -> DataType:
        return self if self.size == EMPTY else HashType(self.key.generalized(), self.value.generalized())

    def normalized(self) -> DataType:
        return HashType(self.key.normalized(), self.value.normalized(), self.size)

    def iterated(self) -> DataType | None:
        return TupleType((UNIT, UNIT) if self == HashType() else (self.key, self.value), Size(2, 2))


class StructMember(NamedTuple):
    type: DataType
    is_optional: bool = False


class StructType(Container):
    name = "Struct"

    def __init__(self, members: dict[str, StructMember] | None = None) -> None:
        self.members = members or {}
        self.required = frozenset(key for key, member in self.members.items() if not member.is_optional)

    def accepts(self, value: Value) -> bool:
        if type(value) is not Hash:
            return False
        for key, item in value.entries.items():
            member = self.members.get(key)
            if not member or (type(item) not in member.type.sure and not member.type.accepts(item)):
                return False
        return value.entries.keys() >= self.required

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if isinstance(other, StructType):
            return self.required <= other.required and all(
                key in self.members and self.members[key].type.covers(member.type, assumed)
                for key, member in other.members.items()
            )
        if isinstance(other, HashType) and Size(len(self.required), len(self.members)).covers(other.counts):
            types = [self.members[key].type for key in self.required]
            return all(each.covers(other.value, assumed) and STRING.covers(other.key) for each in types)
        return False

    def arguments(self) -> tuple[Value, ...]:
        def key_as_written(key: str, member: StructMember) -> Value:
            if member.is_optional == member.type.covers(UNDEF):
                return key
            return (OptionalType if member.is_optional else NotUndefType)(StringType(value=key))

        members = [(key_as_written(key, member), member.type) for key, member in self.members.items()]
        return (Hash.of(members),) if members else ()

    def identity(self) -> object:
        return tuple(self.members.items())

    def _mapped(self, change: Callable[[DataType], DataType]) -> DataType:
        return StructType({key: member._replace(type=change(member.type)) for key, member in self.members.items()})

    def generalized(self) -> DataType:
        return self._mapped(lambda each: each.generalized())

    def normalized(self) -> DataType:
        return self._mapped(lambda each: each.normalized())

    def iterated(self) -> DataType | None:
        keys = variant(StringType(value=key) for key in self.members)
        pair = (keys, variant(member.type for member in self.members.values())) if self.members else (UNIT, UNIT)
        return TupleType(pair, Size(2, 2))


class CallableType(DataType):
    """No value is callable: only a block is held against this type."""

    name = "Callable"

    def __init__(self, parameters: TupleType | None = None, block: DataType | None = None, returns: DataType = ANY):
        self.parameters = parameters
        self.block = block
        self.returns = returns

    def accepts(self, value: Value) -> bool:
        return False

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, CallableType) or not self.returns.covers(other.returns, assumed):
            return False
        if not self.parameters or not other.parameters:
            return not self.parameters
        return other.parameters.covers(self.parameters, assumed) and (other.block or UNDEF).covers(self.block or UNDEF)

    def arguments(self) -> tuple[Value, ...]:
        listed: list[Value] = []
        if self.parameters:
            listed = [member for member in self.parameters.members if member != UNIT]
            listed += bounds(self.parameters.size) if self.parameters.members else (0, 0)
            listed += [self.block] if self.block else []
        return tuple(listed) if self.returns == ANY else (tuple(listed), self.returns)

    def identity(self) -> object:
        return self.parameters, self.block, self.returns

    def generalized(self) -> DataType:
        parameters = self.parameters and self.parameters.generalized()
        block = self.block and self.block.generalized()
        return CallableType(parameters, block, self.returns.generalized())
