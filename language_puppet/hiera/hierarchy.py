"""A hierarchy as it stands for one node: its paths interpolated, and its data files read."""

import posixpath
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import repeat
from operator import is_
from typing import Any

from returns.result import Result

from language_puppet.catalog.resource import Binding
from language_puppet.errors import Position, PuppetError
from language_puppet.hiera.config import Config, Level
from language_puppet.hiera.formats import FORMATS, DataFile
from language_puppet.hiera.interpolation import Interpolator
from language_puppet.interpreter import scopes
from language_puppet.interpreter.monad import FAULTS, Stepped, answer, failure
from language_puppet.interpreter.reader import InterpreterReader, objected
from language_puppet.interpreter.state import InterpreterState, LogEntry, logged, remember
from language_puppet.record import Record
from language_puppet.values.model import ARRAY, Hash, Value
from language_puppet.values.text import shown

DataReader = Callable[[str, str], Result[DataFile | None, PuppetError]]  # by path and format; None if there is none


class Place(Record, frozen=True):
    """One file or URI of a level. `data` is None where only the backend can tell what is there."""

    level: Level
    options: Hash
    data: Mapping[Any, Value] | None
    lines: Mapping[Any, int] = {}
    faulty: frozenset[Any] | None = None  # None where the values have not been looked at
    plain: frozenset[Any] = frozenset()

    def position(self, key: str) -> Position | None:
        return Position(self.options["path"], self.lines.get(key, 0)) if "path" in self.options else None


class Hierarchy(Record, frozen=True):
    """`tables` holds the data of every place, when all of it is known beforehand."""

    module: str | None
    levels: tuple[tuple[Place, ...], ...] = ()
    tables: tuple[Mapping[Any, Value], ...] | None = ()


def resolve(
    reader: InterpreterReader,
    state: InterpreterState,
    config: Config,
    module: str | None,
    read: DataReader,
    fallback: bool = False,
) -> Stepped:
    """It is worked out again whenever a variable that it uses has another value, as in another class it can."""
    values = list(map(scopes.lookup, repeat(state), config.variables))
    known = state.memo.get(key := (config.file, fallback))
    if known and (all(map(is_, known[0], values)) or all(map(_is_same, known[0], values))):
        return known[1], state
    levels = []
    try:
        for level in config.default_levels if fallback else config.levels:
            places, state = _places(reader, state, level, read)
            levels.append(places)
    except FAULTS as fault:
        raise failure(fault, state, Position(config.file)) from None
    tables: Any = [place.data for places in levels for place in places if place.data is None or place.data]
    hierarchy = Hierarchy(module, tuple(levels), None if None in tables else tuple(tables))
    return hierarchy, remember(state, key, (values, hierarchy))


def _is_same(earlier: Value, now: Value) -> bool:
    return earlier is now or (type(earlier) is type(now) and earlier == now)


def _places(reader: InterpreterReader, state: InterpreterState, level: Level, read: DataReader) -> Stepped:
    datadir, options = both = level.datadir, level.options
    if "%{" in datadir or options:
        (datadir, options), state = Interpolator(reader, allows_functions=False).value(state, both)
    if not level.location:
        if level.function in FORMATS:
            raise PuppetError(f"the level '{level.name}' needs a path, paths, glob, globs or mapped_paths")
        return (Place(level, options, None),), state
    names, state = _names(Interpolator(reader, allows_functions=False, is_lenient=True), state, level)
    if level.location == "uri":
        return tuple(Place(level, options.merged(Hash({"uri": uri})), None) for uri in names), state
    paths = [_joined(datadir, name.removesuffix(level.extension) + level.extension) for name in names]
    if level.location == "glob":
        paths = [path for pattern in paths for path in reader.files.glob(pattern)]
    places = []
    for path in paths:
        own = options.merged(Hash({"path": path})) if options.entries else Hash({"path": path})
        if level.function in FORMATS and (file := answer(read(path, FORMATS[level.function]))):
            place, state = _with_data(reader, state, level, own, file)
        else:
            place = Place(level, own, None if level.function not in FORMATS and reader.files.exists(path) else {})
        places.append(place)
    return tuple(places), state


@lru_cache(maxsize=4096)
def _joined(folder: str, name: str) -> str:
    path = posixpath.join(folder, name)
    return posixpath.normpath(path) if name.startswith(".") or "/." in folder else path


def _names(paths: Interpolator, state: InterpreterState, level: Level) -> Stepped:
    if level.location != "mapped_path":
        return paths.value(state, level.patterns)
    source, variable, pattern = level.patterns
    items, state = paths.variable(state, source)
    if not isinstance(items, ARRAY) and not isinstance(items, str | Hash | None):
        raise PuppetError(f"mapped_paths needs an array or a string in ${source}, but got {shown(items)}")
    items = () if not items else (items,) if isinstance(items, str) else items.items() if type(items) is Hash else items
    inside = (state._replace(scope=scopes.with_locals(state.scope, {variable: Binding(item)})) for item in items)
    return [paths.value(each, pattern)[0] for each in inside], state


def _with_data(
    reader: InterpreterReader, state: InterpreterState, level: Level, options: Hash, file: DataFile
) -> Stepped:
    path = options.entries["path"]
    if file.had_bom:
        message = "this file starts with a byte order mark (BOM), which Puppet can take for part of the first key"
        state = logged(state, LogEntry("warning", message, Position(path)))
    if type(file.value) is Hash:
        return Place(level, options, file.value.entries, file.lines, file.faulty, file.plain), state
    if FORMATS[level.function] != "yaml":
        raise PuppetError("a data file must hold a hash", Position(path))
    if file.value is not None and file.value is not False:
        state = objected(reader, state, "a data file must hold a hash", Position(path))
    return Place(level, options, {}), state
