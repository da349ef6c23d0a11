"""The four ways in which Puppet and Ruby read a number from a string."""

import math
import re

from language_puppet.errors import PuppetError
from language_puppet.values.text import shown

MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1

_PUPPET_NUMBER = re.compile(r"[ \t]*([-+]?)[ \t]*(0[xX][0-9A-Fa-f]+|([0-9]+)((?:\.[0-9]+)?(?:[eE]-?[0-9]+)?))[ \t]*")
_DIGITS = "[0-9]+(?:_[0-9]+)*"
_INTEGER = re.compile(r"\s*([-+]?)(0[xbod])?([0-9a-z]+(?:_[0-9a-z]+)*)\s*", re.ASCII | re.IGNORECASE)
_DECIMAL = re.compile(rf"\s*[-+]?(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?", re.ASCII)
_HEXADECIMAL = re.compile(r"\s*[-+]?0x[0-9a-f]+(?:\.[0-9a-f]+)?(?:p[-+]?[0-9]+)?\s*", re.ASCII | re.IGNORECASE)
_PREFIXES = {"0x": 16, "0b": 2, "0o": 8, "0d": 10}


def puppet_number(text: str) -> int | float | None:
    """The number that `text` would be as a literal, or None."""
    found = _PUPPET_NUMBER.fullmatch(text.removeprefix("::"))
    if not found:
        return None
    sign, number, whole, rest = found.groups()
    try:
        if not rest:
            return strict_integer(sign + number)
        if strict_integer(whole) == 0 and re.match(r"\.?0*[eE]", rest):
            return None
    except PuppetError:
        return None
    return value if math.isfinite(value := float(sign + number)) else None


def strict_integer(text: str, radix: int | None = None) -> int:
    """Ruby's `Integer()`."""
    if found := _INTEGER.fullmatch(text):
        sign, prefix, digits = found.groups("")
        base = _PREFIXES.get(prefix.lower(), 8 if digits[0] == "0" else 10)
        if radix and radix != base:
            base, digits = radix, prefix + digits
        if len(digits) < 4000 and all(digit == "_" or int(digit, 36) < base for digit in digits):
            return int(sign + digits, base)
    raise PuppetError(f"{shown(text)} is not an integer")


def strict_float(text: str) -> float:
    """Ruby's `Float()`."""
    if _DECIMAL.fullmatch(text.rstrip(" \t\n\v\f\r")):
        return float(text)
    if _HEXADECIMAL.fullmatch(text):
        return float.fromhex(text)
    raise PuppetError(f"{shown(text)} is not a number")


def leading_integer(text: str) -> int:
    """Ruby's `to_i`."""
    found = re.match(rf"\s*[-+]?{_DIGITS}", text, re.ASCII)
    return int(found[0]) if found else 0


def leading_float(text: str) -> float:
    """Ruby's `to_f`."""
    found = _DECIMAL.match(text)
    return float(found[0]) if found else 0.0


def whole(number: int | float) -> int:
    if isinstance(number, float) and not math.isfinite(number):
        raise PuppetError(f"{shown(number)} cannot be made an integer")
    return int(number)
