"""The parts of a compile as actions that take plain Python values. `Compiler.perform` runs one on any state."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import Position
from language_puppet.interpreter import classes, collectors, declarations, overrides, relationships, scopes
from language_puppet.interpreter.collectors import Collection
from language_puppet.interpreter.containers import find_class
from language_puppet.interpreter.monad import (
    Do,
    InterpreterMonad,
    action,
    ask,
    ask_and_get,
    do,
    get,
    modify,
    pure,
    put,
    tell,
    throw_pos_error,
)
from language_puppet.interpreter.phases import PHASES, compile_catalog, evaluate_generators, run_phases
from language_puppet.interpreter.queries import comparison
from language_puppet.interpreter.resources import find
from language_puppet.interpreter.staging import stage_body
from language_puppet.interpreter.state import (
    TOP_SCOPE,
    ResourceModifier,
    ResRefOverride,
    RSearchExpression,
    ScopeInformation,
    Setting,
)
from language_puppet.interpreter.statements import bindings_from
from language_puppet.pcore.references import ResourceType
from language_puppet.syntax import Source, parse_manifest
from language_puppet.syntax.source import GIVEN_CODE
from language_puppet.values.model import Value, from_python

__all__ = [
    "PHASES",
    "add_class",
    "add_collection",
    "add_override",
    "add_relationship",
    "add_resource",
    "ask",
    "class_list",
    "compile_catalog",
    "do",
    "evaluate_classes",
    "evaluate_code",
    "evaluate_generators",
    "evaluate_node_classes",
    "evaluate_relationships",
    "find_resource",
    "get",
    "in_new_scope",
    "modify",
    "pure",
    "put",
    "resource_overrides",
    "run_phases",
    "tell",
    "throw_pos_error",
    "top_scope",
]
Attributes = Mapping[str, Any]
Reference = RIdentifier | str
_HERE = Position("<action>")

evaluate_node_classes = PHASES["node classes"]
evaluate_relationships = PHASES["relationships"]
class_list: InterpreterMonad[tuple[str, ...]] = get.map(lambda state: tuple(state.declarations.classes))
top_scope: InterpreterMonad[ScopeInformation] = get.map(lambda state: scopes.scope_at(state, TOP_SCOPE))


def identifier(reference: Reference) -> RIdentifier:
    """In text, the title may be quoted, as in a manifest."""
    if not isinstance(reference, str):
        return reference
    return RIdentifier.parse(re.sub(r"""(?s)^([\w:]+)\[(['"])(.*)\2\]$""", r"\1[\3]", reference))


def _settings(attributes: Attributes | None) -> InterpreterMonad[tuple[Setting, ...]]:
    """A name that ends in '+' appends, as `+>` does."""
    given = from_python(attributes or {})
    return get.map(
        lambda state: tuple(
            Setting(name.removesuffix("+"), binding, name.endswith("+"))
            for name, binding in bindings_from(given, _HERE, state.scope.container.source).items()
        )
    )


def evaluate_code(text: str, file: str = GIVEN_CODE) -> InterpreterMonad[Value]:
    """Runs statements in the current scope. Definitions among them count only if the compiler has them too."""
    return ask.bind(
        lambda reader: InterpreterMonad(
            stage_body(parse_manifest(text, file, reader.settings.strict == "error").body, Source(file, text))
        )
    )


def evaluate_classes(names: Sequence[str]) -> InterpreterMonad[None]:
    """As `include` does."""
    return classes.include(names, _HERE).map(lambda _: None)


def add_class(name: str) -> InterpreterMonad[None]:
    """Puts a class in the queue, as a node classifier does."""
    return ask.bind(lambda reader: modify(classes.add_class, reader, find_class(reader, name), _HERE))


@do
def _add_resource(type_name: str, title: str, attributes: Attributes | None, form: str) -> Do[RIdentifier]:
    what = declarations.declarable((yield from ask), type_name)
    bindings = {each.name: each.binding for each in (yield from _settings(attributes))}
    (title,) = yield from action(declarations.declare)(what, [title], bindings, form, _HERE)
    return RIdentifier(what.name, title)


def add_resource(
    type_name: str, title: str, attributes: Attributes | None = None, form: str = ""
) -> InterpreterMonad[RIdentifier]:
    """`form` is '', '@' or '@@'."""
    return _add_resource(type_name, title, attributes, form)


@do
def add_override(reference: Reference, attributes: Attributes) -> Do[None]:
    settings = yield from _settings(attributes)
    source = (yield from get).scope.container.source
    yield from overrides.add_override(ResRefOverride(identifier(reference), settings, _HERE, source))


def _search(query: Sequence[Any]) -> RSearchExpression:
    left, operator, right = query
    if operator in ("and", "or"):
        return RSearchExpression(operator, _search(left), _search(right))
    return comparison(operator, left, from_python(right))


def add_collection(
    type_name: str, query: Sequence[Any] | None = None, attributes: Attributes | None = None, exported: bool = False
) -> InterpreterMonad[Collection]:
    """A query is `(attribute, "==" or "!=", value)`, or `(query, "and" or "or", query)`."""

    @do
    def add() -> Do[Collection]:
        reader, state = yield from ask_and_get
        name, here = declarations.declarable(reader, type_name).name, state.scope.container
        search = _search(query) if query else None
        settings = yield from _settings(attributes)
        modifier = ResourceModifier(name, search, exported, settings, _HERE, here.source, here.number)
        return (yield from collectors.add_collection(modifier))  # type: ignore[no-any-return]

    return add()


def add_relationship(left: Reference | Collection, arrow: str, right: Reference | Collection) -> InterpreterMonad[None]:
    """`arrow` is '->', '~>', '<-' or '<~'."""
    if arrow not in ("->", "~>", "<-", "<~"):
        return throw_pos_error(f"'{arrow}' is not an arrow")
    first, second = (
        each if isinstance(each, Collection) else ResourceType(*identifier(each)) for each in (left, right)
    )
    return relationships.add_relationship(first, arrow, second, _HERE).map(lambda _: None)


@do
def find_resource(reference: Reference) -> Do[Resource | None]:
    """By its title, an alias or its namevar."""
    reader, state = yield from ask_and_get
    return None if (number := find(reader, state, identifier(reference))) is None else state.resources[number]


def resource_overrides(reference: Reference) -> InterpreterMonad[tuple[ResRefOverride, ...]]:
    """Those that came before their resource, and wait for the end of the compile."""
    return get.map(
        lambda state: tuple(each for each in state.declarations.overrides if each.rid == identifier(reference))
    )


@do
def in_new_scope[A](inner: InterpreterMonad[A]) -> Do[A]:
    """Runs `inner` in a scope that sees the current one, and keeps its own variables and defaults to itself."""
    state = yield from get
    outside = state.scope.container
    container = outside._replace(number=len(state.scopes), caller=outside.number, enclosing=outside.number)
    yield from put(scopes.new_scope(state, container, {}))
    value = yield from inner
    yield from modify(scopes.resume, state.scope)
    return value
