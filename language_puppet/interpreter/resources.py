"""Adding resources to the catalog, and finding them by title, alias or namevar."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from language_puppet import limits
from language_puppet.catalog.native import WRITTEN_IN_PUPPET, PuppetTypeMethods
from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.errors import Frame, Position, PuppetError, did_you_mean
from language_puppet.interpreter.monad import answer
from language_puppet.interpreter.reader import Container, InterpreterReader
from language_puppet.interpreter.scopes import scope_at
from language_puppet.interpreter.state import MAIN_CLASS, Bindings, InterpreterState, Setting, with_resource
from language_puppet.interpreter.tags import attribute_tags, first_tags
from language_puppet.pcore.inference import Iterator
from language_puppet.pcore.references import CatalogEntryType, ClassType, ResourceType
from language_puppet.values.model import (
    ARRAY,
    Hash,
    ResourceReference,
    Value,
    first_true,
    flatten,
    is_true,
    key_of,
    mapped_hash,
    new_array,
)
from language_puppet.values.numbers import MAX_INTEGER, MIN_INTEGER
from language_puppet.values.table import extended

UNCHANGED = frozenset((str, bool, float, type(None), ResourceReference))  # by `as_attribute`
_TEXT_OR_UNDEF = frozenset((str, type(None)))


def resource_type(reader: InterpreterReader, name: str) -> PuppetTypeMethods | Container | None:
    name = name.lower().removeprefix("::")
    return answer(reader.native_types(name)) or answer(reader.get_statement("define", name))


def known_resource_type(reader: InterpreterReader, name: str) -> PuppetTypeMethods | Container:
    if found := resource_type(reader, name):
        return found
    if answer(reader.get_statement("class", name.lower().removeprefix("::"))):
        raise PuppetError(f"'{name}' is a class, not a resource type; write include {name}, or class {{ '{name}': }}")
    raise PuppetError(
        f"unknown resource type '{name}'{did_you_mean(name.lower(), reader.known_names('type', name.lower()))}"
    )


def type_methods(reader: InterpreterReader, type_name: str) -> PuppetTypeMethods:
    return answer(reader.native_types(type_name.lower())) or WRITTEN_IN_PUPPET


class MethodsByType(dict[str, PuppetTypeMethods]):
    """For one pass over the resources. It asks the reader once for each type."""

    def __init__(self, reader: InterpreterReader) -> None:
        self._reader = reader

    def __missing__(self, type_name: str) -> PuppetTypeMethods:
        return self.setdefault(type_name, type_methods(self._reader, type_name))


def identifier(reference: CatalogEntryType | ResourceReference) -> RIdentifier:
    if isinstance(reference, ResourceReference):
        return RIdentifier(reference.type, reference.title)
    if isinstance(reference, ClassType) and reference.title is not None:
        return RIdentifier.of("Class", reference.title)
    if isinstance(reference, ResourceType) and reference.type_name:
        return _identifier(reference.type_name, reference.title or "")
    raise PuppetError(f"{reference} needs a name in brackets here")


@lru_cache(maxsize=16384)
def _identifier(type_name: str, title: str) -> RIdentifier:
    type_name = type_name.lower().removeprefix("::")
    return RIdentifier.of(type_name, title.removeprefix("::") if type_name == "class" else title)


def as_attribute(value: Value) -> Value:
    """A copy of `value` as a resource keeps it, in which `File['/a']` is a reference and no longer a type."""
    kind = type(value)
    if kind in UNCHANGED:
        return value
    if isinstance(value, ARRAY):
        return new_array([item if type(item) is str else as_attribute(item) for item in value])
    if kind is Hash:
        return mapped_hash(as_attribute, value.items())
    if isinstance(value, CatalogEntryType):
        return ResourceReference(*identifier(value))
    if kind is int and not MIN_INTEGER <= value <= MAX_INTEGER:
        raise PuppetError(f"{value} does not fit in a 64-bit Integer")
    if kind is Iterator:
        raise PuppetError("an Iterator cannot be kept as a value here; make it an Array first")
    return value


def as_bindings(settings: Iterable[Setting]) -> dict[str, Binding]:
    bindings: dict[str, Binding] = {}
    for name, binding, _ in settings:
        if name in bindings:
            raise PuppetError(f"the attribute '{name}' is set twice")
        bindings[name] = binding
    return bindings


def _key(methods: PuppetTypeMethods, title: str, bindings: Bindings) -> tuple[Value, ...]:
    """The values of the attributes that identify a resource."""
    values, keys = methods.implied_by(title), methods.key_attributes
    for key in ("name", *keys):
        if key in bindings and bindings[key].value is not None:
            values = {**values, key: bindings[key].value}
    if len(keys) == 1:
        return (first_true(values.get(keys[0]), values.get("name"), title),)
    return tuple(map({**values, "name": first_true(values.get("name"), title)}.get, keys))


def _address(type_name: str, key: Value) -> tuple[Any, ...]:
    if type(key) is tuple and _TEXT_OR_UNDEF.issuperset(map(type, key)):
        return (type_name, *key)
    return (type_name, *map(key_of, flatten([key])))


def find(reader: InterpreterReader, state: InterpreterState, rid: RIdentifier) -> int | None:
    number = state.numbers.get(rid)
    if number is None:
        methods = type_methods(reader, rid.itype)
        if methods.parse_title or len(methods.key_attributes) > 1:
            return state.numbers.get(_address(rid.itype, _key(methods, rid.iname, {})))
    return number


def new_resource(
    state: InterpreterState,
    rid: RIdentifier,
    bindings: Bindings,
    position: Position | None,
    kind: str,
    form: str = "",
    odd_title: Value = None,
    node: str = "",
) -> Resource:
    """A resource of the current scope, with the defaults that are in force now."""
    container, (type_name, title) = state.scope.container, rid
    if type_name in state.declarations.defaulted:
        for table in default_tables(state, container.number, type_name):
            bindings = {**table, **bindings}
    tags = first_tags(type_name, title if odd_title is None and "/" not in title else "")  # no path is a tag
    if "tag" in bindings:
        tags |= attribute_tags(bindings["tag"].value)
    virtual = form != ""
    exported = form == "@@"
    scope = container.number
    source = container.source
    return Resource(rid, bindings, tags, position, kind, virtual, exported, False, scope, source, odd_title, node)


def default_tables(state: InterpreterState, scope_number: int | None, type_name: str) -> list[Bindings]:
    """Defaults are scoped dynamically: they reach down from whoever first included the class. Nearest first."""
    tables, current = [], state.scope
    while scope_number is not None:
        scope = current if scope_number == current.container.number else state.scopes[scope_number]
        if type_name in scope.defaults:
            tables.append(scope.defaults[type_name])
        scope_number = scope.container.caller
    return tables


def defaults_for(state: InterpreterState, scope_number: int, type_name: str) -> dict[str, Binding]:
    defaults: dict[str, Binding] = {}
    for table in reversed(default_tables(state, scope_number, type_name)):
        defaults.update(table)
    return defaults


def add_resource(
    state: InterpreterState, resource: Resource, methods: PuppetTypeMethods = WRITTEN_IN_PUPPET, here: str = "this node"
) -> InterpreterState:
    rid, bindings, number = resource.rid, resource.bindings, len(state.resources)
    addresses: dict[Any, int] = {rid: number}
    if "alias" in bindings:
        for alias in flatten([resource.get("alias")]):
            if alias is not None:
                addresses[_address(aliased_type(rid), alias)] = number
    if methods.is_isomorphic and (methods.parse_title or methods.key_attributes != ("name",) or "name" in bindings):
        key = _key(methods, rid.iname, bindings)
        if key != (rid[1],) and any(map(is_true, key)):
            addresses[_address(aliased_type(rid), key)] = number
    for address in addresses:
        if (taken := state.numbers.get(address)) is not None:
            raise duplicate(state, resource, state.resources[taken], address, here)
    if "stage" in bindings and rid.itype != "Class" and is_true(resource.get("stage")):
        raise PuppetError(f"only a class can have a stage, and {rid} is not one")
    if number >= limits.MAX_RESOURCES:
        raise limits.exceeded("resources", limits.MAX_RESOURCES)
    return state._replace(resources=state.resources.append(resource), numbers=extended(state.numbers, addresses))


def aliased_type(rid: RIdentifier) -> str:
    """The type under which Puppet files a resource's other names. A '[' in the title's first line spoils it."""
    return str(rid).partition("\n")[0].rpartition("[")[0] if "[" in rid.iname else rid.itype


def duplicate(
    state: InterpreterState, second: Resource, first: Resource, address: tuple[Any, ...], here: str = "this node"
) -> PuppetError:
    name = ", ".join(str(part) for part in address[1:] if part is not None)
    if first.node or second.node:
        origins = [
            f"{each.rid} is exported by {each.node}"
            if each.node
            else f"{each.rid} is declared on {here} at {each.position}"
            for each in (first, second)
        ]
        return PuppetError(f"two resources are named '{name}': {' and '.join(origins)}")
    clash = (
        f"{second.rid} is already declared"
        if first.rid == second.rid
        else f"{second.rid} and {first.rid} are both named '{name}'; the other is declared"
    )
    reached = "".join(f"\n  which is within {frame}" for frame in trail(state, first)[1:])
    return PuppetError(f"{clash} {f'at {first.position}' if first.position else 'by Puppet itself'}{reached}")


def container_of(state: InterpreterState, resource: Resource) -> int:
    return scope_at(state, resource.scope).container.resource


def trail(state: InterpreterState, resource: Resource) -> list[Frame]:
    """A resource, the one in whose body it was declared, and so on out."""
    frames = [Frame(str(resource.rid), resource.position)]
    while (number := container_of(state, resource)) != MAIN_CLASS:
        resource = state.resources[number]
        frames.append(Frame(str(resource.rid), resource.position))
    return frames


def set_attributes(state: InterpreterState, number: int, added: Bindings) -> InterpreterState:
    resource = state.resources[number]
    tags = resource.tags | attribute_tags(added["tag"].value) if "tag" in added else resource.tags
    return with_resource(state, number, resource._replace(bindings={**resource.bindings, **added}, tags=tags))


def allowed_attributes(reader: InterpreterReader, rid: RIdentifier) -> frozenset[str]:
    if rid.itype == "Class":
        definition: Any = answer(reader.get_statement("class", rid.iname.lower()))
    else:
        definition = resource_type(reader, rid.itype)
    if isinstance(definition, PuppetTypeMethods):
        return definition.puppet_fields
    return WRITTEN_IN_PUPPET.puppet_fields | set(definition.get_parameters() if definition else ())


def unknown_attribute(rid: RIdentifier, name: str, allowed: Iterable[str]) -> PuppetError:
    return PuppetError(f"{rid} has no parameter '{name}'{did_you_mean(name, allowed)}")
