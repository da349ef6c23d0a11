"""An executor that does nothing: it records the jobs, and answers as it was told to."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self, get_args

from language_puppet import limits
from language_puppet.errors import PuppetError
from language_puppet.executors.base import Executor, Progress
from language_puppet.executors.inventory import InventorySource
from language_puppet.executors.outcomes import outcome, task_value
from language_puppet.functions.plans.executor import Action, Job, Project, failed
from language_puppet.values.model import EMPTY_HASH, Hash, from_python

MAX_ROUNDS = 10_000  # of actions and sleeps: a plan may poll for an answer that the script never gives


@dataclass
class _Rule:
    action: str
    pattern: str
    targets: Collection[str] | None
    left: float
    value: Hash | None
    output: tuple[str, str, int] | None

    def fits(self, job: Job) -> bool:
        is_named = job.object == self.pattern or fnmatchcase(job.object, self.pattern)
        is_target = self.targets is None or job.target.name in self.targets
        return self.left > 0 and job.action == self.action and is_named and is_target


class ScriptedExecutor(Executor):
    """A job that no rule fits succeeds with no output, or with `strict` ends the plan."""

    def __init__(
        self, inventory: InventorySource = None, *, strict: bool = False, progress: Progress | None = None
    ) -> None:
        super().__init__(inventory, progress=progress)
        self.strict = strict
        self.calls: list[Job] = []
        self.slept = 0.0
        self._rules: list[_Rule] = []
        self._rounds = 0

    def on(
        self,
        action: Action,
        pattern: str = "*",
        *,
        targets: str | Collection[str] | None = None,
        times: float = math.inf,
        value: Mapping[str, Any] | None = None,
        error: str | None = None,
        stdout: str = "",
        stderr: str = "",
        exit_code: int = 0,
    ) -> Self:
        """Adds an answer: a result's value, an error's message, or a program's output. The first that fits wins."""
        if action not in get_args(Action):
            raise ValueError(f"the action must be one of {', '.join(get_args(Action))}, not {action!r}")
        given = None if value is None else from_python(value)
        given = (given or EMPTY_HASH).merged(failed("bolt/error", error)) if error else given
        names = [targets] if isinstance(targets, str) else targets
        output = (stdout, stderr, exit_code) if stdout or stderr or exit_code else None
        self._rules.append(_Rule(action, pattern, names, times, given, output))
        return self

    def perform(self, jobs: Sequence[Job], project: Project) -> Sequence[Hash]:
        self.sleep(0)
        self.calls += jobs
        return [self._finished(job, self._answer(job)) for job in jobs]

    def sleep(self, seconds: float) -> None:
        self.slept += seconds
        self._rounds += 1
        if self._rounds > MAX_ROUNDS:
            raise limits.exceeded("actions and sleeps with scripted answers", MAX_ROUNDS)

    def now(self) -> int:
        return super().now() + round(self.slept * 1e9)

    def _answer(self, job: Job) -> Hash:
        if rule := next((each for each in self._rules if each.fits(job)), None):
            rule.left -= 1
            if rule.value is not None:
                return task_value(rule.value)
            if rule.output:
                return outcome(job, *rule.output)
        elif self.strict:
            raise PuppetError(f"the script has no answer for {job.label} on {job.target.safe_name}")
        return EMPTY_HASH if job.action in ("apply", "facts", "task") else outcome(job)
