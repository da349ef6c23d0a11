"""Evaluating the body of a class, a node or an instance of a defined type."""

from functools import cache

from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.errors import Frame, Position, PuppetError, did_you_mean
from language_puppet.interpreter.events import ClassEvaluated, DefineEvaluated, noted
from language_puppet.interpreter.monad import (
    Do,
    InterpreterMonad,
    Next,
    Return,
    Stepped,
    action,
    answer,
    ask,
    ask_and_get,
    do,
    get,
    put,
)
from language_puppet.interpreter.parameters import bind_parameters, look_up_parameters
from language_puppet.interpreter.reader import Container, InterpreterReader
from language_puppet.interpreter.resources import container_of, set_attributes
from language_puppet.interpreter.scopes import captured, new_scope, resume, scope_at
from language_puppet.interpreter.state import (
    MAIN_STAGE,
    CurContainer,
    InterpreterState,
    ScopeInformation,
    declared,
    with_resource,
)
from language_puppet.interpreter.tags import tags_if_valid
from language_puppet.regexp import Captures
from language_puppet.values.model import first_true, is_true
from language_puppet.values.table import extended
from language_puppet.values.text import downcase, ruby_text

_module_name = cache(Binding)


def find_class(reader: InterpreterReader, name: str) -> Container:
    name = name.lower().removeprefix("::")
    if definition := answer(reader.get_statement("class", name)):
        return definition
    module = name.partition("::")[0]
    hint = did_you_mean(name, reader.known_names("class", name))
    if module in reader.settings.ignored_modules:
        hint = f"; its module is ignored, because {reader.settings.ignored_modules[module]}"
    elif not hint and not reader.module_path(module):
        hint = f"; there is no module {module}"
    raise PuppetError(f"unknown class '{name}'{hint}")


def evaluate_class(number: int, definition: Container, resource: Resource) -> InterpreterMonad[None]:
    place = resource.position
    return evaluate(number, definition, None).placed(place, lambda: [Frame(str(resource.rid), place)])


@do
def evaluate(number: int, definition: Container, captures: Captures | None) -> Do[None]:
    """Runs the body of the resource with this number, unless that has begun already."""
    reader, state = yield from ask_and_get
    resource, outside = state.resources[number], state.scope
    if resource.evaluated:
        return
    state, caller = _begin(state, number), resource.scope
    if definition.parent:
        yield from put(state)
        caller = yield from _evaluate_parent(definition.parent)
        state = yield from get
    state = _enter(state, number, definition, caller)
    if definition.kind == "class":
        state = look_up_parameters(state, reader, number, definition)
    if definition.kind != "define":
        state = _register(state, definition)
    state = bind_parameters(state, reader, number, definition)
    if definition.kind == "class":
        state = place_in_stage(state, number)
    if reader.traces and definition.kind == "class":
        state = noted(state, ClassEvaluated(definition.name, resource.position))
    elif reader.traces and definition.kind == "define":
        state = noted(state, DefineEvaluated(resource.rid, resource.position))
    yield from _run_body(state, definition, captures, outside)


def _begin(state: InterpreterState, number: int) -> InterpreterState:
    """A resource takes the tags that its container has at this moment."""
    resource = state.resources[number]
    tags = resource.tags | state.resources[container_of(state, resource)].tags
    return with_resource(state, number, resource._replace(tags=tags, evaluated=True))


@do
def _evaluate_parent(name: str) -> Do[int]:
    parent, state = find_class((yield from ask), name), (yield from get)
    number = state.numbers[RIdentifier.of("Class", parent.name)]
    yield from evaluate_class(number, parent, state.resources[number])
    scopes = (yield from get).declarations.class_scopes
    if parent.name not in scopes:
        raise PuppetError(f"this class inherits from {parent.name}, which is still waiting for its own parent")
    return scopes[parent.name]


def _enter(state: InterpreterState, number: int, definition: Container, caller_number: int) -> InterpreterState:
    resource = state.resources[number]
    caller = scope_at(state, caller_number).container
    own = len(state.scopes)
    title = resource.rid.iname if resource.odd_title is None else resource.odd_title
    name = first_true(resource.get("name"), title)
    if definition.kind == "class":
        title, name = definition.name, downcase(ruby_text(name))
    variables = {"module_name": _module_name(definition.module), "caller_module_name": _module_name(caller.module)}
    variables["title"], variables["name"] = Binding(title), Binding(name)
    enclosing = caller_number if definition.parent else caller.global_scope
    global_scope = own if definition.kind == "node" else caller.global_scope
    owner = (own, number, definition.source, definition.module)
    inherits = bool(definition.parent)
    return new_scope(state, CurContainer(*owner, caller_number, enclosing, global_scope, inherits), variables)


def _register(state: InterpreterState, definition: Container) -> InterpreterState:
    known, number = state.declarations, state.scope.container.number
    is_node = definition.kind == "node"
    return declared(
        state,
        classes=known.classes.append(definition.name),
        tags=known.tags.extend(tags_if_valid(definition.name)),
        class_scopes=known.class_scopes if is_node else extended(known.class_scopes, {definition.name: number}),
        node_scope=number if is_node else known.node_scope,
    )


def place_in_stage(state: InterpreterState, number: int) -> InterpreterState:
    """A class is in its own stage, or else in that of whatever declared it, or else in the main stage."""
    resource = state.resources[number]
    name = first_true(resource.get("stage"), state.resources[container_of(state, resource)].get("stage"), "main")
    stage = state.numbers.get(("Stage", ruby_text(name)))
    if stage is None:
        raise PuppetError(f"{resource.rid} is in the stage '{name}', which has not been declared")
    if stage != MAIN_STAGE and not is_true(resource.get("stage")):
        state = set_attributes(
            state, number, {"stage": Binding(state.resources[stage].rid.iname, None, resource.source)}
        )
    return contained(state, stage, number, None)


def contained(state: InterpreterState, container: int, number: int, position: Position | None) -> InterpreterState:
    entry = container, number, len(state.resources), position
    return declared(state, containment=state.declarations.containment.append(entry))


@action
def _run_body(
    reader: InterpreterReader,
    _: InterpreterState,
    state: InterpreterState,
    definition: Container,
    captures: Captures | None,
    outside: ScopeInformation,
) -> Stepped:
    """`next` and `return` end the body of a class or a define. What a node's pattern captured lasts for its body."""
    inside = captured(state, captures) if captures else state
    try:
        _, after = reader.timed(definition.kind, definition.name, definition.body.step, reader, inside)
    except (Next, Return) as jump:
        if definition.kind == "node":
            raise
        after = resume(jump.state, state.scope)
    return None, resume(captured(after, None) if captures else after, outside)
