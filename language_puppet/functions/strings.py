"""Functions on strings."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from language_puppet.binary_text import joined, marked_like
from language_puppet.errors import PuppetError
from language_puppet.functions.control import passed_on
from language_puppet.functions.registry import legacy, monadic, pure
from language_puppet.interpreter.monad import InterpreterMonad
from language_puppet.interpreter.reader import Call
from language_puppet.pcore.base import DataType
from language_puppet.pcore.inference import array_of, items_of
from language_puppet.pcore.mismatch import described
from language_puppet.pcore.scalars import PatternType, RegexpType
from language_puppet.pcore.unions import VariantType
from language_puppet.regexp import Regexp, escape
from language_puppet.values import patterns, text
from language_puppet.values.model import ARRAY, NUMBER, Hash, Sensitive, Value, flatten
from language_puppet.values.sprintf import sprintf
lazy from language_puppet.values.scanf import scanf


def _keeping_mark(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda word: marked_like(word, change(word))


def _each_string(change: Callable[[str], str], value: Value) -> Value:
    if isinstance(value, str):
        return change(value)
    if type(value) in NUMBER:
        return value
    if isinstance(value, DataType):
        raise PuppetError(f"a string, a number or an array of them is needed here, but got {described(value)}")
    return tuple(change(item) if isinstance(item, str) else item for item in array_of(items_of(value) or ()))


def _deeply(change: Callable[[str], str], value: Value) -> Value:
    if isinstance(value, ARRAY):
        return tuple(_deeply(change, item) for item in value)
    if type(value) is Hash:
        return Hash.of(_deeply(change, tuple(value.items())))
    if not isinstance(value, str) and type(value) not in NUMBER:
        raise PuppetError(
            f"only strings, numbers, and arrays and hashes of them can change case, but got {described(value)}"
        )
    return change(value) if isinstance(value, str) else value


_CHANGES: dict[str, Callable[[str], str]] = {
    "camelcase": lambda word: "".join(map(text.capitalize, word.split("_"))),
    "capitalize": text.capitalize,
    "chomp": text.chomp,
    "chop": lambda word: word[: -2 if word.endswith("\r\n") else -1],
    "lstrip": text.lstrip,
    "rstrip": text.rstrip,
    "strip": text.strip,
}
for _name, _change in _CHANGES.items():
    pure(_name, "Variant[String, Numeric, Iterable[Variant[String, Numeric]]]")(
        partial(_each_string, _keeping_mark(_change))
    )
pure("upcase", "Any")(partial(_deeply, _keeping_mark(str.upper)))
pure("downcase", "Any")(partial(_deeply, _keeping_mark(text.downcase)))


def _regexp(pattern: Value) -> Regexp:
    if isinstance(pattern, DataType):
        pattern = getattr(pattern.resolved(), "pattern", None) or ""
    return Regexp(pattern) if isinstance(pattern, str) else pattern


@pure("split", "Variant[String, Sensitive[String]]", "Variant[String, Regexp, Type[Regexp]]")
def _split(subject: Value, separator: Value) -> Value:
    if type(subject) is Sensitive:
        return Sensitive(_split(subject.unwrap(), separator))
    return tuple(patterns.split(subject, _regexp(separator)))


_SUBJECT = "Variant[String, Array[String]]"
_REPLACEMENT = "Variant[String, Hash[String, String]]"


@pure("regsubst", _SUBJECT, "Variant[Regexp, Type[Regexp]]", _REPLACEMENT, "Pattern[/^G?$/]?")
@pure("regsubst", _SUBJECT, "String", _REPLACEMENT, "Optional[Pattern[/^[GEIM]*$/]]?", "Enum['N', 'E', 'S', 'U']?")
def _regsubst(subject: Value, pattern: Value, replacement: Value, flags: str | None = "", _encoding: str = "") -> Value:
    if isinstance(pattern, DataType):  # Puppet takes this one's source as plain text
        pattern = Regexp(escape(_regexp(pattern).pattern))
    elif isinstance(pattern, str):
        pattern = Regexp(pattern, "".join(option for flag, option in zip("IME", "imx") if flag in (flags or "")))
    return _each_string(lambda each: patterns.substitute(each, pattern, replacement, "G" in (flags or "")), subject)


@pure("match", _SUBJECT, "Any")
def _match(subject: Value, pattern: Value) -> Value:
    if not isinstance(subject, str):
        return tuple(_match(each, pattern) for each in subject)
    pattern = pattern.resolved() if isinstance(pattern, DataType) else pattern
    if isinstance(pattern, (str, Regexp)):
        return _regexp(pattern).search(subject)
    if isinstance(pattern, (PatternType, VariantType)) or (isinstance(pattern, RegexpType) and pattern.pattern):
        pattern = pattern.arguments()
    if not isinstance(pattern, ARRAY):
        raise PuppetError(f"match() needs a regular expression, but got {described(pattern)}")
    return next(filter(None, (_match(subject, each) for each in pattern)), None)


@pure("sprintf", "Any+")
def _sprintf(*arguments: Any) -> str:
    if not isinstance((values := legacy(arguments))[0], str):
        raise PuppetError(f"sprintf() needs a format first, but got {described(values[0])}")
    return sprintf(*values)


@monadic("scanf", "String", "String", block="*?")
def _scanf(call: Call, subject: str, template: str) -> InterpreterMonad[Value]:
    return passed_on(call, scanf(subject, template))


@pure("shellquote", "Any*")
def _shellquote(*words: Value) -> str:
    return joined([_shell_word(word) for word in flatten(legacy(words))], " ")


def _shell_word(word: Value) -> str:
    if not isinstance(word, str):
        raise PuppetError(f"shellquote() needs strings, but got {described(word)}")
    if re.fullmatch(r"[a-zA-Z0-9@%_+=:,./-]+", word):
        return word
    escaped = re.sub(r'[!"`$\\]', r"\\\g<0>", word)
    return joined(("'", word, "'") if escaped != word and "'" not in word else ('"', marked_like(word, escaped), '"'))
