"""Finds code and data by name, as Puppet's autoloader does. An answer never depends on what was asked before."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from language_puppet.catalog.native import ALWAYS_ALLOWED, CORE_TYPES, PuppetTypeMethods
from language_puppet.environment.cache import DiskCache
from language_puppet.environment.files import DiskFiles
from language_puppet.environment.function_loader import FunctionLoader
from language_puppet.environment.kept import kept
from language_puppet.environment.layout import Layout
from language_puppet.environment.load_checks import LoadChecks
from language_puppet.environment.manifests import Manifests, by_name
from language_puppet.environment.stats import Stats
from language_puppet.environment.type_loader import TypeLoader
from language_puppet.errors import Position, PuppetError
from language_puppet.functions import CORE, stdlib
from language_puppet.functions.registry import IN_OLDER_API
from language_puppet.hiera.config import Config, Layer, provided_config, read_config
from language_puppet.hiera.formats import DataFile, read_data
from language_puppet.interpreter.definitions import Definition, container, definitions_in, main_class, resolving_types
from language_puppet.interpreter.epp import EppTemplate
from language_puppet.interpreter.monad import answer
from language_puppet.interpreter.reader import OLDER_API, Container, Function, Program, TopLevelType
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import BUILT_IN, Resolver
from language_puppet.pcore.unions import Named
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import decode, encode
lazy from language_puppet import syntax


class RubyCode(Protocol):
    def function(self, path: str, name: str, resolve: Resolver) -> Function: ...

    def resource_type(self, path: str, name: str) -> PuppetTypeMethods | None: ...

    def data_type(self, path: str, resolve: Resolver) -> Named: ...


class OwnCode(NamedTuple):
    """What the caller adds to the environment. `statements` takes 'class' or 'define' and a name, and gives source."""

    has_stdlib: bool = False
    types: Sequence[PuppetTypeMethods] = ()
    definitions: Sequence[Source] = ()
    statements: Callable[[str, str], str | None] | None = None


class Loader:
    """Its public callables are those of an `InterpreterReader`."""

    def __init__(
        self, layout: Layout, files: DiskFiles, disk_cache: DiskCache, ruby: RubyCode, own: OwnCode, stats: Stats
    ) -> None:
        self.layout = layout
        self.files = files
        self.trees: list[ast.Node] = []
        self._disk_cache = disk_cache
        self._ruby = ruby
        self._own = own
        self._stats = stats
        self._unchecked_type = kept(self._data_type)
        self.manifests = Manifests(layout, files, self._parse, self._manifests, own.definitions)
        self._functions = FunctionLoader(self.manifests, self._ruby_function, own.has_stdlib)
        self._types = TypeLoader(
            self.manifests, lambda name: answer(self._unchecked_type(name)), self._is_resource_type, ruby.data_type
        )
        self._checks = LoadChecks(self.manifests, self._types, self._is_native, self.known_names)
        self.program = kept(self._program)
        self.statement = kept(self._statement)
        self.native_type = kept(self._native_type)
        self.data_type = kept(self._checked_type)
        self.function = kept(self._function)
        self.epp_template = kept(self._epp_template, 4096)
        self.hiera_config = kept(self._hiera_config)
        self.data_file = kept(self._data_file, 4096)

    def _parse(self, path: str, data: bytes, parser: str = "parse_manifest") -> tuple[Any, Source]:
        def parse() -> Any:
            return getattr(syntax, parser)(source.text, path, strict)

        source, strict = Source(path, decode(data)), self.layout.settings.strict == "error"
        if not path:
            return parse(), source
        tree = self._stats.timed("parse", path, self._disk_cache.remembered, ("tree", parser, strict), data, parse)
        self.trees.append(tree)
        return tree, source

    def _manifests(self) -> list[str]:
        manifest = self.layout.manifest
        return sorted(self._manifests_under(manifest)) if self.files.is_folder(manifest) else [manifest]

    def _manifests_under(self, folder: str) -> Iterator[str]:
        for name in self.files.entries(folder) or ():
            if not name.startswith("."):
                yield from [f"{folder}/{name}"] if name.endswith(".pp") else self._manifests_under(f"{folder}/{name}")

    def _program(self) -> Program:
        definitions = self.manifests.in_main
        others = [answer(self.statement(*key)) for key in definitions if key[0] in ("class", "define")]
        nodes = {each.name: container(each) for each in definitions.values() if each.kind == "node"}
        return Program(main_class(self.manifests.main_files), nodes, resolving_types(list(filter(None, others))))

    def _statement(self, kind: TopLevelType, name: str) -> Container | None:
        if (kind, name) == ("class", "settings"):
            return main_class([])._replace(name=name)
        found = self._given_definition(kind, name)
        if not found:
            self._checks.check(kind, name)
            found = self._definition(kind, name)
        return found and container(found)

    def _definition(self, kind: str, name: str) -> Definition | None:
        return self.manifests.in_main.get((kind, name)) or self.manifests.in_module(kind, name)

    def _given_definition(self, kind: str, name: str) -> Definition | None:
        if not self._own.statements or (text := self._own.statements(kind, name)) is None:
            return None
        tree, source = self._parse(f"<{kind} {name}>", encode(text))
        if found := by_name(definitions_in(tree.body, source, name.partition("::")[0])).get((kind, name)):
            return found
        raise PuppetError(f"the statement loader's text does not define the {kind} {name}", Position(source.file))

    def _native_type(self, name: str) -> PuppetTypeMethods | None:
        for given in self._own.types:
            if given.name.lower() == name:
                keys = tuple(sorted(given.key_attributes))
                fields = ALWAYS_ALLOWED.union(given.puppet_fields, keys)
                return given._replace(name=name, puppet_fields=fields, key_attributes=keys)
        if name in CORE_TYPES or "::" in name or name in ("class", "node"):
            return CORE_TYPES.get(name)
        for _, path in self.manifests.ruby_files("type").get(f"{name}.rb", ()):
            methods = self._ruby.resource_type(path, name)
            providers = self.manifests.ruby_files("provider").get(name, ())
            if methods and any(self.files.entries(folder) for _, folder in providers):
                return methods._replace(puppet_fields=methods.puppet_fields | {"provider"})
            return methods
        return None

    def _is_native(self, name: str) -> bool:
        return name == "node" or bool(answer(self.native_type(name)))

    def _is_resource_type(self, name: str) -> bool:
        return self._is_native(name) or bool(self._given_definition("define", name) or self._definition("define", name))

    def _data_type(self, name: str) -> DataType | None:
        return self._types.find(name)

    def _checked_type(self, name: str) -> DataType | None:
        self._checks.check("type", name)
        return self._types.resolve(name)

    def _function(self, name: str) -> Function | None:
        if not name.startswith(OLDER_API):
            return self._functions.find(name)
        name = name.removeprefix(OLDER_API)
        return answer(self.function(name)) if name in IN_OLDER_API else self._functions.find_older(name)

    def _ruby_function(self, path: str, name: str) -> Function:
        return self._ruby.function(path, name, lambda type_name: answer(self.data_type(type_name)))

    def _epp_template(self, path: str, text: str | None) -> EppTemplate:
        data = self.files.read(path) if text is None else encode(text)
        if data is None:
            raise PuppetError(f"{path} is not a file that can be read")
        return EppTemplate(*self._parse(path, data, "parse_template"))

    def _hiera_config(self, layer: Layer, module: str | None) -> Config | None:
        root = self.layout.directory if layer == "environment" else self.layout.modules.get(module or "")
        path = self.layout.settings.values["hiera_config"] if layer == "global" else root and f"{root}/hiera.yaml"
        if not path:
            return None
        file = answer(self.data_file(path, "yaml"))
        config = read_config(file.value, path, layer) if file else None
        if layer == "global" or (config and config.version == 5):
            return config
        provider = self.layout.metadata[module].get("data_provider") if module else self.layout.data_provider
        return config if provider is None else provided_config(provider, config, path, module)

    def _data_file(self, path: str, form: str) -> DataFile | None:
        if not self.files.exists(path):
            return None
        if (data := self.files.read(path)) is None:
            raise PuppetError("this is not a file that can be read", Position(path))
        return self._disk_cache.remembered(("data", form), data, lambda: read_data(decode(data), path, form))

    def known_names(self, kind: str, near: str) -> Iterable[str]:
        """Names of one kind that a misspelt one may have been meant for."""
        if kind == "stdlib":
            yield from stdlib.NAMES
            return
        kinds, built_in, folders, ruby_folders = {
            "class": (["class"], self.layout.modules, ["manifests"], []),
            "function": (["function"], CORE, ["functions", "lib/puppet/functions"], ["functions", "parser/functions"]),
            "type": (["define", "type"], [*CORE_TYPES, *BUILT_IN], ["manifests", "types"], ["type"]),
        }[kind]
        yield from (name for each, name in self.manifests.in_main if each in kinds)
        yield from built_in
        for folder in ruby_folders:
            yield from (name.removesuffix(".rb") for name in self.manifests.ruby_files(folder))
        if root := self.layout.modules.get(module := near.partition("::")[0]):
            for folder in folders:
                for path in self.files.glob(f"{root}/{folder}/**/*.{{pp,rb}}"):
                    rest = path[len(f"{root}/{folder}/") : -3].replace("/", "::")
                    yield rest if path.endswith(".rb") else f"{module}::{rest}"
