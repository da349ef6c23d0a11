"""Timespan and Timestamp, each a count of nanoseconds, and the formats of a Timespan."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from language_puppet.errors import PuppetError
from language_puppet.values.model import Rich
from language_puppet.values.numbers import whole
lazy from language_puppet.values.calendar import strftime

SECOND = 10**9
TIMESPAN_FORMATS = (
    *("%D-%H:%M:%S.%-N", "%H:%M:%S.%-N", "%M:%S.%-N", "%S.%-N"),
    *("%D-%H:%M:%S", "%H:%M:%S", "%D-%H:%M", "%S"),
)
# For each letter: its nanoseconds, how many make the next unit, and its usual width.
_UNITS = {
    "D": (86400 * SECOND, 0, 1),
    "H": (3600 * SECOND, 24, 2),
    "M": (60 * SECOND, 60, 2),
    "S": (SECOND, 60, 2),
    "L": (10**6, 1000, 3),
    "N": (1, SECOND, 9),
}


class TimeData(Rich):
    __slots__ = ("nanoseconds",)

    def __init__(self, nanoseconds: int) -> None:
        self.nanoseconds = nanoseconds

    @classmethod
    def from_seconds(cls, seconds: float) -> Self:
        return cls(whole(seconds * SECOND))

    def identity(self) -> object:
        return self.nanoseconds

    def __int__(self) -> int:
        return self.nanoseconds // SECOND

    def __float__(self) -> float:
        return self.nanoseconds / SECOND


class Timestamp(TimeData):
    __slots__ = ()

    def __str__(self) -> str:
        return strftime(self.nanoseconds, "%FT%T.%N %Z")


class _Field(NamedTuple):
    letter: str
    padding: str
    width: int | None
    is_total: bool  # the largest unit of a format does not wrap around

    def text(self, nanoseconds: int) -> str:
        size, wrap, width = _UNITS[self.letter]
        width = self.width or width
        if self.letter == "N" and width < 9:
            size, wrap = 10 ** (9 - width), 10**width
        count = nanoseconds // size if self.is_total else nanoseconds // size % wrap
        if self.letter in "LN":
            digits = str(count) if self.is_total or self.padding == "0" else str(count).rstrip("0") or "0"
            return digits.ljust(width) if self.padding else digits
        return str(count).rjust(width, self.padding) if self.padding else str(count)

    def pattern(self) -> str:
        digit = r"[0-9\s]" if self.padding == " " else "[0-9]"
        if self.width:
            return f"({digit}{{{'' if self.padding else '1,'}{self.width}}})"
        if self.is_total:
            return r"\s*([0-9]+)" if self.padding == " " else "([0-9]+)"
        return f"({digit}{{1,{_UNITS[self.letter][2]}}})"

    def read(self, digits: str) -> int:
        if self.letter not in "LN":
            return int(digits) * _UNITS[self.letter][0]
        if self.is_total:
            raise PuppetError("a Timespan format with a fraction of a second needs a larger unit too")
        return int(digits.ljust(9, "0"))


def _fields(template: str) -> list[str | _Field]:
    pieces = re.findall(r"%([-_0]?)([0-9]*)(.?)|([^%]+)", template, re.DOTALL)
    letters = [letter for _, _, letter, _ in pieces]
    largest = next((letters.index(letter) for letter in _UNITS if letter in letters), None)
    fields: list[str | _Field] = []
    for number, (flag, width, letter, literal) in enumerate(pieces):
        if literal or letter == "%":
            fields.append(literal or letter)
        elif letter in _UNITS:
            padding = {"-": "", "_": " "}.get(flag, "0")
            fields.append(_Field(letter, padding, int(width) if width else None, letter == "D" or number == largest))
        else:
            raise PuppetError(f"'%{flag}{width}{letter}' has no meaning in the Timespan format '{template}'")
    return fields


class Timespan(TimeData):
    __slots__ = ()

    def format(self, template: str) -> str:
        pieces = [field if isinstance(field, str) else field.text(abs(self.nanoseconds)) for field in _fields(template)]
        return "-" * (self.nanoseconds < 0) + "".join(pieces)

    def __str__(self) -> str:
        return self.format(TIMESPAN_FORMATS[0])

    @staticmethod
    def parse(text: str, templates: Sequence[str] = TIMESPAN_FORMATS) -> Timespan:
        for template in templates:
            fields = _fields(template)
            pattern = "".join(re.escape(field) if isinstance(field, str) else field.pattern() for field in fields)
            found = re.fullmatch("-?" + pattern, text, re.ASCII)
            if found and all(group.lstrip().isdigit() for group in found.groups()):
                numbers = zip([field for field in fields if not isinstance(field, str)], found.groups())
                total = sum(field.read(digits.lstrip()) for field, digits in numbers)
                return Timespan(-total if text.startswith("-") else total)
        raise PuppetError(f"'{text}' is not a Timespan in the format {' or '.join(templates)}")
