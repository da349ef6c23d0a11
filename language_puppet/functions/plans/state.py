"""What a plan has changed so far. It rides in the interpreter's state."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyrsistent import pvector
from pyrsistent.typing import PVector

from language_puppet.functions.plans.executor import Project
from language_puppet.functions.plans.inventory import Inventory, TargetInfo
from language_puppet.functions.plans.values import PlanFailure
from language_puppet.interpreter.monad import Do, InterpreterMonad, ask, do, get, modify, tell
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.state import InterpreterState, LogEntry, remember
from language_puppet.values.table import extended

Change = tuple[str, Callable[[TargetInfo], TargetInfo]]


class PlanState(NamedTuple):
    """`changes` made `inventory` what it is; those of blocks that ran side by side are made again in one state."""

    project: Project
    apply_reader: InterpreterReader
    inventory: Inventory
    changes: PVector[Change] = pvector()
    secrets: frozenset[str] = frozenset()
    run_as: str | None = None
    is_quiet: bool = False


def plan_of(state: InterpreterState) -> PlanState:
    return state.memo["plan"]  # type: ignore[no-any-return]


def with_plan(state: InterpreterState, plan: PlanState) -> InterpreterState:
    return remember(state, "plan", plan)


get_plan = get.map(plan_of)


def update_plan(**fields: Any) -> InterpreterMonad[None]:
    return modify(lambda state: with_plan(state, plan_of(state)._replace(**fields)))


def name_conflict(name: str) -> PlanFailure:
    message = f"'{name}' is already the name of a target, a group or an alias"
    return PlanFailure.of(message, "bolt.inventory/validation-error")


def changed(state: InterpreterState, name: str, change: Callable[[TargetInfo], TargetInfo]) -> InterpreterState:
    """A target that is not known yet joins the inventory."""
    plan = plan_of(state)
    known = plan.inventory.targets.get(name) or plan.inventory.unlisted(name)
    info, groups = change(known), plan.inventory.groups
    if info.alias != known.alias:
        groups = {label: names for label, names in groups.items() if label not in known.alias}
        for alias in info.alias:
            if alias == "all" or alias in groups or alias in plan.inventory.targets:
                raise name_conflict(alias)
            groups[alias] = (name,)
    inventory = plan.inventory._replace(targets=extended(plan.inventory.targets, {name: info}), groups=groups)
    return with_plan(state, plan._replace(inventory=inventory, changes=plan.changes.append((name, change))))


@do
def say(entry: LogEntry) -> Do[None]:
    """A plan takes long, so its log is also shown as it grows."""
    reader = yield from ask
    if entry.level not in ("trace", "debug") or reader.settings.keeps_debug:
        reader.plan_executor.report(entry)
        yield from tell(entry)
