"""Functions that read modules' files and render templates."""

import re
from collections.abc import Iterable
from functools import partial

from language_puppet.binary_text import joined
from language_puppet.errors import PuppetError
from language_puppet.functions.registry import legacy, monadic
from language_puppet.interpreter.monad import Do, InterpreterMonad, answer, ask, do
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.values.model import Binary, Hash, Value, decode, flatten
from language_puppet.values.text import ruby_text


def find_in_modules(reader: InterpreterReader, folder: str, names: Iterable[str]) -> str | None:
    """The first that exists. Each is an absolute path, or `module/name` within the module's `folder`."""
    for name in names:
        module, _, rest = name.partition("/")
        root = reader.module_path(module) if rest else None
        path = name if name.startswith("/") else root and f"{root}/{folder}/{rest}"
        if path and (reader.files.has_code if folder == "templates" else reader.files.exists)(path):
            return path
    return None


def _existing(reader: InterpreterReader, folder: str, *names: str) -> str:
    if path := find_in_modules(reader, folder, names):
        return path
    raise PuppetError(
        f"there is no {folder.removesuffix('s')} {' or '.join(map(repr, names))}; "
        f"'module/name' means the module's {folder}/name"
    )


def _content(names: Iterable[str], reader: InterpreterReader) -> bytes:
    if (data := reader.files.read(path := _existing(reader, "files", *names))) is None:
        raise PuppetError(f"{path} is not a file that can be read")
    return data


def _find(folder: str, _: Call, *names: Value) -> InterpreterMonad[Value]:
    return ask.map(lambda reader: find_in_modules(reader, folder, flatten(names)))


for _parameter in ("String*", "Array[String]"):
    monadic("find_file", _parameter)(partial(_find, "files"))
    monadic("find_template", _parameter)(partial(_find, "templates"))
    monadic("module_directory", _parameter)(
        lambda _, *names: ask.map(lambda reader: next(filter(None, map(reader.module_path, flatten(names))), None))
    )
monadic("file", "String+")(
    lambda _, *names: ask.map(partial(_content, names)).map(lambda data: decode(data).removeprefix("\ufeff"))
)
monadic("binary_file", "String")(lambda _, name: ask.map(partial(_content, [name])).map(Binary))


def _timed(path: str, render: InterpreterMonad[Value]) -> InterpreterMonad[Value]:
    return InterpreterMonad(lambda reader, state: reader.timed("template", path, render.step, reader, state))


_ARGUMENTS = r"Hash[Pattern[/^\w+$/], Any]?"


@monadic("epp", "String", _ARGUMENTS, returns="Variant[String, Sensitive[String]]")
@do
def _epp(call: Call, name: str, arguments: Hash | None = None) -> Do[Value]:
    """It sees its arguments and the variables of the node and the top, but not the caller's."""
    reader = yield from ask
    is_complete = name.endswith(".epp") or (name.startswith("/") and reader.files.exists(name))
    text = reader.template_loader(name := name if is_complete else f"{name}.epp")
    template = answer(reader.epp_template(path := _existing(reader, "templates", name) if text is None else name, text))
    return (yield from _timed(path, template.render(arguments, True, call.position)))


@monadic("inline_epp", "String", _ARGUMENTS, returns="Variant[String, Sensitive[String]]")
@do
def _inline_epp(call: Call, text: str, arguments: Hash | None = None) -> Do[Value]:
    def placed_at_call(error: PuppetError) -> InterpreterMonad[Value]:
        if error.position and not error.position.file:
            error = PuppetError(
                f"in line {error.position.line} of the template: {error.message}", call.position, error.kind
            )
        raise error

    render = ask.bind(lambda reader: answer(reader.epp_template("", text)).render(arguments, False, call.position))
    return (yield from _timed("", render.catch(placed_at_call)))


@do
def _erb(is_inline: bool, call: Call, *given: Value) -> Do[str]:
    reader, texts = (yield from ask), []
    for each in legacy(given):
        text = each if is_inline else reader.template_loader(each)
        path = _existing(reader, "templates", each) if text is None else ""
        texts.append((yield from _timed(path, reader.compute_template(path, text, call))))
    return texts[0] if len(texts) == 1 else joined(texts)


monadic("template", "String+")(partial(_erb, False))
monadic("inline_template", "Optional[String]+")(partial(_erb, True))


@monadic("generate", "String", "Any*")
def _generate(_: Call, program: str, *arguments: Value) -> InterpreterMonad[str]:
    if not re.fullmatch(r"/[-/\w.+]+", program, re.ASCII) or ".." in program:
        raise PuppetError(
            f"generate() needs an absolute path of letters, digits and '-_.+', without '..', but got '{program}'"
        )
    return ask.map(lambda reader: answer(reader.generate([program, *map(ruby_text, flatten(legacy(arguments)))])))
