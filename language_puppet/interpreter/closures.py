"""Code with parameters: how they are bound, in lambdas and in functions written in Puppet."""

import math
from collections.abc import Sequence
from typing import Any

from language_puppet.catalog.resource import Binding
from language_puppet.errors import Frame, PuppetError
from language_puppet.interpreter.expressions import is_literal
from language_puppet.interpreter.monad import FAULTS, InterpreterMonad, Jump, Next, Return, Step, Stepped, failure
from language_puppet.interpreter.parameters import parameter_fault
from language_puppet.interpreter.reader import Call, InterpreterReader, Parameter
from language_puppet.interpreter.scopes import (
    RESERVED,
    Pending,
    deeper,
    resume,
    scope_at,
    switch,
    with_locals,
    without_locals,
)
from language_puppet.interpreter.staging import lazy_body, stage, start_of
from language_puppet.interpreter.state import (
    TOP_SCOPE,
    InterpreterState,
    ScopeInformation,
)
from language_puppet.pcore.collections import ArrayType
from language_puppet.pcore.mismatch import asserted, mismatch
from language_puppet.pcore.signature import count_text
from language_puppet.record import Record
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import ARRAY, Value


def stage_parameters(nodes: Sequence[ast.Parameter], source: Source) -> list[Parameter]:
    return [
        Parameter(
            node.name,
            stage(node.type, source) if node.type else None,
            stage(node.default, source) if node.default else None,
            bool(node.default and is_literal(node.default)),
            node.captures_rest,
            start_of(node, source),
            _variables_in(node.default) if node.default else None,
            not node.type or is_literal(node.type),
        )
        for node in nodes
    ]


def _variables_in(default: ast.Node) -> frozenset[str] | None:
    nodes = list(ast.walk(default))
    calls = any(type(node) in (ast.Call, ast.MethodCall) for node in nodes)
    return None if calls else frozenset(node.name.rpartition("::")[2] for node in nodes if type(node) is ast.Variable)


class Code:
    def __init__(self, name: str, node: ast.Lambda | ast.FunctionDefinition | ast.Template, source: Source) -> None:
        self.name = name
        self.is_template = isinstance(node, ast.Template)
        self.parameters = parameters = stage_parameters(node.parameters or (), source)
        self.body = lazy_body(node.body, source)
        self.return_type = (
            None if isinstance(node, ast.Template) else node.return_type and stage(node.return_type, source)
        )
        self.fewest = sum(not (each.default or each.captures_rest) for each in parameters)
        self.captures_rest = any(each.captures_rest for each in parameters)
        self.most = math.inf if self.captures_rest else len(parameters)
        self.places = [(place, each.name, each.position) for place, each in enumerate(parameters)]
        self.typed = [each for each in parameters if each.type]
        self.fault = next(
            (
                f"${each.name} is set by Puppet, and cannot be a parameter"
                for each in parameters
                if each.name in RESERVED
            ),
            None,
        )
        if not isinstance(node, ast.Template) and any(
            each.default or each.captures_rest for each in parameters[: self.fewest]
        ):
            self.fault = f"{name} has a required parameter after an optional one"

    def by_position(self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]) -> Stepped:
        if not self.fewest <= (count := len(arguments)) <= self.most:
            raise PuppetError(f"{self.name} takes {count_text(self.fewest, self.most)}, but got {count}")
        bound = {}
        for place, name, position in self.places:
            if place < count:
                bound[name] = Binding(arguments[place], position, "")
        if self.captures_rest:
            last, rest = self.parameters[-1], tuple(arguments[len(self.parameters) - 1 :])
            bound[last.name] = Binding(rest, last.position)
            if last.default and rest in ((), (None,)):
                del bound[last.name]
        return self.run(reader, state, bound)

    def run(self, reader: InterpreterReader, state: InterpreterState, bound: dict[str, Any]) -> Stepped:
        """Runs the body in the current scope, with `bound` and the defaults as local variables."""
        if self.fault:
            raise PuppetError(self.fault)
        outside = state.scope
        if len(bound) < len(self.parameters):
            state = self._add_defaults(reader, state, bound)
        for parameter in self.typed:
            expected, state = parameter.type(reader, state)  # type: ignore[misc]
            if parameter.captures_rest and not isinstance(expected, ArrayType):
                expected = ArrayType(expected)
            value = bound[parameter.name].value
            if type(value) in expected.sure:
                continue
            if self.is_template:
                fault = parameter_fault(reader, state, expected, value)
            else:
                fault = None if expected.accepts(value) else mismatch(expected, value)
            if fault:
                raise PuppetError(f"{self.name}: the parameter '{parameter.name}' {fault}")
        inside = state._replace(scope=with_locals(state.scope, bound))
        try:
            value, after = self.body.step(reader, inside)
        except Next as jump:
            value, after = jump.value, jump.state
        if after is not inside or state.scope is not outside:
            state = resume(after, outside)
        if self.return_type:
            expected, state = self.return_type(reader, state)
            asserted(f"the result of {self.name}", expected, value)
        return value, state

    def _add_defaults(
        self, reader: InterpreterReader, state: InterpreterState, bound: dict[str, Any]
    ) -> InterpreterState:
        outside = state.scope
        unset = [each for each in self.parameters if each.name not in bound]
        bound |= {each.name: Pending(each.name) for each in unset}
        for parameter in unset:
            if not parameter.default:
                raise PuppetError(f"{self.name} needs a value for its parameter '{parameter.name}'")
            if parameter.is_literal:
                value, state = parameter.default(reader, state)
            else:
                value, state = parameter.default(reader, state._replace(scope=with_locals(state.scope, bound)))
                state = resume(state, outside)
            wraps = parameter.captures_rest and not isinstance(value, ARRAY)
            bound[parameter.name] = Binding((value,) if wraps else value, parameter.position)
        return state


