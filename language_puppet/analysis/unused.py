"""Code and data that no node of a fleet reached."""

import glob
import json
import posixpath
import re
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from returns.result import Failure, Result

from language_puppet.compiler import Compiler
from language_puppet.environment.files import DiskFiles
from language_puppet.environment.parts import SHIPPED_MODULES
from language_puppet.errors import Position, PuppetError, place_data
from language_puppet.fleet import FleetReport, compile_fleet
from language_puppet.fleet.nodes import Nodes
from language_puppet.hiera.explanation import places_for
from language_puppet.hiera.formats import FORMATS
from language_puppet.hiera.keys import split_key
from language_puppet.hiera.search import Hiera
from language_puppet.interpreter import events
from language_puppet.interpreter.definitions import definitions_in
from language_puppet.interpreter.monad import Run, answer
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.syntax import Source, parse_manifest
from language_puppet.values.model import Hash

_DEFERRED = re.compile(r'"__ptype": "Deferred", "name": "([^"]+)"')


class Unused(NamedTuple):
    """`kind` is 'class', 'define', 'function', 'template' or 'key'."""

    kind: str
    name: str
    position: Position

    def to_data(self) -> dict[str, Any]:
        return {"kind": self.kind, "name": self.name, **place_data(self.position)}


class UnusedReport(NamedTuple):
    """What only a node that failed would have reached is among `unused`: see `report`. `unread` are broken files."""

    unused: tuple[Unused, ...]
    modules: tuple[str, ...]
    report: FleetReport
    unread: tuple[PuppetError, ...]


def find_unused(
    compiler: Compiler, nodes: Nodes | None = None, *, modules: Collection[str] = (), **options: Any
) -> Result[UnusedReport, PuppetError]:
    """Searches the environment and `modules`, or else its own modules. `options` are those of `compile_fleet`."""
    layout, reached = compiler.layout, set[Any]()
    if unknown := set(modules) - set(layout.modules):
        return Failure(PuppetError(f"there is no module {min(unknown)}"))
    reader = compiler.reader("")
    installed = (f"{layout.directory}/modules/",) if reader.files.exists(f"{layout.directory}/Puppetfile") else ()
    own = [
        name
        for name, at in layout.modules.items()
        if at.startswith(f"{layout.directory}/") and not at.startswith(installed) and at != SHIPPED_MODULES.get(name)
    ]
    inventory, chosen = _Inventory(compiler, reader), tuple(sorted(modules or own))
    result = compile_fleet(
        compiler, nodes, examine=_reached, consume=lambda _, more: reached.update(more), trace=True, **options
    )

    def summed_up(report: FleetReport) -> UnusedReport:
        unused = {each for each, key in inventory.everything(chosen) if key not in reached}
        ordered = tuple(sorted(unused, key=lambda each: (each.kind, each.position, each.name)))
        return UnusedReport(ordered, chosen, report, tuple(inventory.unread))

    return result.map(summed_up)


def _reached(_: Compiler, reader: InterpreterReader, run: Run[Any]) -> set[tuple[str, ...]]:
    """A key is reached in each file that a lookup of it could consult, even where a higher level wins."""
    compiled, found = run.result.unwrap(), set[tuple[str, ...]]()
    for event, state in run.state.trace:
        match event:
            case events.ClassEvaluated(name):
                found.add(("class", name))
            case events.ResourceDeclared(resource):
                found.add(("define", resource.itype.lower()))
            case events.FunctionCalled(name):
                found.add(("function", name))
            case events.TemplateRendered(path):
                found.add(("template", posixpath.normpath(path)))
            case events.LookedUp(key) if event.found or "." in key:
                root = split_key(key)[0]
                holders = [place for _, _, place in places_for(reader, state, key) if root in (place.data or ())]
                found.update(("key", posixpath.normpath(place.options["path"]), root) for place in holders)
    text = json.dumps([each.to_data() for part in (compiled.catalog, compiled.exported) for each in part.values()])
    return found | {("function", name) for name in _DEFERRED.findall(text)}


class _Inventory:
    """Everything that could be reached, each with the key by which `_reached` knows it."""

    def __init__(self, compiler: Compiler, reader: InterpreterReader) -> None:
        self._layout, self._hiera = compiler.layout, reader.hiera_query
        self._files: DiskFiles = reader.files  # type: ignore[assignment]
        self.unread: list[PuppetError] = []

    def everything(self, modules: Collection[str]) -> Iterator[tuple[Unused, Any]]:
        layout = self._layout
        paths = [layout.manifest] if self._files.read(layout.manifest) else self._under(layout.manifest, "*.pp")
        yield from self._definitions([*paths, *self._under(f"{layout.directory}/functions", "*.pp")])
        yield from self._keys("environment", None)
        for module in modules:
            root = layout.modules[module]
            yield from self._definitions(
                [*self._under(f"{root}/manifests", "*.pp"), *self._under(f"{root}/functions", "*.pp")]
            )
            yield from self._keys("module", module)
            for folder in (f"{root}/lib/puppet/functions", f"{root}/lib/puppet/parser/functions"):
                for path in self._under(folder, "*.rb"):
                    name = path[len(folder) + 1 : -len(".rb")].replace("/", "::")
                    yield Unused("function", name, Position(path)), ("function", name)
            for path in self._under(f"{root}/templates", "*"):
                name = module + path.removeprefix(f"{root}/templates")
                yield Unused("template", name, Position(path)), ("template", posixpath.normpath(path))

    def _under(self, folder: str, pattern: str) -> list[str]:
        return list(self._files.glob(f"{glob.escape(folder)}/**/{pattern}"))

    def _definitions(self, paths: list[str]) -> Iterator[tuple[Unused, Any]]:
        for path in paths:
            try:
                source = Source(path, self._files.text(path) or "")
                found = list(definitions_in(parse_manifest(source.text, path, strict=False).body, source, ""))
            except PuppetError as error:
                self.unread.append(error)
                continue
            for each in found:
                if each.kind in ("class", "define", "function"):
                    yield Unused(each.kind, each.name, each.position), (each.kind, each.name)

    def _keys(self, layer: Literal["environment", "module"], module: str | None) -> Iterator[tuple[Unused, Any]]:
        hiera = self._hiera
        if not (isinstance(hiera, Hiera) and (config := hiera.configs(layer, module).value_or(None))):
            return
        levels = [each for each in config.levels + config.default_levels if each.function in FORMATS]
        patterns = {
            (posixpath.join(level.datadir, pattern.removesuffix(level.extension) + level.extension), level.function)
            for level in levels
            for pattern in (level.patterns[2:] if level.location == "mapped_path" else level.patterns)
        }
        for pattern, function in sorted(patterns):
            for path in self._files.glob(re.sub(r"%\{[^}]*\}", "*", posixpath.normpath(pattern))):
                try:
                    file = answer(hiera.read(path, FORMATS[function]))
                except PuppetError as error:
                    self.unread += [] if error in self.unread else [error]
                    continue
                if file and type(file.value) is Hash:
                    for key in (each for each in file.value if each != "lookup_options"):
                        yield Unused("key", str(key), Position(path, file.lines.get(key, 0))), ("key", path, key)
