"""Expressions with operators. What the operators do to values is in `operators`."""

from typing import Any

from language_puppet.interpreter import operators, scopes
from language_puppet.interpreter.access import as_number
from language_puppet.interpreter.monad import FAULTS, Step, Stepped, failure
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.staging import (
    applied,
    stage,
    stages,
    start_of,
)
from language_puppet.interpreter.state import InterpreterState
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.comparison import contains, equal
from language_puppet.values.model import Value


@stages(ast.Not)
def _not(node: ast.Not, source: Source) -> Step:
    operand = stage(node.operand, source)

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = operand(reader, state)
        return value is None or value is False, state

    return step


@stages(ast.Negation)
def _negation(node: ast.Negation, source: Source) -> Step:
    def negate(reader: InterpreterReader, state: InterpreterState, value: Value) -> Stepped:
        number, state = as_number(reader, state, value, None)
        return operators.negate(number), state

    return applied(negate, stage(node.operand, source), node, source)


@stages(ast.Operation)
def _operation(node: ast.Operation, source: Source) -> Step:
    steps = [stage(operand, source) for operand in node.operands]
    if node.operators[0] in ("and", "or"):
        return _logical(steps, node.operators[0] == "or")
    first = steps[0]
    if node.operators in (("==",), ("!=",)) and type(node.operands[1]) is ast.Literal:
        return _equality_with(node.operands[1].value, first, node.operators == ("==",))
    rest = [
        (_binary(symbol, node, place, source), steps[place + 1], node.offsets[place])
        for place, symbol in enumerate(node.operators)
    ]

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        left, state = first(reader, state)
        for apply, operand, offset in rest:
            right, state = operand(reader, state)
            try:
                left, state = apply(reader, state, left, right)
            except FAULTS as fault:
                raise failure(fault, state, source.position(offset)) from None
        return left, state

    return step


def _equality_with(literal: Value, operand: Step, wanted: bool) -> Step:
    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = operand(reader, state)
        return (
            value is literal or (value is not None and literal is not None and equal(value, literal))
        ) is wanted, state

    return step


def _logical(operands: list[Step], decisive: bool) -> Step:
    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        for operand in operands:
            value, state = operand(reader, state)
            if (value is not None and value is not False) is decisive:
                return decisive, state
        return not decisive, state

    return step


def _binary(symbol: str, node: ast.Operation, place: int, source: Source) -> Any:
    if symbol in operators.COMPARISONS:
        compare = operators.COMPARISONS[symbol]
        return lambda _, state, left, right: (compare(left, right), state)

    def matching(_: InterpreterReader, state: InterpreterState, left: Value, right: Value) -> Stepped:
        matched = contains(right, left) if symbol == "in" else operators.match(left, right)
        return bool(matched) != (symbol == "!~"), scopes.captured(state, matched) if type(matched) is tuple else state

    def arithmetic(reader: InterpreterReader, state: InterpreterState, left: Value, right: Value) -> Stepped:
        if type(left) is not int or type(right) is not int:
            if operators.works_on_collection(symbol, left):
                return operators.combine(symbol, left, right), state
            left, state = as_number(reader, state, left, start_of(node.operands[place], source))
            right, state = as_number(reader, state, right, start_of(node.operands[place + 1], source))
        return operators.calculate(symbol, left, right), state

    return matching if symbol in ("=~", "!~", "in") else arithmetic