class Lambda(Record, frozen=True):
    """Code and the scope that it stands in."""

    code: Code
    scope: ScopeInformation
    fewest: int
    most: float

    def run(self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]) -> Stepped:
        """Arguments that it has no parameters for are dropped."""
        if len(arguments) > self.most:
            arguments = arguments[: int(self.most)]
        if state.scope is self.scope:
            return self.code.by_position(reader, state, arguments)
        value, inside = self.code.by_position(reader, resume(state, self.scope), arguments)
        return value, resume(inside, state.scope)

    def __call__(self, *arguments: Value) -> InterpreterMonad[Value]:
        return InterpreterMonad(lambda reader, state: self.run(reader, state, arguments))


def in_scope(reader: InterpreterReader, state: InterpreterState, number: int, step: Step) -> Stepped:
    """Runs `step` as a call in another scope, out of sight of the lambdas that are running there."""
    caller, host = state.scope, scope_at(state, number)
    inside = switch(state, without_locals(host, deeper(state)))
    try:
        value, after = step(reader, inside)
    except Jump as jump:
        jump.state = resume(resume(jump.state, host), caller)
        raise
    return value, state if after is inside else resume(resume(after, host), caller)


class PuppetFunction:
    """It runs in the top scope, whoever calls it."""

    def __init__(self, node: ast.FunctionDefinition, source: Source) -> None:
        self.code = Code(f"{node.name}()", node, source)

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        try:
            return in_scope(
                reader, state, TOP_SCOPE, lambda reader, state: self.code.by_position(reader, state, arguments)
            )
        except Return as jump:
            return jump.value, jump.state
        except FAULTS as fault:
            raise failure(fault, state, site.position, Frame(self.code.name, site.position)) from None

    def declared_result(self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]) -> Any:
        code = self.code
        typed = [
            (each.type(reader, state)[0], value)
            for each, value in zip(code.parameters, arguments)
            if each.type and not each.captures_rest
        ]
        if not code.fewest <= len(arguments) <= code.most or not all(
            expected.accepts(value) for expected, value in typed
        ):
            raise PuppetError(f"{code.name} does not take these arguments")
        return code.return_type and code.return_type(reader, state)[0]
