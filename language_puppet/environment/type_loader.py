"""Finds a data type by name: built in, a resource type, an alias, a member of a set of types, or written in Ruby."""

from collections.abc import Callable

from language_puppet.environment.manifests import Manifests
from language_puppet.errors import unsupported
from language_puppet.interpreter.definitions import Definition
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import Resolver, built_in_type
from language_puppet.pcore.objects import TypeSet
from language_puppet.pcore.references import ResourceType
from language_puppet.pcore.unions import Named
from language_puppet.syntax import ast
lazy from language_puppet.pcore.object_definitions import named_type

_INTERNAL_NAMES = ("pcore", "annotation", "rubymethod", "typealias")
_INTERNAL_NAMESPACES = ("pcore::", "puppet::resource::", "puppet::ast::")


class TypeLoader:
    """`resolve` finds the names within a definition. `from_ruby` takes a file."""

    def __init__(
        self,
        manifests: Manifests,
        resolve: Resolver,
        is_resource_type: Callable[[str], bool],
        from_ruby: Callable[[str, Resolver], Named],
    ) -> None:
        self._manifests = manifests
        self._resolve_new = resolve
        self._is_resource_type = is_resource_type
        self._from_ruby = from_ruby
        self._named: dict[str, Named] = {}  # some may be under way, so that a definition can refer to itself

    def resolve(self, name: str) -> DataType | None:
        return self._named.get(name) or self._resolve_new(name)

    def find(self, name: str) -> DataType | None:
        """A resource type hides a data type of its name, unless the main manifest defines that."""
        if found := built_in_type(name) or self._named.get(name):
            return found
        if ("type", name) not in self._manifests.in_main and self._is_resource_type(name):
            return ResourceType(name)
        if named := self._written_in_puppet(self.definition(name)) or self._written_in_ruby(name):
            return self._completed(name, named)
        if member := self._in_type_set(name):
            return member
        if named := self._written_in_puppet(self._manifests.in_module("type", name)):
            return self._completed(name, named)
        if name in _INTERNAL_NAMES or name.startswith(_INTERNAL_NAMESPACES):
            raise unsupported(f"Puppet's internal type '{name}'")
        return None

    def definition(self, name: str) -> Definition | None:
        found = self._manifests.in_main.get(("type", name))
        for module, root, rest in self._manifests.roots(name):
            path = f"{root}/types/{rest or 'init_typeset'}.pp"
            found = found or self._manifests.sole_definition("type", name, module, path)
        return found

    def _written_in_puppet(self, definition: Definition | None) -> Named | None:
        if not definition:
            return None
        assert isinstance(definition.node, ast.TypeAlias)
        return named_type(definition.node.name, definition.node.type, self.resolve)

    def _written_in_ruby(self, name: str) -> Named | None:
        manifests = self._manifests
        paths = [f"{root}/lib/puppet/datatypes/{name.replace('::', '/')}.rb" for _, root, _ in manifests.roots(name)]
        paths += [path for _, path in manifests.ruby_files("datatypes").get(f"{name}.rb", ())]
        return next((self._from_ruby(path, self.resolve) for path in paths if manifests.files.exists(path)), None)

    def _in_type_set(self, name: str) -> DataType | None:
        parts = name.split("::")
        for count in range(len(parts) - 1, 0, -1):
            owner = "::".join(parts[:count])
            type_set = (owner in self._named or self.definition(owner)) and self.resolve(owner)
            if type_set and not isinstance(type_set, TypeSet) and count == 1:
                type_set = self._hidden_type_set(owner)
            if isinstance(type_set, TypeSet) and (member := type_set.find("::".join(parts[count:]))):
                return member
        return None

    def _hidden_type_set(self, module: str) -> Named | None:
        """The members of a module's set of types are found even if another type has the module's name."""
        label, root = f"{module}/init_typeset", self._manifests.layout.modules.get(module)
        if label in self._named or not root:
            return self._named.get(label)
        definition = self._manifests.sole_definition("type", module, module, f"{root}/types/init_typeset.pp")
        named = self._written_in_puppet(definition)
        return named and self._completed(label, named)

    def _completed(self, name: str, named: Named) -> Named:
        self._named[name] = named
        try:
            named.complete()
        except BaseException:
            del self._named[name]
            raise
        return named
