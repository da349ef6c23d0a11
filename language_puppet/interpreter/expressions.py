"""Literals, variables, assignment, operators and `[]`."""

from __future__ import annotations

from typing import Any

from language_puppet.catalog.resource import Binding
from language_puppet.errors import Position, PuppetError, did_you_mean
from language_puppet.interpreter import operators, scopes
from language_puppet.interpreter.access import access, as_number
from language_puppet.interpreter.monad import FAULTS, Step, Stepped, answer, failure
from language_puppet.interpreter.reader import InterpreterReader, KnownNames
from language_puppet.interpreter.resources import find, identifier
from language_puppet.interpreter.staging import constant, remembered, stage, stage_list, stage_part, stages, start_of
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.inference import Iterator, array_of
from language_puppet.pcore.references import ClassType
from language_puppet.regexp import Regexp
from language_puppet.syntax import ast
from language_puppet.syntax.embedded import syntax_fault
from language_puppet.syntax.source import Source
from language_puppet.syntax.validation import DEFINITIONS
from language_puppet.values.comparison import contains, equal
from language_puppet.values.model import ABSENT, ARRAY, DEFAULT, Hash, Value, new_array
from language_puppet.values.text import bounded, interpolated

stages(ast.Literal, ast.Name)(lambda node, _: constant(node.value))
stages(ast.Default)(lambda _node, _: constant(DEFAULT))
stages(*DEFINITIONS)(lambda _node, _: constant(None))
stages(ast.Parenthesized)(lambda node, source: stage(node.operand, source))


def _checked(work: Any, operand: Step, node: ast.Node, source: Source) -> Step:
    """The step that passes the operand's value to `work(reader, state, value)`, whose faults are placed at `node`."""

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = operand(reader, state)
        try:
            return work(reader, state, value)  # type: ignore[no-any-return]
        except FAULTS as fault:
            raise failure(fault, state, start_of(node, source)) from None

    return step


@stages(ast.RegexpLiteral)
def _regexp(node: ast.RegexpLiteral, source: Source) -> Step:
    return remembered(_checked(lambda _, state, text: (Regexp(text), state), constant(node.source), node, source))


@stages(ast.TypeName)
def _type_name(node: ast.TypeName, source: Source) -> Step:
    def resolve(reader: InterpreterReader, state: InterpreterState, name: str) -> Stepped:
        if found := answer(reader.data_types(name)):
            return found, state
        raise unknown_type(node.value, reader.known_names)

    return remembered(_checked(resolve, constant(node.value.lower().removeprefix("::")), node, source))


def unknown_type(name: str, known_names: KnownNames) -> PuppetError:
    hint = did_you_mean(name, map(str.title, known_names("type", name.lower().removeprefix("::"))))
    return PuppetError(f"unknown data type or resource type '{name}'{hint}")


