"""`lookup`, and the older `hiera` functions."""

from collections.abc import Callable
from functools import partial

from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.registry import monadic
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.monad import InterpreterMonad, Stepped, action, pure
from language_puppet.interpreter.reader import Call, InterpreterReader, Request
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import ANY
from language_puppet.pcore.mismatch import asserted, mismatch
from language_puppet.values.model import ABSENT, EMPTY_HASH, Hash, Value

_NAME = "Variant[String, Array[String]]"
_MERGE = "Variant[String[1], Hash[String, Scalar]]"
_OPTIONS = f"""value_type => Optional[Type], default_value => Any, override => Optional[Hash[String, Any]],
    default_values_hash => Optional[Hash[String, Any]], merge => Optional[{_MERGE}]"""


class MissingKey(PuppetError):
    """Ruby code can rescue this apart from other errors."""


@action
def _look_up(
    reader: InterpreterReader,
    state: InterpreterState,
    call: Call,
    name: Value,
    expected: Value,
    default: Value,
    request: Request,
) -> Stepped:
    """For each name an override, then the data; then for each the table of defaults; then the lambda or the default."""
    keys, expected = [name] if isinstance(name, str) else name, expected or ANY
    for key in keys:
        if (value := request.overrides.get(key, ABSENT)) is ABSENT:
            value, state = reader.hiera_query.search(reader, state, key, request)
        if value is not ABSENT:
            if not expected.accepts(value):
                origin = reader.hiera_query.origin(reader, state, key)
                where = f"\n  the value is set at {origin}" if origin else ""
                raise PuppetError(f"the lookup of '{key}' {mismatch(expected, value)}{where}")
            return value, state
    value = next((request.defaults[key] for key in keys if key in request.defaults), ABSENT)
    if value is ABSENT:
        value, state = call.block.run(reader, state, (name,)) if call.block else (default, state)
    if value is ABSENT:
        raise MissingKey(
            f"Hiera has no value for {' or '.join(map(repr, keys)) or 'an empty list of keys'}, and no default is given"
        )
    return asserted("the default of this lookup", expected, value), state


@monadic("lookup", _NAME, "Optional[Type]", f"Optional[{_MERGE}]", "Any")
@monadic("lookup", _NAME, "Type?", f"{_MERGE}?", block="1?")
def _lookup(
    call: Call, name: Value, expected: Value = None, merge: Value = None, default: Value = ABSENT
) -> InterpreterMonad[Value]:
    return _look_up(call, name, expected, default, Request(merge))


@monadic("lookup", _NAME, f"Struct[{{{_OPTIONS}}}]", block="1?")
def _lookup_with_options(call: Call, name: Value, options: Hash) -> InterpreterMonad[Value]:
    request = Request(
        options.get("merge"), options.get("override") or EMPTY_HASH, options.get("default_values_hash") or EMPTY_HASH
    )
    return _look_up(call, name, options.get("value_type"), options.get("default_value", ABSENT), request)


monadic("lookup", f"Struct[{{name => {_NAME}, {_OPTIONS}}}]", block="1?")(
    lambda call, options: _lookup_with_options(call, options["name"], options)
)


def _hiera(merge: str, call: Call, key: str, *more: Value) -> InterpreterMonad[Value]:
    default, level = (ABSENT, *more, None)[:2] if call.block or not more else (*more, None)[:2]
    search = _look_up(call, key, None, default, Request(merge, is_hiera_3=True))
    return search if level in (None, ()) else _without_version_3().bind(lambda _: search)


@action
def _without_version_3(reader: InterpreterReader, state: InterpreterState) -> Stepped:
    """The last argument of `hiera` adds a level, but only to a hiera.yaml of version 3."""
    if reader.hiera_query.has_version_3():
        raise unsupported("the override argument of a hiera function, on a hiera.yaml of version 3,")
    return None, state


def _hiera_include(call: Call, *arguments: Value) -> InterpreterMonad[Value]:
    classes = _hiera("unique", call, *arguments)
    return classes.bind(
        lambda names: pure(None) if names in ((), "") else call_function("include", Call(call.position), [names])
    )


_HIERA_FUNCTIONS: dict[str, Callable[..., InterpreterMonad[Value]]] = {
    "hiera": partial(_hiera, "first"),
    "hiera_array": partial(_hiera, "unique"),
    "hiera_hash": partial(_hiera, "hash"),
    "hiera_include": _hiera_include,
}
for _name, _body in _HIERA_FUNCTIONS.items():
    monadic(_name, "String", "Any?", "Any?")(_body)
    monadic(_name, "String", "Any?", block="1")(_body)
    monadic(_name, "Tuple[String, Any, Any, 1, 3]")(partial(lambda body, call, listed: body(call, *listed), _body))
