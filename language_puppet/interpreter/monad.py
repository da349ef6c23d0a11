"""The reader/writer/state monad that the interpreter is written in.

An action wraps one function, a *step*: `(reader, state) -> (value, state)`. The log rides in the state. A failure
travels as an exception that carries the state reached, and so do `next`, `return` and `break`.
"""

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any, Concatenate, NamedTuple

from returns.result import Failure, Result, Success

from language_puppet import limits
from language_puppet.errors import Frame, Position, PuppetError
from language_puppet.interpreter.state import InterpreterState, LogEntry, logged
from language_puppet.values.model import Value
lazy from language_puppet.interpreter.reader import InterpreterReader

Stepped = tuple[Any, InterpreterState]
Step = Callable[["InterpreterReader", InterpreterState], Stepped]
type Do[A] = Generator[Step, Any, A]


class Abort(Exception):
    def __init__(self, error: PuppetError, state: InterpreterState) -> None:
        self.error = error
        self.state = state


class Jump(Exception):
    """Leaves the code in between. If nothing takes it, it is an error."""

    def __init__(self, value: Value, position: Position | None, state: InterpreterState) -> None:
        self.value = value
        self.position = position
        self.state = state

    @property
    def error(self) -> PuppetError:
        return PuppetError(f"there is nothing here for {type(self).__name__.lower()}() to leave", self.position)


class Next(Jump):
    pass


class Return(Jump):
    pass


class Break(Jump):
    pass


FAULTS = (Abort, PuppetError, RecursionError)  # pure helpers raise the last two, knowing no state and no place


def failure(fault: Exception, state: InterpreterState, position: Position | None = None, *frames: Frame) -> Abort:
    """`fault` as it travels on: at `position` unless it knows a nearer place, and with `frames` around it."""
    if isinstance(fault, (Abort, Jump)):
        error, state = fault.error, fault.state
    else:
        error = fault if isinstance(fault, PuppetError) else limits.too_deep()
    if not error.position:
        error = error.at(position)
        frames = tuple(frame for frame in frames if frame.position != position)
    return Abort(error.within(*frames) if frames else error, state)


class Run[A](NamedTuple):
    """`state` is the last one reached, after a failure too."""

    result: Result[A, PuppetError]
    state: InterpreterState
    logs: tuple[LogEntry, ...]


class InterpreterMonad[A]:
    __slots__ = ("step",)

    def __init__(self, step: Step) -> None:
        self.step = step

    def __iter__(self) -> Do[A]:
        """Do-notation: `value = yield from action`."""
        return (yield self.step)  # type: ignore[no-any-return]

    @staticmethod
    def pure[B](value: B) -> InterpreterMonad[B]:
        return InterpreterMonad(lambda _, state: (value, state))

    def bind[B](self, then: Callable[[A], InterpreterMonad[B]]) -> InterpreterMonad[B]:
        def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            value, state = self.step(reader, state)
            try:
                return then(value).step(reader, state)
            except PuppetError as error:
                raise Abort(error, state) from None

        return InterpreterMonad(step)

    def map[B](self, change: Callable[[A], B]) -> InterpreterMonad[B]:
        def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            value, state = self.step(reader, state)
            try:
                return change(value), state
            except PuppetError as error:
                raise Abort(error, state) from None

        return InterpreterMonad(step)

    def local(self, change: Callable[[InterpreterReader], InterpreterReader]) -> InterpreterMonad[A]:
        return InterpreterMonad(lambda reader, state: self.step(change(reader), state))

    def catch(self, recover: Callable[[PuppetError], InterpreterMonad[A]]) -> InterpreterMonad[A]:
        """Nothing is rolled back: `recover` goes on from the state that the failure reached."""

        def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            try:
                return self.step(reader, state)
            except FAULTS as fault:
                abort = failure(fault, state)
            return recover(abort.error).step(reader, abort.state)

        return InterpreterMonad(step)

    def placed(self, position: Position | None, frames: Callable[[], list[Frame]] = list) -> InterpreterMonad[A]:
        """Gives a failure a place if it has none, and says what it happened within."""

        def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            try:
                return self.step(reader, state)
            except FAULTS as fault:
                raise failure(fault, state, position, *frames()) from None

        return InterpreterMonad(step)

    def run(self, reader: InterpreterReader, state: InterpreterState) -> Run[A]:
        with limits.working_room():
            try:
                value, state = self.step(reader, state)
            except (*FAULTS, Jump) as fault:
                abort = failure(fault, state)
                return Run(Failure(abort.error), abort.state, tuple(abort.state.logs))
        return Run(Success(value), state, tuple(state.logs))


class _DoBlock[A](InterpreterMonad[A]):
    """Starts its generator afresh on each run, so it can be run again like any other action."""

    __slots__ = ("arguments", "body")

    def __init__(self, body: Callable[..., Do[A]], arguments: tuple[Any, ...]) -> None:
        self.body = body
        self.arguments = arguments

    def __iter__(self) -> Do[A]:
        return self.body(*self.arguments)

    def step(self, reader: InterpreterReader, state: InterpreterState) -> Stepped:
        resume, value = self.body(*self.arguments).send, None
        try:
            while True:
                value, state = resume(value)(reader, state)
        except StopIteration as finished:
            return finished.value, state
        except PuppetError as error:
            raise Abort(error, state) from None


def do[**P, A](body: Callable[P, Do[A]]) -> Callable[P, InterpreterMonad[A]]:
    """Makes actions from a generator that runs others with `yield from`. It takes its arguments by position."""
    return wraps(body)(lambda *arguments: _DoBlock(body, arguments))  # type: ignore[return-value]


def action[**P, A](
    step: Callable[Concatenate[InterpreterReader, InterpreterState, P], tuple[A, InterpreterState]],
) -> Callable[P, InterpreterMonad[A]]:
    """Makes actions from a step that has more arguments, for code that runs too often for do-notation."""
    return wraps(step)(lambda *more: InterpreterMonad(lambda reader, state: step(reader, state, *more)))  # type: ignore[return-value, call-arg]


pure = InterpreterMonad.pure
ask: InterpreterMonad[InterpreterReader] = InterpreterMonad(lambda reader, state: (reader, state))
get: InterpreterMonad[InterpreterState] = InterpreterMonad(lambda _, state: (state, state))
ask_and_get: InterpreterMonad[tuple[InterpreterReader, InterpreterState]] = InterpreterMonad(
    lambda reader, state: ((reader, state), state)
)


def put(state: InterpreterState) -> InterpreterMonad[None]:
    return InterpreterMonad(lambda _reader, _state: (None, state))


def modify(change: Callable[..., InterpreterState], *more: Any) -> InterpreterMonad[None]:
    return InterpreterMonad(lambda _, state: (None, change(state, *more)))


def tell(entry: LogEntry) -> InterpreterMonad[None]:
    return modify(logged, entry)


def throw_pos_error(message: str, position: Position | None = None) -> InterpreterMonad[Any]:
    def step(_: InterpreterReader, state: InterpreterState) -> Stepped:
        raise Abort(PuppetError(message, position), state)

    return InterpreterMonad(step)


def answer[A](result: Result[A, PuppetError]) -> A:
    """What one of the reader's callables gave; its failure becomes the compile's."""
    if type(result) is Success:
        return result.unwrap()  # type: ignore[no-any-return]
    raise PuppetError(*result.failure().args)
