"""`String(value, format)`."""

import base64
import re
from collections.abc import Callable
from functools import cmp_to_key, lru_cache
from typing import Any, NamedTuple

from language_puppet.binary_text import BinaryText
from language_puppet.errors import PuppetError
from language_puppet.pcore.base import ANY, BinaryType, DataType, written
from language_puppet.pcore.collections import ArrayType, HashType
from language_puppet.pcore.inference import Iterator, array_of, detailed_type
from language_puppet.pcore.objects import OBJECT, ObjectValue
from language_puppet.pcore.scalars import FloatType, NumericType
from language_puppet.regexp import Regexp
from language_puppet.values import text
from language_puppet.values.comparison import sign
from language_puppet.values.model import (
    ARRAY,
    ATOMS,
    DEFAULT,
    Binary,
    Hash,
    Keyword,
    ResourceReference,
    Symbol,
    Value,
)
from language_puppet.values.numbers import whole
from language_puppet.values.sprintf import sprintf
from language_puppet.values.uri import Uri

_FORMAT = re.compile(r"%([\s\[+#0{<(|-]*)([1-9][0-9]*)?(?:\.([0-9]+))?([a-zA-Z])")
_BRACKETS = {"[": "[]", "{": "{}", "(": "()", "<": "<>", "|": "||"}
_RANKS = {"Struct": 1, "Hash": 2, "Tuple": 3, "Array": 4, "Pattern": 10, "Enum": 11, "String": 12}


class Format(NamedTuple):
    letter: str
    flags: str = ""
    width: str = ""
    precision: str = ""
    separator: str | None = None
    key_separator: str | None = None
    elements: Formats | None = None

    @property
    def alt(self) -> bool:
        return "#" in self.flags

    def printed(self, value: Value, letter: str = "s") -> str:
        return sprintf(f"%{self.flags}{self.width}{self.precision and '.'}{self.precision}{letter}", value)

    def padded(self, word: str) -> str:
        return self._replace(flags="-" * ("-" in self.flags)).printed(word)

    def brackets(self, usual: str) -> tuple[str, str]:
        pair = next((_BRACKETS[flag] for flag in self.flags if flag in _BRACKETS), "" if " " in self.flags else usual)
        return pair[:1], pair[1:]

    def choose(self, subject: str, ways: dict[str, Callable[[], str]]) -> str:
        for letters, way in ways.items():
            if self.letter in letters:
                return way()
        raise PuppetError(f"%{self.letter} is no format for {subject}; use one of the letters {''.join(ways)}")


Formats = dict[DataType, Format]
_ELEMENTS: Formats = {ANY: Format("p")}
_USUAL: Formats = {
    OBJECT: Format("p"),
    FloatType(): Format("f"),
    NumericType(): Format("d"),
    ArrayType(): Format("a", elements=_ELEMENTS),
    HashType(): Format("h", elements=_ELEMENTS),
    BinaryType(): Format("B"),
    ANY: Format("s"),
}


class _Indent(NamedTuple):
    level: int = 0
    is_first: bool = True
    is_on: bool = False

    @property
    def padding(self) -> str:
        return "  " * self.level

    def opening(self, form: Format) -> str:
        return f"\n{self.padding}" if (form.alt or self.is_on) and self.level and not self.is_first else ""


def formatted(value: Value, formats: Value = DEFAULT) -> str:
    if formats is DEFAULT:
        return str(value) if type(value) is int or isinstance(value, DataType) else _text(value, _USUAL, _Indent())
    if type(formats) is str and type(value) in ATOMS:
        return _in_form(value, _read(formats), {}, _Indent())
    if isinstance(formats, str):
        subject = (
            ArrayType() if isinstance(value, ARRAY) else HashType() if type(value) is Hash else detailed_type(value)
        )
        formats = {subject: formats}
    return _text(value, _merged(_USUAL, _read_all(formats)) or {}, _Indent())


def _read_all(formats: Any) -> Formats:
    return {subject: _read(each) for subject, each in formats.items()}


def _read(given: Value) -> Format:
    if type(given) is Hash:
        elements = _read_all(given["string_formats"]) if "string_formats" in given else None
        separators = given.get("separator"), given.get("separator2")
        return Format(*_read(given.get("format", ""))[:4], *separators, elements)
    return _parsed(given)


