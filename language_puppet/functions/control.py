"""Functions that steer evaluation, log, or work on types."""

from functools import partial
from typing import Any

from language_puppet.binary_text import BinaryText
from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.registry import legacy, monadic, pure
from language_puppet.hiera.backends import LookupContext
from language_puppet.hiera.interpolation import Interpolator
from language_puppet.interpreter import monad, scopes
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.closures import in_scope
from language_puppet.interpreter.monad import Do, InterpreterMonad, Stepped, action, ask, do
from language_puppet.interpreter.reader import Call, InterpreterReader, type_from_text
from language_puppet.interpreter.state import LOG_LEVELS, TOP_SCOPE, InterpreterState, LogEntry, logged
from language_puppet.pcore.base import DataType
from language_puppet.pcore.conversion import InitType, new
from language_puppet.pcore.inference import detailed_type, reduced_type
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.model import ABSENT, ARRAY, Binary, Hash, Sensitive, Value
from language_puppet.values.text import interpolated, ruby_text
from language_puppet.values.times import Timestamp


@action
def _log(reader: InterpreterReader, state: InterpreterState, level: str, call: Call, *values: Value) -> Stepped:
    if level == "debug" and not reader.settings.keeps_debug:
        return None, state
    return None, logged(state, LogEntry(level, " ".join(map(interpolated, values)), call.position, "manifest"))


for _level in LOG_LEVELS:
    monadic(_level, "Any*")(partial(_log, _level))


@pure("fail", "Any*")
def _fail(*values: Value) -> None:
    raise PuppetError(" ".join(map(ruby_text, legacy(values))))


@pure("import", "Any*")
def _import(*_: Value) -> None:
    raise PuppetError(
        "Puppet has no 'import' any more: put the code in a module, or in the folder of the main manifest"
    )


@pure("annotate", "Any*")
def _annotate(*_: Value) -> None:
    raise unsupported("annotate()")


@action
def _jump(
    _: InterpreterReader, state: InterpreterState, kind: type[monad.Jump], call: Call, value: Value = None
) -> Stepped:
    raise kind(value, call.position, state)


monadic("break")(partial(_jump, monad.Break))
monadic("next", "Any?")(partial(_jump, monad.Next))
monadic("return", "Any?")(partial(_jump, monad.Return))


def passed_on(call: Call, value: Value) -> InterpreterMonad[Value]:
    return call.block(value) if call.block else monad.pure(value)


monadic("with", "Any*", block="*")(lambda call, *values: call.block(*values))
monadic("then", "Any", block="1")(lambda call, value: monad.pure(None) if value is None else call.block(value))
monadic("lest", "Any", block="0")(lambda call, value: call.block() if value is None else monad.pure(value))
monadic("unwrap", "Any", block="*?")(
    lambda call, value: passed_on(call, value.unwrap() if type(value) is Sensitive else value)
)
monadic("call", "String", "Any*", block="*?")(lambda call, name, *arguments: call_function(name, call, arguments))


@monadic("call", "Deferred")
@action
def _call_deferred(reader: InterpreterReader, state: InterpreterState, call: Call, deferred: Value) -> Stepped:
    return in_scope(reader, state, TOP_SCOPE, _resolved(call, deferred).step)


@do
def _resolved(call: Call, value: Value) -> Do[Value]:
    if isinstance(value, ARRAY):
        items = []
        for item in value:
            items.append((yield from _resolved(call, item)))
        return tuple(items)
    if type(value) is Hash:
        return Hash.of(zip(value, (yield from _resolved(call, tuple(value.values())))))
    if type(value) is Sensitive:
        return Sensitive((yield from _resolved(call, value.unwrap())))
    if not isinstance(value, ObjectValue) or value.type.name != "Deferred":
        return BinaryText.of(value.data) if type(value) is Binary else value
    name = str(value.attributes["name"])
    arguments = yield from _resolved(call, value.attributes["arguments"] or ())
    if name.startswith("$"):
        state = yield from monad.get
        if (variable := scopes.lookup(state, name[1:])) is ABSENT:
            yield from monad.put(scopes.unknown_variable((yield from ask), state, name[1:], None))
        name, arguments = "dig", (None if variable is ABSENT else variable, *arguments)
    return (yield from call_function(name, call, arguments))


@monadic("assert_type", "Variant[Type, String]", "Any", block="2?")
@do
def _assert_type(call: Call, expected: Any, value: Value) -> Do[Value]:
    if isinstance(expected, str):
        expected = type_from_text((yield from ask), expected)
    if call.block and not expected.accepts(value):
        return (yield from call.block(expected, detailed_type(value)))
    return asserted("assert_type()", expected, value)


@pure("type", "Any", "Enum[detailed, reduced, generalized]?")
def _type(value: Value, detail: str = "detailed") -> DataType:
    if detail == "detailed":
        return detailed_type(value)
    return reduced_type(value) if detail == "reduced" else reduced_type(value).generalized()


@monadic("new", "Type", "Any*", block="*?")
@do
def _new(call: Call, wanted: Any, *arguments: Value) -> Do[Value]:
    if not isinstance(wanted, DataType):
        raise PuppetError(f"there is no way to make a new {wanted}")
    if len(arguments) == 1 and not isinstance(wanted, InitType) and wanted.accepts(arguments[0]):
        return arguments[0]
    if wanted.resolved().name == "Timestamp" and not arguments:
        arguments = (Timestamp((yield from ask).now),)
    elif wanted.name == "Puppet::LookupContext" and len(arguments) == 1 and isinstance(arguments[0], str | None):
        arguments = (LookupContext(Interpolator((yield from ask)), ("made at", call.position), arguments[0]),)
    elif wanted.resolved().name == "Type" and len(arguments) == 1 and isinstance(arguments[0], str) and arguments[0]:
        arguments = (type_from_text((yield from ask), arguments[0]),)
    return (yield from passed_on(call, new(wanted, arguments)))


monadic("convert_to", "Any", "Type", "Any*", block="1?")(
    lambda call, value, wanted, *more: _new(Call(call.position), wanted, value, *more).bind(partial(passed_on, call))
)
