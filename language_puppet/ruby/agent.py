"""Modules' resource types, run as an agent runs them before it applies a catalog."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from language_puppet.catalog.native import RELATIONSHIPS, PuppetTypeMethods
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Abort, InterpreterMonad, pure
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.resources import type_methods
from language_puppet.interpreter.state import InterpreterState
from language_puppet.ruby.worker import Worker
from language_puppet.values.model import Hash, Sensitive, Value

_SHIM = os.path.join(os.path.dirname(__file__), "shim", "agent.rb")
Find = Callable[[str, str], RIdentifier | None]


class Unknown(NamedTuple):
    """A rule of a module's type that cannot be run here, so that the graph may lack its edges."""

    resource: RIdentifier
    rule: str
    reason: str


class _Finder(NamedTuple):
    """Ruby's `catalog.resource`, in the shape of a lambda."""

    number_of: Callable[[str, str], int | None]
    fewest: int = 2
    most: float = 2

    def __call__(self, type_name: str, title: str) -> InterpreterMonad[Value]:
        return pure(self.number_of(type_name, title))


class ModuleRules:
    """Serves one catalog. Each answer is rows that begin with a resource. Ruby starts only for a module's type."""

    def __init__(self, reader: InterpreterReader, state: InterpreterState, is_windows: bool, find: Find) -> None:
        self._reader, self._state, self._is_windows = reader, state, is_windows
        finder: Any = _Finder(lambda *name: self._numbers.get(find(*name)))
        self._call = Call(block=finder)
        self._worker: Worker | None = None
        self._rids: list[RIdentifier] = []
        self._numbers: dict[RIdentifier | None, int] = {}
        self._runnable: list[RIdentifier] = []
        self.unknown: list[Unknown] = []

    def add(self, resources: Sequence[Resource]) -> list[Any]:
        """Gives the munged values of each one's key attributes, where they are known."""
        is_first, rids = not self._rids, [each.rid for each in resources]
        methods = {name: type_methods(self._reader, name) for name in dict.fromkeys(rid.itype for rid in rids)}
        faults = {name: self._load(each) for name, each in methods.items() if each.ruby_type}
        self.unknown += [Unknown(rid, "rules", fault) for rid in rids if (fault := faults.get(rid.itype))]
        self._runnable += [rid for rid in rids if faults.get(rid.itype) == ""]
        self._numbers |= {rid: number for number, rid in enumerate(rids, len(self._rids))}
        self._rids += rids
        if is_first:
            self._rows("agent_start", self._is_windows)
        names = {name: "" if faults.get(name) else each.name for name, each in methods.items()}
        return self._rows("agent_add", self._worker and [_entry(names[each.rid.itype], each) for each in resources])

    def generated(self, first: RIdentifier) -> list[Any]:
        """By resources from `first` on: a type, a title, attributes, and whether it comes before its maker."""
        return self._rows("agent_generate", self._numbers[first])

    def relationships(self) -> list[Any]:
        """The kind of rule, and the other resource."""
        return [(rid, kind, self._rids[other]) for rid, kind, other in self._rows("agent_relate") if other is not None]

    def _load(self, methods: PuppetTypeMethods) -> str:
        """Why the type cannot be run, if so."""
        path, source, worker = methods.ruby_type
        try:
            worker.twin().ask("agent_type", path, source, methods.name)
        except (Abort, PuppetError) as fault:
            return _message(fault)
        self._worker = worker.twin()
        return ""

    def _rows(self, operation: str, *arguments: Value) -> list[Any]:
        if not self._worker:
            return []
        try:
            (rows, unknown), _ = self._worker.request(
                self._reader, self._state, self._call, operation, _SHIM, str, arguments
            )
        except (Abort, PuppetError) as fault:
            self.unknown += [Unknown(rid, "rules", _message(fault)) for rid in self._runnable]
            self._worker = None
            return []
        self.unknown += [Unknown(self._rids[number], rule, reason) for number, rule, reason in unknown]
        return [(self._rids[number], *rest) for number, *rest in rows]


def _message(fault: Abort | PuppetError) -> str:
    return (fault.error if isinstance(fault, Abort) else fault).message.partition("\n")[0]


def _entry(type_name: str, resource: Resource) -> Value:
    """An agent takes a Sensitive attribute out of its wrapper."""
    if not type_name:
        return "component", str(resource.rid), Hash({})
    given = {
        name: value.unwrap() if type(value := binding.value) is Sensitive else value
        for name, binding in resource.bindings.items()
        if name not in RELATIONSHIPS
    }
    return type_name, resource.rid.iname, Hash(given)
