"""Nodes whose shape is not simply the sequence of what was read."""

import math
from typing import Any
lazy from itertools import groupby

from language_puppet.errors import PuppetError
from language_puppet.regexp import Regexp
from language_puppet.syntax import ast
from language_puppet.syntax.source import SourceFault
from language_puppet.syntax.validation import Refused

_CALLED_WITHOUT_PARENTHESES = frozenset(
    "break contain debug err fail import include info next notice realize require return tag warning".split()
)


def number(text: str, start: int, end: int) -> ast.Node:
    octal = text[0] == "0" and text[1:2] not in ("", ".", "x", "X")
    if octal and not set(text) <= set("01234567"):
        raise SourceFault(f"'{text}' starts with 0, so it must be an octal number", start)
    if not octal and not text.isdigit() and text[1] not in "xX":
        value = float(text)
        if math.isinf(value) or (text[0] == "0" and value == 0 and "e" in text.lower()):
            raise SourceFault(f"'{text}' is not a number that a Float can hold", start)
        return ast.Literal(value, start, end)
    if len(text) > 100 or (whole := int(text, 8 if octal else 0)) >= 2**63:
        return Refused(f"{text[:100]} is too large for a 64-bit Integer", start, end)
    return ast.Literal(whole, start, end)


def regexp(source: str, start: int, end: int) -> ast.RegexpLiteral:
    try:
        Regexp(source)
    except PuppetError as error:
        if error.kind != "unsupported":
            raise SourceFault(error.message, start) from None
    return ast.RegexpLiteral(source, start, end)


def reserved_word(word: str, start: int, end: int) -> ast.Node:
    return Refused(f"'{word}' is a reserved word; quote it to use it as a string", start, end)


def type_mapping(start: int, _end: int) -> ast.Node:
    raise SourceFault("mapping a type to a Ruby class is not supported", start, "unsupported")


def interpolation(pieces: tuple[tuple[ast.Node, ...], ...], last: ast.Node, start: int, end: int) -> ast.Node:
    parts = [*(part for piece in pieces for part in piece), last]
    return ast.Interpolation(tuple([part for part in parts if part[0] != ""]), start, end)


def argument(key: ast.Node, value: ast.Node | None, start: int, end: int) -> ast.Node:
    return key if value is None else ast.Pair(key, value, start, end)


def _gather_pairs(arguments: tuple[ast.Node, ...]) -> tuple[ast.Node, ...]:
    """`f(a => 1, b => 2)` passes one hash: each run of bare pairs becomes one."""
    if ast.Pair not in map(type, arguments):
        return arguments
    gathered: list[ast.Node] = []
    for are_pairs, run in groupby(arguments, lambda item: isinstance(item, ast.Pair)):
        items: Any = tuple(run)
        gathered += [ast.HashLiteral(items, items[0].start, items[-1].end)] if are_pairs else items
    return tuple(gathered)


def array(elements: tuple[ast.Node, ...], start: int, end: int) -> ast.Node:
    return ast.ArrayLiteral(_gather_pairs(elements), start, end)


def access(target: ast.Node, keys: tuple[ast.Node, ...], _at: int, start: int, end: int) -> ast.Node:
    return ast.Access(target, _gather_pairs(keys), start, end)


def type_reference(name: ast.Node, keys: tuple[ast.Node, ...] | None, start: int, end: int) -> ast.Node:
    return name if keys is None else access(name, keys, start, start, end)


def object_type(parent: ast.TypeName, members: ast.HashLiteral, start: int, end: int) -> ast.Node:
    """`type A = B { ... }` is short for `type A = Object[{ parent => B, ... }]`."""
    if parent.value in ("Object", "TypeSet"):
        return ast.Access(parent, (members,), start, end)
    inherits = ast.Pair(ast.Name("parent", start, start), parent, start, parent.end)
    members = members._replace(entries=(inherits, *members.entries))
    return ast.Access(ast.TypeName("Object", start, start), (members,), start, end)


def call(callee: ast.Node, rest: Any, _at: int, start: int, end: int) -> ast.Node:
    arguments, block = rest
    return ast.Call(callee, _gather_pairs(arguments), block, start, end)


def method_call(receiver: ast.Node, rest: Any, at: int, start: int, end: int) -> ast.Node:
    name, arguments, block = rest
    return ast.MethodCall(receiver, name, _gather_pairs(arguments), block, at, start, end)


def apply(arguments: tuple[ast.Node, ...], body: ast.Body, start: int, end: int) -> ast.Node:
    return ast.Apply(_gather_pairs(arguments), body, start, end)


def selector(test: ast.Node, entries: tuple[ast.Pair, ...], _at: int, start: int, end: int) -> ast.Node:
    return ast.Selector(test, entries, start, end)


def collector(resource_type: ast.Node, rest: Any, _at: int, start: int, end: int) -> ast.Node:
    exported, query, attributes = rest
    return ast.Collector(resource_type, exported, query, attributes, start, end)


def assignment(target: ast.Node, rest: Any, at: int, start: int, end: int) -> ast.Node:
    operator, value = rest
    if operator != "=":
        return Refused(f"Puppet has no '{operator}': a variable never changes, so assign to a new one", at, end)
    return ast.Assignment(target, value, at, start, end)


def resource(left: ast.Node, contents: Any, at: int, start: int, end: int) -> ast.Node:
    """What stands before braces decides what they hold: a declaration, defaults or an override."""
    if contents and isinstance(contents[0], ast.ResourceBody):
        return ast.ResourceDeclaration("", left, contents, start, end)
    if isinstance(left, ast.TypeName):
        return ast.ResourceDefaults(left, contents, start, end)
    if isinstance(left, ast.Access):  # even `Resource[File]`, whatever Puppet's manual says
        return ast.ResourceOverride(left, contents, start, end)
    if not isinstance(left, ast.Name):
        raise SourceFault("attributes in braces must follow a resource type or a resource reference", start)
    if left.value not in _CALLED_WITHOUT_PARENTHESES or any(item.operator != "=>" for item in contents):
        hint = f"write {left.value} {{ 'title': ... }}, or {left.value.capitalize()} {{ ... }} to set defaults"
        return Refused(f"this resource has no title; {hint}", start, end)
    pairs = [ast.Pair(ast.Literal(name, first, first), value, first, last) for name, _, value, first, last in contents]
    return ast.Call(left, (ast.HashLiteral(tuple(pairs), at, end),), None, start, end)


def virtual(form: str, declaration: ast.Node, start: int, end: int) -> ast.Node:
    if not isinstance(declaration, ast.ResourceDeclaration):
        raise SourceFault(f"'{form}' can only stand before a resource declaration", start)
    if isinstance(declaration.type, ast.Name) and declaration.type.value == "class":
        return Refused("a class cannot be virtual or exported", start, end)
    return declaration._replace(form=form, start=start)


def statement_calls(items: list[ast.Node], after_comma: set[int]) -> ast.Body:
    """`include a, b` is read as separate expressions; join them into a call."""
    if not after_comma and ast.Name not in map(type, items):
        return tuple(items)
    groups: list[list[ast.Node]] = []
    for index, item in enumerate(items):
        if index in after_comma:
            groups[-1].append(item)
        else:
            groups.append([item])
    body: list[ast.Node] = []
    for group in groups:
        if body and isinstance(name := body[-1], ast.Name) and name.value in _CALLED_WITHOUT_PARENTHESES:
            body[-1] = ast.Call(name, tuple(group), None, name.start, group[-1].end)
        elif len(group) > 1:
            raise SourceFault("unexpected ',' between statements; this call needs parentheses", group[0].end)
        else:
            body += group
    return tuple(body)
