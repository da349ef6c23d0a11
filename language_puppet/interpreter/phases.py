"""A compile from start to end, in Puppet's order."""

from collections.abc import Callable, Sequence

from pyrsistent import pvector

from language_puppet import limits
from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.interpreter.checks import check_attributes
from language_puppet.interpreter.classes import add_class
from language_puppet.interpreter.collectors import check_realized, evaluate_collections
from language_puppet.interpreter.containers import evaluate, find_class, place_in_stage
from language_puppet.interpreter.declarations import evaluate_queue
from language_puppet.interpreter.events import CollectionRound, PhaseEnded, noted
from language_puppet.interpreter.finish import finish
from language_puppet.interpreter.monad import Do, InterpreterMonad, answer, ask, ask_and_get, do, get, modify, put
from language_puppet.interpreter.overrides import apply_late_overrides, check_overridden
from language_puppet.interpreter.queries import Index
from language_puppet.interpreter.reader import Container, Program
from language_puppet.interpreter.relationships import apply_arrows, links
from language_puppet.interpreter.resources import add_resource, new_resource
from language_puppet.interpreter.scopes import RESERVED, new_scope, resume, switch
from language_puppet.interpreter.state import (
    MAIN_CLASS,
    SETTINGS_CLASS,
    TOP_SCOPE,
    CurContainer,
    LogEntry,
    ScopeInformation,
    declared,
    logged,
)
from language_puppet.interpreter.tags import tags_of
from language_puppet.regexp import Captures
from language_puppet.values.model import Hash, Value

_FIRST_RESOURCES = (
    Resource(RIdentifier("Stage", "main"), {}, frozenset(["stage"]), kind="compilable_type"),
    Resource(RIdentifier("Class", "Settings"), {}, frozenset(["class", "settings"]), evaluated=True),
    Resource(RIdentifier("Class", "main"), {}, frozenset(["class"]), evaluated=True),
)


@do
def compile_catalog(done: str | None = None) -> Do[Compiled]:
    """The whole compile, or what is left of it after the phase named `done`."""
    names = list(PHASES)
    yield from run_phases(names[names.index(done) + 1 :] if done else names)
    yield from check_attributes(None)
    yield from check_overridden()
    yield from check_realized()
    edges = links(*(yield from ask_and_get))
    compiled: Compiled = yield from finish(edges)
    return compiled


@do
def run_phases(names: Sequence[str]) -> Do[None]:
    reader = yield from ask
    answer(reader.program())
    for name in names:
        yield from PHASES[name]()
        if reader.traces:
            yield from modify(noted, PhaseEnded(name))


@do
def set_up_top_scope() -> Do[None]:
    """Of a classifier's parameter, a fact and a server fact with one name, the first wins."""
    reader, state = yield from ask_and_get
    node = reader.node
    values: dict[str, Value] = {}
    for table in (node.parameters, node.facts, node.server_facts):
        values |= {
            str(name): value
            for name, value in table.items()
            if name not in values and name not in ("environment", "trusted")
        }
    own = {"environment": node.environment, "trusted": node.trusted}
    own |= {"server_facts": node.server_facts.merged(Hash({"environment": node.environment})), "facts": node.facts}
    own |= {"module_name": "", "title": "main", "name": "main"}
    for name in values.keys() & {*own, *RESERVED}:
        raise PuppetError(f"a fact or a node parameter cannot be named '{name}': Puppet sets that variable itself")
    top = ScopeInformation({name: Binding(value) for name, value in (values | own).items()})
    state = switch(state, top)
    for module, reason in reader.settings.ignored_modules.items():
        state = logged(state, LogEntry("warning", f"the module {module} is ignored, as in Puppet: {reason}"))
    for resource in _FIRST_RESOURCES:
        state = add_resource(state, resource)
    settings = {**reader.settings.values, "title": "settings", "name": "settings"}
    container = CurContainer(len(state.scopes), SETTINGS_CLASS, "settings", None, TOP_SCOPE, TOP_SCOPE)
    state = resume(new_scope(state, container, {name: Binding(value) for name, value in settings.items()}), top)
    classes = state.declarations.classes.extend([*node.classes, "settings"])
    yield from put(
        declared(state, classes=classes, tags=pvector(tags_of(classes)), class_scopes={"settings": container.number})
    )
    yield from modify(place_in_stage, SETTINGS_CLASS)
    yield from modify(place_in_stage, MAIN_CLASS)


@do
def evaluate_main() -> Do[None]:
    program = answer((yield from ask).program())
    yield from InterpreterMonad(program.resolve_types)
    yield from InterpreterMonad(program.main.body.step)


def _matching_node(program: Program, name: str) -> tuple[Container, Captures | None]:
    """The exact name, then the first regular expression that matches it; then the same for 'default'."""
    for candidate in (name.lower(), "default"):
        if candidate in program.nodes:
            return program.nodes[candidate], None
        for definition in program.nodes.values():
            if definition.pattern and (captures := definition.pattern.search(candidate)):
                return definition, captures
    raise PuppetError(f"no node definition matches '{name}', and there is no 'node default'")


@do
def evaluate_node() -> Do[None]:
    program = answer((yield from ask).program())
    if program.nodes:
        definition, captures = _matching_node(program, (yield from ask).node.name)
        state = yield from get
        resource = new_resource(state, RIdentifier("Node", definition.name), {}, definition.position, "unknown")
        tags = state.declarations.tags.extend(resource.tags)
        yield from put(declared(add_resource(state, resource._replace(source=definition.source)), tags=tags))
        yield from evaluate(len(state.resources), definition, captures).placed(definition.position)


@do
def add_node_classes() -> Do[None]:
    """A classifier's classes join the queue, those with parameters first."""
    reader, state = yield from ask_and_get
    top = state.scope
    if state.declarations.node_scope != TOP_SCOPE:
        yield from modify(switch, state.scopes[state.declarations.node_scope])
    for name, given in sorted(reader.node.classes.items(), key=lambda pair: not pair[1]):
        definition = find_class(reader, name)
        bindings = {key: Binding(value, None, definition.name) for key, value in given.items()} if given else None
        yield from modify(add_class, reader, definition, None, bindings)
    yield from modify(resume, top)


@do
def evaluate_generators() -> Do[None]:
    """Collectors and queued defines take turns until neither has anything left to do."""
    index, seen, traces = Index(), 0, (yield from ask).traces
    waiting: list[int] = []
    for round_number in range(1, limits.MAX_ROUNDS + 2):
        found = yield from evaluate_collections(index)
        if traces:
            yield from modify(noted, CollectionRound(round_number, found))
        resources = (yield from get).resources
        waiting += [
            number
            for number in range(seen, len(resources))
            if resources[number].kind != "compilable_type" and not resources[number].evaluated
        ]
        seen, count = len(resources), len(waiting)
        last = resources[waiting[-1]].position if waiting else None
        waiting = yield from evaluate_queue(waiting)
        if not found and len(waiting) == count:
            return
    raise limits.exceeded("rounds of defined types that declare more of them", limits.MAX_ROUNDS, last)


PHASES: dict[str, Callable[[], InterpreterMonad[None]]] = {
    "top scope": set_up_top_scope,
    "main": evaluate_main,
    "node": evaluate_node,
    "node classes": add_node_classes,
    "generators": evaluate_generators,
    "relationships": apply_arrows,
    "overrides": apply_late_overrides,
}
