"""A plan and its apply blocks see one set of modules, but each has functions and a syntax of its own."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from language_puppet.catalog.native import PuppetTypeMethods
from language_puppet.environment.loader import Loader
from language_puppet.errors import Position, unsupported
from language_puppet.functions import CORE
from language_puppet.functions.plans import find_function
from language_puppet.functions.plans.bundled import refuse_bundled
from language_puppet.functions.plans.registry import FUNCTIONS
from language_puppet.functions.plans.running import PLAN, Plan
from language_puppet.functions.plans.values import PlanValue, plain, plan_type
from language_puppet.hiera.config import Config, Layer
from language_puppet.hiera.formats import DataFile
from language_puppet.interpreter.closures import PuppetFunction
from language_puppet.interpreter.monad import Stepped
from language_puppet.interpreter.reader import OLDER_API, Call, Function, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import DataType
from language_puppet.syntax.source import Source
from language_puppet.values.model import ARRAY, Hash, Value, from_python, mapped_hash

_READING_THE_CLOCK = ("new", "strftime", "time")


class ApplyLoader(Loader):
    in_apply = True

    def _manifests(self) -> list[str]:
        return []

    def _data_type(self, name: str) -> DataType | None:
        if not (found := plan_type(name) or super()._data_type(name)):
            refuse_bundled("data type", name)
        return found

    def _function(self, name: str) -> Function | None:
        if not (found := find_function(name, self.in_apply) or super()._function(name)):
            refuse_bundled("function", name)
        return found

    def _native_type(self, name: str) -> PuppetTypeMethods | None:
        if not (found := super()._native_type(name)):
            refuse_bundled("resource type", name)
        return found

    def _hiera_config(self, layer: Layer, module: str | None) -> Config | None:
        """A project is a module too, but its data is already the environment's."""
        is_project = self.layout.modules.get(module or "") == self.layout.directory
        return None if is_project else super()._hiera_config(layer, module)


class PlanLoader(ApplyLoader):
    in_apply = False

    def _data_file(self, path: str, form: str) -> DataFile | None:
        """A `plan_hierarchy` stands in for the hierarchy beside it."""
        file = super()._data_file(path, form)
        if not (path.endswith("/hiera.yaml") and file and type(file.value) is Hash and "plan_hierarchy" in file.value):
            return file
        return file._replace(value=file.value.merged(Hash({"hierarchy": file.value["plan_hierarchy"]})))

    def _parse(self, path: str, data: bytes, parser: str = "parse_manifest") -> tuple[Any, Source]:
        roots = [self.layout.directory, *self.layout.modules.values()]
        is_plan_code = path.startswith(tuple(f"{root}/{each}/" for root in roots for each in ("plans", "functions")))
        return super()._parse(path, data, "parse_plan" if is_plan_code and parser == "parse_manifest" else parser)

    def _function(self, name: str) -> Any:
        if name.startswith(PLAN):
            return self._plan(name.removeprefix(PLAN))
        found = super()._function(name)
        if found and name.removeprefix(OLDER_API) in _READING_THE_CLOCK:
            return _Timely(found)
        is_ours = name.removeprefix(OLDER_API) in FUNCTIONS or name in CORE or isinstance(found, PuppetFunction)
        if is_ours or not found:
            return found
        return _Undisturbed(found, writes_json=bool(re.fullmatch("(stdlib::)?to_json(_pretty)?", name)))

    def _plan(self, name: str) -> Plan | None:
        module, _, rest = name.partition("::")
        if module not in self.layout.modules or not re.fullmatch(r"\w+(::\w+)*", name) or rest == "init":
            return None
        path = f"{self.layout.modules[module]}/plans/{rest.replace('::', '/') or 'init'}"
        if definition := self.manifests.sole_definition("plan", name, module, f"{path}.pp"):
            return Plan(definition.node, definition.source)  # type: ignore[arg-type]
        if self.files.exists(f"{path}.yaml"):
            raise unsupported(f"the YAML plan {name}", Position(f"{path}.yaml"))
        return None

    def known_names(self, kind: str, near: str) -> Iterable[str]:
        if kind != "plan":
            return [*super().known_names(kind, near), *(FUNCTIONS if kind == "function" else ())]
        return [
            f"{module}::{path[len(f'{root}/plans/') : -3].replace('/', '::')}".removesuffix("::init")
            for module, root in self.layout.modules.items()
            for path in self.files.glob(f"{root}/plans/**/*.pp")
        ]


class _Timely(NamedTuple):
    """A compile takes place at one moment, but time goes on in a plan, which may be waiting for a deadline."""

    inner: Function

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        return self.inner.call(reader._replace(now=reader.plan_executor.now()), state, site, arguments)

    def declared_result(self, *arguments: Any) -> DataType | None:
        return self.inner.declared_result(*arguments)


class _Undisturbed(NamedTuple):
    """A function that may be in Ruby. The worker serves one call at a time, even if that calls `run_task`."""

    inner: Function
    writes_json: bool

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        with reader.plan_executor.undisturbed():
            return self.inner.call(reader, state, site, _as_data(tuple(arguments)) if self.writes_json else arguments)

    def declared_result(self, *arguments: Any) -> DataType | None:
        return self.inner.declared_result(*arguments)


def _as_data(value: Value) -> Value:
    """In Bolt, results and targets know their own JSON."""
    if isinstance(value, PlanValue):
        return from_python(plain(value))
    if type(value) is Hash:
        return mapped_hash(_as_data, value.items())
    return tuple(map(_as_data, value)) if isinstance(value, ARRAY) else value
