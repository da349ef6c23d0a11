"""`if`, `unless`, `case` and selectors. What their tests capture as `$0`, `$1`... is gone when they end."""

from collections.abc import Sequence
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.interpreter.events import BranchTaken, noted
from language_puppet.interpreter.monad import Step, Stepped, failure
from language_puppet.interpreter.reader import InterpreterReader, Lazy
from language_puppet.interpreter.scopes import captured
from language_puppet.interpreter.staging import lazy_body, stage, stage_part, stages, start_of
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.mismatch import described
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.comparison import Matched, matches
from language_puppet.values.model import Value


@stages(ast.If)
def _if(node: ast.If, source: Source) -> Step:
    tested = [(stage(each.test, source), each.body, number) for number, each in enumerate(node.branches)]
    return _first_true(node, tested, (node.otherwise, len(tested)), source)


@stages(ast.Unless)
def _unless(node: ast.Unless, source: Source) -> Step:
    return _first_true(node, [(stage(node.test, source), node.otherwise, 1)], (node.body, 0), source)


def _first_true(
    node: ast.Node, tested: list[tuple[Step, ast.Body, int]], otherwise: tuple[ast.Body, int], source: Source
) -> Step:
    """Each body comes with its number among the branches."""
    branches = [(test, lazy_body(body, source) if body else None, number) for test, body, number in tested]
    fallback = lazy_body(otherwise[0], source) if otherwise[0] else None, otherwise[1]

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        captures = state.scope.captures
        for test, body, number in branches:  # noqa: B007
            value, state = test(reader, state)
            if value is not None and value is not False:
                break
        else:
            body, number = fallback
        if reader.traces:
            state = noted(state, BranchTaken(number, start_of(node, source)))
        value, state = body.step(reader, state) if body else (None, state)
        return value, state if state.scope.captures is captures else captured(state, captures)

    return step


@stages(ast.Case)
def _case(node: ast.Case, source: Source) -> Step:
    return _first_match(node, [(option.patterns, option.body) for option in node.options], source)


@stages(ast.Selector)
def _selector(node: ast.Selector, source: Source) -> Step:
    return _first_match(node, [((entry.key,), (entry.value,)) for entry in node.entries], source)


def _matches_any(value: Value, patterns: Sequence[Value]) -> Matched:
    return next(filter(None, (matches(value, each) for each in patterns)), False)


def _first_match(
    node: ast.Case | ast.Selector, written: list[tuple[Sequence[ast.Node], ast.Body]], source: Source
) -> Step:
    """`default` is tried last, wherever it stands."""
    test, fallback = stage(node.test, source), None
    options: list[tuple[Step | None, Any, bool, Lazy]] = []
    bodies = [lazy_body(statements, source) for _, statements in written]
    for (patterns, _), body in zip(written, bodies):
        for pattern in map(ast.without_parentheses, patterns):
            if isinstance(pattern, ast.Default):
                fallback = body
            else:
                options.append((*stage_part(pattern, source), isinstance(pattern, ast.Splat), body))

    def choose(reader: InterpreterReader, state: InterpreterState) -> tuple[Any, InterpreterState]:
        value, state = test(reader, state)
        for pattern_step, pattern, spreads, body in options:
            if pattern_step:
                pattern, state = pattern_step(reader, state)
            if matched := _matches_any(value, pattern) if spreads else matches(value, pattern):
                return body, captured(state, matched) if type(matched) is tuple else state
        if not fallback and isinstance(node, ast.Selector):
            raise failure(
                PuppetError(f"no option of this selector matches {described(value)}"), state, start_of(node, source)
            )
        return fallback, state

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        captures = state.scope.captures
        body, state = choose(reader, state)
        if reader.traces:
            state = noted(state, BranchTaken([*bodies, None].index(body), start_of(node, source)))
        value, state = body.step(reader, state) if body else (None, state)
        return value, state if state.scope.captures is captures else captured(state, captures)

    return step
