"""Says why a value is not of a type."""

from language_puppet.errors import PuppetError, did_you_mean
from language_puppet.pcore.base import DataType
from language_puppet.pcore.collections import ArrayType, HashType, StructType, TupleType
from language_puppet.pcore.inference import reduced_type
from language_puppet.pcore.scalars import EnumType
from language_puppet.pcore.unions import Alias, OptionalType
from language_puppet.values.model import ARRAY, DEFAULT, Hash, Sensitive, Value
from language_puppet.values.text import shown


def described(value: Value) -> str:
    if value is None or value is DEFAULT:
        return shown(value)
    if type(value) is Sensitive:
        return "a Sensitive value"
    return f"the {type_name_of(value)} {shown(value)}"


def type_name_of(value: Value) -> str:
    return "Array" if isinstance(value, ARRAY) else "Hash" if type(value) is Hash else reduced_type(value).name


def mismatch(expected: DataType, value: Value, path: str = "") -> str:
    """Words that follow the name of what holds `value`; they lead to the innermost part that is wrong."""
    shape, place = expected.resolved(), f"at {path}, " if path else ""
    if isinstance(shape, OptionalType) and shape.inner:
        shape = shape.inner.resolved()
    parts: list[tuple[Value, DataType, Value]] = []
    if isinstance(value, ARRAY) and isinstance(shape, (ArrayType, TupleType)):
        types = shape.places() if isinstance(shape, TupleType) else [shape.element] * len(value)
        parts = list(zip(range(len(value)), types, value))
    elif type(value) is Hash and isinstance(shape, HashType):
        for key in value:
            if not shape.key.accepts(key):
                return f"{place}expects keys of type {shape.key}, but got {described(key)}"
        parts = [(key, shape.value, item) for key, item in value.items()]
    elif type(value) is Hash and isinstance(shape, StructType):
        for key in value:
            if key not in shape.members:
                return f"{place}has no place for the key {shown(key)}{did_you_mean(str(key), shape.members)}"
        for key in sorted(shape.required - set(value)):
            return f"{place}needs the key '{key}'"
        parts = [(key, shape.members[key].type, item) for key, item in value.items()]
    for key, part_type, item in parts:
        if not part_type.accepts(item):
            return mismatch(part_type, item, f"{path}[{shown(key)}]")
    wanted = f"{expected.name} ({expected.target})" if isinstance(expected, Alias) else str(expected)
    hint = did_you_mean(value, shape.known) if isinstance(shape, EnumType) and isinstance(value, str) else ""
    return f"{place}expects {wanted if len(wanted) < 300 else expected.name}, but got {described(value)}{hint}"


def asserted(subject: str, expected: DataType, value: Value) -> Value:
    if not expected.accepts(value):
        raise PuppetError(f"{subject} {mismatch(expected, value)}")
    return value
