"""Functions on numbers, versions and times."""

import math
import re

from language_puppet.errors import PuppetError
from language_puppet.functions.registry import monadic, pure
from language_puppet.interpreter.monad import ask
from language_puppet.values.comparison import compare, sign
from language_puppet.values.model import Value
from language_puppet.values.numbers import strict_float, whole
from language_puppet.values.times import Timestamp
lazy from language_puppet.values.calendar import strftime

pure("abs", "Numeric")(abs)
pure("round", "Numeric")(lambda number: whole(number + (0.5 if number > 0 else -0.5)))
pure("ceiling", "Variant[Numeric, String]")(lambda value: math.ceil(_number(value)))
pure("floor", "Variant[Numeric, String]")(lambda value: math.floor(_number(value)))
pure("compare", "String", "String", "Boolean?")(compare)
pure("compare", "SemVer", "SemVer")(compare)
pure("compare", *["Variant[Numeric, Timespan, Timestamp]"] * 2)(compare)


def _number(value: Value) -> Value:
    number = strict_float(value) if isinstance(value, str) else value
    whole(number)
    return number


@pure("abs", "String")
def _abs_of_text(text: str) -> Value:
    if not (found := re.fullmatch(r"-?([0-9]+)(\.[0-9]+)?\n?", text)):
        raise PuppetError(f"abs() needs a decimal number, but got '{text}'")
    return abs(float(text)) if found[2] else int(found[1])


@pure("versioncmp", "String", "String", "Boolean?")
def versioncmp(left: str, right: str, ignore_trailing_zeroes: bool = False) -> int:
    """The first pieces that differ decide: '-' sorts first, then '.'; a number with a leading zero is text."""
    if ignore_trailing_zeroes:
        left, right = (
            re.sub(r"^([^-]*?)[.0]*(?=-|\Z)", r"\1", version.rstrip("-"), count=1) for version in (left, right)
        )
    for ours, theirs in zip(*(re.findall(r"[-.]|[0-9]+|[^-.0-9]+", version) for version in (left, right))):
        if ours != theirs:
            if {ours, theirs} & {"-", "."}:
                return sign(*({"-": 0, ".": 1}.get(piece, 2) for piece in (ours, theirs)))
            if ours[0] in "123456789" and theirs[0] in "123456789":
                return sign(int(ours), int(theirs))
            return sign(ours.upper(), theirs.upper())
    return sign(left, right)


pure("strftime", "Timespan", "String")(lambda span, template: span.format(template))


@pure("strftime", "Timestamp", "String", "String?")
def _strftime(time: Timestamp, template: str, zone: str | None = None) -> str:
    return strftime(time.nanoseconds, template, zone)


monadic("strftime", "String", "String?")(
    lambda _, *form: ask.map(lambda reader: _strftime(Timestamp(reader.now), *form))
)
