"""Declaring resources and their defaults. The body of a defined type waits in a queue."""

from __future__ import annotations

from collections.abc import Sequence

from language_puppet.catalog.native import WRITTEN_IN_PUPPET, PuppetTypeMethods
from language_puppet.catalog.resource import RIdentifier
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.classes import declare_class
from language_puppet.interpreter.containers import evaluate, find_class
from language_puppet.interpreter.monad import Do, InterpreterMonad, Stepped, action, answer, ask, do, get, put
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import add_resource, known_resource_type, new_resource, trail
from language_puppet.interpreter.state import Bindings, InterpreterState, Setting, record, with_scope
from language_puppet.values.model import Value
from language_puppet.values.text import capitalize_segments, ruby_text


def declare(
    type_name: str, titles: Sequence[Value], bindings: Bindings, form: str, position: Position | None
) -> InterpreterMonad[list[RIdentifier]]:
    """`form` is '', '@' or '@@'."""
    if type_name.lower() == "class":
        return _declare_classes(titles, bindings, form, position)
    return _declare_resources(type_name, titles, bindings, form, position)


@do
def _declare_classes(titles: Sequence[Value], bindings: Bindings, form: str, position: Position | None) -> Do[list[RIdentifier]]:
    if form:
        raise PuppetError("a class cannot be virtual or exported")
    rids = []
    for title in titles:
        rids.append((yield from declare_class(ruby_text(title), bindings, position)))
    return rids


@action
def _declare_resources(
    reader: InterpreterReader,
    state: InterpreterState,
    type_name: str,
    titles: Sequence[Value],
    bindings: Bindings,
    form: str,
    position: Position | None,
) -> Stepped:
    definition = known_resource_type(reader, type_name)
    methods, kind = (definition, "compilable_type") if isinstance(definition, PuppetTypeMethods) else (WRITTEN_IN_PUPPET, "defined_type")
    proper_name = RIdentifier.of(definition.name, "").itype
    rids = []
    for title in titles:
        text, odd_title = (title, None) if isinstance(title, str) else (ruby_text(title), title)
        rids.append(rid := record(RIdentifier, (proper_name, text)))
        state = add_resource(state, new_resource(state, rid, bindings, position, kind, form, odd_title), methods)
    return rids, state


@do
def set_defaults(type_name: str, settings: Sequence[Setting]) -> Do[None]:
    """They apply to what is declared from now on, here and in the scopes under this one."""
    state, type_name = (yield from get), capitalize_segments(type_name)
    table = dict(state.scope.defaults.get(type_name, {}))
    for name, binding, _ in settings:
        if name in table:
            raise PuppetError(f"this scope already has a default for '{name}' of {type_name}, at {table[name].position}", binding.position)
        table[name] = binding
    yield from put(with_scope(state, state.scope._replace(defaults={**state.scope.defaults, type_name: table})))


@do
def evaluate_queue(waiting: Sequence[int]) -> Do[list[int]]:
    """Evaluates those of the `waiting` resources that are not virtual, and gives back the others."""
    reader, state = (yield from ask), (yield from get)
    unevaluated = [(number, each) for number in waiting if not (each := state.resources[number]).evaluated]
    for number, resource in unevaluated:
        if not resource.virtual:
            if resource.rid.itype == "Class":
                definition = find_class(reader, resource.rid.iname)
            else:
                definition = answer(reader.get_statement("define", resource.rid.itype.lower()))  # type: ignore[assignment]
            yield from evaluate(number, definition, None).placed(resource.position, lambda: trail(state, resource))  # noqa: B023
    return [number for number, resource in unevaluated if resource.virtual]
