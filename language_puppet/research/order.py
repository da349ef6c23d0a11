"""Whether a catalog depends on the order of sibling includes: those that one class, define or node makes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from returns.result import Failure, Result, Success

from language_puppet.analysis.diff import Change, Side, diff_catalogs
from language_puppet.catalog.resource import RIdentifier
from language_puppet.compiler import Compiler
from language_puppet.errors import Position, PuppetError, place_data
from language_puppet.interpreter import events
from language_puppet.interpreter.calls import find_function
from language_puppet.interpreter.monad import Run, Stepped
from language_puppet.interpreter.reader import Call, Function, InterpreterReader
from language_puppet.interpreter.state import InterpreterState, remember
from language_puppet.interpreter.tracing import traced
from language_puppet.pcore.base import written
from language_puppet.values.model import Value, flatten

_INCLUDING = ("include", "contain", "require")


class _Include(NamedTuple):
    function: str
    argument: Value
    position: Position | None

    def __str__(self) -> str:
        return f"{self.function} {self.argument}"


class Cause(NamedTuple):
    description: str
    position: Position | None


class OrderDependence(NamedTuple):
    """With the includes of `container` in `other_order`, the compile fails with `error`, or makes `changes`."""

    container: RIdentifier
    position: Position | None
    order: tuple[str, ...]
    other_order: tuple[str, ...]
    changes: tuple[Change, ...]
    error: PuppetError | None
    causes: tuple[Cause, ...]

    def to_data(self) -> dict[str, Any]:
        return {
            "container": str(self.container),
            **place_data(self.position),
            "order": self.order,
            "other_order": self.other_order,
            "changes": [each.to_data() for each in self.changes],
            "error": self.error and self.error.to_data(),
            "causes": [{"cause": text, **place_data(position)} for text, position in self.causes],
        }


class OrderReport(NamedTuple):
    """`untried` counts the orders that were left when `most` compiles had been made."""

    dependences: tuple[OrderDependence, ...]
    compiles: int
    untried: int


def check_order(
    compiler: Compiler, node: str, facts: Mapping[str, Any] | None = None, *, most: int = 500, **more: Any
) -> Result[OrderReport, PuppetError]:
    """Tries each container's includes in reverse, and then with each of them first. `more` is for `Compiler.run`."""
    search = _Search(compiler, compiler.reader(node, facts, **more))
    if isinstance(search.first.result, Failure):
        return Failure(search.first.result.failure())
    made = {key[1]: list(includes) for key, includes in search.first.state.memo.items() if key[0] == "includes"}
    groups = [(container, includes) for container, includes in made.items() if len(set(map(str, includes))) > 1]
    moves = [(*group, place) for group in groups for place in range(1, len(group[1]))]
    tries: list[Any] = [(*group, None) for group in groups if len(group[1]) > 2] + moves
    found: dict[Any, OrderDependence] = {}
    while tries and search.compiles < most:
        container, includes, place = tries.pop(0)
        if each := search.dependence(container, includes, place):
            key = each.causes or container, repr(each.changes), each.error and each.error.position, place is None
            found.setdefault(key, each)
    # A reversal is a poor explanation where the move of one include shows a fault too.
    moved = {each.container for (*_, is_reversal), each in found.items() if not is_reversal}
    shown = [each for (*_, is_reversal), each in found.items() if not (is_reversal and each.container in moved)]
    return Success(OrderReport(tuple(shown), search.compiles, len(tries)))


class _Reordering(Function):
    """Notes what each container includes. In one container, the nth class to be included is the nth of `instead`."""

    def __init__(self, name: str, plain: InterpreterReader, instead: Mapping[RIdentifier, Sequence[_Include]]) -> None:
        self._name, self._plain, self._instead = name, plain, instead

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        container = state.resources[state.scope.container.resource].rid
        earlier = state.memo.get(key := ("includes", container), ())
        own = [_Include(self._name, each, site.position) for each in flatten(arguments)]
        state = remember(state, key, (*earlier, *own))
        others = self._instead.get(container, ())[len(earlier) : len(earlier) + len(own)]
        if len(others) < len(own) or not own:
            return self._real(self._name).call(reader, state, site, arguments)
        for function, run in groupby(others, lambda each: each.function):
            together = list(run)
            value, state = self._real(function).call(
                reader, state, Call(together[0].position), [each.argument for each in together]
            )
        return value, state

    def _real(self, name: str) -> Function:
        return find_function(self._plain, name)


