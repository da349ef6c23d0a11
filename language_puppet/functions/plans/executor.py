"""What a plan asks of the world."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from language_puppet.catalog.compiled import Compiled
from language_puppet.functions.plans.inventory import Inventory, TargetInfo
from language_puppet.interpreter.state import LogEntry
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Sensitive, Value

Action = Literal["command", "script", "task", "upload", "download", "apply", "facts", "wait", "write", "delete"]


class Folders(Protocol):
    def read(self, path: str) -> bytes | None: ...

    def entries(self, folder: str) -> Sequence[str] | None: ...


class Project(NamedTuple):
    """`is_trusted` is false under `ruby=False`: the plan may then neither run nor write anything on this machine."""

    directory: str
    modules: Mapping[str, str]
    files: Folders
    is_trusted: bool


class Job(NamedTuple):
    """One action on one target. `object` is the command, the task's name, or the path of the script or file.

    `parameters` are a task's own; a script's `arguments`; an upload's or a download's `destination`; a wait's
    `wait_time` and `retry_interval`; or a write's `content`. `files` leads from each name that the target needs to a
    path here, and `program` is the one of them to run.
    """

    action: Action
    object: str
    target: TargetInfo = TargetInfo()
    parameters: Hash = EMPTY_HASH
    run_as: str | None = None
    noop: bool = False
    environment: Hash = EMPTY_HASH
    files: Mapping[str, str] = {}
    program: str = ""
    input_method: str = "both"
    uses_interpreters: bool = True  # the setting `interpreters` may choose what runs the program
    compiled: Compiled | None = None
    secrets: frozenset[str] = frozenset()  # what no failure may show
    is_quiet: bool = False  # it gives no progress

    @property
    def label(self) -> str:
        return f"{self.action} {concealed(self.object, self.secrets)}".strip()

    def __repr__(self) -> str:
        return f"<{self.label} on {self.target.safe_name}>"


class Started(NamedTuple):
    description: str
    jobs: Sequence[Job]


class Finished(NamedTuple):
    job: Job
    value: Hash


Event = Started | Finished | LogEntry


class PlanExecutor(Protocol):
    inventory: Inventory

    def perform(self, jobs: Sequence[Job], project: Project) -> Sequence[Hash]:
        """The value of each job's result. That of a failure has an `_error`."""

    def report(self, event: Event) -> None: ...

    def sleep(self, seconds: float) -> None: ...

    def now(self) -> int:
        """In nanoseconds since 1970."""

    def side_by_side[T](self, works: Sequence[Callable[[], T]]) -> Sequence[T]:
        """One runs at a time, and may give way to another while it performs or sleeps."""

    def undisturbed(self) -> AbstractContextManager[None]:
        """Within it, the work that is running gives way to no other."""


def failed(kind: str, message: str, issue_code: str | None = None, **details: Value) -> Hash:
    """The value of a failed result."""
    code = {"issue_code": issue_code} if issue_code else {}
    return Hash({"_error": Hash({"kind": kind, "msg": message, "details": Hash(details), **code})})


def secrets_in(value: Value, is_secret: bool = False) -> Iterator[str]:
    if type(value) is Sensitive:
        yield from secrets_in(value.unwrap(), True)
    elif isinstance(value, ARRAY) or type(value) is Hash:
        for item in value.values() if type(value) is Hash else value:
            yield from secrets_in(item, is_secret)
    elif is_secret and type(value) in (str, int, float) and (text := str(value).strip()):
        yield from (text, json.dumps(text, ensure_ascii=False)[1:-1])


def concealed(value: Value, secrets: frozenset[str]) -> Value:
    if isinstance(value, str) and secrets:
        return re.sub("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))), "[redacted]", value)
    if type(value) is Hash:
        return Hash.of((key, item if key == "kind" else concealed(item, secrets)) for key, item in value.items())
    return tuple(concealed(item, secrets) for item in value) if isinstance(value, ARRAY) else value
