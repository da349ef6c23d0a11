"""The definitions in an environment's `.pp` files, and which files Puppet reads for a name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from language_puppet.environment.files import DiskFiles
from language_puppet.environment.kept import kept
from language_puppet.environment.layout import Layout
from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.interpreter.definitions import Definition, definitions_in
from language_puppet.interpreter.monad import answer
from language_puppet.pcore.names import built_in_type
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import encode

Definitions = dict[tuple[Any, str], Definition]  # by kind and name
Parsed = tuple[ast.Manifest, Source]
_RIVALS = {"class": ("class", "define", "node"), "define": ("class", "define"), "node": ("class", "node")}


class Manifests:
    """`main_paths` gives the files of the main manifest. `given` is more code, of which only the definitions count."""

    def __init__(
        self,
        layout: Layout,
        files: DiskFiles,
        parse: Callable[[str, bytes], Parsed],
        main_paths: Callable[[], list[str]],
        given: Sequence[Source],
    ) -> None:
        self.layout = layout
        self.files = files
        self._parse = parse
        self._main_paths = main_paths
        self._given = given
        self._main = kept(self._read_main)
        self._module_file = kept(self._read_module_file)
        self.ruby_files = cache(self._list_ruby_files)

    @property
    def main_files(self) -> list[Parsed]:
        return answer(self._main())[0]

    @property
    def in_main(self) -> Definitions:
        return answer(self._main())[1]

    def _read_main(self) -> tuple[list[Parsed], Definitions]:
        contents = [(path, self.files.read(path)) for path in self._main_paths()]
        parsed = [self._parse(path, data) for path, data in contents if data is not None]
        more = [self._parse(each.file, encode(each.text)) for each in self._given]
        return parsed, by_name(each for tree, source in parsed + more for each in definitions_in(tree.body, source, ""))

    def _read_module_file(self, path: str, module: str, namespace: str) -> Definitions:
        if (data := self.files.read(path)) is None:
            return {}
        tree, source = self._parse(path, data)
        found = list(definitions_in(tree.body, source, module))
        for node in tree.body:
            if not any(each.node is node and each.kind != "node" for each in found):
                message = "a module's file can only hold definitions; put this in a class"
                raise PuppetError(message, source.position(node.start))
        for each in found:
            if each.kind != "type" and not each.name.startswith(namespace):
                message = f"the name '{each.name}' does not fit this file, whose names must start with '{namespace}'"
                raise PuppetError(message, each.position)
        return by_name(found)

    def _beside_main(self, path: str, module: str, namespace: str) -> Definitions:
        """A file that is read may not repeat a definition of the main manifest. A given one just wins over it."""
        found = answer(self._module_file(path, module, namespace))
        for each in found.values():
            rival = _rival(each, self.in_main) if each.kind in _RIVALS else None
            if rival and any(rival.source is source for _, source in self.main_files):
                raise _defined_twice(each, rival)
        return found

    def read_for(self, kind: str, name: str) -> Iterator[Definitions]:
        """For `a::b::c`, a/manifests/init.pp and b/c.pp are both read, and then b.pp if neither has it."""
        module, *rest = name.split("::")
        if module not in self.layout.modules or not all(part.replace("_", "a").isalnum() for part in rest):
            return
        folder = f"{self.layout.modules[module]}/manifests"
        read = self._beside_main if kind in _RIVALS else lambda *key: answer(self._module_file(*key))
        yield (first := read(f"{folder}/init.pp", module, module))
        for count in range(len(rest), 0, -1):
            namespace = "::".join([module, *rest[:count]])
            yield (later := read(f"{folder}/{'/'.join(rest[:count])}.pp", module, namespace))
            if (kind, name) in first or (kind, name) in later:
                return

    def in_module(self, kind: str, name: str) -> Definition | None:
        found = [each[kind, name] for each in self.read_for(kind, name) if (kind, name) in each]
        if len(found) > 1:  # Puppet takes the first or refuses the second, by what it has read before
            raise unsupported(f"a {kind} that is also defined at {found[0].position}", found[1].position)
        return found[0] if found else None

    def roots(self, name: str) -> list[tuple[str, str, str]]:
        """The module that can hold a function or a type, its folder, and the rest of the name as a path."""
        module, _, rest = name.partition("::")
        own = [(module, self.layout.modules[module], rest.replace("::", "/"))] if module in self.layout.modules else []
        return [("", self.layout.directory, name.replace("::", "/")), *own]

    def sole_definition(self, kind: str, name: str, module: str, path: str) -> Definition | None:
        if not self.files.exists(path):
            return None
        found = answer(self._module_file(path, module, ""))
        if list(found) != [(kind, name)]:
            raise PuppetError(f"this file must define the {kind} {name}, and nothing else", Position(path))
        return found[kind, name]

    def _list_ruby_files(self, folder: str) -> dict[str, list[tuple[str, str]]]:
        """The modules that have each file of a folder under lib/puppet, and its paths."""
        found: dict[str, list[tuple[str, str]]] = {}
        for module, root in self.layout.modules.items():
            for name in self.files.entries(path := f"{root}/lib/puppet/{folder}") or ():
                found.setdefault(name, []).append((module, f"{path}/{name}"))
        return found


def _rival(new: Definition, table: Definitions) -> Definition | None:
    return next(
        (table[kind, new.name] for kind in _RIVALS.get(new.kind, (new.kind,)) if (kind, new.name) in table), None
    )


def _defined_twice(new: Definition, rival: Definition) -> PuppetError:
    return PuppetError(f"'{new.name}' is already defined as a {rival.kind}, at {rival.position}", new.position)


def by_name(definitions: Iterable[Definition]) -> Definitions:
    table: Definitions = {}
    for each in definitions:
        if rival := _rival(each, table):
            raise _defined_twice(each, rival)
        if each.kind == "type" and built_in_type(each.name):
            raise PuppetError(f"'{each.name}' is one of Puppet's own types, and cannot be defined again", each.position)
        table[each.kind, each.name] = each
    return table
