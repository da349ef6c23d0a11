"""A compile as the sequence of its events, each with the state that it left."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from returns.result import Failure

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.catalog.wire import stringified
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError, place_data
from language_puppet.interpreter.events import LookedUp, PhaseEnded, ResourceDeclared, Snapshot
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.phases import PHASES
from language_puppet.interpreter.scopes import scope_at
from language_puppet.interpreter.state import InterpreterState
from language_puppet.research.actions import identifier
from language_puppet.research.session import Session
from language_puppet.values.model import Sensitive, Value, holds_secret, key_of


class Steps(NamedTuple):
    """After a failure, the snapshots are those up to it."""

    run: Run[Compiled]
    session: Session

    @property
    def snapshots(self) -> tuple[Snapshot, ...]:
        return tuple(self.run.state.trace)

    @property
    def events(self) -> tuple[Any, ...]:
        return tuple(each.event for each in self.run.state.trace)

    def after(self, what: str) -> Snapshot:
        """The end of a phase, such as "main", or the declaration of a resource, such as "File[/etc/motd]"."""
        kind, subject = (PhaseEnded, what) if what in PHASES else (ResourceDeclared, identifier(what))
        for snapshot in self.run.state.trace:
            if type(snapshot.event) is kind and snapshot.event[0] == subject:
                return snapshot  # type: ignore[no-any-return]
        raise KeyError(what)

    def resume(self, snapshot: Snapshot, code: str = "") -> Run[Compiled]:
        """Runs `code` where the snapshot stands, in place of the rest of its phase, and then the later phases."""
        names, trace = list(PHASES), self.snapshots
        place = next((place for place, each in enumerate(trace) if each is snapshot), None)
        if place is None:
            raise ValueError("this snapshot is from another compile")
        phase = names[sum(type(each.event) is PhaseEnded for each in trace[:place])]
        if phase in ("relationships", "overrides") and (code or type(snapshot.event) is not PhaseEnded):
            error = PuppetError(f"a compile goes on only from the end of the phase '{phase}', and with no more code")
            return Run(Failure(error), snapshot.state, ())
        run, session = self.session._replace(state=snapshot.state).evaluate(code)
        if isinstance(run.result, Failure):
            return run._replace(logs=tuple(run.state.logs))
        return session.finish("node classes" if phase == "generators" else phase)


def step_through(compiler: Compiler, node: str, facts: Mapping[str, Any] | None = None, **more: Any) -> Steps:
    """Takes the arguments of `Compiler.run`."""
    session = Session.blank(compiler, node, facts, trace=True, **more)
    return Steps(compiler.compile(session.reader), session)


class StateChanges(NamedTuple):
    """Each table has what the two states hold, with None where one lacks it. Variables go by scope and name."""

    resources: Mapping[RIdentifier, tuple[Resource | None, Resource | None]]
    variables: Mapping[tuple[RIdentifier, str], tuple[Binding | None, Binding | None]]


def state_changes(first: InterpreterState, second: InterpreterState) -> StateChanges:
    """Only what Puppet code could see counts, so the states may be from different compiles."""

    def different(tables: list[dict[Any, Any]], essence: Any) -> dict[Any, Any]:
        pairs = {key: (tables[0].get(key), tables[1].get(key)) for key in tables[0] | tables[1]}
        return {key: pair for key, pair in pairs.items() if None in pair or essence(pair[0]) != essence(pair[1])}

    return StateChanges(
        different([{each.rid: each for each in state.resources} for state in (first, second)], _essence),
        different([_variables(state) for state in (first, second)], lambda binding: key_of(binding.value)),
    )


def _essence(resource: Resource) -> Any:
    values = {name: key_of(value) for name, value in resource.attributes.items()}
    return values, resource.tags, resource.virtual, resource.exported, resource.evaluated


def _variables(state: InterpreterState) -> dict[tuple[RIdentifier, str], Binding]:
    scopes = [scope_at(state, number) for number in range(len(state.scopes))] if state.resources else []
    return {
        (state.resources[scope.container.resource].rid, name): binding
        for scope in scopes
        for name, binding in scope.variables.items()
    }


def event_data(event: Any) -> dict[str, Any]:
    """JSON for one event. A lookup's value is left out, since the code may yet make it Sensitive."""
    fields = {name: value for name, value in event._asdict().items() if name != "position"}
    if type(event) is LookedUp:
        del fields["value"]
    if fields.get("replaced") and holds_secret(fields["value"]):
        fields["replaced"] = fields["replaced"]._replace(value=Sensitive(None))
    name = re.sub(r"\B[A-Z]", r"_\g<0>", type(event).__name__).lower()
    place = place_data(event.position) if hasattr(event, "position") else {}
    return {"event": name, **{name: _data(value) for name, value in fields.items()}, **place}


def _data(value: Value) -> Any:
    if isinstance(value, RIdentifier):
        return str(value)
    if isinstance(value, Binding):
        return {"value": value_data(value.value), **place_data(value.position)}
    return [_data(item) for item in value] if type(value) is tuple else value_data(value)


def value_data(value: Value) -> Any:
    """JSON for a value. What JSON lacks is text, an infinite Float too."""
    return json.loads(json.dumps(stringified(value)), parse_constant=str)
