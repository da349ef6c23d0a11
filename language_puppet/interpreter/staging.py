"""Staging: a node of the syntax tree is turned once into a step, with `bind` written out and its constants resolved."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from language_puppet.errors import Position
from language_puppet.interpreter.monad import FAULTS, Step, Stepped, failure
from language_puppet.interpreter.reader import InterpreterReader, Lazy
from language_puppet.interpreter.state import InterpreterState
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import Value

_STAGERS: dict[type, Callable[[Any, Source], Step]] = {}


class Output(NamedTuple):
    """A run of a template's text and `<%= %>` tags, which is written in one go."""

    parts: tuple[ast.RenderText | ast.RenderExpression, ...]


def stages[Stager: Callable[..., Step]](*kinds: type) -> Callable[[Stager], Stager]:
    def register(stager: Stager) -> Stager:
        _STAGERS.update(dict.fromkeys(kinds, stager))
        return stager

    return register


def stage(node: ast.Node | Output, source: Source) -> Step:
    return _STAGERS[type(node)](node, source)


def start_of(node: ast.Node, source: Source) -> Position:
    return source.position(node.start)


def constant(value: Value) -> Step:
    return lambda _, state: (value, state)


def remembered(step: Step) -> Step:
    """For a step whose value depends only on the environment's code, such as a type."""
    kept: list[Value] = []

    def once(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        if not kept:
            kept.append(step(reader, state)[0])
        return kept[0], state

    return once


def applied(work: Any, operand: Step, node: ast.Node, source: Source) -> Step:
    """The step that passes the operand's value to `work(reader, state, value)`, whose faults are placed at `node`."""

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = operand(reader, state)
        try:
            return work(reader, state, value)  # type: ignore[no-any-return]
        except FAULTS as fault:
            raise failure(fault, state, start_of(node, source)) from None

    return step


def stage_body(body: ast.Body, source: Source) -> Step:
    """The value of a body is that of its last statement."""
    steps: list[Step] = []
    for is_output, run in groupby(body, lambda node: type(node) in (ast.RenderText, ast.RenderExpression)):
        nodes: Any = tuple(run)
        steps += [stage(Output(nodes), source)] if is_output else [stage(node, source) for node in nodes]
    return in_turn(steps)


def in_turn(steps: Sequence[Step]) -> Step:
    if len(steps) <= 1:
        return steps[0] if steps else constant(None)

    def sequence(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        for step in steps:
            value, state = step(reader, state)
        return value, state

    return sequence


def lazy_body(body: ast.Body, source: Source) -> Lazy:
    """Most branches of most modules never run."""
    return Lazy(lambda: stage_body(body, source))


def stage_part(node: ast.Node, source: Source) -> tuple[Step | None, Value]:
    """A step, or for a literal scalar no step and its value: the most common part of all needs no call."""
    return (None, node[0]) if type(node) is ast.Literal or type(node) is ast.Name else (stage(node, source), None)


def stage_list(nodes: Sequence[ast.Node], source: Source) -> Step:
    """Gives a new list of the values, with each `*array` spread out."""
    parts = [stage_part(node, source) for node in nodes]
    known = [value for _, value in parts]
    steps = [(place, step) for place, (step, _) in enumerate(parts) if step]
    spread = [place for place, _ in reversed(steps) if isinstance(ast.without_parentheses(nodes[place]), ast.Splat)]

    def only(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = steps[0][1](reader, state)
        return [value], state

    def each(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        values = known.copy()
        for place, step in steps:
            values[place], state = step(reader, state)
        for place in spread:
            values[place : place + 1] = values[place]
        return values, state

    return only if len(nodes) == len(steps) == 1 and not spread else each
