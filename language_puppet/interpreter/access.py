"""`value[keys]`."""

import re
from collections.abc import Sequence

from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.monad import Stepped
from language_puppet.interpreter.operators import is_numeric
from language_puppet.interpreter.reader import InterpreterReader, objected
from language_puppet.interpreter.resources import allowed_attributes, defaults_for, find, identifier, unknown_attribute
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import DataType
from language_puppet.pcore.mismatch import described
from language_puppet.pcore.references import ClassType, ResourceType
from language_puppet.pcore.specialize import specialize
from language_puppet.values.model import ARRAY, Binary, Hash, ResourceReference, Value, flatten
from language_puppet.values.numbers import puppet_number
from language_puppet.values.text import downcase, shown

_CLASS_NAME = re.compile(r"(?:::)?[a-z]\w*(?:::[a-z]\w*)*", re.ASCII)
_TYPE_NAME = re.compile(r"(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*", re.ASCII)


def as_number(reader: InterpreterReader, state: InterpreterState, value: Value, position: Position | None) -> Stepped:
    if is_numeric(value):
        return value, state
    number = puppet_number(value) if isinstance(value, str) else None
    if number is None:
        raise PuppetError(f"a number is needed here, but got {described(value)}", position)
    return number, objected(
        reader, state, f"the string {shown(value)} is used as a number; convert it with Numeric()", position
    )


def access(
    reader: InterpreterReader, state: InterpreterState, target: Value, keys: Sequence[Value], position: Position
) -> Stepped:
    if type(target) is Hash:
        if len(keys) == 1:
            return target.get(keys[0]), state
        return tuple(value for value in map(target.get, keys) if value is not None), state
    is_bare_type = type(target) is ResourceType and target.type_name and target.title is None
    if is_bare_type and len(keys) == 1 and type(keys[0]) is str:
        return ResourceType(target.type_name, keys[0]), state
    if isinstance(target, ARRAY):
        numbers = []
        for key in flatten(keys):
            number, state = as_number(reader, state, key, position)
            numbers.append(number)
        if len(numbers) == 1 and type(numbers[0]) is int:
            return target[numbers[0]] if -len(target) <= numbers[0] < len(target) else None, state
        return tuple(target[_span(len(target), numbers)]), state
    if isinstance(target, (str, Binary)):
        numbers = [
            puppet_number(key) if isinstance(key, str) and puppet_number(key) is not None else key
            for key in flatten(keys)
        ]
        if isinstance(target, Binary):
            return Binary(target.data[_span(len(target.data), numbers)]), state
        return target[_span(len(target), numbers)] or "", state  # an empty part of raw bytes is plain text
    if type(target) is ResourceReference:
        target = ResourceType(target.type, target.title or None)
    if isinstance(target, (ClassType, ResourceType)):
        return _catalog_entry(reader, state, target, keys), state
    if isinstance(target, DataType):
        return specialize(target, keys), state
    if hasattr(target, "indexed"):  # a plan's results stand for what they hold
        return access(reader, state, target.indexed, keys, position)
    raise PuppetError(f"[] does not apply to {described(target)}")


def _span(size: int, keys: list[Value]) -> slice:
    """From a start and a count. A negative count gives the last place, from the end."""
    if not 1 <= len(keys) <= 2 or any(type(key) is not int for key in keys):
        raise PuppetError(
            f"[] takes a position and a count, both integers, but got {', '.join(map(described, keys)) or 'nothing'}"
        )
    start, count = (*keys, 1)[:2]
    start += size if start < 0 else 0
    stop = size + count + 1 if count < 0 else start + count
    return slice(max(start, 0), max(stop, 0))


def _catalog_entry(
    reader: InterpreterReader, state: InterpreterState, target: ClassType | ResourceType, keys: Sequence[Value]
) -> Value:
    """More than one key, or an array of them, gives an array."""
    if isinstance(target, ResourceType) and not target.type_name:
        named, *keys = keys
        if isinstance(named, ResourceType) and not keys:
            return named
        target = ResourceType(
            named.type_name if isinstance(named, ResourceType) else named if isinstance(named, str) else ""
        )
        if not _TYPE_NAME.fullmatch(target.type_name):
            raise PuppetError(f"Resource[] needs the name of a resource type, but got {described(named)}")
        if not keys:
            return target
    names = [key for key in flatten(keys) if key is not None]
    for name in names:
        if not isinstance(name, str):
            raise PuppetError(f"{target}[] takes strings, but got {described(name)}")
    if target.title is not None:
        found = _attributes(reader, state, target, names) if names else []
    elif isinstance(target, ClassType):
        found = list(map(_class_reference, names))
    else:
        found = [ResourceType(target.type_name, name) for name in names]
    return tuple(found) if len(keys) > 1 or isinstance(keys[0], ARRAY) else found[0] if found else None


def _class_reference(name: str) -> ClassType:
    if not _CLASS_NAME.fullmatch(plain := downcase(name).removeprefix("::")):
        raise PuppetError(f"'{name}' is not a valid name for a class")
    return ClassType(plain)


def _attributes(
    reader: InterpreterReader, state: InterpreterState, target: ClassType | ResourceType, names: list[str]
) -> list[Value]:
    number = find(reader, state, rid := identifier(target))
    if number is None:
        raise PuppetError(f"{rid} has not been declared, so its attributes cannot be read")
    resource, allowed = state.resources[number], allowed_attributes(reader, rid)
    for name in names:
        if name not in allowed:
            raise unknown_attribute(rid, name, allowed)
    defaults = resource._replace(bindings=defaults_for(state, resource.scope, rid.itype))
    return [defaults.get(name) if resource.get(name) is None else resource.get(name) for name in names]
