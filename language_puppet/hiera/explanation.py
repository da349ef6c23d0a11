"""Every place in which a key could be, whether or not a lookup gets that far."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from language_puppet.errors import Position
from language_puppet.hiera.backends import value_at
from language_puppet.hiera.hierarchy import Place, resolve
from language_puppet.hiera.keys import split_key
from language_puppet.hiera.search import Hiera, module_of
from language_puppet.interpreter.monad import FAULTS, answer
from language_puppet.interpreter.reader import InterpreterReader, Request
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import ABSENT, Sensitive, Value


class Consulted(NamedTuple):
    """`value` is that of the key's first segment there. It is hidden where it was decrypted."""

    layer: str
    level: str
    position: Position | None
    outcome: Literal["found", "no such key", "no such file", "faulty"]
    value: Value = None


def _hiera(reader: InterpreterReader) -> Hiera | None:
    query = getattr(reader.hiera_query, "inner", reader.hiera_query)
    return query if isinstance(query, Hiera) else None


def places_for(reader: InterpreterReader, state: InterpreterState, key: str) -> Iterator[tuple[str, str | None, Place]]:
    """Each with its layer and module, the most important first."""
    if hiera := _hiera(reader):
        module = module_of(str(split_key(key)[0]))
        layers, state = hiera.layers(reader, state, module, Request())
        if module and (config := answer(hiera.configs("module", module))) and config.default_levels:
            layers.append(resolve(reader, state, config, module, hiera.read, fallback=True)[0])
        for name, layer in zip(("global", "environment", "module", "module's defaults"), layers):
            yield from ((name, layer.module, place) for level in layer.levels for place in level)


def consulted(reader: InterpreterReader, state: InterpreterState, key: str) -> tuple[Consulted, ...]:
    segments, found = split_key(key), []
    for layer, module, place in places_for(reader, state, key):
        where = layer, place.level.name, place.position(str(segments[0]))
        try:
            value = value_at(reader, state, place, module, segments, Request(under_way=(key,)))[0]
        except FAULTS:
            found.append(Consulted(*where, "faulty"))
            continue
        if value is not ABSENT:
            found.append(Consulted(*where, "found", Sensitive(None) if "eyaml" in place.level.function else value))
        else:
            is_there = place.data or not where[2] or reader.files.exists(where[2].file)
            found.append(Consulted(*where, "no such key" if is_there else "no such file"))
    return tuple(found)


def merge_of(reader: InterpreterReader, state: InterpreterState, key: str) -> Value:
    """What `lookup_options` say."""
    if not (hiera := _hiera(reader)):
        return None
    layers, state = hiera.layers(reader, state, module := module_of(root := str(split_key(key)[0])), Request())
    return hiera.options(reader, state, layers, module)[0].of(root).get("merge")
