"""The type of a value, and what can be iterated over."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from language_puppet import limits
from language_puppet.pcore import scalars
from language_puppet.pcore.base import ANY, EMPTY, UNDEF, UNIT, Assumed, BinaryType, DataType, DefaultType, Size
from language_puppet.pcore.collections import ArrayType, CallableType, HashType, StructMember, StructType, TupleType
from language_puppet.pcore.objects import OBJECT, ObjectExtension, ObjectValue, TypeSet
from language_puppet.pcore.references import ClassType, ResourceType, RuntimeType, SensitiveType, TypeType
from language_puppet.pcore.scalars import STRING, EnumType, IntegerType, NumericType, ScalarDataType, StringType
from language_puppet.pcore.unions import Alias, VariantType, Wrapper, variant
from language_puppet.regexp import Regexp
from language_puppet.values.model import ARRAY, Binary, Hash, Keyword, ResourceReference, Rich, Sensitive, Symbol, Value
from language_puppet.values.times import Timespan, Timestamp
from language_puppet.values.uri import Uri
from language_puppet.values.versions import Version, VersionRange

DATA: Alias = Alias("Data", lambda: variant([ScalarDataType(), UNDEF, HashType(STRING, DATA), ArrayType(DATA)]), True)
RICH_DATA_KEY = Alias("RichDataKey", lambda: variant([STRING, NumericType()]), True)
RICH_DATA: Alias = Alias(
    "RichData",
    lambda: variant(
        [
            *(scalars.ScalarType(), scalars.SemVerRangeType(), BinaryType(), SensitiveType(), TypeType()),
            *(TypeSet("DefaultTypeSet"), scalars.UriType(), OBJECT, UNDEF, DefaultType()),
            *(HashType(RICH_DATA_KEY, RICH_DATA), ArrayType(RICH_DATA)),
        ]
    ),
    True,
)
for _alias in (DATA, RICH_DATA_KEY, RICH_DATA):
    _alias.complete()


class Iterator(Rich):
    """What `reverse_each`, `step` and `tree_each` give without a block."""

    __slots__ = ("element", "gives_pairs", "items")

    def __init__(self, items: Sequence[Value], element: DataType, gives_pairs: bool = False) -> None:
        self.items = items
        self.element = element
        self.gives_pairs = gives_pairs

    def identity(self) -> object:
        return id(self)

    def __str__(self) -> str:
        return f"Iterator[{self.element.generalized()}]-Value"


def items_of(value: Value) -> Sequence[Value] | None:
    """What iterating over `value` gives, or None where it cannot be done."""
    if isinstance(value, ARRAY) or isinstance(value, str):  # noqa: SIM101
        return value
    if type(value) is Hash:
        return tuple(value.items())
    if type(value) is int:
        return range(value) if value >= 0 else None
    if isinstance(value, ObjectValue):
        return value.elements()
    if isinstance(value, DataType):
        value = value.resolved()
    if isinstance(value, IntegerType) and value.is_finite:
        return range(value.low, value.high + 1)
    return value.known if type(value) is EnumType else value.items if type(value) is Iterator else None


def array_of(items: Sequence[Value]) -> tuple[Value, ...]:
    if items[limits.MAX_ELEMENTS :][:1]:
        raise limits.exceeded("elements to iterate over", limits.MAX_ELEMENTS)
    return tuple(items)


def element_type(iterable: Value) -> DataType:
    if type(iterable) is Iterator:
        return iterable.element
    if isinstance(iterable, DataType):
        return iterable.resolved()
    if type(iterable) is Hash:
        sides = [variant(map(detailed_type, side)) if iterable else UNIT for side in (iterable, iterable.values())]
        return TupleType(sides, Size(2, 2))
    if isinstance(iterable, str):
        return StringType(Size(1, 1))
    if isinstance(iterable, ObjectValue):
        iterable = iterable.elements()
    if not iterable:
        return UNIT
    return IntegerType(0, iterable - 1) if type(iterable) is int else variant(map(detailed_type, iterable))


class IteratorType(Wrapper):
    name = "Iterator"

    def accepts(self, value: Value) -> bool:
        return type(value) is Iterator and (not self.inner or self.inner.covers(value.element))

    def iterated(self) -> DataType | None:
        return self.inner or ANY


class IterableType(IteratorType):
    name = "Iterable"

    def __init__(self, inner: DataType | None = None) -> None:
        super().__init__(inner)
        self.sure = frozenset(() if inner else (*ARRAY, Hash))

    def accepts(self, value: Value) -> bool:
        if not self.inner or self.inner == ANY:
            return type(value) is Hash or items_of(value) is not None
        return self.covers(reduced_type(value))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        element = other.iterated()
        return element is not None and (not self.inner or self.inner.covers(element, assumed))


def _object_type(value: ObjectValue) -> DataType:
    names = value.type.members("type_parameters")
    return (
        ObjectExtension(value.type, Hash({name: value.attributes.get(name) for name in names})) if names else value.type
    )


_TYPE_OF: dict[type, Callable[[Any], DataType]] = {
    type(None): lambda _: UNDEF,
    bool: scalars.BooleanType,
    int: lambda value: IntegerType(value, value),
    float: lambda value: scalars.FloatType(value, value),
    Keyword: lambda _: DefaultType(),
    Regexp: scalars.RegexpType,
    Binary: lambda _: BinaryType(),
    Sensitive: lambda value: SensitiveType(reduced_type(value.unwrap())),
    Symbol: lambda _: RuntimeType("ruby", "Symbol"),
    ResourceReference: lambda value: TypeType(ResourceType(value.type, value.title)),
    Timespan: lambda value: scalars.TimespanType(value.nanoseconds, value.nanoseconds),
    Timestamp: lambda value: scalars.TimestampType(value.nanoseconds, value.nanoseconds),
    Version: lambda _: scalars.SemVerType(),
    VersionRange: lambda _: scalars.SemVerRangeType(),
    Uri: scalars.UriType.of,
    Iterator: lambda value: IteratorType(value.element),
}


def reduced_type(value: Value) -> DataType:
    """One type for all the elements of a collection."""
    if isinstance(value, str):
        return StringType(value=value)
    if isinstance(value, ARRAY):
        return ArrayType(_shared_type(value), Size(len(value), len(value)))
    if type(value) is Hash:
        return HashType(_shared_type(value), _shared_type(value.values()), Size(len(value), len(value)))
    if isinstance(value, ObjectValue):
        return _object_type(value)
    return TypeType(value) if isinstance(value, DataType) else _TYPE_OF.get(type(value), lambda _: RuntimeType())(value)


def detailed_type(value: Value) -> DataType:
    """A type of its own for each element of a collection."""
    if isinstance(value, ARRAY):
        return TupleType(map(detailed_type, value)) if value else ArrayType(UNIT, EMPTY)
    if type(value) is Hash:
        if value and all(isinstance(key, str) and key for key in value):
            return StructType({key: StructMember(detailed_type(item)) for key, item in value.items()})
        sides = variant(map(detailed_type, value)), variant(map(detailed_type, value.values()))
        return HashType(*sides, Size(len(value), len(value)))
    return scalars.SemVerType([VersionRange.between(value, value)]) if type(value) is Version else reduced_type(value)


def _shared_type(values: Iterable[Value]) -> DataType:
    types = list(map(reduced_type, values))
    if len(set(map(type, types))) == 1 and type(types[0]) is StringType and len(strings := set(values)) > 1:
        return EnumType(strings)  # the same answer as below, without sorting once for each string
    return reduce(_common, types) if types else UNIT


def _common(left: Any, right: Any) -> DataType:
    if left in (UNDEF, UNIT) or right in (UNDEF, UNIT):
        return right if left == UNDEF or (left == UNIT and right != UNDEF) else left  # type: ignore[no-any-return]
    for wider, narrower in ((left, right), (right, left)):
        if wider.covers(narrower):
            return wider  # type: ignore[no-any-return]
    if {type(left), type(right)} <= {StringType, EnumType}:
        if left.known and right.known:
            return EnumType(left.known + right.known)
        if left.size and right.size:
            return StringType(Size(min(left.size.low, right.size.low), max(left.size.high, right.size.high)))
        return STRING if type(left) is type(right) else EnumType()
    if type(left) is type(right) and type(left) in _COMMON_OF_TWO:
        return _COMMON_OF_TWO[type(left)](left, right)
    candidates = (NumericType(), ScalarDataType(), scalars.ScalarType(), DATA, RICH_DATA, ANY)
    return next(wider for wider in candidates if wider.covers(left) and wider.covers(right))


_COMMON_OF_TWO: dict[type, Callable[[Any, Any], DataType]] = {
    ArrayType: lambda left, right: ArrayType(_common(left.element, right.element)),
    HashType: lambda left, right: HashType(_common(left.key, right.key), _common(left.value, right.value)),
    ResourceType: lambda left, right: ResourceType(left.type_name if left.type_name == right.type_name else ""),
    scalars.PatternType: lambda left, right: scalars.PatternType(left.patterns + right.patterns),
    VariantType: lambda left, right: variant([left, right]),
    TypeType: lambda left, right: TypeType(_common(left.inner, right.inner)),
    **dict.fromkeys((ClassType, scalars.RegexpType, CallableType), lambda left, _: type(left)()),
    **dict.fromkeys(
        (IntegerType, scalars.FloatType),
        lambda left, right: type(left)(min(left.low, right.low), max(left.high, right.high)),
    ),
}
