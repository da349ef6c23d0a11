"""What a parameter of a class, a defined type or a template takes, beyond the instances of its type.

Puppet refuses such a value only if it can also say what is wrong with it. For that it simplifies the type, and some
sizes are lost on the way: `Collection[1]` becomes `Collection`. A bare `Optional` or `Variant` has nothing to object
with.
"""

from language_puppet.pcore.base import UNDEF, DataType
from language_puppet.pcore.collections import ArrayType, HashType, StructType, TupleType
from language_puppet.pcore.inference import detailed_type
from language_puppet.pcore.scalars import EnumType, PatternType
from language_puppet.pcore.unions import Alias, OptionalType, VariantType
from language_puppet.values.model import Value


def passes_as_parameter(expected: DataType, value: Value) -> bool:
    return expected.accepts(value) or _raises_no_objection(expected, detailed_type(value))


def _raises_no_objection(expected: DataType, actual: DataType, aliases: tuple[DataType, ...] = ()) -> bool:
    """`aliases` are those that have been opened for this very value."""
    match expected := expected.normalized():
        case Alias():
            return expected not in aliases and _raises_no_objection(expected.target, actual, (*aliases, expected))
        case OptionalType(inner=inner):
            if actual == UNDEF or not inner:
                return True
            return inner != VariantType() and _raises_no_objection(inner, actual, aliases)
        case VariantType(members=members):
            return not members or any(_raises_no_objection(each, actual, aliases) for each in members)
        case ArrayType() | TupleType():
            return _array_passes(expected, actual)
        case HashType() | StructType():
            return isinstance(actual, StructType) and _hash_passes(expected, actual)
    return not isinstance(expected, EnumType | PatternType) and expected.covers(actual)


def _part_passes(expected: DataType, actual: DataType) -> bool:
    return expected.covers(actual) or _raises_no_objection(expected, actual)


def _array_passes(expected: ArrayType | TupleType, actual: DataType) -> bool:
    if not isinstance(actual, ArrayType | TupleType) or not expected.counts.covers(actual.counts):
        return False
    if isinstance(expected, ArrayType):
        return isinstance(actual, TupleType) and all(_part_passes(expected.element, each) for each in actual.members)
    if isinstance(actual, ArrayType):
        return all(_raises_no_objection(each, actual.element) for each in expected.members)
    return all(map(_raises_no_objection, expected.places(), actual.members))


def _hash_passes(expected: HashType | StructType, actual: StructType) -> bool:
    given = actual.members
    if isinstance(expected, StructType):
        known = expected.members
        return expected.required <= given.keys() <= known.keys() and all(
            _part_passes(known[key].type, each.type) for key, each in given.items()
        )
    return expected.counts.holds(len(given)) and all(
        _part_passes(expected.key, detailed_type(key)) and _part_passes(expected.value, each.type)
        for key, each in given.items()
    )
