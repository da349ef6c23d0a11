"""A reader under which a compile keeps a trace. What passes through the reader is noted here, and not by the rules."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from language_puppet.interpreter.events import FunctionCalled, LookedUp, Probed, TemplateRendered, noted
from language_puppet.interpreter.monad import InterpreterMonad, Stepped, modify
from language_puppet.interpreter.reader import OLDER_API, Call, InterpreterReader, Request
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import ABSENT, Value

_PROBES = {"defined": None, "tagged": None, "getvar": 1, "getparam": 2, "defined_with_params": 1}  # arguments to keep


def traced(reader: InterpreterReader) -> InterpreterReader:
    @cache
    def function(name: str) -> Any:
        return reader.external_functions(name).map(lambda found: found and _Function(found, name))

    def epp_template(path: str, text: str | None) -> Any:
        return reader.epp_template(path, text).map(lambda found: _Template(found, path))

    return reader._replace(
        traces=True,
        external_functions=function,
        epp_template=epp_template,
        compute_template=lambda path, text, call: _rendering(path, reader.compute_template(path, text, call)),
        hiera_query=_Hiera(reader.hiera_query),
    )


def _rendering(path: str, render: InterpreterMonad[Any]) -> InterpreterMonad[Any]:
    return modify(noted, TemplateRendered(path)).bind(lambda _: render) if path else render


class _Template(NamedTuple):
    inner: Any
    path: str

    def render(self, *arguments: Any) -> InterpreterMonad[Value]:
        return _rendering(self.path, self.inner.render(*arguments))


class _Function(NamedTuple):
    inner: Any
    name: str

    def call(self, reader: InterpreterReader, state: InterpreterState, site: Call, given: Sequence[Value]) -> Stepped:
        name = self.name.removeprefix(OLDER_API)
        value, state = self.inner.call(reader, state, site, given)
        if name in _PROBES:
            found = value is not None and (value is not False if name != "getvar" else given[1:] != [value])
            state = noted(state, Probed(name, tuple(given[: _PROBES[name]]), found, site.position))
        elif name == "find_template" and value:  # for the agent, or for Ruby, to render
            state = noted(state, TemplateRendered(value))
        return value, noted(state, FunctionCalled(name, site.position))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)


class _Hiera(NamedTuple):
    inner: Any

    def search(self, reader: InterpreterReader, state: InterpreterState, key: str, request: Request) -> Stepped:
        value, state = self.inner.search(reader, state, key, request)
        return value, noted(state, self._event(reader, state, key, value, request.merge))

    def search_all(self, reader: InterpreterReader, state: InterpreterState, keys: Sequence[str]) -> Stepped:
        found, state = self.inner.search_all(reader, state, keys)
        return found, noted(state, *(self._event(reader, state, key, found.get(key, ABSENT), None) for key in keys))

    def _event(self, reader: InterpreterReader, state: InterpreterState, key: str, value: Value, merge: Value) -> Any:
        if value is ABSENT:
            return LookedUp(key, False, None, merge, None)
        return LookedUp(key, True, value, merge, self.inner.origin(reader, state, key))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)
