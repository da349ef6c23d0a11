"""Looking a key up: in the global layer, the environment and the key's module, as its `lookup_options` say."""

from collections.abc import Callable, Sequence
from itertools import repeat
from operator import contains

from returns.result import Result

from language_puppet.errors import Position, PuppetError
from language_puppet.hiera import merges
from language_puppet.hiera.backends import value_at
from language_puppet.hiera.config import Config, Layer
from language_puppet.hiera.hierarchy import DataReader, Hierarchy, Place, resolve
from language_puppet.hiera.interpolation import entering
from language_puppet.hiera.keys import dig, split_key
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.monad import FAULTS, Stepped, answer, failure
from language_puppet.interpreter.reader import Call, InterpreterReader, Request, objected, type_from_text
from language_puppet.interpreter.state import InterpreterState, remember
from language_puppet.record import Record
from language_puppet.regexp import Regexp
from language_puppet.values.model import ABSENT, ARRAY, EMPTY_HASH, Hash, Value

_OPTIONS = "lookup_options"
_NO_DATA = Hierarchy(None)
_PLAIN = Request()


class _Options(Record, frozen=True):
    by_key: Hash = EMPTY_HASH
    by_pattern: tuple[tuple[Regexp, Value], ...] = ()

    def of(self, key: str) -> Hash:
        found = self.by_key.get(key)
        for pattern, options in self.by_pattern if found is None else ():
            if pattern.search(key):
                found = options
                break
        if found is not None and not isinstance(found, (str, Hash)):
            raise PuppetError(f"the lookup_options of '{key}' must be a hash")
        return found if type(found) is Hash else EMPTY_HASH


class Hiera(Record, frozen=True):
    """`configs` takes a layer and, for the module layer, a module's name."""

    configs: Callable[[Layer, str | None], Result[Config | None, PuppetError]]
    read: DataReader

    def search(self, reader: InterpreterReader, state: InterpreterState, key: str, request: Request) -> Stepped:
        segments = split_key(key)
        if segments[0] == _OPTIONS:
            return ABSENT, state
        if not isinstance(segments[0], str):
            raise PuppetError(f"the key '{key}' cannot start with a number")
        layers, state = self.layers(reader, state, module := module_of(segments[0]), request)
        options, state = self.options(reader, state, layers, module)
        return self._search(reader, state, layers, options, key, request)

    def _search(
        self,
        reader: InterpreterReader,
        state: InterpreterState,
        layers: list[Hierarchy],
        options: _Options,
        key: str,
        request: Request,
    ) -> Stepped:
        own = options.of(root := split_key(key)[0]).entries
        merge = own.get("merge") if request.merge is None else request.merge
        value, state = _find(reader, state, layers, key, merge, request)
        if value is ABSENT and len(layers) > 1 and (module := module_of(root)):
            value, state = self._default(reader, state, module, key, request)
        if value is not ABSENT and own.get("convert_to") is not None:
            return _converted(reader, state, key, value, own["convert_to"])
        return value, state

    def search_all(self, reader: InterpreterReader, state: InterpreterState, keys: Sequence[str]) -> Stepped:
        """Most parameters are in no data file, and that is quickly seen."""
        layers, state = self.layers(reader, state, module := module_of(keys[0]), _PLAIN)
        options, state = self.options(reader, state, layers, module)
        config = answer(self.configs("module", module))
        if all(layer.tables is not None for layer in layers) and not (config and config.default_levels):
            wanted = set(keys)
            present = set().union(*[table.keys() & wanted for layer in layers for table in layer.tables])
            keys = list(filter(present.__contains__, keys))
        found = {}
        for key in keys:
            value, state = self._search(reader, state, layers, options, key, _PLAIN)
            if value is not ABSENT:
                found[key] = value
        return found, state

    def origin(self, reader: InterpreterReader, state: InterpreterState, key: str) -> Position | None:
        root = str(split_key(key)[0])
        layers, _ = self.layers(reader, state, module_of(root), Request())
        places: list[Place] = [place for layer in layers for level in layer.levels for place in level]
        return next((place.position(root) for place in places if root in (place.data or ())), None)

    def has_version_3(self) -> bool:
        config = answer(self.configs("global", None))
        return bool(config and config.version == 3)

    def layers(
        self, reader: InterpreterReader, state: InterpreterState, module: str | None, request: Request
    ) -> Stepped:
        """The hiera* functions see only the global layer, unless the environment has a hiera.yaml of version 5."""
        layers = []
        layer: Layer
        for layer in ("global", "environment", "module"):
            config = answer(self.configs(layer, owner := module if layer == "module" else None))
            if config and config.version == 3 and layer != "global":
                message = f"only the global layer can have a hiera.yaml of version 3; give this {layer}'s 'version: 5'"
                state = objected(reader, state, message, Position(config.file))
            if request.is_hiera_3 and layer == "environment" and not (config and config.version == 5):
                break
            hierarchy, state = resolve(reader, state, config, owner, self.read) if config else (_NO_DATA, state)
            layers.append(hierarchy)
        return layers, state

    def options(
        self, reader: InterpreterReader, state: InterpreterState, layers: list[Hierarchy], label: object
    ) -> Stepped:
        """They are read once in a compile, when the first key of a module is looked up."""
        if known := state.memo.get((_OPTIONS, label)):
            return known, state
        state, merged = remember(state, (_OPTIONS, label), _Options()), None
        for place, layer in enumerate(layers):
            found = state.memo.get(shared := (_OPTIONS, place, layer.module))
            if found is None:
                found, state = _in_layer(reader, state, layer, (_OPTIONS,), merges.HASH, Request(under_way=(_OPTIONS,)))
                if found is not ABSENT and found is not None:
                    _check_options(found, layer.module)
                state = remember(state, shared, found)
            if found is not ABSENT and found is not None:
                merged = found if merged is None else merges.HASH.merge(merged, found)  # type: ignore[misc]
        patterns = [(Regexp(key), value) for key, value in (merged or EMPTY_HASH).items() if key[:1] == "^"]
        options = _Options(merged or EMPTY_HASH, tuple(patterns))
        return options, remember(state, (_OPTIONS, label), options)

    def _default(
        self, reader: InterpreterReader, state: InterpreterState, module: str, key: str, request: Request
    ) -> Stepped:
        """A module's default_hierarchy is merged only as its own lookup_options say."""
        config = answer(self.configs("module", module))
        if not config or not config.default_levels:
            return ABSENT, state
        hierarchy, state = resolve(reader, state, config, module, self.read, fallback=True)
        options, state = self.options(reader, state, [hierarchy], (module, "default"))
        return _find(reader, state, [hierarchy], key, options.of(split_key(key)[0]).get("merge"), request)


