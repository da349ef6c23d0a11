"""Ruby's `sprintf`."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from language_puppet import limits
from language_puppet.binary_text import joined, marked_like
from language_puppet.errors import PuppetError, unsupported
from language_puppet.values.model import NUMBER, Hash, Value
from language_puppet.values.numbers import strict_float, strict_integer, whole
from language_puppet.values.text import inspected, ruby_text, shown
from language_puppet.values.times import TimeData

_MODIFIER = r"[-+ #0]|[1-9]\d*\$|[1-9]\d*|\*(?:\d+\$)?|\.(?:\*(?:\d+\$)?|\d*)|<[^>]*>"
_MODIFIERS = re.compile(_MODIFIER)
_DIRECTIVE = re.compile(rf"%((?:{_MODIFIER})*+)(\{{[^}}]*\}}|.|\Z)", re.DOTALL | re.ASCII)
_BITS = {"x": 4, "o": 3, "b": 1}


class _Arguments:
    """Hands out arguments by turn, by number or by name; a format must keep to one of the three."""

    def __init__(self, values: Sequence[Value]) -> None:
        self.values = values
        self.taken = 0
        self.ways: set[str] = set()

    def take(self, selector: str) -> Value:
        self.ways.add(way := "turn" if not selector else "number" if selector.endswith("$") else "name")
        if len(self.ways) > 1:
            raise PuppetError("a format cannot mix arguments by turn, by number and by name")
        if way == "name":
            if len(self.values) != 1 or type(self.values[0]) is not Hash or selector[1:-1] not in self.values[0]:
                raise PuppetError(f"the format needs one hash with the key '{selector[1:-1]}'")
            return self.values[0][selector[1:-1]]
        self.taken += way == "turn"
        number = self.taken if way == "turn" else int(selector[:-1])
        if number > len(self.values):
            raise PuppetError("the format needs more arguments than were given")
        return self.values[number - 1]


def sprintf(template: str, *values: Value) -> str:
    arguments = _Arguments(values)
    pieces, start = [], 0
    for found in _DIRECTIVE.finditer(template):
        pieces += [template[start : found.start()], _directive(found[1], found[2], arguments)]
        start = found.end()
    return joined([*pieces, template[start:]])


def _directive(modifiers: str, letter: str, arguments: _Arguments) -> str:
    if letter in ("%", "\n", "\0") and not modifiers:
        return "%" + letter.strip("%")
    flags, selector, width, precision = "", "", None, None
    for modifier in _MODIFIERS.findall(modifiers):
        if modifier[0] == ".":
            precision = _integer(arguments.take(modifier[2:])) if "*" in modifier else int(modifier[1:] or 0)
            precision = None if precision < 0 else precision
        elif modifier[0] != "*" and modifier[-1] in "$>":
            selector = modifier
        elif width is not None or precision is not None:
            raise PuppetError(f"'%{modifiers}{letter}' is not a valid format: flags, width and precision go in order")
        elif modifier in "-+ #0":
            flags += modifier
        else:
            width = _integer(arguments.take(modifier[1:])) if modifier[0] == "*" else int(modifier)
            flags, width = flags + "-" * (width < 0), abs(width)
    if max(width or 0, precision or 0) > limits.MAX_TEXT:
        raise limits.exceeded("characters in a string", limits.MAX_TEXT)
    if len(letter) > 1:
        selector, letter = letter, "s"
    if not letter or letter not in "diuxXobBeEfgGaAcsp":
        raise PuppetError(f"'%{modifiers}{letter}' is not a valid format")
    value = arguments.take(selector)
    if letter in "csp":
        text = _character(value) if letter == "c" else (ruby_text if letter == "s" else inspected)(value)[:precision]
    elif letter in "diuxXobB":
        text = _format_integer(_integer(value), letter, flags, width or 0, precision)
    else:
        text = _format_float(value, letter, flags, width or 0, precision)
    return marked_like(text, text.ljust(width or 0) if "-" in flags else text.rjust(width or 0))


def _integer(value: Value) -> int:
    if isinstance(value, str):
        return strict_integer(value)
    if type(value) in NUMBER or isinstance(value, TimeData):
        return whole(value)
    raise PuppetError(f"{shown(value)} cannot be formatted as an integer")


def _character(value: Value) -> str:
    if isinstance(value, str) and len(value) == 1:
        return value
    if type(value) in NUMBER and 0 <= value <= 0x10FFFF and not 0xD800 <= value <= 0xDFFF:
        return chr(int(value))
    raise PuppetError(f"{shown(value)} cannot be formatted as one character")


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _format_integer(number: int, letter: str, flags: str, width: int, precision: int | None) -> str:
    base = letter.lower() if letter in "xXobB" else "d"
    prefix = "" if "#" not in flags or base == "d" or number == 0 else "0" if base == "o" else "0" + base
    filler = "0"
    if number < 0 and base != "d" and not _sign(False, flags):
        # Without a sign flag, Ruby shows two's complement, with dots for the endless leading ones.
        filler = format(2 ** _BITS[base] - 1, base)
        digits = format(number % 2 ** (_BITS[base] * (number.bit_length() + 1)), base)
        digits = filler + digits.lstrip(filler)
        prefix = ("" if base == "o" else prefix) + ".."
        precision = precision and precision - 2
    else:
        digits = "" if number == 0 and precision == 0 else format(abs(number), base)
        prefix = _sign(number < 0, flags) + ("" if prefix == "0" and (precision or 0) > len(digits) else prefix)
    if precision is None and "0" in flags and "-" not in flags:
        precision = width - len(prefix)
    text = prefix + digits.rjust(precision or 0, filler)
    return text.upper() if letter.isupper() else text


def _format_float(value: Value, letter: str, flags: str, width: int, precision: int | None) -> str:
    if not (type(value) in NUMBER or isinstance(value, (str, TimeData))):
        raise PuppetError(f"{shown(value)} cannot be formatted as a number")
    number = strict_float(value) if isinstance(value, str) else float(value)
    prefix = _sign(math.copysign(1, number) < 0, flags)
    if not math.isfinite(number):
        return prefix + ("NaN" if math.isnan(number) else "Inf")
    if letter in "aA":
        prefix, digits = prefix + "0x", _hexadecimal(abs(number), precision, "#" in flags)
    elif letter == "f" and type(value) is int:
        digits = f"{abs(value)}.{'0' * (6 if precision is None else precision)}".removesuffix(".")
    else:
        precision = 6 if precision is None else precision
        digits = format(
            _with_ties_to_even(abs(number), letter, precision), f"{'#' * ('#' in flags)}.{precision}{letter}"
        )
    text = prefix + (digits.rjust(width - len(prefix), "0") if "0" in flags and "-" not in flags else digits)
    return text.upper() if letter == "A" else text


def _with_ties_to_even(number: float, letter: str, precision: int) -> float:
    """Ruby takes 2.675 for a tie between 2.67 and 2.68, although its binary value is a little lower."""
    written = Decimal(repr(number))
    kept = written.adjusted() + 1 + precision if letter == "f" else precision + 1 if letter in "eE" else precision or 1
    digits = written.normalize().as_tuple().digits
    if 0 < kept < 15 and len(digits) == kept + 1 and digits[-1] == 5:
        return float(written.quantize(Decimal(1).scaleb(written.adjusted() + 1 - kept)))
    return number


def _hexadecimal(number: float, precision: int | None, keep_point: bool) -> str:
    mantissa, exponent = number.hex()[2:].split("p")
    lead, fraction = mantissa.split(".")
    fraction = fraction.rstrip("0")
    if precision is not None and len(fraction) > precision:
        scaled = format(round(int(lead + fraction, 16) / 16 ** (len(fraction) - precision)), "x")
        lead, fraction = scaled[0], scaled[1:]
    if number and lead != "1":
        raise unsupported("'%a' on this number")
    fraction = fraction.ljust(precision or 0, "0")
    return f"{lead}{'.' if fraction or keep_point else ''}{fraction}p{exponent}"
