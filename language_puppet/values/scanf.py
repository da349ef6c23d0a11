"""Ruby's `scanf`."""

import re
from collections.abc import Callable

from language_puppet.errors import PuppetError, unsupported
from language_puppet.regexp import Regexp, escape
from language_puppet.values.model import Value
from language_puppet.values.numbers import strict_float, strict_integer

_DIRECTIVE = re.compile(r"(\s*)(?:%(\*?)(\d*)(\[\[:\w+:\]\]|\[[^\]]*\]|[a-zA-Z%])|([^%\s]+))")
_REAL = r"[-+]?(?:0[xX](?:\.\h+|\h+(?:\.\h*)?)[pP][-+]?\d+|\d+(?![\d.])|\d*\.\d*(?:[eE][-+]?\d+)?)"
_CONVERSIONS: dict[str, tuple[str, Callable[[str], Value]]] = {
    **dict.fromkeys("du", (r"[-+]?\d+", int)),
    "i": (r"[-+]?(?:0[0-7]+|0[xX]\h+|[1-9]\d*|0)", strict_integer),
    "o": (r"[-+]?[0-7]+", lambda text: int(text, 8)),
    **dict.fromkeys("xX", (r"[-+]?(?:0[xX])?\h+", lambda text: int(text, 16))),
    **dict.fromkeys("aefgAEFG", (_REAL, lambda text: strict_float(re.sub(r"\.(?!\w)|\.(?=[eE][-+\d])", ".0", text)))),
    "s": (r"\S+", str),
}


def scanf(text: str, template: str) -> tuple[Value, ...]:
    """The values that were read before the text stopped fitting the template."""
    values = []
    if _DIRECTIVE.sub("", template).strip():
        raise unsupported(f"the scanf format '{template}'")
    for space, skips, width, letter, literal in _DIRECTIVE.findall(template):
        convert: Callable[[str], Value] = str
        if literal or letter == "%":
            pattern, skips = escape(literal or "%"), "*"
        elif letter == "c" or letter[0] == "[":
            pattern = "(?m:.)" * (not width) + "(?m:.+)" * bool(width) if letter == "c" else f"{letter}+"
        elif letter in _CONVERSIONS:
            pattern, convert = _CONVERSIONS[letter]
        else:
            raise PuppetError(f"'%{letter}' has no meaning in a scanf format")
        if space or (letter != "c" and letter[:1] != "["):
            text = text.lstrip(" \t\r\n\f\v")
        found = Regexp(rf"\A(?:{pattern})").search(text[: int(width)] if width else text)
        if not found or not found[0]:
            break
        values += [] if skips else [convert(found[0])]
        text = text[len(found[0]) :]
    return tuple(values)