def module_of(key: str) -> str | None:
    module, separator, _ = key.partition("::")
    return module if separator else None


def _check_options(options: Value, module: str | None) -> None:
    if type(options) is not Hash or not all(isinstance(key, str) for key in options):
        raise PuppetError("lookup_options must be a hash from keys to their options")
    for key in options if module else ():
        if not key.removeprefix("^").startswith(f"{module}::"):
            raise PuppetError(
                f"the module {module} can only set lookup_options for its own keys, and '{key}' is not one"
            )


def _find(
    reader: InterpreterReader,
    state: InterpreterState,
    layers: list[Hierarchy],
    key: str,
    merge: Value,
    request: Request,
) -> Stepped:
    """Places are merged within a level, levels within a layer, and then the layers. Dots are followed last."""
    segments = split_key(key)
    strategy = merges.strategy(merge)
    request = entering(request, key)
    result = ABSENT
    for layer in layers:
        if layer.tables is not None and not any(map(contains, layer.tables, repeat(segments[0]))):
            continue
        value, state = _in_layer(reader, state, layer, segments, strategy, request)
        if (result := strategy.combined(result, value, len(layers))) is not ABSENT and not strategy.merge:
            break
    return dig(result, segments[1:], key) if len(segments) > 1 else result, state


def _in_layer(
    reader: InterpreterReader,
    state: InterpreterState,
    layer: Hierarchy,
    segments: Sequence[Value],
    strategy: merges.Strategy,
    request: Request,
) -> Stepped:
    result = ABSENT
    for places in layer.levels:
        in_level = ABSENT
        for place in places:
            if place.data is None or segments[0] in place.data:
                value, state = value_at(reader, state, place, layer.module, segments, request)
                if value is not ABSENT and not strategy.merge:
                    return value, state
                in_level = strategy.combined(in_level, value, len(places))
        if in_level is not ABSENT:
            result = strategy.combined(result, in_level, len(layer.levels))
    return result, state


def _converted(
    reader: InterpreterReader, state: InterpreterState, key: str, value: Value, convert_to: Value
) -> Stepped:
    wanted, *more = convert_to if isinstance(convert_to, ARRAY) and convert_to else (convert_to,)
    try:
        if isinstance(wanted, str):
            wanted = type_from_text(reader, wanted)
        return call_function("new", Call(), (wanted, value, *more)).step(reader, state)
    except FAULTS as fault:
        error = failure(fault, state).error
        raise PuppetError(f"convert_to for the key '{key}': {error.message}", kind=error.kind) from None
