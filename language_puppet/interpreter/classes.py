"""Declaring classes: `include`, `contain`, `require`, and as a resource."""

from collections.abc import Sequence

from language_puppet import limits
from language_puppet.catalog.resource import Binding, RIdentifier
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.containers import contained, evaluate_class, find_class
from language_puppet.interpreter.events import noted_declaration
from language_puppet.interpreter.monad import Do, ask, ask_and_get, do, get, modify, put
from language_puppet.interpreter.reader import Container, InterpreterReader
from language_puppet.interpreter.resources import add_resource, new_resource, set_attributes
from language_puppet.interpreter.state import NOTHING, Bindings, InterpreterState, declared
from language_puppet.values.model import ResourceReference, flatten


def lineage(reader: InterpreterReader, definition: Container) -> list[Container]:
    """A class, its parent, and so on."""
    if not definition.parent:
        return [definition]
    chain = {definition.name: definition}
    while definition.parent:
        definition = find_class(reader, definition.parent)
        if definition.name in chain:
            raise PuppetError(f"classes inherit from each other in a circle: {' -> '.join([*chain, definition.name])}")
        if len(chain) > limits.MAX_NESTING:
            raise limits.exceeded("classes in a line of inheritance", limits.MAX_NESTING)
        chain[definition.name] = definition
    return list(chain.values())


def add_class(
    state: InterpreterState,
    reader: InterpreterReader,
    definition: Container,
    position: Position | None,
    bindings: Bindings | None = None,
    kind: str = "unknown",
) -> InterpreterState:
    """Adds a class after any of its ancestors that are missing. With `bindings`, it must not be there yet."""
    for each in reversed(lineage(reader, definition)):
        rid = RIdentifier.of("Class", each.name)
        is_declared = each is definition and bindings is not None
        if is_declared or rid not in state.numbers:
            own = bindings if is_declared and bindings else NOTHING
            resource = new_resource(state, rid, own, position, kind if is_declared else "unknown")
            if resource.kind == "unknown":
                resource = resource._replace(source=each.name)
            state = declared(add_resource(state, resource), tags=state.declarations.tags.extend(resource.tags))
            if reader.traces:
                state = noted_declaration(state, resource, own)
    return state


@do
def declare_class(name: str, bindings: Bindings, position: Position | None) -> Do[RIdentifier]:
    """`class { 'name': }` is evaluated at once."""
    reader = yield from ask
    definition = find_class(reader, name)
    yield from modify(add_class, reader, definition, position, bindings, "class")
    yield from include([definition.name], position)
    return RIdentifier.of("Class", definition.name)


@do
def include(names: Sequence[str], position: Position | None) -> Do[list[int]]:
    """All the classes join the catalog before the first is evaluated. Gives their numbers, the older ones first."""
    reader, state = yield from ask_and_get
    numbers, newer = [], []
    for name in names:
        definition = find_class(reader, name)
        if definition.name in state.declarations.class_scopes:
            numbers.append(state.numbers[RIdentifier.of("Class", definition.name)])
        else:
            newer.append(definition)
    for definition in newer:
        state = add_class(state, reader, definition, position)
    yield from put(state) if newer else ()
    for definition in newer:
        numbers.append(number := state.numbers[RIdentifier.of("Class", definition.name)])
        yield from evaluate_class(number, definition, state.resources[number])
    return numbers


@do
def contain(names: Sequence[str], position: Position | None) -> Do[None]:
    container = (yield from get).scope.container.resource
    for number in (yield from include(names, position)):
        yield from modify(contained, container, number, position)


@do
def require(names: Sequence[str], position: Position | None) -> Do[None]:
    if not (yield from include(names, position)):
        return
    state = yield from get
    container = state.resources[number := state.scope.container.resource]
    earlier = [each for each in flatten([container.get("require")]) if each is not None]
    required = (*earlier, *(ResourceReference(*RIdentifier.of("Class", name)) for name in names))
    yield from modify(set_attributes, number, {"require": Binding(required, position, container.source)})
