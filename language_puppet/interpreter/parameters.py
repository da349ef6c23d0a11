"""The parameters of a class or a defined type: from the declaration, then Hiera, then their defaults."""

from __future__ import annotations

from collections.abc import Mapping

from language_puppet.catalog.native import ALWAYS_ALLOWED
from language_puppet.catalog.resource import Binding, Resource
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import FAULTS, Stepped, action, answer, failure
from language_puppet.interpreter.reader import Container, InterpreterReader, Parameter
from language_puppet.interpreter.resources import as_attribute, set_attributes, unknown_attribute
from language_puppet.interpreter.scopes import RESERVED, Pending, resume
from language_puppet.interpreter.state import InterpreterState, record, with_scope, with_variables
from language_puppet.pcore.base import ANY, DataType
from language_puppet.pcore.collections import ArrayType, HashType
from language_puppet.pcore.mismatch import mismatch
from language_puppet.pcore.objects import ObjectValue
from language_puppet.pcore.unions import OptionalType
from language_puppet.values.model import Value


@action
def look_up_parameters(reader: InterpreterReader, state: InterpreterState, number: int, definition: Container) -> Stepped:
    """An undef in the data counts only for a parameter that has no default."""
    resource, prefix = state.resources[number], f"{definition.name}::"
    unset = {prefix + name: each for name, each in definition.get_parameters().items() if resource.get(name) is None}
    values, state = reader.hiera_query.search_all(reader, state, list(unset)) if unset else ({}, state)
    found = {unset[key].name: Binding(value, None, resource.source) for key, value in values.items() if value is not None or not unset[key].default}
    return None, set_attributes(state, number, found) if found else state


@action
def bind_parameters(reader: InterpreterReader, state: InterpreterState, number: int, definition: Container) -> Stepped:
    """Makes every attribute a variable of the current scope. Defaults are worked out in order, and become attributes."""
    resource, parameters, scope = state.resources[number], definition.get_parameters(), state.scope
    given = resource.bindings
    for name in given.keys() & (*RESERVED, "module_name", "caller_module_name"):
        if name in RESERVED or name in scope.variables:
            raise PuppetError(f"${name} is set by Puppet, and cannot be a parameter")
    variables = {**given, **scope.variables}
    unset = [each for name, each in parameters.items() if name not in given or (each.default and given[name].value is None)]
    waiting = [each for each in unset if not each.is_literal]
    if waiting:
        variables |= {each.name: Pending(each.name) for each in unset if each.name not in given}  # type: ignore[arg-type]
    defaults = {}
    for parameter in unset:
        if parameter.default:
            if not parameter.is_literal:
                state = resume(state, scope)
                state = with_scope(state, with_variables(state.scope, dict(variables)))
            try:
                value, state = parameter.default(reader, state)
                binding = record(Binding, (as_attribute(value), parameter.position, resource.source))
            except FAULTS as fault:
                raise failure(fault, state, parameter.position) from None
            variables[parameter.name] = defaults[parameter.name] = binding
    if defaults:
        state = set_attributes(state, number, defaults)
    state = with_scope(state, with_variables(state.scope._replace(captures=None) if waiting else state.scope, variables))
    return None, check_parameters(reader, state, state.resources[number], parameters)


def check_parameters(
    reader: InterpreterReader, state: InterpreterState, resource: Resource, parameters: Mapping[str, Parameter]
) -> InterpreterState:
    bindings = resource.bindings
    for name in bindings:
        if name not in parameters and name not in ALWAYS_ALLOWED and name != "title":
            raise unknown_attribute(resource.rid, name, parameters)
    for name, parameter in parameters.items():
        if name not in bindings:
            if not parameter.default:
                raise PuppetError(f"{resource.rid} needs a value for its parameter '{name}'")
        else:
            expected, state = parameter.type(reader, state) if parameter.type else (ANY, state)
            value = bindings[name][0]
            if (type(value) is ObjectValue or not expected.accepts(value)) and (fault := parameter_fault(reader, state, expected, value)):
                origin = bindings[name].position
                if not origin and resource.rid.itype == "Class":
                    origin = reader.hiera_query.origin(reader, state, key := f"{resource.rid.iname.lower()}::{name}")
                    origin = origin and f"{origin}, by the key {key}"  # type: ignore[assignment]
                where = f"\n  the value is set at {origin}" if origin else ""
                raise PuppetError(f"{resource.rid}: the parameter '{name}' {fault}{where}")
    return state


def parameter_fault(reader: InterpreterReader, state: InterpreterState, expected: DataType, value: Value) -> str | None:
    """A Deferred is judged by what its function says that it returns."""
    if type(value) is not ObjectValue or value.type.name != "Deferred":
        return None if _passes(expected, value) else mismatch(expected, value)
    name, arguments = value.attributes["name"], value.attributes["arguments"]
    function = answer(reader.external_functions(name))
    if not function or arguments is None:
        return f"is a Deferred, which Puppet takes only with a function that it knows and an array of arguments; it calls '{name}'"
    result = function.declared_result(reader, state, arguments)
    if result is None or result == ANY or expected.generalized().covers(result.generalized()) or expected.covers(result):
        return None
    return f"expects {expected}, but the deferred {name}() returns {result}"


def _passes(expected: DataType, value: Value) -> bool:
    """For a parameter, and only there, a bare `Optional` takes any value."""
    if expected.accepts(value):
        return True
    expected = expected.resolved()
    if isinstance(expected, OptionalType):
        return not expected.inner or _passes(expected.inner, value)
    if isinstance(expected, ArrayType | HashType) and type(expected)(size=expected.size).accepts(value):
        if isinstance(expected, HashType):
            return all(expected.key.accepts(key) and _passes(expected.value, item) for key, item in value.items())
        return all(_passes(expected.element, item) for item in value)
    return False
