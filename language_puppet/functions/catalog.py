"""Functions that declare classes and resources, or ask about them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.functions.registry import legacy, monadic
from language_puppet.interpreter import classes, scopes
from language_puppet.interpreter.collectors import add_collection
from language_puppet.interpreter.declarations import declarable, declare
from language_puppet.interpreter.monad import Do, InterpreterMonad, Stepped, action, answer, ask, do, get
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.resources import find, identifier, resource_type
from language_puppet.interpreter.state import InterpreterState, ResourceModifier, with_resource
from language_puppet.interpreter.statements import bindings_from
from language_puppet.interpreter.tags import tags_of
from language_puppet.pcore.mismatch import described
from language_puppet.pcore.references import CatalogEntryType, ClassType, ResourceType, TypeType
from language_puppet.values.model import ABSENT, ARRAY, EMPTY_HASH, ResourceReference, Value, flatten
from language_puppet.values.text import downcase, ruby_text

_declare = action(declare)


def _class_name(value: Value) -> str:
    if isinstance(value, (CatalogEntryType, ResourceReference)) and value.title and identifier(value).itype == "Class":
        value = value.title
    if not isinstance(value, str) or not value:
        raise PuppetError(f"the name of a class is needed here, but got {described(value)}")
    return downcase(value).removeprefix("::")


def _with_classes(rule: Callable[..., InterpreterMonad[Any]], call: Call, *values: Value) -> InterpreterMonad[Value]:
    names = [_class_name(value) for value in flatten(values)]
    return rule(names, call.position).map(lambda _: tuple(map(ClassType, names)))


for _rule in (classes.include, classes.contain, classes.require):
    monadic(_rule.__name__, "Any+")(partial(_with_classes, _rule))


@monadic("realize", "Any+")
def _realize(call: Call, *references: Value) -> InterpreterMonad[None]:
    wanted = tuple(map(ruby_text, flatten(legacy(references))))
    return add_collection(ResourceModifier(position=call.position, wanted=wanted)).map(lambda _: None)


@monadic("create_resources", "String", "Hash", "Hash?")
@do
def create_resources(call: Call, type_name: str, *tables: Value) -> Do[None]:
    instances, defaults = legacy((*tables, EMPTY_HASH)[:2])
    name = type_name.removeprefix("@").removeprefix("@")
    origin = (yield from get).scope.container.source
    shared = bindings_from(defaults, None, origin)
    for title, attributes in instances.items():
        titles: Sequence[Value] = title if isinstance(title, ARRAY) else (title,)
        if not all(isinstance(each, (str, int, float)) for each in titles):
            raise PuppetError(f"a title must be a string, but got {described(title)}")
        bindings = shared | bindings_from(attributes, None, origin)
        yield from _declare(
            declarable((yield from ask), name), titles, bindings, type_name.removesuffix(name), call.position
        )


@monadic("defined", "Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]]+")
@action
def _defined(reader: InterpreterReader, state: InterpreterState, _: Call, *values: Value) -> Stepped:
    return any(_is_defined(reader, state, value) for value in values), state


def _is_defined(reader: InterpreterReader, state: InterpreterState, value: Value) -> bool:
    if isinstance(value, str):
        if value.startswith("$") and len(value) > 1:
            owner = value[1:].removeprefix("::").rpartition("::")[0]
            return (not owner or _class_exists(reader, owner)) and variable_exists(state, value[1:])
        return value in ("main", "::") or bool(value and (resource_type(reader, value) or _class_exists(reader, value)))
    if isinstance(value, TypeType):
        if isinstance(value.inner, ClassType):
            return _class_exists(reader, identifier(value.inner).iname)
        return isinstance(value.inner, ResourceType) and _is_defined(reader, state, value.inner)
    if isinstance(value, ResourceType) and value.type_name and value.title is None:
        return bool(resource_type(reader, value.type_name))
    return find(reader, state, identifier(value)) is not None


def variable_exists(state: InterpreterState, name: str) -> bool:
    """Here, unlike in `$class::name`, a class also shows what it sees of the node and the top."""
    owner, _, leaf = name.removeprefix("::").rpartition("::")
    if name.isdigit():
        return any(scope.captures for scope in scopes.enclosing_scopes(state))
    if "::" in name:
        number = state.declarations.class_scopes.get(owner.lower()) if owner else 0
        if number is None or (owner == "settings" and scopes.lookup(state, name) is ABSENT):
            return False
        state = scopes.switch(state, scopes.scope_at(state, number))
    return any(leaf in scope.variables or leaf in scope.locals for scope in scopes.enclosing_scopes(state)) or leaf in (
        "module_name",
        "caller_module_name",
    )


def _class_exists(reader: InterpreterReader, name: str) -> bool:
    return bool(answer(reader.get_statement("class", name.lower().removeprefix("::"))))


@monadic("tag", "Any+")
@action
def _tag(_: InterpreterReader, state: InterpreterState, _call: Call, *names: Value) -> Stepped:
    container = state.resources[number := state.scope.container.resource]
    return None, with_resource(state, number, container._replace(tags=container.tags | tags_of(legacy(names))))


@monadic("tagged", "Any+")
@action
def _tagged(_: InterpreterReader, state: InterpreterState, _call: Call, *names: Value) -> Stepped:
    """The catalog's tags count, and those of every container around the call."""
    tags, scope = frozenset(state.declarations.tags), state.scope
    while True:
        container = state.resources[scope.container.resource]
        tags |= container.tags
        if container.scope == scope.container.number:
            return all(downcase(ruby_text(name)) in tags for name in legacy(names)), state
        scope = scopes.scope_at(state, container.scope)
