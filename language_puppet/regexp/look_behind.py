"""In Ruby each alternative of a look-behind has one length. Oniguruma takes any."""

import re
from collections.abc import Iterator

_CLASS = r"\[\^?\]?(?:\\.|\[:\^?\w+:\]|\[(?:\\.|[^\]\\])*\]|[^\]\\])*\]"
_PIECE = re.compile(
    rf"""(?P<empty>[$^] | \\[AzZbBGK] | \(\?\#[^)]*\) | \(\?[-a-z]+\))
       | (?P<opening>\((?:\?(?:<?[=!] | [>~] | [-a-z]*: | <\w+> | '\w+' | \([^)]*\)))?)
       | (?P<repeat>[*+?] | \{{(?:\d+ | \d+,\d* | ,\d+)\}})
       | {_CLASS} | \\[pPu]\{{[^}}]*\}} | \\(?:u\w{{4}} | x[0-9a-fA-F]{{1,2}} | 0[0-7]{{0,2}} | c. | .) | .""",
    re.DOTALL | re.VERBOSE,
)
Lengths = list[int | None]  # of each alternative; None where it can vary


def check_look_behinds(source: str) -> None:
    _alternatives(_PIECE.finditer(source))


def _alternatives(pieces: Iterator[re.Match[str]]) -> Lengths:
    """Reads to the end of a group. A plain group that is all of it counts with its own alternatives."""
    alternatives: list[list[Lengths]] = [[]]
    for piece in pieces:
        items = alternatives[-1]
        if piece[0] == ")":
            break
        if piece[0] == "|":
            alternatives.append([])
        elif piece["repeat"] and items:
            items[-1] = [_repeated(_single(items[-1]), piece[0])]
        elif piece["opening"]:
            items.append(_group(piece[0], _alternatives(pieces)))
        else:
            items.append([0 if piece["empty"] else 1])
    if len(alternatives) == len(alternatives[0]) == 1:
        return alternatives[0][0]
    lengths = [list(map(_single, items)) for items in alternatives]
    return [None if None in each else sum(filter(None, each)) for each in lengths]


def _group(opening: str, lengths: Lengths) -> Lengths:
    if opening in ("(?<=", "(?<!") and None in lengths:
        raise ValueError("each alternative of a look-behind must have a fixed length")
    if opening == "(?>":
        return [None]
    return [0] if opening[-1] in "=!" else lengths if opening == "(?:" else [_single(lengths)]


def _single(lengths: Lengths) -> int | None:
    return lengths[0] if len(set(lengths)) == 1 else None


def _repeated(length: int | None, repeat: str) -> int | None:
    counts = set(repeat[1:-1].split(","))
    return length * int(counts.pop()) if length is not None and repeat[0] == "{" and len(counts) == 1 else None
