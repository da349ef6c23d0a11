"""`file::*`: files on the machine that runs the plan."""

import posixpath
import re

from language_puppet.errors import PuppetError
from language_puppet.functions.plans.executor import Action, Job
from language_puppet.functions.plans.inventory import TargetInfo
from language_puppet.functions.plans.registry import FUNCTIONS, monadic
from language_puppet.functions.plans.state import get_plan
from language_puppet.interpreter.monad import Do, InterpreterMonad, ask, do
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.values.model import EMPTY_HASH, Hash, decode


def _find(name: str, reader: InterpreterReader) -> str | None:
    """An absolute path, or `module/name`: under the module's files if it is there, or else under the module."""
    module, _, rest = name.partition("/")
    root = reader.module_path(module)
    paths = [name] if name.startswith("/") else [f"{root}/files/{rest}", f"{root}/{rest}"] if root else []
    return next((posixpath.normpath(path) for path in paths if reader.files.exists(path)), None)


@do
def existing_file(name: str) -> Do[str]:
    if path := _find(name, (yield from ask)):
        return path
    raise PuppetError(f"there is no file '{name}'; give an absolute path, or 'module/name' for the module's files/name")


@monadic("file::read", "String[1]")
@do
def _read(_: Call, name: str) -> Do[str]:
    if (data := (yield from ask).files.read((yield from existing_file(name)))) is None:
        raise PuppetError(f"{name} is not a file that can be read")
    return decode(data)


@monadic("file::readable", "String[1]")
@do
def _readable(_: Call, name: str) -> Do[bool]:
    path, files = _find(name, (yield from ask)), (yield from get_plan).project.files
    try:
        return path is not None and (files.entries(path) is not None or files.read(path) is not None)
    except PuppetError:
        return False


monadic("file::exists", "String[1]")(lambda _, name: ask.map(lambda reader: _find(name, reader) is not None))
FUNCTIONS.pure("file::join", "String+")(lambda *parts: re.sub("/*\0/*", "/", "\0".join(parts)))


@do
def _change(action: Action, path: str, parameters: Hash) -> Do[None]:
    plan = yield from get_plan
    job = Job(action, path, TargetInfo("localhost", "local://localhost"), parameters, secrets=plan.secrets)
    if error := (yield from ask).plan_executor.perform([job], plan.project)[0].get("_error"):
        raise PuppetError(error["msg"])


@monadic("file::write", "String[1]", "String")
def _write(_: Call, path: str, content: str) -> InterpreterMonad[None]:
    return _change("write", path, Hash({"content": content}))


monadic("file::delete", "String[1]")(lambda _, path: _change("delete", path, EMPTY_HASH))
