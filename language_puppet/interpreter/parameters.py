"""The parameters of a class or a defined type: from the declaration, then Hiera, then their defaults."""

from collections.abc import Mapping
from typing import Any

from language_puppet.catalog.native import ALWAYS_ALLOWED
from language_puppet.catalog.resource import Binding, Resource
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import FAULTS, answer, failure
from language_puppet.interpreter.reader import Container, InterpreterReader, Parameter
from language_puppet.interpreter.resources import UNCHANGED, as_attribute, set_attributes, unknown_attribute
from language_puppet.interpreter.scopes import RESERVED, Pending
from language_puppet.interpreter.state import Bindings, InterpreterState
from language_puppet.pcore.base import ANY, DataType
from language_puppet.pcore.leniency import passes_as_parameter
from language_puppet.pcore.mismatch import mismatch
from language_puppet.pcore.objects import ObjectValue
from language_puppet.record import Record
from language_puppet.values.model import ATOMS, Value

_SET_BY_PUPPET = frozenset((*RESERVED, "module_name", "caller_module_name"))


class _Prepared(Record, frozen=True):
    """What is the same each time that one source declares a definition. It spares work on every unset parameter."""

    literal: dict[str, Binding]  # the defaults that are plain scalars, and of their parameter's type
    computed: list[tuple[Parameter, dict[str, Any] | None]]  # the other defaults, and what each cannot use yet
    required: frozenset[str]
    allowed: frozenset[str]
    types: dict[str, DataType | None]  # None where the type depends on variables
    keys: dict[str, Parameter]  # by their keys in Hiera


def _prepared(reader: InterpreterReader, state: InterpreterState, definition: Container, source: str) -> _Prepared:
    if source not in definition.prepared:
        definition.prepared[source] = _prepare(reader, state, definition, source)
    return definition.prepared[source]  # type: ignore[no-any-return]


def _prepare(reader: InterpreterReader, state: InterpreterState, definition: Container, source: str) -> _Prepared:
    parameters = definition.get_parameters()
    types = {
        name: (each.type(reader, state)[0] if each.type else ANY) if each.has_literal_type else None
        for name, each in parameters.items()
    }
    values = {
        name: each.default(reader, state)[0] for name, each in parameters.items() if each.default and each.is_literal
    }
    plain = [
        name for name, value in values.items() if type(value) in ATOMS and (kind := types[name]) and kind.accepts(value)
    ]
    literal = {name: Binding(values[name], parameters[name].position, source) for name in plain}
    computed = [
        (each, _pending(parameters, each)) for name, each in parameters.items() if each.default and name not in literal
    ]
    required = frozenset(name for name, each in parameters.items() if not each.default)
    keys = {f"{definition.name}::{name}": each for name, each in parameters.items()}
    return _Prepared(literal, computed, required, ALWAYS_ALLOWED | {"title", *parameters}, types, keys)


def look_up_parameters(
    state: InterpreterState, reader: InterpreterReader, number: int, definition: Container
) -> InterpreterState:
    """An undef in the data counts only for a parameter that has no default."""
    resource = state.resources[number]
    unset = _prepared(reader, state, definition, resource.source).keys
    if given := resource.bindings:
        unset = {key: each for key, each in unset.items() if each.name not in given or given[each.name].value is None}
    values, state = reader.hiera_query.search_all(reader, state, list(unset)) if unset else ({}, state)
    found = {
        unset[key].name: Binding(value, None, resource.source)
        for key, value in values.items()
        if value is not None or not unset[key].default
    }
    return set_attributes(state, number, found) if found else state


