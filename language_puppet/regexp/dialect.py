"""Where Ruby's engine and Oniguruma read a regular expression differently."""

import re

from language_puppet.errors import unsupported
from language_puppet.regexp.look_behind import check_look_behinds

_PIECE = re.compile(
    r"""[^\\\[\](){^$*+?]+
      | \\u\{[0-9a-fA-F ]+\} | \\[pP]\{[^{}]*\} | \\x[0-9a-fA-F] | \\.
      | \[:\^?\w+:\] | \[\^?\]?
      | \(\?\#[^)]*\) | \(\?<[=!] | \(\?\([^)]*\) | \(\?[a-zA-Z-]+[:)]? | \(\?[~{]? | \(\*?
      | \{\d*,\d*\} | .""",
    re.DOTALL | re.VERBOSE,
)
_CLASS_WITHOUT_LETTERS = re.compile(r"\[\^?(?:\\[WdsDS\W]|[^\w\[\]\\]|[_0-9])+\]")
_TO_THE_END_OF_A_COMMENT = re.compile(r"[^#]*#.*")
_PUNCTUATION = r"\p{P}$+<=>\^`|~\p{P}"  # a property at each end cannot be taken for part of a range
_PROPERTIES = {"digit": r"\p{Nd}", "space": r"\p{White_Space}", "word": r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"}
_NAMED_CLASSES = {
    **{f"[:{name}:]": members for name, members in (_PROPERTIES | {"punct": _PUNCTUATION}).items()},
    **{f"\\p{{{name}}}": members for name, members in (_PROPERTIES | {"xposixpunct": _PUNCTUATION}).items()},
}
_ANCHORS = ("^", "$", "\\A", "\\z", "\\Z", "\\b", "\\B")
_PLAIN_LETTERS = ("\\N", "\\O", "\\y", "\\Y", "\\o", "\\p", "\\P")
_RUBYS_GROUP = re.compile(r"\((\?([imxadu-]+[:)]?|<[=!]|#.*|\((\d+|<.*>|'.*')\)|~)?)?", re.DOTALL)


def to_oniguruma(source: str, flags: str) -> str:
    """A `ValueError` is for what Oniguruma would take, and Ruby refuses."""
    pieces, classes, position = [], 0, 0
    ignores_case = "i" in flags or re.search(r"\(\?[mx]*i", source)
    has_comments = "x" in flags or re.search(r"\(\?[mi]*x", source)
    while found := _PIECE.match(source, position):
        piece, position = found[0], found.end()
        if has_comments and not classes and piece[0] not in "\\(" and "#" in piece:
            position = found.start() + len(piece := _TO_THE_END_OF_A_COMMENT.match(source, found.start())[0])  # type: ignore[index]
        elif piece[0] == "\\" and piece not in _ANCHORS:
            if piece == "\\W" and classes and ignores_case:
                raise unsupported("\\W beside letters in a character class, when case is ignored,")
            piece = _escape(piece, classes > 0)
        elif piece.startswith("[:"):
            piece = _named_class(piece, True) if classes else piece
        elif piece[0] == "[":
            # Oniguruma would let \W match 'k' and 'ss', by way of the Kelvin sign and the sharp s.
            if ignores_case and not classes and (whole := _CLASS_WITHOUT_LETTERS.match(source, found.start())):
                piece, position = f"(?-i:{whole[0]})", whole.end()
            else:
                classes += 1
        elif classes:
            if piece[0] == "(":  # no group, here
                piece, position = "(", found.start() + 1
            classes -= piece == "]"
        elif piece in _ANCHORS:
            piece = f"(?-W:{piece})" if piece in ("\\b", "\\B") else piece
            piece = f"(?>{piece})" if source.startswith(("*", "+", "?"), position) else piece
        elif piece[0] == "(":
            _check_group(piece)
        elif piece[0] == "{" and not has_comments:
            _check_repeat(piece)
        pieces.append(piece)
    if "(?<" in source and not has_comments:
        check_look_behinds(source)
    return "".join(pieces)


def _escape(piece: str, in_class: bool) -> str:
    if piece.startswith("\\u{"):
        return "".join(f"\\x{{{code}}}" for code in piece[3:-1].split())
    if piece in ("\\x", "\\M"):
        raise ValueError(f"{piece} is not a character here")
    if piece.lower().startswith("\\p{age="):
        raise unsupported(f"'{piece}' in a regular expression")
    return piece[1] if piece in _PLAIN_LETTERS else _named_class(piece, in_class)


def _named_class(piece: str, in_class: bool) -> str:
    is_negated = ("^" in piece) != piece.startswith("\\P")
    members = _NAMED_CLASSES.get((piece.lower() if piece[0] == "\\" else piece).replace("^", ""))
    if not members or (in_class and not is_negated):
        return members or piece
    return f"[{'^' * is_negated}{members}]"


def _check_group(opening: str) -> None:
    if not _RUBYS_GROUP.fullmatch(opening):
        raise ValueError(f"Ruby has no group that starts with {opening}")
    if re.match(r"\(\?(~|[imx]*[adu])", opening):
        raise unsupported(f"'{opening}' in a regular expression")


def _check_repeat(piece: str) -> None:
    least, _, most = piece[1:-1].partition(",")
    if least and most and int(least) > int(most):
        raise ValueError(f"{piece} has its limits the wrong way round")
