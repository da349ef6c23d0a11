"""Backslash escapes in strings and heredocs. A set of escapes is the characters that may follow a backslash."""

import re

from language_puppet.syntax.source import SourceFault

BLANK = r"\x20\t\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
DOUBLE_QUOTED = "\\$'\"rntsu\n"
_ESCAPE = re.compile(r"\\(?:u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]{1,6})\})|\r?\n|.)")
_MEANINGS = {"r": "\r", "n": "\n", "t": "\t", "s": " ", "u": "\\u", "\n": ""}
_SINGLE_QUOTED = re.compile(r"\\([\\'])")


def single_quoted(text: str) -> str:
    return _SINGLE_QUOTED.sub(r"\1", text)


def unescape(text: str, escaped: str, offset: int) -> str:
    """An escape that is not in the set stays as it is written, backslash and all."""

    def meaning(found: re.Match[str]) -> str:
        code = found[1] or found[2]
        letter = "u" if code else found[0][-1]
        if letter not in escaped:
            return found[0]
        if not code:
            return _MEANINGS.get(letter, letter)
        if int(code, 16) > 0x10FFFF or 0xD800 <= int(code, 16) <= 0xDFFF:
            raise SourceFault(f"{found[0]} is not a Unicode character", offset + found.start())
        return chr(int(code, 16))

    return _ESCAPE.sub(meaning, text) if "\\" in text else text


def heredoc_switches(switches: str | None, offset: int) -> str:
    """The escapes that `@(TAG/switches)` turns on: all of them when the slash stands alone."""
    if switches is None:
        return ""
    if not set(switches) <= set("trnsuL$") or len(set(switches)) < len(switches):
        raise SourceFault("a heredoc's escapes are any of t, r, n, s, u, L and $, each at most once", offset)
    return "\\" + (switches or "trnsuL$").replace("L", "\n")
