"""Source text to tokens.

A token is `(kind, value, start, end)`. Punctuation and keywords are their own kind; the other kinds are in capitals.
An interpolated string becomes STRING_START, the tokens of an expression, any number of STRING_MIDDLE and expression,
and STRING_END.
"""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any
lazy import unicodedata

from language_puppet.syntax import escapes
from language_puppet.syntax.source import SourceFault

Token = tuple[str, Any, int, int]

KEYWORDS = frozenset(
    "and attr case class default define else elsif function if in inherits node or private type undef unless".split()
)
PLAN_KEYWORDS = ("plan", "apply")
_BLANK = escapes.BLANK
_VARIABLE_NAME = r"(?:::)?(?:\w+::)*\w+"
_TOKEN = rf"""(?:[{_BLANK}\r\n]+|\#.*|/\*(?s:.*?)\*/)*+(?:
    (?P<template_end>TEMPLATE_END)
  | (?P<punctuation>[,\]);?*%.]|=[>=~]?|:(?!:)|<<\|?|<[-=|~]?|>[>=]?|\|(?:>>?)?|![=~]?|\+[=>]?|-[>=]?|~>|@@|@(?!\())
  | \$(?P<variable>{_VARIABLE_NAME})
  | (?P<name>(?:::)?[a-z]\w*+(?:::[a-z]\w*+)*+(?!-[\w-]*\w|::[a-z_]))
  | '(?P<single>[^'\\]*+(?:\\(?s:.)[^'\\]*+)*+)'
  | (?P<bracket>[\[({{}}])
  | (?P<double>")
  | (?P<type>(?:(?:::)?[A-Z]\w*+)++(?!::))
  | (?P<word>(?:(?:::)?[a-z_](?:[\w-]*\w)?)++)
  | (?P<number>(?>0[xX][0-9A-Fa-f]+|\d+(?:\.\d+)?(?:[eE]-?\d+)?)(?!\w))
  | (?P<slash>/)
  | (?P<heredoc>@\()
  | (?P<end>\Z)
  | (?P<other>\d[\w.]*|[\w:]+|(?s:.))
)"""
_MANIFEST_TOKEN = re.compile(_TOKEN.replace("TEMPLATE_END", "(?!)"), re.VERBOSE | re.ASCII)
_TEMPLATE_TOKEN = re.compile(_TOKEN.replace("TEMPLATE_END", "-?%>"), re.VERBOSE | re.ASCII)
_WORD_TOKENS: dict[str, tuple[str, Any]] = {word: (word, word) for word in KEYWORDS} | {
    "true": ("BOOLEAN", True),
    "false": ("BOOLEAN", False),
}
_ENDS_AN_OPERAND = frozenset(") ] |> |>> NAME TYPE NUMBER STRING BOOLEAN STRING_END REGEXP VARIABLE WORD".split())
_REGEXP = re.compile(r"((?:[^/\\]|\\.)*+)/", re.DOTALL)
_STARTS_ITS_LINE = re.compile(rf"\n[{_BLANK}\r]*\Z")
_SPACE = re.compile(rf"[{_BLANK}\r\n]")
_BARE_NAME = r"(?!true\}|false\})(?:::)?[a-z_]\w*(?:::[a-z_]\w*)*"
_INTERPOLATION = re.compile(rf"\$(?:({_VARIABLE_NAME})|\{{({_BARE_NAME})\}}|\{{)", re.ASCII)
_NOT_AN_INTERPOLATION = r"\$(?!\{|(?:::)?\w)"
_QUOTED_TEXT = re.compile(rf'(?:[^"\\$]+|\\.|{_NOT_AN_INTERPOLATION})*+', re.DOTALL | re.ASCII)
_HEREDOC_TEXT = re.compile(rf"(?:[^\\$]+|\\.?|{_NOT_AN_INTERPOLATION})*+", re.DOTALL | re.ASCII)
_HEREDOC_TEXT_WITHOUT_ESCAPES = re.compile(rf"(?:[^$]+|{_NOT_AN_INTERPOLATION})*+", re.ASCII)
_HEREDOC_TAG = re.compile(r"([^:/\r\n)]+)(?::[ \t]*([a-z][\w+]+)[ \t]*)?(?:/([\w$]*)[ \t]*)?\)", re.ASCII)
_TEMPLATE_TAG = re.compile(r"<%([-%=#]?)|\Z")
_TEMPLATE_COMMENT = re.compile(r".*?[^%]%>", re.DOTALL)
_TRIMMED_LINE_END = re.compile(r"[ \t]*\r?\n?")
_NEVER = 1 << 62


