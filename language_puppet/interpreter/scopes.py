"""Scopes: which variables are visible, and moving from one scope to another."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from language_puppet import limits
from language_puppet.catalog.resource import Binding
from language_puppet.errors import Position, PuppetError, did_you_mean, unsupported
from language_puppet.interpreter.events import UnknownVariable, noted
from language_puppet.interpreter.reader import InterpreterReader, objected
from language_puppet.interpreter.state import (
    NOTHING,
    TOP_SCOPE,
    Bindings,
    CurContainer,
    InterpreterState,
    ScopeInformation,
)
from language_puppet.regexp import Captures
from language_puppet.values.model import ABSENT, Value
from language_puppet.values.table import as_dict, extended

RESERVED = ("facts", "trusted", "server_facts")
_ALWAYS_KNOWN = ("module_name", "caller_module_name")


class Pending:
    """Stands among the variables for a parameter whose default has not been worked out yet."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def fault(self) -> str:
        return f"${self.name} has no value yet: a default can only use the parameters before it that have one"

    @property
    def value(self) -> Value:
        raise PuppetError(self.fault)


def scope_at(state: InterpreterState, number: int) -> ScopeInformation:
    return state.scope if state.scope.container.number == number else state.scopes[number]


def enclosing_scopes(state: InterpreterState) -> Iterator[ScopeInformation]:
    """The current scope, then each whose variables it sees."""
    scope = state.scope
    yield scope
    while (number := scope.container.enclosing) is not None:
        yield (scope := state.scopes[number])


def lookup(state: InterpreterState, name: str) -> Value:
    """The value of a variable by any form of its name, or ABSENT."""
    search, leaf = way_to(name)
    return search(state, leaf)


@lru_cache(maxsize=16384)
def way_to(name: str) -> tuple[Callable[[InterpreterState, str], Value], str]:
    """The search that a name calls for, and the part of the name to give it."""
    owner, _, leaf = name.removeprefix("::").rpartition("::")
    if owner:
        return partial(lookup_in_class, owner.lower()), leaf
    if leaf != name:
        return lookup_at_top, leaf
    return lookup_capture if name.isdigit() else lookup_unqualified, leaf


def lookup_capture(state: InterpreterState, number: str) -> Value:
    captures = next(filter(None, (scope.captures for scope in enclosing_scopes(state))), ())
    return captures[int(number)] if int(number) < len(captures) else None


def lookup_unqualified(state: InterpreterState, name: str) -> Value:
    scope = state.scope
    while not (binding := scope.locals.get(name) or scope.variables.get(name)):
        if (number := scope.container.enclosing) is None:
            return None if name in _ALWAYS_KNOWN else ABSENT
        scope = state.scopes[number]
    return binding.value


def lookup_at_top(state: InterpreterState, name: str) -> Value:
    binding = scope_at(state, TOP_SCOPE).variables.get(name)
    return binding.value if binding else ABSENT


def lookup_in_class(owner: str, state: InterpreterState, name: str) -> Value:
    """A class shows its own variables and those that it inherits, but not those of the node or the top."""
    number, current = state.declarations.class_scopes.get(owner), state.scope
    while number is not None:
        scope = current if current.container.number == number else state.scopes[number]
        if binding := scope.variables.get(name) or scope.locals.get(name):
            return binding.value
        number = scope.container.enclosing if scope.container.inherits else None
    if owner == "settings":
        raise unsupported(f"$settings::{name}, unless it is given as a setting,")
    return ABSENT


def visible_variables(state: InterpreterState) -> dict[str, Binding]:
    visible: dict[str, Binding] = {}
    for scope in reversed(list(enclosing_scopes(state))):
        visible.update(as_dict(scope.variables))
        visible.update(as_dict(scope.locals))
    return {name: binding for name, binding in visible.items() if type(binding) is Binding}


def unknown_variable(
    reader: InterpreterReader, state: InterpreterState, name: str, position: Position | None
) -> InterpreterState:
    """An error, unless the settings let the variable count as undef."""
    if not reader.settings.strict_variables and reader.settings.strict != "error":
        state = noted(state, UnknownVariable(name, position)) if reader.traces else state
        return objected(reader, state, f"unknown variable ${name}", position)
    owner, _, leaf = name.removeprefix("::").rpartition("::")
    if owner and owner not in state.declarations.class_scopes:
        hint = f"; the class {owner} has not been evaluated"
    elif owner:
        hint = did_you_mean(leaf, scope_at(state, state.declarations.class_scopes[owner]).variables, f"${owner}::")
    else:
        hint = did_you_mean(leaf, visible_variables(state), "$")
    raise PuppetError(f"unknown variable ${name}{hint}", position)


def assign(state: InterpreterState, name: str, value: Value, position: Position | None) -> InterpreterState:
    scope = state.scope
    outer = scope.outer_locals
    table = scope.variables if outer is None else scope.locals
    if (name in table and (outer is None or table[name] is not outer.get(name))) or name in RESERVED:
        raise _taken(name, table.get(name), position)
    table = extended(table, {name: Binding(value, position, scope.container.source)})
    return state._replace(scope=scope._replace(variables=table) if outer is None else scope._replace(locals=table))


def _taken(name: str, earlier: Binding | None, position: Position | None) -> PuppetError:
    if name in RESERVED:
        return PuppetError(f"${name} is set by Puppet", position)
    where = f", at {earlier.position}" if isinstance(earlier, Binding) and earlier.position else ""
    return PuppetError(f"${name} is already assigned in this scope{where}", position)


def captured(state: InterpreterState, captures: Captures | None) -> InterpreterState:
    return state._replace(scope=state.scope._replace(captures=captures))


def switch(state: InterpreterState, scope: ScopeInformation) -> InterpreterState:
    """Makes `scope` the current one, in place of an older self or of another scope."""
    current, scopes = state.scope, state.scopes
    if current.container is not scope.container:
        scopes = scopes.set(current.container.number, current)
    return state._replace(scope=scope, scopes=scopes)


def resume(state: InterpreterState, earlier: ScopeInformation) -> InterpreterState:
    """Goes back to a scope as it was left, but for the variables and defaults that it has gained since."""
    now = state.scope if state.scope.container is earlier.container else state.scopes[earlier.container.number]
    if now.variables is not earlier.variables or now.defaults is not earlier.defaults:
        earlier = earlier._replace(variables=now.variables, defaults=now.defaults)
    return switch(state, earlier)


def deeper(state: InterpreterState) -> int:
    if state.scope.depth >= limits.MAX_CALL_DEPTH:
        raise limits.exceeded("calls, templates and includes inside each other", limits.MAX_CALL_DEPTH)
    return state.scope.depth + 1


def with_locals(scope: ScopeInformation, bound: Bindings) -> ScopeInformation:
    """`scope` inside one more lambda."""
    return scope._replace(locals={**scope.locals, **bound}, outer_locals=scope.locals)


def without_locals(scope: ScopeInformation, depth: int) -> ScopeInformation:
    return scope._replace(locals=NOTHING, outer_locals=None, captures=None, depth=depth)


def new_scope(state: InterpreterState, container: CurContainer, variables: Bindings) -> InterpreterState:
    """Enters a new scope; `container.number` is `len(state.scopes)`."""
    scope = ScopeInformation(variables, NOTHING, None, None, deeper(state), NOTHING, container)
    scopes = state.scopes.set(state.scope.container.number, state.scope).append(scope)
    return state._replace(scope=scope, scopes=scopes)
