"""`$name = value`, and `[$a, $b] = values`."""

from typing import Any

from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter import scopes
from language_puppet.interpreter.monad import Step, Stepped, failure
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import find, identifier
from language_puppet.interpreter.staging import stage, stages
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.references import ClassType
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import ABSENT, ARRAY, Hash, Value


@stages(ast.Assignment)
def _assignment(node: ast.Assignment, source: Source) -> Step:
    evaluate = stage(node.value, source)
    target = node.target
    position = source.position(node.operator_offset)

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = evaluate(reader, state)
        try:
            if type(target) is ast.Variable:
                return value, scopes.assign(state, target.name, value, position)
            return value, _unpack(reader, state, target, value, position)
        except PuppetError as error:
            raise failure(error, state, position) from None

    return step


def _unpack(
    reader: InterpreterReader, state: InterpreterState, target: Any, value: Value, position: Position
) -> InterpreterState:
    """`[$a, $b] = ...` takes elements of an array, keys of a hash or variables of a class."""
    if isinstance(target, ast.Variable):
        return scopes.assign(state, target.name, value, position)
    names = [getattr(each, "name", "") for each in target.elements]
    if isinstance(value, ClassType):
        if find(reader, state, identifier(value)) is None:
            raise PuppetError(f"{value} has not been declared, so it has no variables yet")
        values = [scopes.lookup(state, f"{value.title}::{name}") for name in names]
    elif type(value) is Hash:
        values = [value.get(name, ABSENT) for name in names]
    elif len(values := value if isinstance(value, ARRAY) else [value]) != len(names):
        raise PuppetError(f"there are {len(names)} variables on the left, but {len(values)} values on the right")
    for name, each, item in zip(names, target.elements, values):
        if item is ABSENT:
            raise PuppetError(f"the right side has no '{name}' to assign")
        state = _unpack(reader, state, each, item, position)
    return state