def tokenize(text: str, template: bool = False) -> list[Token]:
    """What cannot be read becomes a last token, FAULT, so that a fault of grammar before it is the one reported."""
    lexer = _Lexer(text, template)
    try:
        if template:
            lexer.read_template()
        else:
            lexer.read_code(0)
    except SourceFault as fault:
        lexer.tokens[_start_of_open_string(lexer.tokens) :] = [("FAULT", fault, fault.offset, fault.offset)]
    lexer.tokens.append(("END", None, len(text), len(text)))
    return lexer.tokens


def _start_of_open_string(tokens: list[Token]) -> int:
    """Puppet reads a string to its end before it parses any part of it."""
    starts = []
    for number, (kind, *_) in enumerate(tokens):
        if kind == "STRING_START":
            starts.append(number)
        elif kind == "STRING_END":
            starts.pop()
    return starts[0] if starts else len(tokens)


def with_plan_keywords(tokens: list[Token], text: str) -> list[Token]:
    """Unlike the other keywords, these do not become variables in "${...}"."""

    def is_keyword(kind: str, word: Any, start: int, _end: int) -> bool:
        return kind in ("NAME", "VARIABLE") and word in PLAN_KEYWORDS and not text.startswith(f"${word}", start)

    return [(token[1], *token[1:]) if is_keyword(*token) else token for token in tokens]


