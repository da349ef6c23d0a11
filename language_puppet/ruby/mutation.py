"""Ruby can change a value in place, for everything that holds it. Here the same comes about as a new state.

Our arrays and hashes are shared and copied exactly where Puppet's are, so they are found by identity. Strings differ
in one way: a literal is frozen in Puppet, and an attribute holds a copy of it, where ours holds the literal itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pyrsistent import pvector

from language_puppet.errors import PuppetError, unsupported
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import ARRAY, VECTOR, Hash, Value
from language_puppet.values.text import shown


def changeable_parts(value: Value) -> Iterator[Value]:
    """The strings, arrays and hashes in `value`, in the order in which the worker numbers them."""
    if isinstance(value, (str, Hash, *ARRAY)):
        yield value
    for item in value.values() if type(value) is Hash else value if isinstance(value, ARRAY) else ():
        yield from changeable_parts(item)


def replaced(holder: Any, old: Value, new: Value, seen: dict[int, Any] | None = None) -> Any:
    """`holder`, which is any part of a state, with `new` wherever it held `old`. What was shared stays shared."""
    if holder is old:
        return new
    if not isinstance(holder, (*ARRAY, Mapping)):
        return holder
    seen = {} if seen is None else seen
    if id(holder) not in seen:
        items = list(holder.values() if isinstance(holder, Mapping) else holder)
        changed = [replaced(item, old, new, seen) for item in items]
        seen[id(holder)] = holder if all(a is b for a, b in zip(items, changed)) else _rebuilt(holder, changed)
    return seen[id(holder)]


def _rebuilt(holder: Any, items: list[Any]) -> Any:
    if isinstance(holder, Mapping):
        return Hash.of(zip(holder, items)) if type(holder) is Hash else dict(zip(holder, items))
    return pvector(items) if type(holder) is VECTOR else tuple.__new__(type(holder), items)


def changed_in_place(
    reader: InterpreterReader, state: InterpreterState, old: Value, new: Value, seen: dict[int, Any], is_literal: Callable[[str], bool]
) -> InterpreterState:
    has_identity = len(old) > 1 if isinstance(old, str) else old is not tuple()  # noqa: C408
    if has_identity and replaced((reader.node.facts, reader.node.trusted), old, new) != (reader.node.facts, reader.node.trusted):
        raise PuppetError(f"Ruby code changes {shown(old)}, which belongs to the facts; Puppet has frozen them")
    if has_identity and not (isinstance(old, str) and is_literal(old)):
        return replaced(state, old, new, seen)  # type: ignore[no-any-return]
    scope = state.scope
    container = state.resources[scope.container.resource]
    holders = [name for name, binding in (*scope.variables.items(), *scope.locals.items()) if replaced(binding, old, new) is not binding]
    declared_here = [each.bindings for each in state.resources if each.scope == scope.container.number]
    if len(holders) == 1 and holders[0] in container.bindings and replaced(tuple(declared_here), old, new) == tuple(declared_here):
        binding = container.bindings[holders[0]]
        return replaced(state, binding, replaced(binding, old, new, seen))  # type: ignore[no-any-return]
    if has_identity and replaced(state.resources, old, new) is state.resources:
        raise PuppetError(f"Ruby code changes {shown(old)}, which is a literal; Puppet has frozen it")
    raise unsupported(f"Ruby code that changes {shown(old)} in place, where other variables may hold it too,")