@stages(ast.Variable)
def _variable(node: ast.Variable, source: Source) -> Step:
    search, name = scopes.way_to(node.name)

    def anywhere(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        try:
            if (value := search(state, name)) is ABSENT:
                return None, scopes.unknown_variable(reader, state, node.name, start_of(node, source))
            return value, state
        except PuppetError as error:
            raise failure(error, state, start_of(node, source)) from None

    def nearby(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        scope = state.scope
        inner = scope.locals
        binding = inner[name] if name in inner else scope.variables.get(name)
        return (binding.value, state) if type(binding) is Binding else anywhere(reader, state)

    return nearby if search is scopes.lookup_unqualified else anywhere


@stages(ast.Interpolation)
def _interpolation(node: ast.Interpolation, source: Source) -> Step:
    parts = [
        part.value if isinstance(part, ast.Literal) and isinstance(part.value, str) else stage(part, source)
        for part in node.parts
    ]

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        pieces = []
        try:
            for part in parts:
                if type(part) is not str:
                    part, state = part(reader, state)  # type: ignore[operator]
                pieces.append(part if type(part) is str else interpolated(part))
            return bounded("".join(pieces)), state
        except FAULTS as fault:
            raise failure(fault, state, start_of(node, source)) from None

    return step


@stages(ast.Heredoc)
def _heredoc(node: ast.Heredoc, source: Source) -> Step:
    def check(_: InterpreterReader, state: InterpreterState, text: str) -> Stepped:
        if fault := syntax_fault(node.syntax, text):
            raise PuppetError(fault)
        return text, state

    text = stage(node.text, source)
    return _checked(check, text, node.text, source) if node.syntax and not isinstance(node.text, ast.Literal) else text


@stages(ast.ArrayLiteral)
def _array(node: ast.ArrayLiteral, source: Source) -> Step:
    elements = stage_list(node.elements, source)

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        values, state = elements(reader, state)
        return new_array(values), state

    return step


@stages(ast.HashLiteral)
def _hash(node: ast.HashLiteral, source: Source) -> Step:
    keys = [
        entry.key[0]
        for entry in node.entries
        if type(entry.key) in (ast.Literal, ast.Name) and type(entry.key[0]) is str
    ]
    if len(set(keys)) < len(node.entries):
        return _hash_with_any_keys([(stage(entry.key, source), stage(entry.value, source)) for entry in node.entries])
    parts = {key: stage_part(entry.value, source) for key, entry in zip(keys, node.entries)}
    known, steps = (
        {key: value for key, (_, value) in parts.items()},
        [(key, step) for key, (step, _) in parts.items() if step],
    )

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        table = known.copy()
        for key, value in steps:
            table[key], state = value(reader, state)
        return Hash(table), state

    return step


def _hash_with_any_keys(entries: list[tuple[Step, Step]]) -> Step:
    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        pairs = []
        for key_step, value_step in entries:
            key, state = key_step(reader, state)
            value, state = value_step(reader, state)
            pairs.append((key, value))
        return Hash.of(pairs), state

    return step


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

    return _checked(negate, stage(node.operand, source), node, source)


@stages(ast.Splat)
def _splat(node: ast.Splat, source: Source) -> Step:
    def spread(_: InterpreterReader, state: InterpreterState, value: Value) -> Stepped:
        if type(value) is Hash:
            return tuple(value.items()), state
        if type(value) is Iterator:
            return array_of(value.items), state
        return value if isinstance(value, ARRAY) else () if value is None else (value,), state

    return _checked(spread, stage(node.operand, source), node, source)


@stages(ast.Assignment)
def _assignment(node: ast.Assignment, source: Source) -> Step:
    evaluate, target, position = stage(node.value, source), node.target, source.position(node.operator_offset)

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


def is_literal(node: ast.Node) -> bool:
    """Whether its value is the same wherever and whenever it is evaluated."""
    if type(node) in (ast.Literal, ast.Name, ast.Default, ast.RegexpLiteral, ast.TypeName):
        return True
    if isinstance(node, ast.Access):
        return isinstance(node.target, ast.TypeName) and all(map(is_literal, node.keys))
    if isinstance(node, ast.Negation):
        return isinstance(node.operand, ast.Literal) and not isinstance(node.operand.value, str)
    return isinstance(node, (ast.ArrayLiteral, ast.HashLiteral, ast.Pair)) and all(map(is_literal, ast.children(node)))


@stages(ast.Access)
def _access(node: ast.Access, source: Source) -> Step:
    target_step, key_steps, position = (
        stage(node.target, source),
        [stage(key, source) for key in node.keys],
        start_of(node, source),
    )
    only_key = node.keys[0][0] if len(node.keys) == 1 and type(node.keys[0]) in (ast.Literal, ast.Name) else None
    is_named = type(only_key) is str

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        target, state = target_step(reader, state)
        if is_named and type(target) is Hash:
            return target.entries.get(only_key), state
        keys = []
        for key_step in key_steps:
            key, state = key_step(reader, state)
            keys.append(key)
        try:
            if target is None:
                raise PuppetError(
                    f"{source.text[node.target.start : node.target.end]} is undef, so [] does not apply to it"
                )
            return access(reader, state, target, keys, position)
        except FAULTS as fault:
            raise failure(fault, state, position) from None

    return remembered(step) if is_literal(node) else step
