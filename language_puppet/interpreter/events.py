"""What a traced compile records. Without tracing, none of these is ever made."""

from typing import Any, NamedTuple

from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.errors import Position
from language_puppet.interpreter.state import NO_TRACE, Bindings, InterpreterState
from language_puppet.values.model import Value


class PhaseEnded(NamedTuple):
    phase: str


class ClassEvaluated(NamedTuple):
    """Its parameters are bound, and its body is about to run. `position` is where it was first declared."""

    name: str
    position: Position | None


class DefineEvaluated(NamedTuple):
    resource: RIdentifier
    position: Position | None


class ResourceDeclared(NamedTuple):
    resource: RIdentifier
    position: Position | None


class DefaultApplied(NamedTuple):
    resource: RIdentifier
    attribute: str
    value: Value
    position: Position | None


class OverrideApplied(NamedTuple):
    """`replaced` is what the attribute held before, if anything."""

    resource: RIdentifier
    attribute: str
    value: Value
    replaced: Binding | None
    by_collector: bool
    position: Position | None


class Collected(NamedTuple):
    """What one collector, or one call of `realize`, found in a round."""

    resources: tuple[RIdentifier, ...]
    position: Position | None


class CollectionRound(NamedTuple):
    """The collectors have all had their turn, and the queued defines are next."""

    number: int
    found_any: bool


class RelationshipAdded(NamedTuple):
    """An arrow has become `before` or `notify` on its source."""

    source: RIdentifier
    target: RIdentifier
    attribute: str
    position: Position | None


class LookedUp(NamedTuple):
    """`position` is the first place in the data that has the key."""

    key: str
    found: bool
    value: Value
    merge: Value
    position: Position | None


class BranchTaken(NamedTuple):
    """`branch` counts the bodies or options of the conditional at `position`. One past the last is none of them."""

    branch: int
    position: Position


class FunctionCalled(NamedTuple):
    name: str
    position: Position | None


class Probed(NamedTuple):
    """A function such as `defined` or `getvar` has looked at how far the compile has come."""

    function: str
    arguments: tuple[Value, ...]
    found: bool
    position: Position | None


class UnknownVariable(NamedTuple):
    """It has counted as undef, as the settings allow."""

    name: str
    position: Position | None


class TemplateRendered(NamedTuple):
    path: str


class Snapshot(NamedTuple):
    """An event, and the state just after it."""

    event: Any
    state: InterpreterState


def noted(state: InterpreterState, *events: Any) -> InterpreterState:
    bare = state._replace(trace=NO_TRACE)
    return state._replace(trace=state.trace.extend([Snapshot(event, bare) for event in events]))


def noted_declaration(state: InterpreterState, resource: Resource, given: Bindings) -> InterpreterState:
    """What the resource has beyond the `given` attributes came from defaults."""
    defaults = [
        DefaultApplied(resource.rid, name, binding.value, binding.position)
        for name, binding in resource.bindings.items()
        if name not in given
    ]
    return noted(state, *defaults, ResourceDeclared(resource.rid, resource.position))
