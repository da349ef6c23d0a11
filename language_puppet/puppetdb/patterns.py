"""PostgreSQL's regular expressions, as far as Python's mean the same."""

import re
from collections.abc import Callable

from language_puppet.puppetdb.entities import beyond

_ESCAPED = r"\\[^a-zA-Z0-9]|\\[nrt]"
_MEMBER = rf"(?:(?!&&|\|\||~~)[^][\\-]|{_ESCAPED})"
_BRACKETS = rf"\[\^?+[]-]?+(?:\\[dsw]|{_MEMBER}(?:-{_MEMBER})?)*-?\]"
_COUNT = r"(?:1?\d?\d|2[0-4]\d|25[0-5])"
_REPEATED = rf"(?:(?:[*+?]|\{{{_COUNT}(?:,{_COUNT}?)?\}})\??)?"
_PIECE = re.compile(
    rf"^\(\?i\)|\((?:\?[:=!])?|[|^$]|\\[AZ]|(?:[^[\\(|^$*+?{{]|\\[dswDSW]|{_ESCAPED}|{_BRACKETS}){_REPEATED}", re.ASCII
)
_REPEATED_LOOKAHEAD = re.compile(r"\(\?[=!].*\)[*+?{]", re.DOTALL)


def matcher(pattern: str) -> Callable[[str], bool]:
    pieces = _PIECE.findall(pattern)
    if "".join(pieces) != pattern or _REPEATED_LOOKAHEAD.search(pattern):
        raise beyond(pattern)
    respelled = "".join(r"\Z" if piece == "$" else piece for piece in pieces)
    try:
        narrow, wide = (re.compile(respelled, re.DOTALL | letters) for letters in (re.ASCII, re.UNICODE))
    except re.error:
        raise beyond(pattern) from None

    def matches(text: str) -> bool:
        """Beyond ASCII, the database's locale says what a letter, a digit or a space is."""
        is_found = bool(narrow.search(text))
        if not text.isascii() and is_found != bool(wide.search(text)):
            raise beyond(pattern)
        return is_found

    return matches
