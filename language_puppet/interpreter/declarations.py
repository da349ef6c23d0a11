"""Declaring resources and their defaults. The body of a defined type waits in a queue."""

from collections.abc import Sequence

from language_puppet.catalog.native import WRITTEN_IN_PUPPET, PuppetTypeMethods
from language_puppet.catalog.resource import RIdentifier
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.classes import declare_class
from language_puppet.interpreter.containers import evaluate, find_class
from language_puppet.interpreter.events import noted_declaration
from language_puppet.interpreter.monad import Do, Stepped, answer, ask_and_get, do, get, put
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import add_resource, known_resource_type, new_resource, trail
from language_puppet.interpreter.state import Bindings, InterpreterState, Setting, declared
from language_puppet.record import Record
from language_puppet.values.model import Value
from language_puppet.values.text import capitalize_segments, ruby_text

_named_tuple = tuple.__new__  # half the cost of its constructor


class Declarable(Record, frozen=True):
    """What a type's name stands for in a declaration."""

    name: str
    kind: str
    methods: PuppetTypeMethods = WRITTEN_IN_PUPPET


def declarable(reader: InterpreterReader, type_name: str) -> Declarable:
    if type_name.lower() == "class":
        return Declarable("Class", "class")
    definition = known_resource_type(reader, type_name)
    name = RIdentifier.of(definition.name, "").itype
    if isinstance(definition, PuppetTypeMethods):
        return Declarable(name, "compilable_type", definition)
    return Declarable(name, "defined_type")


def declare(
    reader: InterpreterReader,
    state: InterpreterState,
    what: Declarable,
    titles: Sequence[Value],
    bindings: Bindings,
    form: str,
    position: Position | None,
) -> Stepped:
    """`form` is '', '@' or '@@'. Gives the titles as the catalog has them."""
    if what.kind == "class":
        return _declare_classes(titles, bindings, form, position).step(reader, state)
    for title in titles:
        text, odd_title = (title, None) if isinstance(title, str) else (ruby_text(title), title)
        resource = new_resource(
            state, _named_tuple(RIdentifier, (what.name, text)), bindings, position, what.kind, form, odd_title
        )
        state = add_resource(state, resource, what.methods)
        if reader.traces:
            state = noted_declaration(state, resource, bindings)
    return titles, state


@do
def _declare_classes(
    titles: Sequence[Value], bindings: Bindings, form: str, position: Position | None
) -> Do[list[str]]:
    if form:
        raise PuppetError("a class cannot be virtual or exported")
    names = []
    for title in titles:
        names.append((yield from declare_class(ruby_text(title), bindings, position)).iname)
    return names


@do
def set_defaults(type_name: str, settings: Sequence[Setting]) -> Do[None]:
    """They apply to what is declared from now on, here and in the scopes under this one."""
    state, type_name = (yield from get), capitalize_segments(type_name)
    table = dict(state.scope.defaults.get(type_name, {}))
    for name, binding, _ in settings:
        if name in table:
            raise PuppetError(
                f"this scope already has a default for '{name}' of {type_name}, at {table[name].position}",
                binding.position,
            )
        table[name] = binding
    state = state._replace(scope=state.scope._replace(defaults={**state.scope.defaults, type_name: table}))
    yield from put(declared(state, defaulted=state.declarations.defaulted | {type_name}))


@do
def evaluate_queue(waiting: Sequence[int]) -> Do[list[int]]:
    """Evaluates those of the `waiting` resources that are not virtual, and gives back the others."""
    reader, state = yield from ask_and_get
    unevaluated = [(number, each) for number in waiting if not (each := state.resources[number]).evaluated]
    for number, resource in unevaluated:
        if not resource.virtual:
            if resource.rid.itype == "Class":
                definition = find_class(reader, resource.rid.iname)
            else:
                definition = answer(reader.get_statement("define", resource.rid.itype.lower()))  # type: ignore[assignment]
            yield from evaluate(number, definition, None).placed(resource.position, lambda: trail(state, resource))  # noqa: B023
    return [number for number, resource in unevaluated if resource.virtual]
