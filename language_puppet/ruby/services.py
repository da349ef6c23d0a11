"""What Ruby code can ask of the compile that called it. Each service is an action."""

from collections.abc import Callable

from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.catalog.rich_data import to_data
from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.catalog import variable_exists
from language_puppet.functions.files import find_in_modules
from language_puppet.interpreter import scopes
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.monad import InterpreterMonad, Stepped, action, answer, ask, get, pure, tell
from language_puppet.interpreter.reader import (
    OLDER_API,
    Call,
    InterpreterReader,
    objected,
    type_from_text,
    type_resolver,
)
from language_puppet.interpreter.resources import allowed_attributes, defaults_for, find, resource_type
from language_puppet.interpreter.state import InterpreterState, LogEntry
from language_puppet.pcore.inference import detailed_type, reduced_type
from language_puppet.pcore.mismatch import mismatch
from language_puppet.pcore.signature import Signature
from language_puppet.ruby.codec import spelled_out
from language_puppet.values.comparison import compare
from language_puppet.values.model import ABSENT, Hash, Value, from_python


def _query(read: Callable[..., Value]) -> Callable[..., InterpreterMonad[Value]]:
    return lambda _, *arguments: InterpreterMonad(lambda reader, state: (read(reader, state, *arguments), state))


@action
def _variable(reader: InterpreterReader, state: InterpreterState, call: Call, name: str, is_strict: bool) -> Stepped:
    """An array of the value, or an empty one."""
    if (value := scopes.lookup(state, name)) is not ABSENT:
        return (value,), state
    return (), objected(reader, state, f"unknown variable ${name}", None) if is_strict else state


@action
def _set_variable(_: InterpreterReader, state: InterpreterState, call: Call, name: str, value: Value) -> Stepped:
    return None, scopes.assign(state, name, value, call.position)


def _variables_but_facts(reader: InterpreterReader, state: InterpreterState) -> Hash:
    """Ruby is sent the facts only once in a compile."""
    facts, visible = reader.node.facts.entries, scopes.visible_variables(state)
    return Hash({name: each.value for name, each in visible.items() if each.value is not facts.get(name, ABSENT)})


def _described(resource: Resource) -> Hash:
    fields = {"type": resource.rid.itype, "title": resource.rid.iname, "parameters": Hash(resource.attributes)}
    place = (
        {"file": resource.position.file, "line": resource.position.line}
        if resource.position and resource.kind != "unknown"
        else {}
    )
    return Hash(
        fields
        | place
        | {"tags": tuple(sorted(resource.tags)), "virtual": resource.virtual, "exported": resource.exported}
    )


def _find_resource(reader: InterpreterReader, state: InterpreterState, type_name: str, title: str | None) -> Value:
    number = find(reader, state, RIdentifier.parse(type_name) if title is None else RIdentifier.of(type_name, title))
    return None if number is None else _described(state.resources[number])


def _kind_of_type(reader: InterpreterReader, _: InterpreterState, name: str) -> Value:
    found = resource_type(reader, name) or answer(reader.get_statement("class", name.lower().removeprefix("::")))
    return found and (found.name, getattr(found, "kind", "native"))


def _setting(reader: InterpreterReader, _: InterpreterState, name: str) -> Value:
    if name not in reader.settings.values:
        raise unsupported(f"Puppet[:{name}], unless it is given as a setting,")
    return reader.settings.values[name]


def _yield(call: Call, *arguments: Value) -> InterpreterMonad[Value]:
    if not call.block:
        raise PuppetError("this function needs a lambda")
    return call.block(*arguments)


SERVICES: dict[str, Callable[..., InterpreterMonad[Value]]] = {
    "variable": _variable,
    "set_variable": _set_variable,
    "variable_exists": _query(lambda _, state, name: variable_exists(state, name)),
    "variables": _query(_variables_but_facts),
    "facts": lambda _: ask.map(lambda reader: spelled_out(reader.node.facts)),
    "call": lambda call, name, arguments: call_function(name, call, arguments),
    "call_older": lambda call, name, arguments: call_function(OLDER_API + name, call, arguments),
    "takes": _query(
        lambda reader, _, parameters, arguments: Signature(parameters, type_resolver(reader)).takes(arguments)
    ),
    "defaults": _query(
        lambda _, state, name: Hash(
            {key: each.value for key, each in defaults_for(state, state.scope.container.number, name).items()}
        )
    ),
    "method": lambda call, receiver, name, arguments: InterpreterMonad(
        lambda reader, state: receiver.method(name).call(reader, state, call, (receiver, *arguments))
    ),
    "function_exists": _query(lambda reader, _, name: bool(answer(reader.external_functions(name)))),
    "older_function_exists": _query(lambda reader, _, name: bool(answer(reader.external_functions(OLDER_API + name)))),
    "yield": _yield,
    "log": lambda call, level, message, from_scope: tell(
        LogEntry(level, message, call.position, "manifest" if from_scope else "compiler")
    ),
    "position": lambda call: pure(call.position and call.position[:2]),
    "source": lambda _: get.map(lambda state: (state.scope.container.source, state.scope.container.module)),
    "container": _query(lambda _, state: _described(state.resources[state.scope.container.resource])),
    "find_resource": _query(_find_resource),
    "resources": _query(lambda _, state: tuple(map(_described, state.resources))),
    "valid_parameter": _query(
        lambda reader, _, type_name, title, name: name in allowed_attributes(reader, RIdentifier(type_name, title))
    ),
    "classes": _query(lambda _, state: tuple(state.declarations.classes)),
    "tags": _query(lambda _, state: tuple(sorted(set(state.declarations.tags)))),
    "kind_of_type": _query(_kind_of_type),
    "node": _query(lambda reader, _: (reader.node.name, reader.node.environment)),
    "setting": _query(_setting),
    "module_path": _query(lambda reader, _, name: reader.module_path(name)),
    "find_in_modules": _query(lambda reader, _, folder, name: find_in_modules(reader, folder, [name])),
    "parse_type": _query(lambda reader, _, text: type_from_text(reader, text)),
    "infer": lambda _, value, detail: pure({"set": detailed_type, "reduced": reduced_type}[detail](value)),
    "compare": lambda _, left, right: pure(compare(left, right)),
    "in_range": lambda _, versions, version: pure(versions.holds(version)),
    "generalize": lambda _, kind: pure(kind.generalized()),
    "instance": lambda _, kind, value: pure(kind.accepts(value)),
    "assignable": lambda _, wide, narrow: pure(wide.covers(narrow)),
    "mismatch": lambda _, kind, value: pure(mismatch(kind, value)),
    "to_data": lambda _, value: pure(from_python(to_data(value))),
}