class _Search:
    def __init__(self, compiler: Compiler, reader: InterpreterReader) -> None:
        self._compiler, self._reader, self.compiles = compiler, reader, 0
        self.first = self._compile({}, with_trace=True)
        if isinstance(self.first.result, Success):
            self._side = Side.of(self.first.result.unwrap())
            again = self._compile({}).result.map(lambda compiled: diff_catalogs(self._side, Side.of(compiled)))
            self._unsteady = {each.subject for each in again.value_or(())}  # such as those that read a clock

    def _compile(self, instead: Mapping[RIdentifier, Sequence[_Include]], with_trace: bool = False) -> Run[Any]:
        @cache
        def function(name: str) -> Any:
            is_including = name in _INCLUDING
            return (
                Success(_Reordering(name, self._reader, instead))
                if is_including
                else self._reader.external_functions(name)
            )

        self.compiles += 1
        reader = self._reader._replace(external_functions=function)
        return self._compiler.compile(traced(reader) if with_trace else reader)

    def _effect(self, run: Run[Any]) -> tuple[tuple[Change, ...], PuppetError | None]:
        if isinstance(run.result, Failure):
            return (), run.result.failure()
        changes = diff_catalogs(self._side, Side.of(run.result.unwrap()))
        return tuple(each for each in changes if each.subject not in self._unsteady), None

    def dependence(self, container: RIdentifier, includes: list[_Include], place: int | None) -> OrderDependence | None:
        """With the include at `place` first, or with None, all in reverse."""

        def moved(to: int) -> list[_Include]:
            if place is None:
                return includes[::-1]
            return [*includes[:to], includes[place], *includes[to:place], *includes[place + 1 :]]

        def is_harmless(to: int) -> bool:
            return self._effect(self._compile({container: moved(to)})) == ((), None)

        if is_harmless(0):
            return None
        order = moved(bisect_left(range(1, place or 1), True, key=is_harmless))  # as short a move as matters
        run = self._compile({container: order}, with_trace=True)
        names = tuple(map(str, includes)), tuple(map(str, order))
        return OrderDependence(container, includes[0].position, *names, *self._effect(run), _causes(self.first, run))


def _causes(first: Run[Any], second: Run[Any]) -> tuple[Cause, ...]:
    """What code was told in one order and not in the other. A failed compile did not get to be told everything."""
    told = [Counter(_observations(run)) for run in (first, second)]
    causes = [Cause(f"in the other order, {text}", position) for text, position in told[1] - told[0]]
    if isinstance(second.result, Failure):
        error = second.result.failure()
        if error.message.startswith("unknown variable"):
            causes.append(
                Cause(f"in the other order, {error.message.split()[2].rstrip(';')} is not set yet", error.position)
            )
        elif error.message.startswith("Class[") and "is already declared" in error.message:
            causes.append(Cause("a class must be declared with parameters before anything includes it", error.position))
    else:
        places = {cause.position for cause in causes}
        causes += [Cause(f"only as written, {text}", at) for text, at in told[0] - told[1] if at not in places]
    return tuple(causes)


def _observations(run: Run[Any]) -> Iterator[Cause]:
    for event, _ in run.state.trace:
        if type(event) is events.Probed:
            asked = ", ".join(map(written, event.arguments))
            yield Cause(
                f"{event.function}({asked}) {'finds it' if event.found else 'does not find it'}", event.position
            )
        elif type(event) is events.DefaultApplied:
            yield Cause(f"the default for '{event.attribute}' reaches {event.resource}", event.position)
        elif type(event) is events.OverrideApplied and event.replaced:
            earlier = f" from {event.replaced.position}" if event.replaced.position else ""
            yield Cause(f"this replaces '{event.attribute}' of {event.resource}{earlier}", event.position)
        elif type(event) is events.Collected:
            yield from (Cause(f"this collects {each}", event.position) for each in event.resources)
        elif type(event) is events.UnknownVariable:
            yield Cause(f"${event.name} is not set yet", event.position)
