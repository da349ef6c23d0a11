"""What Puppet checks as it reads a module's manifest: the parameter types of all that the file defines, used or not.

Looking for one of those types reads more files, and so on. A name is sound only if all that it leads to is.
"""

from collections.abc import Callable, Iterator

from language_puppet.environment.manifests import Manifests
from language_puppet.environment.type_loader import TypeLoader
from language_puppet.errors import PuppetError
from language_puppet.interpreter.definitions import Definition
from language_puppet.interpreter.expressions import unknown_type
from language_puppet.interpreter.reader import KnownNames
from language_puppet.pcore.names import BUILT_IN, built_in_type, type_of
from language_puppet.syntax import ast

_WITH_LITERAL_BOUNDS = ("Integer", "Float", "String", "Enum", "Collection")


class LoadChecks:
    def __init__(
        self, manifests: Manifests, types: TypeLoader, is_native: Callable[[str], bool], known_names: KnownNames
    ) -> None:
        self._manifests = manifests
        self._types = types
        self._is_native = is_native
        self._known_names = known_names
        self._sound: set[tuple[str, str]] = set()  # names and files

    def check(self, kind: str, name: str) -> None:
        """`kind` is 'class', 'define' or 'type'. After a fault nothing counts as sound, so it is found again."""
        seen: set[tuple[str, str]] = set()
        self._visit(kind, name, seen)
        self._sound |= seen

    def _is_new(self, key: tuple[str, str], seen: set[tuple[str, str]]) -> bool:
        is_new = key not in seen and key not in self._sound
        seen.add(key)
        return is_new

    def _visit(self, kind: str, name: str, seen: set[tuple[str, str]]) -> None:
        if not self._is_new((kind, name), seen):
            return
        if kind == "type":
            self._visit_type(name, seen)
        elif (kind, name) not in self._manifests.in_main:
            for definitions in self._manifests.read_for(kind, name):
                for each in definitions.values():
                    if each.kind in ("class", "define") and self._is_new((each.source.file, each.name), seen):
                        self._check_parameters(each, seen)

    def _visit_type(self, name: str, seen: set[tuple[str, str]]) -> None:
        """Puppet looks for a defined type of that name first."""
        if built_in_type(name) or self._is_native(name):
            return
        if ("type", name) not in self._manifests.in_main:
            self._visit("define", name, seen)
        if alias := self._types.definition(name):
            for node in _within(alias.node):
                if isinstance(node, ast.TypeName):
                    self._visit("type", _key(node), seen)

    def _check_parameters(self, definition: Definition, seen: set[tuple[str, str]]) -> None:
        assert isinstance(definition.node, (ast.ClassDefinition, ast.DefinedType))
        for node in [node for each in definition.node.parameters if each.type for node in _within(each.type)]:
            try:
                if type(node) is ast.TypeName and (name := _key(node)) not in BUILT_IN:
                    self._visit("type", name, seen)
                    if not self._types.resolve(name):
                        raise unknown_type(node.value, self._known_names)
                elif type(node) is ast.Access and _has_only_literals(node):
                    type_of(node, built_in_type)
            except PuppetError as error:
                raise error.at(definition.source.position(node.start)) from None


def _key(node: ast.TypeName) -> str:
    return node.value.lower().removeprefix("::")


def _has_only_literals(node: ast.Access) -> bool:
    return node.target[0] in _WITH_LITERAL_BOUNDS and all(type(key) is ast.Literal for key in node.keys)


def _within(node: ast.Node) -> Iterator[ast.Node]:
    yield node
    if type(node) is not ast.TypeName and type(node) is not ast.Literal:
        for child in ast.children(node):
            yield from _within(child)
