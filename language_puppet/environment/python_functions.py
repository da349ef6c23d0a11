"""Functions written in Python, Hiera backends among them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple
lazy import inspect
lazy from annotationlib import Format

from language_puppet.catalog.compiled import FinalCatalog
from language_puppet.errors import PuppetError
from language_puppet.hiera.backends import LookupContext
from language_puppet.interpreter import scopes
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.closures import PuppetFunction
from language_puppet.interpreter.monad import Abort, InterpreterMonad, Jump, Step, Stepped, tell
from language_puppet.interpreter.reader import Block as Lambda
from language_puppet.interpreter.reader import Call, Function, InterpreterReader, type_resolver
from language_puppet.interpreter.state import InterpreterState, LogEntry
from language_puppet.pcore.base import DataType
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import parse_type
from language_puppet.syntax.source import Source
from language_puppet.values.model import ABSENT, Hash, Value, from_python
lazy from language_puppet.syntax.parser import parse_manifest


class Context:
    """What a function in Python can ask of the compile. It holds the state between actions, for one call."""

    def __init__(self, reader: InterpreterReader, state: InterpreterState, site: Call) -> None:
        self.reader = reader
        self.state = state
        self.position = site.position

    def run(self, action: InterpreterMonad[Any]) -> Any:
        """Any action of the interpreter."""
        return self._step(action.step)

    def _step(self, step: Step) -> Any:
        value, self.state = step(self.reader, self.state)
        return value

    def log(self, level: str, message: str) -> None:
        self.run(tell(LogEntry(level, message, self.position, "manifest")))

    def call(self, name: str, *arguments: Any) -> Value:
        """Another function."""
        return self.run(call_function(name, Call(self.position), from_python(arguments)))

    def lookup(self, key: str, default: Any = ABSENT, merge: Any = None) -> Value:
        options = {"merge": merge} | ({} if default is ABSENT else {"default_value": default})
        return self.call("lookup", key, options)

    @property
    def variables(self) -> Mapping[str, Value]:
        """Those that the caller sees."""
        return Hash({name: each.value for name, each in scopes.visible_variables(self.state).items()})

    def variable(self, name: str, default: Any = None) -> Value:
        """By any form of its name, such as 'ntp::servers'."""
        return default if (value := scopes.lookup(self.state, name)) is ABSENT else value

    @property
    def catalog(self) -> FinalCatalog:
        """The resources so far, virtual ones included, as they were declared."""
        node = self.reader.node
        return FinalCatalog(self.state.resources, node.name, node.environment, tuple(self.state.declarations.classes))


class Block:
    """The caller's lambda. `arity` is how many parameters it declares."""

    def __init__(self, block: Lambda, context: Context) -> None:
        self._block, self._context = block, context
        self.arity = block.fewest if block.most == float("inf") else int(block.most)

    def __call__(self, *arguments: Any) -> Value:
        return self._context.run(self._block(*from_python(arguments)))


class BackendContext:
    """`Puppet::LookupContext`: `not_found()`, `interpolate(value)`, `cache(key, value)`, `module_name` and the rest."""

    def __init__(self, lookup: LookupContext, context: Context) -> None:
        self._lookup = lookup
        self._context = context

    def __getattr__(self, name: str) -> Any:
        if name in self._lookup.attributes:
            return self._lookup.attributes[name]
        if not (method := self._lookup.method(name)):
            raise AttributeError(name)
        site = Call(self._context.position)
        return lambda *arguments: self._context._step(
            lambda reader, state: method.call(reader, state, site, (self._lookup, *from_python(arguments)))
        )


class _Declaration(NamedTuple):
    signature: str | None = None
    returns: str | None = None


def puppet_function[F: Callable[..., Any]](
    signature: str | None = None, returns: str | None = None
) -> Callable[[F], F]:
    """Gives a Python function parameters and a result in Puppet's syntax, which are checked on each call.

    It is passed a `Context` and a `Block` if it has the keyword-only parameters `context` and `block`.
    """

    def declare(function: F) -> F:
        _binder(function.__name__, signature or "")
        function.puppet_declaration = _Declaration(signature, returns)  # type: ignore[attr-defined]
        return function

    return declare


@cache
def _binder(name: str, signature: str) -> tuple[Any, Source]:
    """A function in Puppet with these parameters, which gives their values."""
    source = Source(f"<the signature of {name}>", f"function f({signature}\n) {{ }}")
    header: Any = parse_manifest(source.text, source.file).body[0]
    values = ", ".join(f"{'*' * each.captures_rest}${each.name}" for each in header.parameters)
    source = Source(source.file, f"function f({signature}\n) {{ [{values}] }}")
    return parse_manifest(source.text, source.file).body[0]._replace(name=name), source  # type: ignore[attr-defined]


class PythonFunction(Function):
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function = name, function
        signature, self._returns = getattr(function, "__dict__", {}).get("puppet_declaration", _Declaration())
        self._binder = None if signature is None else PuppetFunction(*_binder(name, signature))
        parameters = _parameters(function)
        self._keywords = {
            each.name: each.default is each.empty for each in parameters if each.kind is each.KEYWORD_ONLY
        }

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        if self._binder:
            arguments, state = self._binder.call(reader, state, site, arguments)
            if site.block and "block" not in self._keywords:
                raise PuppetError(f"{self._name}() takes no lambda")
        if not site.block and self._keywords.get("block"):
            raise PuppetError(f"{self._name}() needs a lambda")
        context = Context(reader, state, site)
        offered = {"context": context} | ({"block": Block(site.block, context)} if site.block else {})
        given = [BackendContext(each, context) if isinstance(each, LookupContext) else each for each in arguments]
        try:
            value = from_python(
                self._function(*given, **{key: offered[key] for key in offered if key in self._keywords})
            )
        except Abort, Jump, PuppetError, RecursionError:
            raise
        except Exception as fault:
            raise PuppetError(f"{self._name}() failed: {fault!r}") from fault
        expected = self.declared_result(reader, state, arguments)
        return asserted(f"the result of {self._name}()", expected, value) if expected else value, context.state

    def declared_result(
        self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]
    ) -> DataType | None:
        return parse_type(self._returns, type_resolver(reader)) if self._returns else None


def _parameters(function: Callable[..., Any]) -> Any:
    try:
        return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()
    except ValueError:  # some functions written in C do not tell
        return ()
