"""Strings, paths and quoting."""

import re
from collections.abc import Callable

from language_puppet.binary_text import BinaryText
from language_puppet.functions.stdlib.registry import NEWER, OLDER
from language_puppet.regexp import escape
from language_puppet.values.model import Value
from language_puppet.values.text import ruby_text

older, newer = OLDER.pure, NEWER.pure
_PLAIN = r"Pattern[/\A[^\0]*\z/]"
_ASCII = r"Pattern[/\A[[:ascii:]]*\z/]"
_AFFIXES = "Variant[String[1], Array[String[1], 1]]"


def _each(change: Callable[[str], str]) -> Callable[[Value], Value]:
    return lambda value: (
        change(value)
        if isinstance(value, str)
        else tuple(change(item) if isinstance(item, str) else item for item in value)
    )


older("dos2unix", "String")(lambda text: text.replace("\r\n", "\n"))
older("unix2dos", "String")(lambda text: re.sub(r"\r*\n", "\r\n", text))
older("regexpescape", "Variant[String, Array]")(_each(escape))
older("swapcase", f"Variant[{_ASCII}, Array[Variant[{_ASCII}, Numeric]]]")(_each(str.swapcase))
newer("stdlib::start_with", "String", _AFFIXES)(
    lambda text, starts: text.startswith(starts if isinstance(starts, str) else tuple(starts))
)
newer("stdlib::end_with", "String", _AFFIXES)(
    lambda text, ends: text.endswith(ends if isinstance(ends, str) else tuple(ends))
)


@older("squeeze", "Variant[String, Array[String]]", r"Pattern[/\A([^-^\\]+|[-^])\z/]?")
def _squeeze(value: Value, characters: str = "") -> Value:
    repeated = re.compile(f"([{re.escape(characters)}])\\1+" if characters else r"(.)\1+", re.DOTALL)
    return _each(lambda text: repeated.sub(r"\1", text))(value)


@older("basename", _PLAIN, r"Pattern[/\A[^*\0\/]*\z/]?")
def _basename(path: str, ending: str = "") -> str:
    name = path.rstrip("/").rpartition("/")[2] or path[:1]
    return name.removesuffix(ending) or name


@older("dirname", r"Pattern[/\A[^\0]+\z/]")
def _dirname(path: str) -> str:
    folder = path.strip("/").rpartition("/")[0].rstrip("/")
    return "/" + folder if path[0] == "/" else folder or "."


@newer("stdlib::extname", _PLAIN)
def _extname(path: str) -> str:
    _, dot, ending = _basename(path).lstrip(".").rpartition(".")
    return dot + ending if dot else BinaryText("")  # as Ruby marks it


@newer("stdlib::shell_escape", "Data")
def _shell_escape(value: Value) -> str:
    return re.sub(r"[^A-Za-z0-9_\-.,:+/@\n]", r"\\\g<0>", ruby_text(value)).replace("\n", "'\n'") or "''"


older("shell_join", "Array[Data]")(lambda words: " ".join(map(_shell_escape, words)))


@older("shell_split", r"""Pattern[/\A[^'"\\\0]*\z/]""")
def _shell_split(text: str) -> tuple[str, ...]:
    """Ruby marks a word as raw bytes unless a character in it needs UTF-8."""
    return tuple(BinaryText(word) if word.isascii() else word for word in re.findall(r"\S+", text, re.ASCII))


newer("stdlib::batch_escape", "Data")(
    lambda value: '"' + re.sub(r"[$\\]", r"\\\g<0>", ruby_text(value)).replace('"', '""') + '"'
)
newer("stdlib::powershell_escape", "Data")(
    lambda value: re.sub(r"[ '`|\n$]", r"`\g<0>", ruby_text(value)).replace('"', '\\`"')
)


@newer("stdlib::xml_encode", "String", "Enum[text, 'attr']?")
def _xml_encode(text: str, place: str = "text") -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text if place == "text" else '"' + text.replace('"', "&quot;").replace("'", "&apos;") + '"'