@lru_cache(maxsize=256)
def _parsed(given: str) -> Format:
    found = _FORMAT.fullmatch(given)
    if not found or len(set(found[1])) < len(found[1]) or len(_BRACKETS.keys() & found[1]) > 1:
        raise PuppetError(f"'{given}' is not a format: write %<flags><width>.<precision><letter>, with each flag once")
    return Format(found[4], found[1], found[2] or "", found[3] or "")


def _merged(lower: Formats | None, higher: Formats | None) -> Formats | None:
    if lower is None or higher is None:
        return higher if lower is None else lower
    merged = {key: each for key, each in lower.items() if not any(wide != key and wide.covers(key) for wide in higher)}
    for key, each in higher.items():
        merged[key] = each._replace(elements=_merged(merged[key].elements if key in merged else None, each.elements))
    return merged


def _narrower_first(left: DataType, right: DataType) -> int:
    if order := sign(left.covers(right), right.covers(left)):
        return order
    if left.name in _RANKS and right.name in _RANKS:
        return sign(_RANKS[left.name], _RANKS[right.name])
    return sign(str(left), str(right))


def _text(value: Value, formats: Formats, indent: _Indent) -> str:
    if type(value) is Iterator:
        value = array_of(value.items)
    kind = detailed_type(value)
    subjects = [subject for subject in formats if subject.covers(kind)]
    form = formats[min(subjects, key=cmp_to_key(_narrower_first))] if subjects else Format("s")
    return _in_form(value, form, formats, indent)


def _in_form(value: Value, form: Format, formats: Formats, indent: _Indent) -> str:
    if isinstance(value, ARRAY):
        return form.choose("an Array", {"asp": lambda: _array(value, form, formats, indent)})
    if type(value) is Hash:
        return form.choose(
            "a Hash",
            {
                "hsp": lambda: _hash(value, form, formats, indent),
                "a": lambda: _text(tuple(value.items()), formats, indent),
            },
        )
    if type(value) is ObjectValue:
        level = indent.level if form.alt or indent.is_on else None
        return form.choose("an Object", {"p": lambda: _object(value, level), "sq": lambda: str(value)})
    if isinstance(value, str):
        return _string(value, form)
    if isinstance(value, (DataType, ResourceReference)):
        return form.choose(
            "a Type", {"s": lambda: form.printed(f'"{value}"' if form.alt else value), "p": lambda: form.printed(value)}
        )
    if type(value) in _SCALARS:
        return form.choose(detailed_type(value).name, _SCALARS[type(value)](value, form))
    return form.printed(value, form.letter)


def _element(value: Value, form: Format, formats: Formats, indent: _Indent) -> str:
    is_container = _is_collection(value) or type(value) is ObjectValue
    return _text(value, formats if is_container else form.elements or _ELEMENTS, indent)


def _is_collection(value: Value) -> bool:
    return isinstance(value, ARRAY) or type(value) is Hash


def _array(items: Value, form: Format, formats: Formats, indent: _Indent) -> str:
    inner = _Indent(indent.level + 1, False, form.alt)
    texts = [_element(item, form, formats, inner) for item in items]
    runs = [0]
    for item, piece in zip(items, texts):
        runs = [*runs, 0] if _is_collection(item) else [*runs[:-1], runs[-1] + len(piece)]
    one_a_line = form.alt and bool(form.width) and max(runs) > int(form.width)
    opener, closer = form.brackets("[]")
    result = indent.opening(form) + opener
    for place, (item, piece) in enumerate(zip(items, texts)):
        if not place:
            result += " " * (one_a_line and not _is_collection(item))
        else:
            result += ", " if form.separator is None else form.separator
            if not _is_collection(item) and (one_a_line or (form.alt and _is_collection(items[place - 1]))):
                result = f"{result if result.endswith(chr(10)) else result.rstrip()}\n{inner.padding}"
        result = (result.rstrip() if result.endswith(" ") and piece.startswith("\n") else result) + piece
    return result + closer


def _hash(entries: Hash, form: Format, formats: Formats, indent: _Indent) -> str:
    inner = _Indent(indent.level + 1)
    separator = ", " if form.separator is None else form.separator
    arrow = " => " if form.key_separator is None else form.key_separator
    lines = [arrow.join(_element(side, form, formats, inner) for side in pair) for pair in entries.items()]
    opener, closer = form.brackets("{}")
    if not form.alt:
        return indent.opening(form) + opener + separator.join(lines) + closer
    separator = (separator if separator.endswith("\n") else separator.rstrip()) + "\n"
    body = separator.join(inner.padding + line for line in lines)
    return f"{indent.opening(form)}{opener}\n{body}\n{indent.padding}{closer}"


