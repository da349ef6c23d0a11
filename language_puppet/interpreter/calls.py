"""Calling functions."""

from collections.abc import Sequence
from typing import Any

from language_puppet.errors import PuppetError, did_you_mean
from language_puppet.interpreter.closures import Code, Lambda
from language_puppet.interpreter.monad import FAULTS, Step, Stepped, action, answer, failure
from language_puppet.interpreter.reader import Call, Function, InterpreterReader
from language_puppet.interpreter.staging import stage_list, stages
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.objects import ObjectValue
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import ABSENT, Value
from language_puppet.values.uri import Uri


def find_function(reader: InterpreterReader, name: str) -> Function:
    if function := answer(reader.external_functions(name)):
        return function
    if name in reader.known_names("stdlib", name):
        raise PuppetError(
            f"unknown function '{name}'; it is in the module puppetlabs-stdlib, or use --stdlib (stdlib=True)"
        )
    raise PuppetError(f"unknown function '{name}'{did_you_mean(name, reader.known_names('function', name))}")


@action
def call_function(
    reader: InterpreterReader, state: InterpreterState, name: str, site: Call, arguments: Sequence[Value]
) -> Stepped:
    return find_function(reader, name.lower().removeprefix("::")).call(reader, state, site, arguments)


@stages(ast.Call)
def _call(node: ast.Call, source: Source) -> Step:
    """Calling a type is short for `new`."""
    if isinstance(node.callee, ast.Name):
        return _invocation(node.callee.value, node.arguments, node, node.start, source)
    return _invocation("new", (node.callee, *node.arguments), node, node.start, source)


@stages(ast.MethodCall)
def _method_call(node: ast.MethodCall, source: Source) -> Step:
    return _invocation(node.name, (node.receiver, *node.arguments), node, node.dot_offset, source)


def _invocation(
    name: str, written: Sequence[ast.Node], node: ast.Call | ast.MethodCall, offset: int, source: Source
) -> Step:
    evaluate, position = stage_list(written, source), source.position(offset)
    code = node.block and Code("the lambda", node.block, source)
    plain_site = Call(position)
    may_be_member = isinstance(node, ast.MethodCall)
    name = name.lower().removeprefix("::")
    found: tuple[Any, Any] = (None, None)  # the function, and the part of the reader that gave it

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        nonlocal found
        arguments, state = evaluate(reader, state)
        try:
            site = Call(position, Lambda(code, state.scope, code.fewest, code.most)) if code else plain_site
            if may_be_member and arguments and isinstance(arguments[0], (ObjectValue, Uri)):
                if isinstance(arguments[0], ObjectValue) and (method := arguments[0].method(name)):
                    return method.call(reader, state, site, arguments)  # type: ignore[no-any-return]
                if (member := _member(name, *arguments)) is not ABSENT:
                    return member, state
            if found[1] is not reader.external_functions:
                found = find_function(reader, name).call, reader.external_functions
            return found[0](reader, state, site, arguments)  # type: ignore[no-any-return]
        except FAULTS as fault:
            raise failure(fault, state, position) from None

    return step


def _member(name: str, receiver: ObjectValue | Uri, *arguments: Value) -> Value:
    member = receiver.parts.get(name, ABSENT) if isinstance(receiver, Uri) else receiver.member(name)
    if member is not ABSENT and arguments:
        raise PuppetError(f"'{name}' is an attribute here, and takes no arguments")
    return member
