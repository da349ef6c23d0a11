"""The values that code compares its variables with. Chance alone would never find `if $mode == 'cluster'`."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.interpreter.reader import Container, InterpreterReader
from language_puppet.syntax import ast
from language_puppet.syntax.parser import parse_manifest
from language_puppet.values.model import decode, distinct


def compared_values(reader: InterpreterReader, definition: Container) -> dict[str, Sequence[Any]]:
    """By the last part of a variable's name, from all the manifests of the definition's module."""
    root = reader.module_path(definition.module or "")
    paths = [*reader.files.glob(f"{root}/manifests/**/*.pp")] if root else []
    trees = []
    for path in sorted({*paths, *(definition.position or ())[:1]}):
        with contextlib.suppress(PuppetError):  # the compile reports it, if it needs that file
            trees.append(parse_manifest(decode(reader.files.read(str(path)) or b""), strict=False))
    found: dict[str, list[Any]] = defaultdict(list)
    for node in ast.walk(*trees):
        sides = _sides(node)
        for variable in (each for each in sides if isinstance(each, ast.Variable)):
            found[variable.name.rpartition("::")[2]] += _literals(sides)
    return {name: distinct(values) for name, values in found.items()}


def _sides(node: ast.Node) -> Sequence[ast.Node]:
    if isinstance(node, ast.Case):
        return [node.test, *(pattern for option in node.options for pattern in option.patterns)]
    if isinstance(node, ast.Selector):
        return [node.test, *(entry.key for entry in node.entries)]
    return node.operands if isinstance(node, ast.Operation) else ()


def _literals(nodes: Sequence[ast.Node]) -> Iterator[Any]:
    for node in nodes:
        if isinstance(node, ast.ArrayLiteral):
            yield from _literals(node.elements)
        elif isinstance(node, ast.Literal | ast.Name):
            value: Any = node.value
            yield from (value, value - 1, value + 1) if type(value) is int else [value]
