"""Strings that match one of Ruby's regular expressions."""

import re
import warnings
from functools import lru_cache

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from language_puppet.errors import unsupported
from language_puppet.regexp import Regexp

_CLASSES = {
    **{"alpha": "a-zA-Z", "l": "a-zA-Z", "alnum": "a-zA-Z0-9", "digit": "0-9", "n": "0-9", "nd": "0-9", "word": r"\w"},
    **{
        "lower": "a-z",
        "ll": "a-z",
        "upper": "A-Z",
        "lu": "A-Z",
        "xdigit": "0-9a-fA-F",
        "space": r"\s",
        "blank": r" \t",
    },
    **{"print": " -~", "graph": "!-~", "punct": r"!-/:-@\[-`{-~", "cntrl": r"\x00-\x1f", "ascii": r"\x00-\x7f"},
}
_PIECES = re.compile(
    r"\\p\{(?P<property>\w+)\}|\[:(?P<posix>\w+):\]|\\k<(?P<repeat>\w+)>|\\u\{(?P<code>\w+)\}|\(\?<(?P<name>\w+)>"
    r"|\(\?(?P<flags>[imx]*(?:-[imx]+)?)(?P<reach>[:)])|\\.|\[\^?\]?|\(\?>|[*+?]\+|.",
    re.DOTALL,
)
_RESPELT = {r"\z": r"\Z", r"\e": r"\x1b", r"\H": "[^0-9a-fA-F]", r"\R": r"\n"}
_PLAIN = st.characters(min_codepoint=32, max_codepoint=126, include_characters="\n")  # ^ and $ match at any line
_RELAXED = {"(?>": "(?:", "*+": "*", "++": "+", "?+": "?"}


@lru_cache(1024)
def matching(pattern: Regexp) -> st.SearchStrategy[str]:
    """Hypothesis draws from Python's nearest expression, and Ruby's own has the last word."""
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            nearest = re.compile(_in_python(pattern.pattern), re.ASCII | re.MULTILINE)
            return st.one_of(_drawn(nearest, True), _drawn(nearest, False)).filter(pattern.search)
    except re.error, KeyError, InvalidArgument, NotImplementedError:
        raise unsupported(f"making strings that match {pattern}") from None


def _drawn(pattern: re.Pattern[str], is_whole: bool) -> st.SearchStrategy[str]:
    try:
        strings = st.from_regex(pattern, fullmatch=is_whole, alphabet=_PLAIN)
        strings.validate()
    except InvalidArgument:
        strings = st.from_regex(pattern, fullmatch=is_whole)
        strings.validate()
    return strings


def _in_python(source: str) -> str:
    """Python has no class within a class, and no flags that last to the end of their group."""
    pieces, depth, closers = [], 0, [")"]
    for found in _PIECES.finditer(source):
        piece = found[0]
        if name := found["property"] or (depth and found["posix"]) or (piece == r"\h" and "xdigit"):
            piece = _CLASSES[name.lower()] if depth else f"[{_CLASSES[name.lower()]}]"
        elif found["code"]:
            piece = re.escape(chr(int(found["code"], 16)))
        elif piece[0] == "[" and not found["posix"]:
            piece, depth = "" if depth else piece, depth + 1
        elif depth:
            depth -= piece == "]"
            piece = "" if piece == "]" and depth else _RESPELT.get(piece, piece)
        elif found["reach"] == ")":
            piece, closers[-1] = f"(?{found['flags'].replace('m', 's')}:", closers[-1] + ")"
        elif piece[0] == "(":
            closers.append(")")
            piece = f"(?P<{found['name']}>" if found["name"] else piece.replace("m", "s")
        elif piece == ")":
            piece = closers.pop()
        elif found["repeat"]:
            piece = f"(?P={found['repeat']})"
        pieces.append(piece if depth else (_RESPELT | _RELAXED).get(piece, piece))
    return "".join(pieces) + closers[0][1:]
