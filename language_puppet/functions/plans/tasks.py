"""Tasks, as their files and metadata describe them."""

import posixpath
import re
from typing import NamedTuple

from language_puppet.errors import Position, PuppetError, did_you_mean, unsupported
from language_puppet.functions.plans.bundled import refuse_bundled
from language_puppet.functions.plans.executor import Job, Project
from language_puppet.functions.plans.values import PlanFailure
from language_puppet.hiera.formats import read_json
from language_puppet.interpreter.reader import InterpreterReader, type_from_text
from language_puppet.pcore.base import ANY
from language_puppet.pcore.mismatch import asserted, mismatch
from language_puppet.pcore.names import built_type
from language_puppet.values.model import ARRAY, ATOMS, EMPTY_HASH, Hash, Sensitive, Value, decode

_METHOD = "Enum[stdin, environment, both, powershell]"
_KNOWN = {
    "parameters": built_type("Hash[String, Hash]"),
    "implementations": built_type("Array[Hash]"),
    **dict.fromkeys(("files", "requirements"), built_type("Array[String]")),
    **dict.fromkeys(("name", "type"), built_type("String")),
    "input_method": built_type(_METHOD),
}


class Task(NamedTuple):
    name: str
    metadata: Hash
    implementations: tuple[Hash, ...]
    project: Project

    def checked(self, reader: InterpreterReader, given: Hash) -> Hash:
        """The parameters with their defaults, and with those that are sensitive marked so."""
        declared = self.metadata.get("parameters")
        values = dict(given.items())
        for name in values:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise PuppetError(f"'{name}' is not a valid name for a task's parameter")
            if declared is not None and name not in declared:
                raise PuppetError(f"the task {self.name} has no parameter '{name}'{did_you_mean(name, declared)}")
        for name, about in (declared or EMPTY_HASH).items():
            if values.get(name) is None and "default" in about:
                values[name] = about["default"]
            if about.get("sensitive") and values.get(name) is not None:
                values[name] = Sensitive(_revealed(values[name]))
            expected = type_from_text(reader, about["type"]) if about.get("type") else ANY
            if not expected.accepts(_revealed(value := values.get(name))):
                fault = mismatch(expected, value) if name in values else "needs a value"
                raise PuppetError(f"the task {self.name}: the parameter '{name}' {fault}")
        return Hash(values)

    def prepared(self, job: Job) -> Job | None:
        """With the first implementation that the target has the features for, if there is one."""
        features = {"shell", *job.target.features}
        fitting = [each for each in self.implementations if features.issuperset(each.get("requirements") or ())]
        if not fitting:
            return None
        chosen, module = fitting[0], self.name.partition("::")[0]
        method = chosen.get("input_method") or self.metadata.get("input_method") or "both"
        if method == "powershell":
            raise unsupported(f"the input method powershell, of the task {self.name},")
        names = [f"{module}/tasks/{chosen['name']}", *self.metadata.get("files", ()), *chosen.get("files", ())]
        files = {name.rstrip("/"): self._path(name) for name in names}
        return job._replace(files=files, program=names[0], input_method=method)

    def _path(self, name: str) -> str:
        module, mount, *rest = *name.rstrip("/").split("/"), ""
        if mount not in ("files", "lib", "scripts", "tasks") or {".", ".."} & set(rest):
            raise PuppetError(f"the task {self.name} names '{name}', which is not in files, lib, scripts or tasks")
        root, files = self.project.modules.get(module), self.project.files
        if not root:
            refuse_bundled("module", module)
        path = f"{root}/{name.partition('/')[2].rstrip('/')}"
        if not root or (files.entries(path) if name.endswith("/") else files.read(path)) is None:
            raise PuppetError(f"the task {self.name} needs '{name}', which is missing (a folder's name ends in '/')")
        return path


def _revealed(value: Value) -> Value:
    if type(value) is Sensitive:
        return _revealed(value.unwrap())
    if type(value) is Hash:
        return Hash.of((key, _revealed(item)) for key, item in value.items())
    return tuple(map(_revealed, value)) if isinstance(value, ARRAY) else value


def is_data(value: Value) -> bool:
    """Whether JSON can hold it, once its secrets are unwrapped."""
    return type(value) in ATOMS or built_type("Data").accepts(_revealed(value))


def _read_metadata(project: Project, path: str) -> Hash:
    text = decode(project.files.read(path) or b"{}").removeprefix("\ufeff")
    try:
        parts = [asserted("a task's metadata", built_type("Hash"), read_json(text, path))]
        for part in parts:
            for key, value in part.items():
                if key in _KNOWN and value is not None:
                    asserted(f"'{key}'", _KNOWN[key], value)
                    parts += value if key == "implementations" else value.values() if key == "parameters" else ()
    except PuppetError as error:
        raise error.at(Position(path)) from None
    return Hash({key: value for key, value in parts[0].items() if value is not None})


def find_task(project: Project, name: str) -> Task:
    module, _, base = name.partition("::")
    folder, base = f"{project.modules.get(module)}/tasks", base or "init"
    entries = (module in project.modules and project.files.entries(folder)) or ()
    own = [each for each in entries if posixpath.splitext(each)[0] == base and not each.endswith((".md", ".conf"))]
    if not own:
        if not entries:
            refuse_bundled("module", module)
        known = [f"{module}::{posixpath.splitext(each)[0]}".removesuffix("::init") for each in entries]
        raise PlanFailure.of(f"unknown task '{name}'{did_you_mean(name, known)}", "bolt/unknown-task")
    metadata = _read_metadata(project, f"{folder}/{base}.json")
    if metadata.get("remote"):
        raise unsupported(f"the remote task {name}")
    programs = tuple(Hash({"name": each}) for each in own if each != f"{base}.json")
    if "implementations" not in metadata and len(programs) != 1:
        raise PuppetError(f"the task {name} has {len(programs)} programs; it needs one, or a list of 'implementations'")
    implementations = metadata.get("implementations", programs)
    for each in implementations:
        if each.get("name") not in entries:
            raise PuppetError(f"the task {name} lacks its implementation '{each.get('name')}'")
    return Task(name, metadata, tuple(each for each in implementations if not each.get("remote")), project)
