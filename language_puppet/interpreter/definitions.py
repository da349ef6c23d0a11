"""The classes, defined types, nodes, functions and types that a parsed file defines."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from language_puppet.catalog.native import METAPARAMETERS
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter import assignments, calls, conditionals, epp, operations, statements  # noqa: F401 (they register their stagers)
from language_puppet.interpreter.closures import stage_parameters
from language_puppet.interpreter.monad import Step
from language_puppet.interpreter.reader import Container, Lazy, Parameter
from language_puppet.interpreter.staging import in_turn, lazy_body, remembered, stage_body, start_of
from language_puppet.regexp import Regexp
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.syntax.validation import DEFINITIONS

_KINDS = {
    ast.ClassDefinition: "class",
    ast.DefinedType: "define",
    ast.FunctionDefinition: "function",
    ast.TypeAlias: "type",
    ast.PlanDefinition: "plan",
}
_LOOKAROUND = str.maketrans({"(": "LP", "?": "QU", "<": "LT", ">": "GT", "!": "EX", "=": "EQ", ")": "RP"})


class Definition(NamedTuple):
    """`name` is in lower case and includes the names of the classes around it."""

    kind: Any
    name: str
    node: ast.Node
    source: Source
    module: str
    pattern: Regexp | None = None

    @property
    def position(self) -> Position:
        return start_of(self.node, self.source)


def definitions_in(body: ast.Body, source: Source, module: str, prefix: str = "") -> Iterator[Definition]:
    for node in body:
        if isinstance(node, ast.NodeDefinition):
            for host in node.names:
                pattern = Regexp(host.source) if isinstance(host, ast.RegexpLiteral) else None
                yield Definition("node", _node_name(host), node, source, module, pattern)
        elif isinstance(node, DEFINITIONS):
            name = (prefix + node.name.removeprefix("::")).lower()  # type: ignore[union-attr]
            if isinstance(node, (ast.ClassDefinition, ast.DefinedType)):
                for parameter in node.parameters:
                    if parameter.name in METAPARAMETERS and not parameter.default:
                        message = f"${parameter.name} is a metaparameter, so as a parameter it needs a default"
                        raise PuppetError(message, start_of(parameter, source))
            yield Definition(_KINDS[type(node)], name, node, source, module)
            if isinstance(node, ast.ClassDefinition):
                yield from definitions_in(node.body, source, module, f"{name}::")


def _node_name(name: ast.Node) -> str:
    if not isinstance(name, ast.RegexpLiteral):
        return "default" if isinstance(name, ast.Default) else str(name[0]).lower()
    spelled = re.sub(r"\(\?[^)]*\)", lambda group: group[0].translate(_LOOKAROUND), name.source.lower())
    return "__node_regexp__" + re.sub(r"[^-\w:.]", "", spelled, flags=re.ASCII).lstrip(".")


def container(definition: Definition) -> Container:
    node, source = definition.node, definition.source
    assert isinstance(node, (ast.ClassDefinition, ast.DefinedType, ast.NodeDefinition))

    @cache
    def parameters() -> dict[str, Parameter]:
        return {each.name: each for each in stage_parameters(getattr(node, "parameters", ()), source)}

    parent = node.parent if isinstance(node, ast.ClassDefinition) else None
    body = lazy_body(node.body, source)
    origin = definition.name if definition.kind == "class" else f"{definition.kind} {definition.name}"
    return Container(
        definition.kind,
        definition.name,
        parameters,
        body,
        definition.position,
        definition.module,
        parent,
        definition.pattern,
        origin,
        {},
    )


def main_class(files: Sequence[tuple[ast.Manifest, Source]]) -> Container:
    """The code outside definitions, file after file."""
    bodies = [
        (tuple(node for node in tree.body if not isinstance(node, DEFINITIONS)), source) for tree, source in files
    ]
    return Container("class", "", dict, Lazy(lambda: in_turn([stage_body(*each) for each in bodies])), prepared={})


def resolving_types(containers: Sequence[Container]) -> Step:
    """In the environment's own manifests, an unknown type is refused even if nothing uses the definition."""
    parameters = [each for container in containers for each in container.get_parameters().values()]
    literal = in_turn([each.type for each in parameters if each.type and each.has_literal_type])
    return in_turn(
        [remembered(literal), *(each.type for each in parameters if each.type and not each.has_literal_type)]
    )