class _Lexer:
    def __init__(self, text: str, template: bool) -> None:
        self.text = text
        self.next_token = (_TEMPLATE_TOKEN if template else _MANIFEST_TOKEN).match
        self.tokens: list[Token] = []
        # After a heredoc's tag, code goes on to the end of that line and resumes below the heredoc's text.
        self.skip_from = _NEVER
        self.skip_to = 0

    def read_code(self, offset: int, interpolated: bool = False) -> tuple[str, int]:
        """Read to the end of the text, tag or interpolation. Gives the closing delimiter and the offset past it."""
        text, tokens, next_token = self.text, self.tokens, self.next_token
        add, braces = tokens.append, 0
        while True:
            found: Any = next_token(text, offset)
            group = found.lastgroup
            previous_end = offset
            start, offset = found.span(group)
            if start > self.skip_from:
                offset, self.skip_from = self.skip_to - (text[self.skip_to - 1] == "\n"), _NEVER
                continue
            value = text[start:offset]
            if group == "punctuation":
                add((value, value, start, offset))
            elif group == "variable":
                add(("VARIABLE", value, start - 1, offset))
            elif group == "name":
                add((*_WORD_TOKENS[value], start, offset) if value in _WORD_TOKENS else ("NAME", value, start, offset))
            elif group == "single":
                offset += 1
                add(("STRING", escapes.single_quoted(value) if "\\" in value else value, start - 1, offset))
            elif group == "bracket":
                kind = value
                if value == "{":
                    braces += 1
                elif value == "}":
                    if interpolated and not braces:
                        return value, offset
                    braces -= 1
                elif value == "[":
                    kind = "SPACED[" if start and _SPACE.match(text, start - 1) else value
                elif start > previous_end and _STARTS_ITS_LINE.search(text, previous_end, start):
                    kind = "LEADING("
                add((kind, value, start, offset))
            elif group == "type":
                add(("TYPE", value, start, offset))
            elif group == "double":
                offset = self.read_string(offset, _QUOTED_TEXT, escapes.DOUBLE_QUOTED, '"')
            elif group == "word":
                add(("WORD", value, start, offset))
            elif group == "number":
                add(("NUMBER", value, start, offset))
            elif group == "slash":
                offset = self.read_slash(start)
            elif group == "heredoc":
                offset = self.read_heredoc(start)
            elif group == "other":
                raise SourceFault(_describe_stray(value), start)
            else:
                return value, offset

    def read_slash(self, start: int) -> int:
        """A slash opens a regular expression unless it follows something that can be divided."""
        if self.text.startswith("/*", start):
            raise SourceFault("this comment is never closed with '*/'", start)
        divides = self.tokens and self.tokens[-1][0] in _ENDS_AN_OPERAND
        if not divides and (found := _REGEXP.match(self.text, start + 1)):
            self.tokens.append(("REGEXP", found[1].replace("\\/", "/"), start, found.end()))
            return found.end()
        self.tokens.append(("/", "/", start, start + 1))
        return start + 1

    def read_string(self, offset: int, plain_text: re.Pattern[str], escaped: str, closer: str) -> int:
        text, tokens = self.text, self.tokens
        start, first = offset - len(closer), True
        while True:
            literal: Any = plain_text.match(text, offset)
            value, offset = escapes.unescape(literal[0], escaped, offset), literal.end()
            opener = _INTERPOLATION.match(text, offset)
            if not opener:
                if not text.startswith(closer, offset):
                    raise SourceFault("this string is never closed with '\"'", start)
                tokens.append(("STRING" if first else "STRING_END", value, start, offset + len(closer)))
                return tokens[-1][3]
            tokens.append(("STRING_START" if first else "STRING_MIDDLE", value, start, offset))
            if opener.lastindex:
                tokens.append(("VARIABLE", opener[opener.lastindex], offset, opener.end()))
                offset = opener.end()
            else:
                offset = self.read_interpolation(opener.end())
            start, first = offset, False

    def read_interpolation(self, start: int) -> int:
        tokens, first = self.tokens, len(self.tokens)
        closer, end = self.read_code(start, interpolated=True)
        if closer != "}":
            raise SourceFault("this interpolation is never closed with '}'", start)
        # A word that stands alone, or before '.' or '[', is a variable without its '$'.
        if len(tokens) == first + 1 or (len(tokens) > first and tokens[first + 1][0] in (".", "[")):
            kind, _, word_start, word_end = tokens[first]
            if kind == "BOOLEAN":
                raise SourceFault(
                    "Puppet cannot start an interpolation with true or false; put it in parentheses", start
                )
            if kind in ("NAME", "WORD", "NUMBER") or kind in KEYWORDS:
                tokens[first] = ("VARIABLE", self.text[word_start:word_end], word_start, word_end)
        return end

    def read_heredoc(self, start: int) -> int:
        text = self.text
        header = _HEREDOC_TAG.match(text, start + 2)
        tag = header[1].strip() if header else ""
        interpolates = len(tag) > 1 and tag[0] == tag[-1] == '"'
        tag = tag[1:-1].strip() if interpolates else tag
        if not header or not tag:
            raise SourceFault("a heredoc starts with @(TAG), with an optional :syntax and /escapes after TAG", start)
        escaped = escapes.heredoc_switches(header[3], start)
        if self.skip_from == _NEVER:
            self.skip_from = text.find("\n", header.end())
            self.skip_to = self.skip_from + 1
        if self.skip_from < 0:
            raise SourceFault("this heredoc has no text", start)
        text_start = self.skip_to
        end_line = re.compile(rf"([ \t]*)(?:(\|)[ \t]*)?(?:(-)[ \t]*)?{re.escape(tag)}[ \t]*\r?(?:\n|\Z)")
        closing = end_line.search(text, text_start)
        if not closing:
            raise SourceFault(f"this heredoc is never closed with a line that holds {tag}", text_start)
        self.skip_to = closing.end()
        lines = re.findall(r".*\n", text[text_start : closing.start()])
        kept = [line.removeprefix(closing[1]) for line in lines] if closing[2] else lines
        content = re.sub(r"\r?\n\Z", "", "".join(kept)) if closing[3] else "".join(kept)

        line_starts = [0, *accumulate(map(len, kept))]
        margins = [*accumulate(len(line) - len(short) for line, short in zip(lines, kept, strict=True))] or [0]

        def in_file(offset: int) -> int:
            return text_start + offset + margins[min(bisect_right(line_starts, offset), len(margins)) - 1]

        inner = _Lexer(content, template=False)
        try:
            if interpolates and "$" in escaped and (len(content) - len(content.rstrip("\\"))) % 2:
                raise SourceFault("Puppet cannot read a heredoc of this kind that ends in a lone backslash", 0)
            if interpolates:
                inner.read_string(0, _HEREDOC_TEXT if "$" in escaped else _HEREDOC_TEXT_WITHOUT_ESCAPES, escaped, "")
            else:
                inner.tokens.append(("STRING", escapes.unescape(content, escaped, 0), 0, len(content)))
        except SourceFault as fault:
            raise SourceFault(fault.message, in_file(fault.offset)) from None
        self.tokens.append(("HEREDOC", header[2] or "", start, header.end()))
        self.tokens += [(kind, value, in_file(first), in_file(last)) for kind, value, first, last in inner.tokens]
        return header.end()

    def read_template(self) -> None:
        offset, closer = 0, "%>"
        while True:
            opener, offset = self.read_template_text(offset, trim=closer == "-%>")
            if opener is None:
                return
            tag_start = offset - 2 - len(opener)
            if opener == "=":
                self.tokens.append(("<%=", "<%=", tag_start, offset))
            closer, offset = self.read_code(offset)
            if not closer:
                raise SourceFault("this tag is never closed with '%>'", offset)
            if opener == "=":
                self.tokens.append(("%>", closer, offset - len(closer), offset))

    def read_template_text(self, start: int, trim: bool) -> tuple[str | None, int]:
        """Read text up to a code tag. Gives the character after its '<%' (None at the end) and the offset past it."""
        text, offset, literal = self.text, start, ""
        while True:
            if trim and (blank := _TRIMMED_LINE_END.match(text, offset)):
                offset = blank.end()
            tag: Any = _TEMPLATE_TAG.search(text, offset)
            literal += text[offset : tag.start()].replace("%%>", "%>")
            offset, trim = tag.end(), False
            if tag[1] == "%":
                literal += "<%"
            elif tag[1] == "#":
                comment = _TEMPLATE_COMMENT.match(text, offset)
                if not comment:
                    raise SourceFault("this comment is never closed with '%>'", tag.start())
                literal = literal.rstrip(" \t") if text[offset] == "-" else literal
                offset, trim = comment.end(), comment[0].endswith("-%>")
            else:
                literal = literal.rstrip(" \t") if tag[1] == "-" else literal
                if literal or (tag[1] is None and offset > start):
                    self.tokens.append(("TEXT", literal, start, tag.start()))
                return tag[1], offset
            if offset == len(text):  # Puppet loses the text before a comment or a '<%%' that ends the file
                return None, offset


def _describe_stray(text: str) -> str:
    if text == "'":
        return 'this string is never closed with "\'"'
    if text[0].isdigit() and text.isascii():
        return f"'{text}' is not a valid number"
    if len(text) > 1:
        return f"'{text}' is not a valid name: every part must start in lower case, or every part with a capital"
    if text.isascii() and text.isprintable():
        return f"unexpected '{text}'"
    return f"unexpected character U+{ord(text):04X} {unicodedata.name(text, '')}".rstrip()
