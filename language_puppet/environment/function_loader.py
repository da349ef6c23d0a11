"""Finds a function by name: in the main manifest, among the core's, or in a module's Puppet or Ruby files."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from language_puppet.environment.manifests import Manifests
from language_puppet.errors import PuppetError
from language_puppet.functions import CORE, stdlib
from language_puppet.functions.registry import MOVED_FROM_OLDER_API
from language_puppet.interpreter.closures import PuppetFunction
from language_puppet.interpreter.definitions import Definition
from language_puppet.interpreter.dispatch import Overload, Overloaded
from language_puppet.interpreter.monad import Stepped
from language_puppet.interpreter.reader import Call, Function, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import Value


class FunctionLoader:
    """`from_ruby` takes a file and the function's name. With `has_stdlib`, stdlib's functions need no module."""

    def __init__(self, manifests: Manifests, from_ruby: Callable[[str, str], Function], has_stdlib: bool) -> None:
        self._manifests = manifests
        self._from_ruby = from_ruby
        self._has_stdlib = has_stdlib
        self._preferred = cache(self._preferred_modules)

    def find(self, name: str) -> Function | None:
        return (
            _written_in_puppet(self._manifests.in_main.get(("function", name)))
            or CORE.get(name)
            or self._in_own_file(name)
            or self._in_any_module(name)
            or _written_in_puppet(self._manifests.in_module("function", name))
            or self._built_in_stdlib(name)
        )

    def find_older(self, name: str) -> Function | None:
        """What Ruby code gets for `function_NAME`, which reaches only the older API. Not for those IN_OLDER_API."""
        if name in MOVED_FROM_OLDER_API:
            return Overloaded(name, [Overload(("Any*",), partial(_refuse_older_call, name))])
        for _, path in self._manifests.ruby_files("parser/functions").get(f"{name}.rb", ()):
            return self._from_ruby(path, name)
        return self._built_in_stdlib(name)

    def _in_own_file(self, name: str) -> Function | None:
        manifests = self._manifests
        for module, root, rest in manifests.roots(name):
            if rest and manifests.files.exists(path := f"{root}/lib/puppet/functions/{name.replace('::', '/')}.rb"):
                return self._from_ruby(path, name)
            if rest and (found := manifests.sole_definition("function", name, module, f"{root}/functions/{rest}.pp")):
                return _written_in_puppet(found)
        return None

    def _in_any_module(self, name: str) -> Function | None:
        """A name without a module's in it. Within a module, the newer API wins."""
        folders = map(self._manifests.ruby_files, ("parser/functions", "functions"))
        paths = {module: path for folder in folders for module, path in folder.get(f"{name}.rb", ())}
        rivals = {
            module: cache(partial(self._from_ruby, paths[module], name))
            for module in self._manifests.layout.modules
            if module in paths
        }
        if len(rivals) > 1:
            return _NearestFunction(rivals, self._preferred)
        return next((load() for load in rivals.values()), None)

    def _built_in_stdlib(self, name: str) -> Function | None:
        return stdlib.without_module(name) if self._has_stdlib else None

    def _preferred_modules(self, file: str) -> list[str]:
        """The module that a file is in, and then those that it depends on."""
        layout = self._manifests.layout
        for module, root in layout.modules.items():
            if file.startswith(f"{root}/"):
                needed = [
                    each.get("name") for each in layout.metadata[module].get("dependencies", ()) if type(each) is dict
                ]
                return [module, *(str(name).replace("-", "/").rpartition("/")[2] for name in needed)]
        return []


def _written_in_puppet(definition: Definition | None) -> Function | None:
    return definition and PuppetFunction(definition.node, definition.source)  # type: ignore[arg-type]


def _refuse_older_call(name: str, *_: Value) -> Value:
    raise PuppetError(f"function_{name} no longer works in Ruby code; write call_function('{name}', [...])")


class _NearestFunction(Function):
    """Several modules have a function of this name, and the caller's module decides which it gets."""

    def __init__(self, rivals: Mapping[str, Callable[[], Function]], preferred: Callable[[str], list[str]]) -> None:
        self._rivals = rivals
        self._preferred = preferred

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        order = [*self._preferred(site.position.file if site.position else ""), *self._rivals]
        nearest = self._rivals[next(module for module in order if module in self._rivals)]()
        return nearest.call(reader, state, site, arguments)
