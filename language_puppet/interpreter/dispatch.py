"""A function with one or more signatures. Arguments are checked here, once, and never in the function."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Stepped
from language_puppet.interpreter.reader import Block, Call, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import Resolver, built_in_type, parse_type
from language_puppet.pcore.signature import Signature, misfit
from language_puppet.record import Record
from language_puppet.values.model import Value


class BlockRule(Record, frozen=True):
    """Each of `counts` is a least and a greatest number of arguments that the block may be given. None is any block."""

    counts: tuple[tuple[int, float], ...] | None = ()
    is_required: bool = False

    @staticmethod
    def parse(text: str) -> BlockRule:
        """'' for no block, '*' for any, '1 2' for one of one or two arguments; a final '?' makes it optional."""
        counts = text.removesuffix("?")
        return BlockRule(
            None if counts == "*" else tuple((int(n), int(n)) for n in counts.split()), bool(text) and text == counts
        )

    def allows(self, arity: tuple[int, float] | None) -> bool:
        """`arity` is the fewest and the most arguments that the block takes, or None without a block."""
        if arity is None:
            return not self.is_required
        return self.counts is None or any(arity[0] <= low and high <= arity[1] for low, high in self.counts)


class Overload(Record, frozen=True):
    """A pure `body` gives a value. A monadic one takes the `Call` before the arguments, and gives an action."""

    parameters: tuple[str, ...]
    body: Callable[..., Any]
    is_monadic: bool = False
    block: BlockRule = BlockRule()
    returns: str | None = None

    def run(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        return self.body(site, *arguments).step(reader, state) if self.is_monadic else (self.body(*arguments), state)


class Overloaded:
    def __init__(self, name: str, overloads: Sequence[Overload] = (), resolve: Resolver = built_in_type) -> None:
        self.name = name
        self.overloads = list(overloads)
        self._resolve = resolve
        self._by_block: dict[Any, list[tuple[Signature, Overload]]] = {}

    def ignore_lambdas(self) -> None:
        """As the functions of Puppet's older Ruby API do. Only for one that has not been called yet."""
        self.overloads = [each._replace(block=BlockRule(None)) for each in self.overloads]

    @cached_property
    def _ways(self) -> list[tuple[Signature, Overload]]:
        return [(Signature(each.parameters, self._resolve), each) for each in self.overloads]

    def choose(self, arguments: Sequence[Value], block: Block | None) -> Overload | None:
        arity = (block.fewest, block.most) if block else None
        for signature, overload in self._by_block.get(arity) or self._allowing(arity):
            if signature.takes(arguments):
                return overload
        return None

    def _allowing(self, arity: tuple[int, float] | None) -> list[tuple[Signature, Overload]]:
        return self._by_block.setdefault(arity, [way for way in self._ways if way[1].block.allows(arity)])

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        if overload := self.choose(arguments, site.block):
            return overload.run(reader, state, site, arguments)
        raise PuppetError(f"{self.name}() {self._misfit(arguments, site.block)}")

    def declared_result(
        self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]
    ) -> DataType | None:
        if overload := self.choose(arguments, None):
            return parse_type(overload.returns, self._resolve) if overload.returns else None
        raise PuppetError(f"{self.name}() {self._misfit(arguments, None)}")

    def _misfit(self, arguments: Sequence[Value], block: Block | None) -> str:
        rules = [each.block for signature, each in self._ways if signature.takes(arguments)]
        if not rules:
            return misfit([signature for signature, _ in self._ways], arguments)
        counts = sorted({str(low) for rule in rules for low, _ in rule.counts or ()})
        if counts:
            return f"needs a lambda with {' or '.join(counts)} parameters"
        return "takes no lambda" if block else "needs a lambda"


class Registry(dict[str, Overloaded]):
    """Functions by name. The decorators take several names with spaces between, and then the parameters."""

    def pure[F: Callable[..., Any]](self, names: str, *parameters: str) -> Callable[[F], F]:
        return self._adder(names, parameters, False, "")

    def monadic[F: Callable[..., Any]](
        self, names: str, *parameters: str, block: str = "", returns: str | None = None
    ) -> Callable[[F], F]:
        return self._adder(names, parameters, True, block, returns)

    def _adder[F: Callable[..., Any]](
        self, names: str, parameters: tuple[str, ...], is_monadic: bool, block: str, returns: str | None = None
    ) -> Callable[[F], F]:
        def add(body: F) -> F:
            for name in names.split():
                self.setdefault(name, Overloaded(name)).overloads.append(
                    Overload(parameters, body, is_monadic, BlockRule.parse(block), returns)
                )
            return body

        return add