def _object(value: Value, level: int | None) -> str:
    """As code; with a `level`, a line for each attribute."""
    if level is None:
        return written(value)
    if type(value) is ObjectValue:
        return f"{value.type.name}({_object(value.given, level)})"
    if type(value) is Hash:
        brackets = "{}"
        lines = [f"{written(key)} => {_object(item, level + 1)}" for key, item in value.items()]
    elif isinstance(value, ARRAY) and (
        sum(len(written(item)) for item in value) >= 100 - 2 * level
        or any(item and not isinstance(item, (str, int, float)) for item in value)
    ):
        brackets, lines = "[]", [_object(item, level + 1) for item in value]
    else:
        return written(value)
    return brackets[0] + ",".join(f"\n{'  ' * (level + 1)}{line}" for line in lines) + f"\n{'  ' * level}{brackets[1]}"


def _string(value: str, form: Format) -> str:
    def changed(change: Callable[[str], str]) -> Callable[[], str]:
        return lambda: form.padded(text.quoted(change(value))) if form.alt else form.printed(change(value))

    ways = {"s": lambda: form.printed(value), "p": lambda: form.padded(text.quoted(value, form.alt))}
    changes = (text.capitalize, text.capitalize_segments, str.upper, text.downcase, text.strip)
    return form.choose("a String", ways | dict(zip("cCudt", map(changed, changes))))


Ways = dict[str, Callable[[], str]]


def _words(form: Format, **words: str) -> Ways:
    """Each is a word and its other form, which `#` asks for, with a bar between."""
    return {letters: lambda word=word: form.padded(word.split("|")[-form.alt]) for letters, word in words.items()}  # type: ignore[misc]


def _as_number(value: Any, form: Format) -> Ways:
    return {
        "dxXobB": lambda: form.printed(whole(value), form.letter),
        "eEfgGaA": lambda: form.printed(float(value), form.letter),
    }


def _boolean(value: bool, form: Format) -> Ways:
    word, answer = ("true", "yes") if value else ("false", "no")
    cases = {"t": word, "T": word.capitalize(), "y": answer, "Y": answer.capitalize()}
    return _as_number(value, form) | _words(form, sp=word, **{key: f"{each}|{each[0]}" for key, each in cases.items()})


def _number(value: Any, form: Format) -> Ways:
    def quoted(word: str) -> str:
        return form.printed(f'"{word}"' if form.alt else word)

    ways = _as_number(value, form) | {"p": lambda: form.printed(value), "s": lambda: quoted(text.interpolated(value))}
    return ways | ({"c": lambda: quoted(sprintf("%c", value))} if type(value) is int else {})


def _binary(value: Binary, form: Format) -> Ways:
    def shown(word: str) -> str:
        return form.printed(word, "p" if form.alt else "s")

    def as_text() -> str:
        try:
            return shown(BinaryText.of(value.data) if form.alt else value.data.decode())
        except UnicodeDecodeError:
            raise PuppetError("this Binary is not valid UTF-8, so %s cannot show it") from None

    return {
        "s": as_text,
        "p": lambda: f'Binary("{form.printed(value)}")',
        "b": lambda: shown("".join(f"{line}\n" for line in re.findall(".{1,60}", str(value)))),
        "B": lambda: shown(str(value)),
        "u": lambda: shown(base64.urlsafe_b64encode(value.data).decode()),
        "t": lambda: shown("Binary"),
        "T": lambda: shown("BINARY"),
    }


def _quotable(plain: str, code: str, form: Format) -> Ways:
    return {"s": lambda: form.printed(text.quoted(plain) if form.alt else plain), "p": lambda: form.printed(code)}


_SCALARS: dict[type, Callable[[Any, Format], Ways]] = {
    type(None): lambda _, form: _words(
        form, n="nil|null", u="undef|undefined", dxXobBeEfgGaA="NaN", v="n/a", V="N/A", s='|""', p='undef|"undef"'
    ),
    Keyword: lambda _, form: _words(form, dsp='default|"default"', D='Default|"Default"'),
    bool: _boolean,
    int: _number,
    float: _number,
    Binary: _binary,
    Symbol: lambda value, _: {"s": lambda: str(value), "p": lambda: text.quoted(str(value)), "q": lambda: f":{value}"},
    Regexp: lambda value, form: _quotable(value.pattern, str(value), form),
    Uri: lambda value, form: _quotable(str(value), f"URI({text.quoted(str(value))})", form),
}
