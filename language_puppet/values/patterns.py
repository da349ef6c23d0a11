"""Splitting and substituting by regular expression, as Ruby does."""

import re
from collections.abc import Callable, Mapping
from itertools import islice

from language_puppet.binary_text import joined, marked_like
from language_puppet.errors import PuppetError
from language_puppet.regexp import Match, Regexp, subject_bytes
from language_puppet.values.text import bounded, without_empty_tail

_REFERENCE = re.compile(r"\\(?:k<([^>]*)>|([0-9&`'+\\]))")


def split(text: str, separator: Regexp) -> list[str]:
    """The pieces, with what the separator's groups captured between them."""
    subject, pieces, start = subject_bytes(text), [], 0
    for match in separator.scan(subject):
        if match.start < match.end or start < match.start < len(subject):
            pieces += [
                subject[start : match.start].decode(),
                *(group for group in match.groups[1:] if group is not None),
            ]
            start = match.end
    return without_empty_tail([marked_like(text, piece) for piece in (*pieces, subject[start:].decode())])


def substitute(text: str, pattern: Regexp, replacement: str | Mapping[str, str], everywhere: bool) -> str:
    subject, pieces, start = subject_bytes(text), [], 0
    for match in islice(pattern.scan(subject), None if everywhere else 1):
        if isinstance(replacement, str):
            has_references = "\\" in replacement
            inserted = (
                _REFERENCE.sub(_expander(pattern, match, subject), replacement) if has_references else replacement
            )
        else:
            inserted = replacement.get(match.groups[0] or "", "")
        pieces += [subject[start : match.start].decode(), inserted]
        start = match.end
    return bounded(joined([text[:0], *pieces, subject[start:].decode()]))


def _expander(pattern: Regexp, match: Match, subject: bytes) -> Callable[[re.Match[str]], str]:
    def expand(reference: re.Match[str]) -> str:
        name, mark = reference.groups()
        if name is not None:
            if name not in pattern.group_names:
                raise PuppetError(f"{pattern} has no group named '{name}'")
            return match.groups[pattern.group_names.index(name) + 1] or ""
        if mark in "0&":
            return match.groups[0] or ""
        if mark.isdigit():
            return "" if int(mark) >= len(match.groups) or pattern.group_names else match.groups[int(mark)] or ""
        if mark in "`'":
            return (subject[: match.start] if mark == "`" else subject[match.end :]).decode()
        return "\\" if mark != "+" else next((group for group in match.groups[:0:-1] if group is not None), "")

    return expand
