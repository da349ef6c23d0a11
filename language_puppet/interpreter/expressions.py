"""Literals, variables and `[]`."""

from language_puppet.binary_text import joined
from language_puppet.catalog.resource import Binding
from language_puppet.errors import PuppetError, did_you_mean
from language_puppet.interpreter import scopes
from language_puppet.interpreter.access import access
from language_puppet.interpreter.monad import FAULTS, Step, Stepped, answer, failure
from language_puppet.interpreter.reader import InterpreterReader, KnownNames
from language_puppet.interpreter.staging import (
    applied,
    constant,
    remembered,
    stage,
    stage_list,
    stage_part,
    stages,
    start_of,
)
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.inference import Iterator, array_of
from language_puppet.regexp import Regexp
from language_puppet.syntax import ast
from language_puppet.syntax.embedded import syntax_fault
from language_puppet.syntax.source import Source
from language_puppet.syntax.validation import DEFINITIONS
from language_puppet.values.model import ABSENT, ARRAY, DEFAULT, Hash, Value, new_array
from language_puppet.values.text import bounded, interpolated

stages(ast.Literal, ast.Name)(lambda node, _: constant(node.value))
stages(ast.Default)(lambda _node, _: constant(DEFAULT))
stages(*DEFINITIONS)(lambda _node, _: constant(None))
stages(ast.Parenthesized)(lambda node, source: stage(node.operand, source))


@stages(ast.RegexpLiteral)
def _regexp(node: ast.RegexpLiteral, source: Source) -> Step:
    return remembered(applied(lambda _, state, text: (Regexp(text), state), constant(node.source), node, source))


@stages(ast.TypeName)
def _type_name(node: ast.TypeName, source: Source) -> Step:
    def resolve(reader: InterpreterReader, state: InterpreterState, name: str) -> Stepped:
        if found := answer(reader.data_types(name)):
            return found, state
        raise unknown_type(node.value, reader.known_names)

    return remembered(applied(resolve, constant(node.value.lower().removeprefix("::")), node, source))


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
            return bounded(joined(pieces)), state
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
    return applied(check, text, node.text, source) if node.syntax and not isinstance(node.text, ast.Literal) else text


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
    known = {key: value for key, (_, value) in parts.items()}
    steps = [(key, step) for key, (step, _) in parts.items() if step]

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


@stages(ast.Splat)
def _splat(node: ast.Splat, source: Source) -> Step:
    def spread(_: InterpreterReader, state: InterpreterState, value: Value) -> Stepped:
        if type(value) is Hash:
            return tuple(value.items()), state
        if type(value) is Iterator:
            return array_of(value.items), state
        return value if isinstance(value, ARRAY) else () if value is None else (value,), state

    return applied(spread, stage(node.operand, source), node, source)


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
    target_step = stage(node.target, source)
    key_steps = [stage(key, source) for key in node.keys]
    position = start_of(node, source)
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
