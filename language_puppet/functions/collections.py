"""Functions on arrays and hashes."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from functools import cmp_to_key, partial
from typing import Any

from language_puppet.binary_text import joined
from language_puppet.errors import PuppetError
from language_puppet.functions.registry import monadic, pure
from language_puppet.hiera.keys import split_key
from language_puppet.interpreter import monad, scopes
from language_puppet.interpreter.monad import Do, InterpreterMonad, Stepped, action, do, get
from language_puppet.interpreter.reader import Block, Call, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.inference import reduced_type
from language_puppet.pcore.mismatch import described
from language_puppet.pcore.names import built_in_type
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.comparison import ruby_order, sign
from language_puppet.values.model import ABSENT, ARRAY, NUMBER, Binary, Hash, Value, flatten
from language_puppet.values.numbers import leading_float
from language_puppet.values.text import bounded, ruby_text

pure("keys", "Hash")(tuple)
pure("values", "Hash")(lambda entries: tuple(entries.values()))
pure("flatten", "Any*")(lambda *values: tuple(flatten(values)))
pure("length size", "Variant[Collection, String, Binary]")(
    lambda value: len(value.data if type(value) is Binary else value)
)
pure("empty", "Variant[Collection, String, Undef]")(lambda value: not value)
pure("empty", "Sensitive[String]")(lambda value: not value.unwrap())
pure("empty", "Numeric")(lambda _: False)
pure("empty", "Binary")(lambda value: not value.data)


@pure("join", "Array", "String?")
def join(items: Value, separator: str = "") -> str:
    pieces = [
        item if type(item) is str else join(item, separator) if isinstance(item, ARRAY) else ruby_text(item)
        for item in items
    ]
    return bounded(joined(pieces, separator))


class _DeadEnd(PuppetError):
    details: dict[str, Value]
    issue_code: str


@pure("dig", "Optional[Collection]", "Any*")
def dig(value: Value, *keys: Value) -> Value:
    for depth, key in enumerate(keys):
        if value is None or key is None:
            return None
        if type(value) is Hash:
            value = value.get(key)
        elif isinstance(value, ARRAY) and type(key) is int:
            value = value[key] if -len(value) <= key < len(value) else None
        else:
            raise _dead_end(value, keys[:depth], key)
    return value


def _dead_end(value: Value, walked: tuple[Value, ...], key: Value) -> PuppetError:
    error = _DeadEnd(
        f"the path {ruby_text(walked)} leads to {described(value)}, which cannot be indexed by {described(key)}"
    )
    if isinstance(value, ARRAY):
        error.issue_code = "EXPECTED_INTEGER_INDEX"
        error.details = {"walked_path": (*walked, key), "index_type": reduced_type(key)}
    else:
        error.issue_code = "EXPECTED_COLLECTION"
        error.details = {"walked_path": walked, "value_type": reduced_type(value)}
    return error


@monadic("get", "Any", "String", "Any?", block="1?")
def _get(call: Call, value: Value, path: str, default: Value = None) -> InterpreterMonad[Value]:
    if value is not None and path:
        if not isinstance(value, (*ARRAY, Hash)):
            raise PuppetError(f"a dotted path needs an array or a hash, but got {described(value)}")
        try:
            value = dig(value, *split_key(f"x.{path}")[1:])
        except _DeadEnd as error:
            if not call.block:
                raise
            given = {
                "msg": error.message,
                "kind": "SLICE_ERROR",
                "details": Hash(error.details),
                "issue_code": error.issue_code,
            }
            return call.block(ObjectValue(built_in_type("error"), given))  # type: ignore[arg-type]
    return monad.pure(default if value is None else value)


@monadic("getvar", r"Pattern[/\A(?:::)?(?:[a-z]\w*::)*[a-z_]\w*(?:\.|\Z)/]", "Any?", block="1?")
@do
def _getvar(call: Call, path: str, default: Value = None) -> Do[Value]:
    name, _, rest = path.partition(".")
    value = scopes.lookup((yield from get), name)
    return (yield from _get(call, None if value is ABSENT else value, rest, default))


@do
def _verdict(block: Block, left: Value, right: Value) -> Do[Any]:
    if type(order := (yield from block(left, right))) not in NUMBER:
        raise PuppetError(f"a lambda that compares must give a number, but gave {described(order)}")
    return order


@monadic("sort", "Variant[String, Array]", block="2?")
@action
def _sort(reader: InterpreterReader, state: InterpreterState, call: Call, items: Value) -> Stepped:
    def by_block(left: Value, right: Value) -> Any:
        nonlocal state
        order, state = _verdict(call.block, left, right).step(reader, state)  # type: ignore[arg-type]
        return order

    if call.block:
        ordered = _merge_sorted(list(items), by_block)
    elif set(map(type, items)) in ({str}, {int}):
        ordered = sorted(items)
    else:
        ordered = sorted(items, key=cmp_to_key(ruby_order))
    return "".join(ordered) if isinstance(items, str) else tuple(ordered), state


def _merge_sorted(items: list[Value], order: Callable[[Value, Value], Any]) -> list[Value]:
    """It asks what Ruby on glibc asks, which shows when a lambda logs, or never gives a negative number."""
    if len(items) < 2:
        return items
    left = deque(_merge_sorted(items[: len(items) // 2], order))
    right = deque(_merge_sorted(items[len(items) // 2 :], order))
    merged = []
    while left and right:
        merged.append((left if order(left[0], right[0]) <= 0 else right).popleft())
    return [*merged, *left, *right]


def _as_text_or_number(left: Value, right: Value) -> int:
    texts = ruby_text(left), ruby_text(right)
    are_numbers = all(re.fullmatch(r"-?[0-9]+([._eE][0-9]+)?", text) for text in texts)
    return sign(*map(leading_float, texts)) if are_numbers else sign(*texts)


@do
def _extreme(direction: int, call: Call, *values: Value) -> Do[Value]:
    items: Sequence[Value] = values[0] if len(values) == 1 and isinstance(values[0], ARRAY) else values
    if not items and not call.block:
        raise PuppetError("at least one value is needed")
    kinds = {type(item).__name__ for item in items}
    is_ordered = kinds <= {"int", "float"} or (len(kinds) == 1 and kinds <= {"Version", "Timespan", "Timestamp"})
    best = items[0] if items else None
    for item in items[1:]:
        order = (
            (yield from _verdict(call.block, item, best))
            if call.block
            else (ruby_order if is_ordered else _as_text_or_number)(item, best)
        )
        best = item if order * direction > 0 else best
    return best


monadic("max", "Any*", block="2?")(partial(_extreme, 1))
monadic("min", "Any*", block="2?")(partial(_extreme, -1))
