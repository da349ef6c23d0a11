"""Strings that Ruby marks as raw bytes, and how the mark passes to the strings that are made from them."""

from collections.abc import Iterator, Sequence
from typing import SupportsIndex

from language_puppet.errors import PuppetError


class BinaryText(str):
    """One character for each byte. A catalog holds it as Binary."""

    __slots__ = ()

    @staticmethod
    def of(data: bytes) -> BinaryText:
        return BinaryText(data.decode("ascii", "surrogateescape"))

    def __getitem__(self, part: SupportsIndex | slice) -> BinaryText:
        return BinaryText(super().__getitem__(part))

    def __iter__(self) -> Iterator[str]:
        return map(BinaryText, super().__iter__())


def marked_like(source: str, text: str) -> str:
    return BinaryText(text) if type(source) is BinaryText else text


def joined(pieces: Sequence[str], separator: str = "") -> str:
    """The pieces beyond ASCII decide on the mark. Where there are none, the first piece does."""
    text = separator.join(pieces)
    if not pieces:
        return text
    if text.isascii():
        return marked_like(pieces[0], text)
    marks = {type(piece) is BinaryText for piece in (*pieces, separator)[: 2 * len(pieces) - 1] if not piece.isascii()}
    if len(marks) > 1:
        raise PuppetError("raw bytes beyond ASCII cannot be joined with text beyond ASCII")
    return BinaryText(text) if True in marks else text
