"""The entry points: text in, a validated tree out, or a `PuppetError` of kind "syntax"."""

import re
from collections.abc import Callable
from itertools import accumulate
from operator import itemgetter
from typing import Any

from language_puppet import limits
from language_puppet.errors import Position, PuppetError
from language_puppet.syntax import ast, grammar
from language_puppet.syntax.lexer import Token, tokenize, with_plan_keywords
from language_puppet.syntax.source import Source, SourceFault
from language_puppet.syntax.validation import validate
lazy from language_puppet.syntax.plan_validation import validate_plan

_UNDECODABLE = re.compile("[\udc80-\udcff]")
_DEPTH_CHANGE = dict.fromkeys(("(", "LEADING(", "[", "SPACED[", "{", "STRING_START"), 1) | dict.fromkeys(
    (")", "]", "}", "STRING_END"), -1
)


def parse_manifest(text: str, file: str = "", strict: bool = True) -> ast.Manifest:
    """`strict` is Puppet's `strict = error`, under which a hash may not repeat a key."""
    tree: ast.Manifest = _parse(Source(file, text), strict, template=False)
    return tree


def parse_plan(text: str, file: str = "", strict: bool = True) -> ast.Manifest:
    """As under Puppet's `--tasks`: `plan` and `apply` are keywords, and only an apply block can make a catalog."""
    tree: ast.Manifest = _parse(Source(file, text), strict, template=False, plan_check=validate_plan)
    return tree


def parse_template(text: str, file: str = "", strict: bool = True) -> ast.Template:
    tree: ast.Template = _parse(Source(file, text), strict, template=True)
    return tree


def parse_expression(text: str) -> ast.Node:
    body = parse_manifest(text).body
    if len(body) != 1:
        raise PuppetError(f"'{text}' is not one expression", kind="syntax")
    return body[0]


def _parse(source: Source, strict: bool, template: bool, plan_check: Callable[[Any], None] | None = None) -> Any:
    _check_encoding(source)
    try:
        with limits.working_room():
            tokens = tokenize(source.text, template)
            tokens = with_plan_keywords(tokens, source.text) if plan_check else tokens
            _check_nesting(tokens, source)
            result = (grammar.template if template else grammar.manifest)(tokens, 0)
            if not result.status:
                kind, value, start, end = tokens[result.furthest]
                if kind == "FAULT":
                    raise value
                found = "the end of the file" if kind == "END" else f"'{source.text[start:end][:40].strip()}'"
                raise SourceFault(f"expected {' or '.join(result.expected)}, but found {found}", start)
            if plan_check:
                plan_check(result.value)
            validate(result.value, strict)
            return result.value
    except SourceFault as fault:
        raise PuppetError(fault.message, source.position(fault.offset), fault.kind) from None
    except RecursionError:
        raise limits.too_deep(Position(source.file, 1)) from None


def _check_encoding(source: Source) -> None:
    if source.text.startswith(("\ufeff", "\udcff\udcfe", "\udcfe\udcff")):
        message = "the file starts with a byte order mark (BOM), which Puppet refuses; save it as plain UTF-8"
        raise PuppetError(message, source.position(0), "syntax")
    if not source.text.isascii() and (stray := _UNDECODABLE.search(source.text)):
        message = f"the byte 0x{ord(stray[0]) & 0xFF:02X} is not valid UTF-8; save the file as UTF-8"
        raise PuppetError(message, source.position(stray.start()), "syntax")


def _check_nesting(tokens: list[Token], source: Source) -> None:
    if len(tokens) > limits.MAX_NESTING:
        brackets = [token for token in tokens if token[0] in _DEPTH_CHANGE]
        depths = list(accumulate(map(_DEPTH_CHANGE.__getitem__, map(itemgetter(0), brackets))))
        if limits.MAX_NESTING + 1 in depths:
            start = brackets[depths.index(limits.MAX_NESTING + 1)][2]
            raise limits.exceeded("levels of brackets", limits.MAX_NESTING, source.position(start))
