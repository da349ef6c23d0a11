"""Functions written in Python, Hiera backends among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.hiera.backends import LookupContext
from language_puppet.interpreter.monad import Abort, Jump, Step, Stepped
from language_puppet.interpreter.reader import Call, Function, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import Value, from_python


class _Runner:
    """Lets plain Python run actions: it holds the state between them, for the length of one call."""

    def __init__(self, reader: InterpreterReader, state: InterpreterState, site: Call) -> None:
        self.reader = reader
        self.state = state
        self.site = site

    def run(self, step: Step) -> Value:
        value, self.state = step(self.reader, self.state)
        return value


class BackendContext:
    """`Puppet::LookupContext`: `not_found()`, `interpolate(value)`, `cache(key, value)`, `module_name` and the rest."""

    def __init__(self, context: LookupContext, runner: _Runner) -> None:
        self._context = context
        self._runner = runner

    def __getattr__(self, name: str) -> Any:
        if name in self._context.attributes:
            return self._context.attributes[name]
        if not (method := self._context.method(name)):
            raise AttributeError(name)
        site = Call(self._runner.site.position)
        return lambda *arguments: self._runner.run(
            lambda reader, state: method.call(reader, state, site, (self._context, *from_python(arguments)))
        )


class PythonFunction(Function):
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name = name
        self._function = function

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        runner = _Runner(reader, state, site)
        given = [BackendContext(each, runner) if isinstance(each, LookupContext) else each for each in arguments]
        try:
            return from_python(self._function(*given)), runner.state
        except (Abort, Jump, PuppetError):
            raise
        except Exception as fault:
            raise PuppetError(f"{self._name}() failed: {fault!r}") from fault