def bind_parameters(
    state: InterpreterState, reader: InterpreterReader, number: int, definition: Container
) -> InterpreterState:
    """Makes every attribute a variable of the current scope. Defaults, worked out in order, become attributes."""
    resource, scope = state.resources[number], state.scope
    given = resource.bindings
    prepared = _prepared(reader, state, definition, resource.source)
    if not _SET_BY_PUPPET.isdisjoint(given):
        raise PuppetError(f"${min(_SET_BY_PUPPET & set(given))} is set by Puppet, and cannot be a parameter")
    checked, defaults = {}, prepared.literal.copy()
    for name, each in given.items():
        if each.value is not None or name in prepared.required or name not in prepared.types:
            checked[name] = each
            defaults.pop(name, None)
    variables = {**given, **defaults, **scope.variables}
    for parameter, later in prepared.computed:
        if parameter.name not in checked:
            inside = state
            if later is not None:
                pending = {name: each for name, each in later.items() if name not in given} if later else later
                inside = state._replace(scope=state.scope._replace(variables=variables | pending))
            try:
                value, after = parameter.default(reader, inside)  # type: ignore[misc]
                binding = Binding(
                    value if type(value) in UNCHANGED else as_attribute(value), parameter.position, resource.source
                )
            except FAULTS as fault:
                error = (abort := failure(fault, inside, parameter.position)).error
                if later and error.message in [each.fault for each in later.values()]:  # the declaration's fault
                    raise PuppetError(f"{resource.rid}: {error.message}\n  it is used at {error.position}") from None
                raise abort from None
            variables[parameter.name] = defaults[parameter.name] = checked[parameter.name] = binding
            if after is not inside:
                state = after._replace(scope=after.scope._replace(variables=scope.variables, captures=None))
    if defaults:
        state = set_attributes(state, number, defaults)
    state = state._replace(scope=state.scope._replace(variables=variables))
    check_parameters(reader, state, resource, definition, checked)
    return state


def _pending(parameters: Mapping[str, Parameter], parameter: Parameter) -> dict[str, Any] | None:
    """A default cannot use its own parameter or a later one, unless that was given a value. None if it reads none."""
    read = [each for name, each in parameters.items() if parameter.reads is None or name in parameter.reads]
    later = {each.name: Pending(each.name) for each in read if each.position >= parameter.position or not each.default}
    return later if read else None


def check_parameters(
    reader: InterpreterReader, state: InterpreterState, resource: Resource, definition: Container, bindings: Bindings
) -> None:
    prepared = _prepared(reader, state, definition, resource.source)
    if not prepared.allowed.issuperset(bindings):
        raise unknown_attribute(
            resource.rid, next(name for name in bindings if name not in prepared.allowed), prepared.types
        )
    if not prepared.required.issubset(bindings):
        missing = next(name for name in prepared.types if name in prepared.required and name not in bindings)
        raise PuppetError(f"{resource.rid} needs a value for its parameter '{missing}'")
    for name, binding in bindings.items():
        value = binding.value
        expected = prepared.types.get(name, ANY) or definition.get_parameters()[name].type(reader, state)[0]  # type: ignore[misc]
        if type(value) in expected.sure or (type(value) is not ObjectValue and expected.accepts(value)):
            continue
        if fault := parameter_fault(reader, state, expected, value):
            origin = binding.position
            where = f"\n  the value is set at {origin}" if origin else ""
            if (
                not origin
                and definition.kind == "class"
                and (origin := reader.hiera_query.origin(reader, state, f"{definition.name}::{name}"))
            ):
                where = f"\n  the value is set at {origin}, by the key {definition.name}::{name}"
            raise PuppetError(f"{resource.rid}: the parameter '{name}' {fault}{where}")


def parameter_fault(reader: InterpreterReader, state: InterpreterState, expected: DataType, value: Value) -> str | None:
    """A Deferred is judged by what its function says that it returns."""
    if type(value) is not ObjectValue or value.type.name != "Deferred":
        return None if passes_as_parameter(expected, value) else mismatch(expected, value)
    name, arguments = str(value.attributes["name"]), value.attributes["arguments"]
    function = answer(reader.external_functions(name))
    if not function or arguments is None:
        return f"is a Deferred, which needs a known function and an array of arguments; it calls '{name}'"
    result = function.declared_result(reader, state, arguments)
    if (
        result is None
        or result == ANY
        or expected.generalized().covers(result.generalized())
        or expected.covers(result)
    ):
        return None
    return f"expects {expected}, but the deferred {name}() returns {result}"
