"""Ruby's regular expressions, on Oniguruma."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import onigurumacffi

from language_puppet.binary_text import BinaryText
from language_puppet.errors import PuppetError, unsupported
from language_puppet.regexp.dialect import to_oniguruma

# The public API re-encodes the subject for every search and cannot tell an unset group from an empty one.
_library: Any = vars(onigurumacffi)["_lib"]
_ASCII_SHORTHANDS = "(?WDS)"
_GROUP_NAME = re.compile(r"\\.|\(\?[<']([^\W\d]\w*)[>']", re.DOTALL)
_SPECIAL = re.compile(r"[\[\]{}()|\-*.\\?+^$# \n\r\t\f\v]")
_CONTROL_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\f": "f", "\v": "v"}

Captures = tuple[str | None, ...]


class Match(NamedTuple):
    """The groups of one match. `start` and `end` are offsets in the subject's UTF-8 bytes."""

    groups: Captures
    start: int
    end: int


class Regexp:
    """A Ruby regular expression; `flags` holds any of 'i', 'm' and 'x'. An invalid one cannot be made."""

    __slots__ = ("_compiled", "flags", "source")

    def __init__(self, source: str, flags: str = "") -> None:
        self.source = source
        self.flags = flags
        self._compiled = _compile(source, flags)

    def __reduce__(self) -> tuple[Any, ...]:
        return Regexp, (self.source, self.flags)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Regexp) and (self.source, self.flags) == (other.source, other.flags)

    def __hash__(self) -> int:
        return hash(self.source)

    def __repr__(self) -> str:
        return "/" + re.sub(r"\\.|/", lambda found: r"\/" if found[0] == "/" else found[0], self.pattern) + "/"

    def ruby_text(self) -> str:
        off = "".join(flag for flag in "mix" if flag not in self.flags)
        return f"(?{''.join(flag for flag in 'mix' if flag in self.flags)}{off and '-'}{off}:{self.source})"

    @property
    def pattern(self) -> str:
        """The source, with the flags written into it."""
        return self.ruby_text() if self.flags else self.source

    @property
    def group_names(self) -> tuple[str, ...]:
        return tuple(name for name in _GROUP_NAME.findall(self.source) if name)

    def search(self, text: str) -> Captures | None:
        """The whole match and its groups, or None."""
        if type(text) is BinaryText:
            groups = self.search(subject_bytes(text).decode())
            return groups and tuple(None if group is None else BinaryText(group) for group in groups)
        if len(text) < 200:
            return _remembered_search(self._compiled, text)
        return _remembered_search.__wrapped__(self._compiled, text)

    def scan(self, subject: bytes) -> Iterator[Match]:
        """Every match in turn, as Ruby's `gsub` finds them."""
        offset = 0
        while offset <= len(subject) and (match := _search(self._compiled, subject, offset)):
            yield match
            offset = match.end
            if match.start == match.end:
                offset += 1
                while offset < len(subject) and subject[offset] & 0xC0 == 0x80:
                    offset += 1


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: "\\" + _CONTROL_ESCAPES.get(found[0], found[0]), text)


def subject_bytes(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        if type(text) is BinaryText:
            raise unsupported("matching a regular expression against raw bytes beyond ASCII") from None
        raise PuppetError("a regular expression cannot be matched against text that is not valid UTF-8") from None


@lru_cache(maxsize=8192)
def _remembered_search(compiled: Any, text: str) -> Captures | None:
    match = _search(compiled, subject_bytes(text), 0)
    return match.groups if match else None


def _search(compiled: Any, subject: bytes, offset: int) -> Match | None:
    region = _library.onig_region_new()
    try:
        found = _library.onigcffi_search(compiled._regex_t, subject, len(subject), offset, region, 0)
        if found == _library.ONIG_MISMATCH:
            return None
        if found < 0:
            raise PuppetError("a regular expression backtracks too much on this text", kind="limit")
        spans = [(region.beg[group], region.end[group]) for group in range(region.num_regs)]
        return Match(tuple([subject[start:end].decode() if start >= 0 else None for start, end in spans]), *spans[0])
    finally:
        _library.onigcffi_region_free(region)


@lru_cache(maxsize=4096)
def _compile(source: str, flags: str) -> Any:
    try:
        return onigurumacffi.compile(_ASCII_SHORTHANDS + (f"(?{flags})" if flags else "") + to_oniguruma(source, flags))
    except (onigurumacffi.OnigError, ValueError) as fault:
        if "repeat operator is invalid" in str(fault):
            raise unsupported(f"a repeated anchor or look-around, in /{source}/,") from None
        if "invalid pattern in look-behind" in str(fault) and re.search(r"\(\?<=.*\(\?<!", source):
            raise unsupported(f"a negative look-behind inside another, in /{source}/,") from None
        raise PuppetError(f"/{source}/ is not a valid regular expression: {fault}") from None
