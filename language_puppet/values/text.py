"""Values as text: as Puppet interpolates them, and as Ruby's `to_s` and `inspect` give them."""

import math
import re
import string
import unicodedata

from language_puppet import limits
from language_puppet.binary_text import joined
from language_puppet.values.model import ARRAY, DEFAULT, Hash, Sensitive, Symbol, Value

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_INSPECTED = re.compile(r'["\\]|#(?=[{$@])|[^ -~]')
_RUBY_ESCAPES = dict(zip('\n\t\r\f\v\b\a\x1b"\\#', 'ntrfvbae"\\#'))
_PUPPET_ESCAPES = dict(zip('\t\n\r"$\\', 'tnr"$\\'))
_SPACE = " \t\n\v\f\r"


def interpolated(value: Value) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is float:
        return float_text(value)
    if isinstance(value, ARRAY):
        return bounded(joined(("[", joined([interpolated(item) for item in value], ", "), "]")))
    if type(value) is Hash:
        entries = [joined((interpolated(key), interpolated(item)), " => ") for key, item in value.items()]
        return bounded(joined(("{", joined(entries, ", "), "}")))
    return str(value)


def bounded(text: str) -> str:
    if len(text) > limits.MAX_TEXT:
        raise limits.exceeded("characters in a string", limits.MAX_TEXT)
    return text


def float_text(number: float) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    digits, e, exponent = repr(number).partition("e")
    if not e and abs(number) >= 1e15 and number.is_integer():  # Ruby turns to exponents one digit earlier
        digits, e, exponent = re.sub(r"(\d)(\d+?)0*\.0", r"\1.\2", digits), "e", "+15"
    return digits + ("" if "." in digits else ".0") + e + exponent


def ruby_text(value: Value) -> str:
    if type(value) is str:
        return value
    if isinstance(value, ARRAY) or type(value) is Hash:
        return inspected(value)
    return value.ruby_text() if hasattr(value, "ruby_text") else interpolated(value)


def inspected(value: Value) -> str:
    if isinstance(value, str):
        return f'"{_INSPECTED.sub(_ruby_escape, value)}"'
    if isinstance(value, ARRAY):
        return bounded(f"[{', '.join([inspected(item) for item in value])}]")
    if type(value) is Hash:
        return bounded(f"{{{', '.join([f'{inspected(key)}=>{inspected(item)}' for key, item in value.items()])}}}")
    if value is DEFAULT or type(value) is Symbol:
        return f":{value}"
    return "nil" if value is None else f"#<{value}>" if type(value) is Sensitive else interpolated(value)


def _ruby_escape(found: re.Match[str]) -> str:
    character, code = found[0], ord(found[0])
    if character in _RUBY_ESCAPES:
        return "\\" + _RUBY_ESCAPES[character]
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code & 0xFF:02X}"
    if unicodedata.category(character) in ("Cc", "Cn", "Zl", "Zp"):
        return f"\\u{code:04X}" if code <= 0xFFFF else f"\\u{{{code:X}}}"
    return character


def quoted(text: str, double: bool = False) -> str:
    """`text` as a Puppet literal, in single quotes where they will do."""
    if not double and not re.search(r"[\x00-\x1f]", text):
        return "'" + re.sub(r"\\.|'", lambda found: "\\'" if found[0] == "'" else found[0], text) + "'"

    def escape(found: re.Match[str]) -> str:
        return "\\" + _PUPPET_ESCAPES.get(found[0], f"u{{{ord(found[0]):X}}}")

    return '"' + re.sub(r'[\x00-\x1f"$\\]', escape, text) + '"'


def shown(value: Value) -> str:
    """A value for an error message: as code, and short."""
    text = "undef" if value is None else quoted(value) if isinstance(value, str) else interpolated(value)
    return text if len(text) <= 80 else text[:77] + "..."


def fold_case(text: str) -> str:
    """Puppet compares strings without the case of their ASCII letters."""
    return text.lower() if text.isascii() else text.translate(_ASCII_LOWER)


def downcase(text: str) -> str:
    """Ruby has no special rule for a final sigma."""
    return text.replace("Σ", "σ").lower()


def capitalize(text: str) -> str:
    return text[:1].title() + downcase(text[1:])


def capitalize_segments(name: str) -> str:
    return "::".join(map(capitalize, split_plain(name, "::")))


def split_plain(text: str, separator: str) -> list[str]:
    """Ruby's `split`, which drops empty pieces from the end."""
    return without_empty_tail(text.split(separator))


def without_empty_tail(pieces: list[str]) -> list[str]:
    while pieces and not pieces[-1]:
        pieces.pop()
    return pieces


def lstrip(text: str) -> str:
    return text.lstrip(_SPACE + "\0")


def rstrip(text: str) -> str:
    return text.rstrip(_SPACE + "\0")


def strip(text: str) -> str:
    return text.strip(_SPACE + "\0")


def chomp(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")
