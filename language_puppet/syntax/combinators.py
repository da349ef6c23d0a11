"""Parsy primitives for a token stream.

Each decides by the next token and never backtracks, so the first failure is the error to report. They call each
other's `wrapped_fn` directly, which keeps Python's own stack flat and halves the cost of a token.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from parsy import Parser, Result

from language_puppet.syntax.lexer import Token

Tokens = list[Token]
_NOTHING: frozenset[str] = frozenset()


def value_of(*kinds: str, expected: str) -> Parser:
    """The value of the next token, which must be of one of `kinds`."""
    accepted = frozenset(kinds)

    def parse(tokens: Tokens, index: int) -> Result:
        if tokens[index][0] in accepted:
            return Result(True, index + 1, tokens[index][1], -1, _NOTHING)
        return Result.failure(index, expected)

    return Parser(parse)


any_token = Parser(lambda tokens, index: Result(True, index + 1, tokens[index][1], -1, _NOTHING))


def choose(choices: Mapping[str, Parser], otherwise: Parser, ahead: int = 0) -> Parser:
    """The parser that the kind of the next token, or of one `ahead` of that, calls for."""

    def parse(tokens: Tokens, index: int) -> Result:
        kind = tokens[min(index + ahead, len(tokens) - 1) if ahead else index][0]
        return choices.get(kind, otherwise).wrapped_fn(tokens, index)

    return Parser(parse)


def sequence(build: Callable[..., Any], *parts: str | Parser) -> Parser:
    """Each part in turn, giving `build(*values, start, end)`. A string is a required token, and has no value."""

    def parse(tokens: Tokens, index: int) -> Result:
        start, values = tokens[index][2], []
        for part in parts:
            if isinstance(part, str):
                if tokens[index][0] != part:
                    return Result.failure(index, f"'{part}'")
                index += 1
            else:
                result = part.wrapped_fn(tokens, index)
                if not result.status:
                    return result
                index = result.index
                values.append(result.value)
        return Result(True, index, build(*values, start, tokens[index - 1][3]), -1, _NOTHING)

    return Parser(parse)


def after(kind: str, parser: Parser, default: Any = None) -> Parser:
    """`parser`, if the next token is a `kind`, which is dropped; `default` otherwise."""

    def parse(tokens: Tokens, index: int) -> Result:
        if tokens[index][0] == kind:
            return parser.wrapped_fn(tokens, index + 1)
        return Result(True, index, default, -1, _NOTHING)

    return Parser(parse)


def listed(item: Parser, *closers: str, by: str | None = ",", least: int = 0, trailing: bool = True) -> Parser:
    """A tuple of items up to one of `closers`, which is left unread. With `by=None` nothing stands between them.

    Without closers, the list ends at the first item that no separator follows.
    """
    expected = " or ".join(f"'{kind}'" for kind in (by, *closers))

    def parse(tokens: Tokens, index: int) -> Result:
        items: list[Any] = []
        needed = least
        while len(items) < needed or tokens[index][0] not in closers:
            result = item.wrapped_fn(tokens, index)
            if not result.status:
                return result
            items.append(result.value)
            index = result.index
            if tokens[index][0] == by:
                index += 1
                needed = needed if trailing else len(items) + 1
            elif not closers:
                break
            elif by and tokens[index][0] not in closers:
                return Result.failure(index, expected)
        return Result(True, index, tuple(items), -1, _NOTHING)

    return Parser(parse)


def enclosed(item: Parser, closer: str, **options: Any) -> Parser:
    """An opening token, which the caller has already chosen by, then a list, then `closer`."""
    items = listed(item, closer, **options)

    def parse(tokens: Tokens, index: int) -> Result:
        result = items.wrapped_fn(tokens, index + 1)
        return Result(True, result.index + 1, result.value, -1, _NOTHING) if result.status else result

    return Parser(parse)


def statements(item: Parser, closer: str, build: Callable[[list[Any], set[int]], Any]) -> Parser:
    """Items up to `closer`, with nothing, ';' or ',' between. Gives `build(items, indices of those after a comma)`."""

    def parse(tokens: Tokens, index: int) -> Result:
        items: list[Any] = []
        after_comma: set[int] = set()
        while (kind := tokens[index][0]) != closer:
            if kind == "END":
                return Result.failure(index, f"'{closer}'")
            if kind == "," and items:
                after_comma.add(len(items))
            result = item.wrapped_fn(tokens, index + (kind in (",", ";") and bool(items)))
            if not result.status:
                return result
            items.append(result.value)
            index = result.index
        return Result(True, index, build(items, after_comma), -1, _NOTHING)

    return Parser(parse)


class Operator(NamedTuple):
    """What may follow an operand. With `rest`, it gives `build(left, value of rest, its own offset, start, end)`.

    Without, it is a binary operator, and a run of them gives `build(operands, operators, offsets, start, end)`.
    """

    level: int
    build: Callable[..., Any]
    rest: Parser | None = None


class OperatorGrammar:
    """Precedence climbing. `leaves` are operands of one token, built as `build(value, start, end)`."""

    def __init__(self, ceilings: Mapping[type, int], loose_level: int) -> None:
        self.leaves: dict[str, Callable[..., Any]] = {}
        self.operands: dict[str, Parser] = {}
        self.operators: dict[str, Operator] = {}
        self.loose_operands: dict[str, Parser] = {}  # allowed only where operators of `loose_level` are
        self.loose_level = loose_level
        self.ceilings = ceilings  # the tightest operator that may follow a node of each class

    def at_level(self, lowest: int) -> Parser:
        """Operands joined by the operators of level `lowest` or tighter."""
        return Parser(lambda tokens, index: self._climb(tokens, index, lowest))

    def _climb(self, tokens: Tokens, index: int, lowest: int) -> Result:
        kind, value, start, end = tokens[index]
        if kind in self.leaves:
            left = self.leaves[kind](value, start, end)
            index += 1
        elif parser := (lowest <= self.loose_level and self.loose_operands.get(kind)) or self.operands.get(kind):
            result = parser.wrapped_fn(tokens, index)
            if not result.status:
                return result
            left, index = result.value, result.index
        else:
            return Result.failure(index, "an expression")
        operators = self.operators
        while (operator := operators.get(tokens[index][0])) and operator.level >= lowest:
            if operator.level > self.ceilings.get(type(left), operator.level):
                break
            if operator.rest:
                result = operator.rest.wrapped_fn(tokens, index)
                if not result.status:
                    return result
                left = operator.build(left, result.value, tokens[index][2], start, tokens[result.index - 1][3])
                index = result.index
                continue
            run, symbols, offsets = [left], [], []
            while operators.get(tokens[index][0]) is operator:
                symbols.append(tokens[index][0])
                offsets.append(tokens[index][2])
                result = self._climb(tokens, index + 1, operator.level + 1)
                if not result.status:
                    return result
                run.append(result.value)
                index = result.index
            left = operator.build(tuple(run), tuple(symbols), tuple(offsets), start, tokens[index - 1][3])
        return Result(True, index, left, -1, _NOTHING)
