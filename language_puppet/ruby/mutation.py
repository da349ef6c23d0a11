"""Ruby can change a value in place, for everything that holds it. Here the same comes about as a new state.

Our arrays and hashes are shared and copied exactly where Puppet's are, so they are found by identity. Strings differ
in one way: a literal is frozen in Puppet, and an attribute holds a copy of it, where ours holds the literal itself.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, compress, count, repeat
from operator import is_not
from typing import Any

from msgspec.structs import astuple
from pyrsistent import pvector

from language_puppet.catalog.resource import Binding, Resource
from language_puppet.errors import PuppetError, unsupported
from language_puppet.interpreter.reader import NodeInformation
from language_puppet.interpreter.state import (
    NO_TRACE,
    Declarations,
    InterpreterState,
    ResourceModifier,
    ResRefOverride,
    ScopeInformation,
    with_resource,
)
from language_puppet.values.model import ARRAY, ATOMS, VECTOR, Hash, Value
from language_puppet.values.text import shown

_HOLDING_RECORDS = (
    Binding,
    Resource,
    ScopeInformation,
    InterpreterState,
    Declarations,
    ResourceModifier,
    ResRefOverride,
)


def changeable_parts(value: Value) -> list[Value]:
    """The strings, arrays and hashes in `value`, in the order in which the worker numbers them."""
    parts: list[Value] = []
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), str):
            parts.append(value)
        elif type(value) is Hash or isinstance(value, ARRAY):
            parts.append(value)
            waiting += reversed(value.values() if type(value) is Hash else value)
    return parts


def _has_identity(value: Value) -> bool:
    """Python has only one of each single character, and one plain empty tuple."""
    return len(value) > 1 if isinstance(value, str) else type(value) is not tuple or len(value) > 0


def check_unshared(roots: Sequence[Value], given: int, changes: Sequence[Any]) -> None:
    """A value that reached Ruby by two ways is two copies there, and a change to one does not show in the other.

    The first `given` roots are in use throughout. One that Ruby asked for later counts only if it has changed too:
    templates often ask for a variable again and again, and use the latest copy.
    """
    parts = {root: changeable_parts(roots[root]) for root in {*range(given), *(each[0] for each in changes)}}
    copies = Counter(map(id, chain.from_iterable(parts.values())))
    for root, place, _ in changes:
        if copies[id(old := parts[root][place])] > 1 and _has_identity(old):
            raise unsupported(f"Ruby code that changes {shown(old)} in place, and has it under two names,")


def _collections(bindings: Iterable[Any]) -> list[int]:
    """The identities of the arrays and hashes among their values, however deep."""
    found = [each.value for each in bindings if type(each) is Binding and type(each.value) not in ATOMS]
    for value in found:
        for item in value.entries.values() if type(value) is Hash else value if isinstance(value, ARRAY) else ():
            if type(item) not in ATOMS:
                found.append(item)
    return list(map(id, found))


class Replacement:
    """Puts `new` wherever any part of a state holds `old`. What was shared stays shared."""

    def __init__(self, old: Value, new: Value) -> None:
        self.old = old
        self._done: dict[int, tuple[Any, Any]] = {id(old): (old, new)}

    def __call__(self, holder: Any) -> Any:
        if id(holder) not in self._done:
            if type(holder) in _HOLDING_RECORDS:
                items = list(astuple(holder))
            elif isinstance(holder, ARRAY):
                items = list(holder)
            elif isinstance(holder, Mapping):
                items = list(holder.values())
            else:
                return holder
            changed = [item if type(item) in ATOMS and item is not self.old else self(item) for item in items]
            self._done[id(holder)] = holder, _rebuilt(holder, changed) if any(map(is_not, items, changed)) else holder
        return self._done[id(holder)][1]

    def finds_in(self, holder: Any) -> bool:
        return self(holder) is not holder

    def in_bindings(self, bindings: Any) -> Any:
        """The same as a call, but quick on a table of variables or attributes, which is mostly scalars."""
        changed = {
            name: self(each)
            for name, each in bindings.items()
            if type(each) is Binding and type(each.value) not in ATOMS
        }
        return (
            {**bindings, **changed} if any(each is not bindings[name] for name, each in changed.items()) else bindings
        )


def _rebuilt(holder: Any, items: list[Any]) -> Any:
    if isinstance(holder, Mapping):
        return Hash.of(zip(holder, items)) if type(holder) is Hash else dict(zip(holder, items))
    if type(holder) in _HOLDING_RECORDS:
        return type(holder)(*items)
    return pvector(items) if type(holder) is VECTOR else tuple.__new__(type(holder), items)


class _Holders:
    """Which scopes, or which resources, hold each array and hash. It looks only at those that are new to it."""

    def __init__(self, tables: Callable[[Any], Iterable[Any]]) -> None:
        self._tables = tables
        self._seen: list[Any] = []
        self._numbers: dict[int, set[int]] = defaultdict(set)

    def of(self, value: Value, records: Any) -> set[int]:
        records = list(records)
        for number in compress(count(), map(is_not, records, chain(self._seen, repeat(None)))):
            for identity in _collections(self._tables(records[number])):
                self._numbers[identity].add(number)
        self._seen = records
        return {number for number in self._numbers.get(id(value), ()) if number < len(records)}


class Mutations:
    """Serves one compile. `is_literal` tells whether a string is the very one that the parser made."""

    def __init__(self, node: NodeInformation, is_literal: Callable[[str], bool]) -> None:
        self._frozen = {id(part) for part in changeable_parts((node.facts, node.trusted))}
        self._is_literal = is_literal
        self._scopes = _Holders(lambda scope: chain(scope.variables.values(), scope.locals.values()))
        self._resources = _Holders(lambda resource: resource.bindings.values())

    def applied(self, state: InterpreterState, replace: Replacement) -> InterpreterState:
        old = replace.old
        has_identity = _has_identity(old)
        if has_identity and id(old) in self._frozen:
            raise PuppetError(f"Ruby code changes {shown(old)}, which belongs to the facts; Puppet has frozen them")
        if has_identity and not isinstance(old, str):
            return self._with_collection(state, replace)
        if has_identity and not self._is_literal(old):
            return replace(state._replace(trace=NO_TRACE))._replace(trace=state.trace)  # type: ignore[no-any-return]
        scope = state.scope
        given = state.resources[scope.container.resource].bindings
        holders = [
            name for name, binding in (*scope.variables.items(), *scope.locals.items()) if replace.finds_in(binding)
        ]
        declared_here = tuple(each.bindings for each in state.resources if each.scope == scope.container.number)
        if len(holders) == 1 and holders[0] in given and not replace.finds_in(declared_here):
            own = Replacement(given[holders[0]], replace(given[holders[0]]))
            number = scope.container.resource
            return with_resource(state._replace(scope=own(scope)), number, own(state.resources[number]))
        if has_identity and not replace.finds_in(state.resources):
            raise PuppetError(f"Ruby code changes {shown(old)}, which is a literal; Puppet has frozen it")
        raise unsupported(f"Ruby code that changes {shown(old)} in place, where other variables may hold it too,")

    def _with_collection(self, state: InterpreterState, replace: Replacement) -> InterpreterState:
        def in_scope(scope: Any) -> Any:
            return scope._replace(
                variables=replace.in_bindings(scope.variables),
                locals=replace(scope.locals),
                outer_locals=replace(scope.outer_locals),
            )

        scopes, resources = state.scopes, state.resources
        for number in self._scopes.of(replace.old, scopes):
            scopes = scopes.set(number, in_scope(scopes[number]))
        for number in self._resources.of(replace.old, resources):
            resources = resources.set(
                number, resources[number]._replace(bindings=replace.in_bindings(resources[number].bindings))
            )
        kept = {key: replace(value) for key, value in state.memo.items() if key[0] == "backend"}
        return state._replace(
            scope=in_scope(state.scope),
            scopes=scopes,
            resources=resources,
            memo={**state.memo, **kept} if kept else state.memo,
        )
