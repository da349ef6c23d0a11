"""A source file, and offsets into it as lines and columns."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from language_puppet.errors import ErrorKind, Position

GIVEN_CODE = "<code>"  # as the name of a file


@dataclass(frozen=True)
class Source:
    file: str
    text: str

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return tuple.__new__(Position, (self.file, line, offset - self._line_starts[line - 1] + 1))


class SourceFault(Exception):
    """A syntax error at an offset, for code that does not know which file it is reading."""

    def __init__(self, message: str, offset: int, kind: ErrorKind = "syntax") -> None:
        self.kind = kind
        self.message = message
        self.offset = offset
