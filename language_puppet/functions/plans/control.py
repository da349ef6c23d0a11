"""Failing, catching, waiting, and running blocks side by side."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.functions.control import passed_on
from language_puppet.functions.plans.executor import secrets_in
from language_puppet.functions.plans.registry import FUNCTIONS, monadic
from language_puppet.functions.plans.state import changed, get_plan, plan_of, update_plan, with_plan
from language_puppet.functions.plans.values import PlanFailure, error_value
from language_puppet.interpreter.monad import Do, InterpreterMonad, Jump, Return, Stepped, ask, ask_and_get, do, put
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.scopes import resume
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.model import EMPTY_HASH, Hash, Sensitive, Value, is_true


@FUNCTIONS.pure("fail_plan", "String[1]", "Optional[String[1]]?", "Optional[Hash]?", "Optional[String[1]]?")
def _fail_plan(*parts: Value) -> None:
    raise PlanFailure.of(*parts)


@FUNCTIONS.pure("fail_plan", "Error")
def _fail_with(error: ObjectValue) -> None:
    raise PlanFailure.of(*map(error.attributes.get, ("msg", "kind", "details", "issue_code")))  # type: ignore[arg-type]


@do
def catching(attempt: InterpreterMonad[Value], kinds: Sequence[str] | None = None) -> Do[Value]:
    """A `PlanFailure` becomes an `Error`. As in Bolt, a fault in the code, or `fail()`, is not caught."""
    _, before = yield from ask_and_get

    @do
    def recover(error: PuppetError) -> Do[Value]:
        if not isinstance(error, PlanFailure) or (kinds is not None and error.data["kind"] not in kinds):
            raise error
        yield from put(resume((yield from ask_and_get)[1], before.scope))
        yield from update_plan(run_as=plan_of(before).run_as, is_quiet=plan_of(before).is_quiet)
        return error_value(error.data)

    return (yield from attempt.catch(recover))


monadic("catch_errors", "Array[String[1]]?", block="0")(lambda call, kinds=None: catching(call.block(), kinds))


@monadic("without_default_logging", block="0")
def _without_default_logging(call: Any) -> InterpreterMonad[Value]:
    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        def with_quiet(state: InterpreterState, is_quiet: bool = plan_of(state).is_quiet) -> InterpreterState:
            return with_plan(state, plan_of(state)._replace(is_quiet=is_quiet))

        try:
            value, after = call.block.run(reader, with_quiet(state, True), [])
        except Jump as jump:
            jump.state = with_quiet(jump.state)
            raise
        return value, with_quiet(after)

    return InterpreterMonad(step)


@monadic("unwrap", "Any", block="*?")
@do
def _unwrap(call: Call, value: Value) -> Do[Value]:
    """The text is remembered, so that a command that holds it is not shown."""
    if type(value) is Sensitive:
        yield from update_plan(secrets=(yield from get_plan).secrets.union(secrets_in(value)))
        value = value.unwrap()
    return (yield from passed_on(call, value))


@monadic("parallelize", "Array", block="1")
@do
def _parallelize(call: Call, items: Sequence[Value]) -> Do[Value]:
    """Each block starts from the same state. All run to their end, and then their changes are made in order."""
    reader, start = yield from ask_and_get

    def block(item: Value, reader: InterpreterReader, state: InterpreterState) -> Stepped:
        try:
            return call.block.run(reader, state, [item])  # type: ignore[union-attr]
        except Return as jump:
            return jump.value, jump.state

    actions: list[InterpreterMonad[Value]] = [InterpreterMonad(partial(block, item)) for item in items]
    runs = reader.plan_executor.side_by_side([partial(each.run, reader, start) for each in actions])
    state = start
    for run in runs:
        state = state._replace(logs=state.logs.extend(run.logs[len(start.logs) :]))
        for change in plan_of(run.state).changes[len(plan_of(start).changes) :]:
            state = changed(state, *change)
    yield from put(state)
    yield from update_plan(secrets=plan_of(start).secrets.union(*(plan_of(run.state).secrets for run in runs)))
    errors: dict[int, Any] = {place: run.result.swap().value_or(None) for place, run in enumerate(runs)}
    errors = {place: error for place, error in errors.items() if error}
    for error in errors.values():
        if not isinstance(error, PlanFailure):
            raise error
    values = tuple(error_value(errors[at].data) if at in errors else run.result.unwrap() for at, run in enumerate(runs))
    if errors:
        raise PlanFailure.of(
            f"parallelize() failed for {len(errors)} of {len(values)} items; {errors[min(errors)].message}",
            "bolt/parallel-failure",
            Hash({"action": "parallelize", "failed_indices": tuple(errors), "results": values}),
        )
    return values


_SECONDS = "Variant[Integer[0], Float[0.0]]"


@monadic("ctrl::sleep", _SECONDS)
def _sleep(_: Call, seconds: float) -> InterpreterMonad[None]:
    return ask.map(lambda reader: reader.plan_executor.sleep(seconds))


@monadic("ctrl::do_until", f"Struct[{{limit => Optional[Numeric], interval => Optional[{_SECONDS}]}}]?", block="0")
@do
def _do_until(call: Any, options: Hash = EMPTY_HASH) -> Do[Value]:
    """A limit of 0 is none."""
    limit = options.get("limit") or math.inf
    for tries in count(1):
        if is_true(value := (yield from call.block())) or tries >= limit:
            break
        yield from _sleep(call, options.get("interval") or 0)
    return value
