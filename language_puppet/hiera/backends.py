"""Asking one place for one key, and the context that a backend function is given."""

from collections.abc import Sequence
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.hiera.formats import faulty_value
from language_puppet.hiera.hierarchy import Place
from language_puppet.hiera.interpolation import Interpolator, copied
from language_puppet.hiera.keys import nested
from language_puppet.interpreter.calls import find_function
from language_puppet.interpreter.dispatch import Registry
from language_puppet.interpreter.monad import (
    FAULTS,
    Do,
    InterpreterMonad,
    Jump,
    Stepped,
    ask,
    do,
    failure,
    get,
    modify,
    pure,
)
from language_puppet.interpreter.reader import Call, InterpreterReader, Request
from language_puppet.interpreter.scopes import resume
from language_puppet.interpreter.state import InterpreterState, remember
from language_puppet.pcore.collections import HashType
from language_puppet.pcore.inference import RICH_DATA, Iterator, element_type
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import built_in_type
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.model import ABSENT, EMPTY_HASH, Hash, Value, decode
lazy from language_puppet.hiera.eyaml import decrypted


class NotFound(Jump):
    """`$context.not_found`."""


class LookupContext(ObjectValue):
    """`cache_key` is the same whenever one backend is asked about one place."""

    __slots__ = ("cache_key", "interpolator")

    def __init__(self, interpolator: Interpolator, cache_key: tuple[object, ...], module: str | None) -> None:
        self.type = built_in_type("puppet::lookupcontext")  # type: ignore[assignment]
        self.attributes = {"environment_name": interpolator.reader.node.environment, "module_name": module}
        self.interpolator = interpolator
        self.cache_key = cache_key

    def method(self, name: str) -> Any:
        return _METHODS.get(name)


def value_at(
    reader: InterpreterReader,
    state: InterpreterState,
    place: Place,
    module: str | None,
    segments: Sequence[Value],
    request: Request,
) -> Stepped:
    """The value of the key's first segment, or ABSENT."""
    key, data, kind = segments[0], place.data, place.level.kind
    interpolator = Interpolator(reader, request, True, False)
    try:
        if data is None:
            question = {"lookup_key": (key,), "data_dig": (tuple(segments),)}.get(kind, ())
            value, state = _ask(
                reader,
                state,
                place,
                LookupContext(
                    interpolator, ("backend", module, place.level.name, place.level.function, place.options), module
                ),
                question,
            )
            if value is ABSENT or question:
                return value if value is ABSENT or kind == "lookup_key" else nested(value, segments[1:]), state
            data = value
        if key not in data or (module and key != "lookup_options" and not key.startswith(f"{module}::")):
            return ABSENT, state
        value = data[key]
        if not RICH_DATA.accepts(value) if place.faulty is None else key in place.faulty:
            raise PuppetError(faulty_value(key))
        if place.level.function == "eyaml_lookup_key":
            return interpolator.value(state, decrypted(reader, value, place.options))
        return (copied(value), state) if key in place.plain else interpolator.value(state, value)
    except FAULTS as fault:
        raise failure(fault, state, place.position(key)) from None


def _ask(
    reader: InterpreterReader,
    state: InterpreterState,
    place: Place,
    context: LookupContext,
    question: tuple[Value, ...],
) -> Stepped:
    """A backend is asked each question once in a compile."""
    if (memo := (*context.cache_key, question)) in state.memo:
        return state.memo[memo], state
    function, scope = find_function(reader, place.level.function), state.scope
    try:
        value, state = function.call(
            reader, state, Call(), () if place.level.kind == "v4_data_hash" else (*question, place.options, context)
        )
    except NotFound as jump:
        return ABSENT, resume(jump.state, scope)
    asserted(f"what the backend {place.level.function} gives", RICH_DATA if question else HashType(), value)
    return value, remember(state, memo, value)


_METHODS = Registry()
_method = _METHODS.monadic


@_method("not_found", "Any")
def _not_found(call: Call, _: LookupContext) -> InterpreterMonad[Value]:
    def step(_: InterpreterReader, state: InterpreterState) -> Stepped:
        raise NotFound(None, call.position, state)

    return InterpreterMonad(step)


_method("explain", "Any", block="0")(lambda _call, _: pure(None))
_method("interpolate", "Any", "Any")(
    lambda _, context, value: InterpreterMonad(lambda _, state: context.interpolator.value(state, value))
)


def _cached(context: LookupContext) -> InterpreterMonad[Hash]:
    return get.map(lambda state: state.memo.get(context.cache_key, EMPTY_HASH))


_method("cache_has_key", "Any", "Optional[Scalar]")(
    lambda _, context, key: _cached(context).map(lambda cache: key in cache)
)
_method("cached_value", "Any", "Optional[Scalar]")(
    lambda _, context, key: _cached(context).map(lambda cache: cache.get(key))
)


@_method("cache", "Any", "Optional[Scalar]", "Any")
def _cache(call: Call, context: LookupContext, key: Value, value: Value) -> InterpreterMonad[Value]:
    return _cache_all(call, context, Hash.of([(key, value)])).map(lambda _: value)


@_method("cache_all", "Any", "Hash")
def _cache_all(_: Call, context: LookupContext, entries: Hash) -> InterpreterMonad[None]:
    return _cached(context).bind(lambda cache: modify(remember, context.cache_key, cache.merged(entries)))


@_method("cached_entries", "Any", block="1 2?")
@do
def _cached_entries(call: Call, context: LookupContext) -> Do[Value]:
    cache = yield from _cached(context)
    if not call.block:
        return Iterator(tuple(cache.items()), element_type(cache), gives_pairs=True)
    for pair in cache.items():
        yield from call.block(*pair) if call.block.fewest <= 2 <= call.block.most else call.block(pair)
    return None


@_method("cached_file_data", "Any", "String", block="1?")
@do
def _cached_file_data(call: Call, _: LookupContext, path: str) -> Do[Value]:
    if (data := (yield from ask).files.read(path)) is None:
        raise PuppetError(f"there is no file {path}")
    return (yield from call.block(decode(data))) if call.block else decode(data)
