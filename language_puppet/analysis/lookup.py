"""A key's value for a node, as `puppet lookup` gives it, and where Hiera looked."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from returns.result import Failure, Result, Success

from language_puppet.catalog.wire import stringified
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError, place_data
from language_puppet.hiera.explanation import Consulted, consulted, merge_of
from language_puppet.hiera.keys import split_key
from language_puppet.interpreter.definitions import main_class
from language_puppet.interpreter.monad import FAULTS, Do, action, ask_and_get, do
from language_puppet.interpreter.phases import compile_catalog, run_phases
from language_puppet.interpreter.reader import InterpreterReader, Program, Request, type_resolver
from language_puppet.interpreter.staging import constant
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import parse_type
from language_puppet.values.model import ABSENT, Sensitive, Value, from_python, holds_secret


class Lookup(NamedTuple):
    """`key` is the first of the keys that was found. `places` is empty unless an explanation was asked for."""

    key: str
    found: bool
    value: Value
    merge: Value = None
    places: tuple[Consulted, ...] = ()

    def to_data(self) -> dict[str, Any]:
        places = [
            {"layer": each.layer, "level": each.level, **place_data(each.position), "outcome": each.outcome}
            | {"value": stringified(each.value)}
            for each in self.places
        ]
        own = {"key": self.key, "found": self.found, "value": stringified(self.value), "merge": stringified(self.merge)}
        return own | {"places": places}


def lookup(
    compiler: Compiler,
    key: str | Sequence[str],
    node: str,
    facts: Mapping[str, Any] | None = None,
    *,
    merge: Any = None,
    value_type: str | None = None,
    default: Any = ABSENT,
    compiles: bool = False,
    explains: bool = False,
    **node_data: Any,
) -> Result[Lookup, PuppetError]:
    """The top scope has only the facts, unless `compiles` has the manifests set their variables first."""
    names = [key] if isinstance(key, str) else key
    if not names:
        return Failure(PuppetError("a lookup needs a key"))

    @do
    def search() -> Do[Lookup]:
        yield from compile_catalog() if compiles else run_phases(["top scope"])
        reader, _ = yield from ask_and_get
        request = Request(from_python(merge))
        for name in names:
            value = yield from action(reader.hiera_query.search)(name, request)
            if value is not ABSENT:
                break
        result = from_python(default) if value is ABSENT else value
        if value_type and result is not ABSENT:
            asserted(f"the lookup of '{name}'", parse_type(value_type, type_resolver(reader)), result)
        found = Lookup(name, result is not ABSENT, None if result is ABSENT else result)
        if not explains:
            return found
        reader, state = yield from ask_and_get
        places = consulted(reader, state, name)
        if holds_secret(value) or (value is ABSENT and _is_within_secret(reader, state, name)):
            places = tuple(each._replace(value=Sensitive(None)) if each.outcome == "found" else each for each in places)
        return found._replace(merge=request.merge or merge_of(reader, state, name), places=places)

    try:
        reader = compiler.reader(node, facts, **node_data)
        if not compiles:  # a manifest that does not parse is then of no concern
            reader = reader._replace(program=lambda: Success(Program(main_class([]), {}, constant(None))))
        return compiler.perform(search(), reader, InterpreterState()).result
    except PuppetError as error:
        return Failure(error)


def _is_within_secret(reader: InterpreterReader, state: InterpreterState, key: str) -> bool:
    """The places show the value of a key's first segment, even where the rest of the key finds nothing."""
    try:
        return holds_secret(reader.hiera_query.search(reader, state, f'"{split_key(key)[0]}"', Request())[0])
    except FAULTS:
        return True
