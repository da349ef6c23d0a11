"""Targets, results and failures, as values of the language."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from language_puppet.errors import Frame, Position, PuppetError, unsupported
from language_puppet.functions.plans.inventory import TargetInfo
from language_puppet.interpreter.dispatch import Registry
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import built_in_type, parse_type
from language_puppet.pcore.objects import ObjectType, ObjectValue
from language_puppet.pcore.unions import Alias
from language_puppet.values.model import ABSENT, ARRAY, ATOMS, EMPTY_HASH, Hash, Sensitive, Value, key_of

_TYPES: dict[str, DataType] = {
    name.lower(): ObjectType(name) for name in ("Target", "Result", "ResultSet", "ApplyResult")
}


def plan_type(name: str) -> DataType | None:
    return _TYPES.get(name)


def _define(name: str, text: str) -> Alias:
    alias = Alias(name, lambda: parse_type(text, lambda name: built_in_type(name) or plan_type(name)), True)
    _TYPES[name.lower()] = _TYPES[f"boltlib::{name.lower()}"] = alias
    alias.complete()
    return alias


TARGET_SPEC = _define("TargetSpec", "Variant[String[1], Target, Array[TargetSpec]]")
PLAN_RESULT = _define(
    "PlanResult",
    """Variant[ScalarData, Undef, Sensitive, Error, Target, Result, ApplyResult, ResultSet, Array[PlanResult],
               Hash[String, PlanResult]]""",
)


class PlanValue(ObjectValue):
    """`$value.name` gives one of the Python attributes in `MEMBERS`, or calls one of `METHODS`."""

    MEMBERS: ClassVar[Sequence[str]]
    METHODS: ClassVar[Registry] = Registry()

    def __init__(self, *parts: Any) -> None:
        self.parts = parts
        self.type = _TYPES[type(self).__name__.lower()]  # type: ignore[assignment]

    @property
    def attributes(self) -> dict[str, Value]:  # type: ignore[override]
        return {name: getattr(self, name) for name in self.MEMBERS if not name.endswith("_set")}  # those never end

    def member(self, name: str) -> Value:
        return getattr(self, name) if name in self.MEMBERS else ABSENT

    def method(self, name: str) -> Any:
        return self.METHODS.get(name)

    def __reduce__(self) -> Any:
        return type(self), self.parts

    def __str__(self) -> str:
        return json.dumps(plain(self), ensure_ascii=False, separators=(",", ":"))


class Target(PlanValue):
    """Its facts, variables and features can change, so they are in the plan's state."""

    MEMBERS = (
        "name safe_name uri target_alias config transport protocol transport_config host port user password".split()
    )
    METHODS = Registry()

    def __init__(self, info: TargetInfo) -> None:
        super().__init__(info)
        self.name = info.name
        self.safe_name = info.safe_name
        self.uri = info.uri
        self.target_alias = info.alias
        self.config, self.transport_config = info.config, info.settings
        self.transport = self.protocol = info.transport
        self.host, self.port, self.user, self.password = map(info.options.get, ("host", "port", "user", "password"))

    def member(self, name: str) -> Value:
        if name in ("resources", "plugin_hooks", "options"):
            raise unsupported(f"a target's '{name}'")
        return super().member(name)

    def identity(self) -> object:
        return self.name

    def __str__(self) -> str:
        return self.safe_name


class Result(PlanValue):
    MEMBERS = "target value action object ok status message error sensitive to_data".split()

    def __init__(self, target: Target, value: Hash, action: str = "action", object: str | None = None) -> None:
        super().__init__(target, value, action, object)
        self.target, self.action, self.object = target, action, object
        self.value = self.indexed = value
        self.ok = value.get("_error") is None
        self.status = "success" if self.ok else "failure"
        self.message, self.sensitive = value.get("_output"), value.get("_sensitive")

    @property
    def error(self) -> ObjectValue | None:
        error = self.value.get("_error")
        return None if self.ok else error_value(error if type(error) is Hash else Hash({"msg": str(error)}))

    @property
    def to_data(self) -> Hash:
        about = {"target": self.target.safe_name, "action": self.action, "object": self.object}
        return Hash({**about, "status": self.status, "value": self.value})

    def identity(self) -> Any:
        return self.target, key_of(self.value)


class ApplyResult(Result):
    MEMBERS = Result.MEMBERS + ["report"]

    @property
    def report(self) -> Value:
        return self.value.get("report")

    def member(self, name: str) -> Value:
        if name == "catalog":
            raise unsupported("an apply result's 'catalog'")
        return super().member(name)


class ResultSet(PlanValue):
    MEMBERS = "results count empty first ok ok_set error_set names targets to_data".split()
    METHODS = Registry()

    def __init__(self, results: Iterable[Result]) -> None:
        self.results = self.indexed = tuple(results)
        super().__init__(self.results)
        self.count = len(self.results)
        self.empty = not self.results
        self.first = next(iter(self.results), None)
        self.ok = all(each.ok for each in self.results)
        self.targets = tuple(each.target for each in self.results)
        self.names = tuple(each.name for each in self.targets)

    @property
    def ok_set(self) -> ResultSet:
        return ResultSet(each for each in self.results if each.ok)

    @property
    def error_set(self) -> ResultSet:
        return ResultSet(each for each in self.results if not each.ok)

    @property
    def to_data(self) -> tuple[Hash, ...]:
        return tuple(each.to_data for each in self.results)

    def find(self, name: str) -> Result | None:
        return next((each for each in self.results if each.target.name == name), None)

    def elements(self) -> Sequence[Result]:
        return self.results

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def identity(self) -> object:
        return self.results


def error_value(data: Hash) -> ObjectValue:
    return ObjectValue(built_in_type("error"), dict(data.items()))  # type: ignore[arg-type]


class PlanFailure(PuppetError):
    """A failure that a plan can catch. `data` has the `msg`, `kind`, `details` and `issue_code` of its `Error`."""

    data: Hash = EMPTY_HASH

    @staticmethod
    def of(message: str, kind: str | None = None, details: Hash | None = None, code: str | None = None) -> PlanFailure:
        made = PlanFailure(message)
        about = {"kind": kind or "bolt/plan-failure", "details": details or EMPTY_HASH, "issue_code": code}
        made.data = Hash({"msg": message, **about})
        return made

    def _moved(self, error: PuppetError) -> PlanFailure:
        moved = PlanFailure(*error.args)
        moved.data = self.data
        return moved

    def at(self, position: Position | None) -> PlanFailure:
        return self._moved(super().at(position))

    def within(self, *frames: Frame) -> PlanFailure:
        return self._moved(super().within(*frames))


def plain(value: Value, reveal: bool = False) -> Any:
    """A value as JSON can hold it. Secrets are redacted unless `reveal` is set."""
    if type(value) in ATOMS and (type(value) is not float or math.isfinite(value)):
        return value
    if isinstance(value, ARRAY):
        return [plain(item, reveal) for item in value]
    if type(value) is Hash:
        return {str(key): plain(item, reveal) for key, item in value.items()}
    if isinstance(value, (Result, ResultSet)):
        return plain(value.to_data, reveal)
    if type(value) is ObjectValue:
        return plain(value.given, reveal)
    return plain(value.unwrap(), reveal) if reveal and type(value) is Sensitive else str(value)
