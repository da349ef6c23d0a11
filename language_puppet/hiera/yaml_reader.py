"""YAML as Ruby's Psych reads it, which is neither YAML 1.1 nor 1.2. libyaml gives the events; the rules are here."""

import math
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import yaml

from language_puppet import limits
from language_puppet.binary_text import BinaryText
from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.values.model import ARRAY, Hash, Symbol, Value
from language_puppet.values.numbers import leading_float, leading_integer, strict_float, strict_integer
lazy from language_puppet.pcore.conversion import lenient_base64

_WORDS = {
    "": None,
    "~": None,
    "null": None,
    "yes": True,
    "true": True,
    "on": True,
    "no": False,
    "false": False,
    "off": False,
}
_SPECIAL_FLOATS = {".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}
_DATE = re.compile(r"\d{4}-(?:1[012]|0?[1-9])-(?:[12]\d|3[01]|0?[1-9])", re.ASCII)
_TIME = re.compile(
    r"-?\d{4}-\d\d?-\d\d?(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?", re.ASCII
)
_BASE_60 = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9]){1,2}(\.[0-9_]*)?")
_FLOAT = re.compile(r"[-+]?(?:[0-9][0-9_,]*\.[0-9]*|\.[0-9]+)(?:[eE][-+][0-9]+)?")
_INTEGER = re.compile(r"[-+]?(?:0b[01_,]+|0[0-7_,]+|0|[1-9](?:[,_]?[0-9])*|0x[0-9a-fA-F_,]+)")
_STANDARD_TAG = "tag:yaml.org,2002:"


Use = Literal["data", "facts", "classifier"]


class Document(NamedTuple):
    """`lines` gives the line of each key at the top."""

    value: Value
    lines: dict[Any, int]


def read_yaml(text: str, file: str, use: Use = "data") -> Document:
    """The first document. Hiera refuses dates and Ruby objects; elsewhere they are read as text and hashes."""
    reader = _Reader(yaml.parse(text.encode("utf-8", "surrogateescape"), yaml.CSafeLoader), file, use)
    try:
        with limits.working_room():
            return Document(reader.document(), reader.lines)
    except yaml.MarkedYAMLError as fault:
        mark = fault.problem_mark
        position = Position(file, mark.line + 1, mark.column + 1) if mark else Position(file)
        if "nesting depth" in str(fault.problem):
            raise limits.too_deep(position) from None
        raise PuppetError(
            f"this is not valid YAML: {fault.problem} {fault.context or ''}".strip(), position, "syntax"
        ) from None
    except yaml.YAMLError as fault:
        raise PuppetError(f"this is not valid YAML: {str(fault).splitlines()[0]}", Position(file), "syntax") from None


class _Reader:
    def __init__(self, events: Iterator[Any], file: str, use: Use) -> None:
        self.events = events
        self.file = file
        self.is_data = use == "data"
        self.is_facts = use == "facts"
        self.anchors: dict[str, tuple[Value, int]] = {}  # each with its number of values, aliases expanded
        self.count = 0
        self.lines: dict[Any, int] = {}

    def document(self) -> Value:
        for event in self.events:
            if type(event) is yaml.DocumentStartEvent:
                value = self.node(next(self.events), 0)
                next(self.events)
                return value
        return None

    def node(self, event: Any, depth: int) -> Value:
        before, kind = self.count, type(event)
        self.count += 1
        try:
            if kind is yaml.ScalarEvent:
                value = self.scalar(event)
            elif kind is yaml.AliasEvent:
                return self.alias(event.anchor)
            elif depth >= limits.MAX_NESTING:
                raise limits.exceeded("levels of YAML", limits.MAX_NESTING)
            else:
                self.anchors.pop(event.anchor, None)
                self.check_tag(event.tag)
                value = (
                    self.mapping(depth)
                    if kind is yaml.MappingStartEvent
                    else tuple([self.node(each, depth + 1) for each in self.children()])
                )
        except PuppetError as error:
            raise error.at(Position(self.file, event.start_mark.line + 1, event.start_mark.column + 1)) from None
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
        return value

    def children(self) -> Iterator[Any]:
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def alias(self, anchor: str) -> Value:
        if anchor not in self.anchors:
            raise PuppetError(f"*{anchor} refers to no anchor that is complete before it")
        value, count = self.anchors[anchor]
        self.count += count
        if self.count > limits.MAX_ELEMENTS:
            raise limits.exceeded("values in a YAML document once its aliases are expanded", limits.MAX_ELEMENTS)
        return value

    def mapping(self, depth: int) -> Hash:
        """A merge (`<<`) replaces the keys before it, and among several the first wins."""
        pairs: list[tuple[Value, Value]] = []
        for event in self.children():
            key = self.node(event, depth + 1)
            value = self.node(value_event := next(self.events), depth + 1)
            merged = value if type(value_event) is yaml.SequenceStartEvent else (value,)
            if (
                key == "<<"
                and getattr(event, "tag", None) != f"{_STANDARD_TAG}str"
                and all(type(each) is Hash for each in merged)
            ):
                pairs += [pair for each in reversed(merged) for pair in each.items()]
            else:
                pairs.append((key.name if type(key) is Symbol else key, value))
                if not depth and not isinstance(key, ARRAY):
                    self.lines[pairs[-1][0]] = event.start_mark.line + 1
        return Hash.of(pairs)

    def check_tag(self, tag: str | None) -> None:
        if tag and self.is_data and tag.startswith("!ruby/") and not tag.startswith(("!ruby/sym", "!ruby/string")):
            raise PuppetError(f"Hiera data cannot hold a Ruby object ({tag})")
        if tag and tag.removeprefix(_STANDARD_TAG).lstrip("!") in ("omap", "set"):
            raise unsupported(f"the YAML tag {tag}")

    def scalar(self, event: Any) -> Value:
        text, tag = event.value, event.tag
        if not tag:
            return self.plain(text) if event.implicit[0] else text
        self.check_tag(tag)
        name = tag.removeprefix(_STANDARD_TAG).lstrip("!")
        if name in ("str", "ruby/string"):
            return text
        if name == "binary":
            return BinaryText.of(lenient_base64(text))
        if name.startswith("ruby/sym"):
            return Symbol(text)
        return strict_float(str(self.plain(text))) if name == "float" else self.plain(text)

    def plain(self, text: str) -> Value:
        if len(text) <= 5 and (word := text.lower()) in _WORDS:
            return _WORDS[word]
        if text[0] not in "0123456789+-.:" or "\n" in text:
            return text
        if _INTEGER.fullmatch(text):
            return strict_integer(re.sub("[,_]", "", text))
        if _FLOAT.fullmatch(text):
            return float(re.sub("[,_]", "", text))
        if text[0] == ":" and len(text) > 1 and not (self.is_facts and text[1] == ":"):  # ::1 is an address
            return Symbol(quoted[2].removeprefix(":") if (quoted := re.match(r""":(["'])(.*)\1""", text)) else text[1:])
        if found := _BASE_60.fullmatch(text):  # Psych takes the first part as hours even when there are only two
            read = leading_float if found[1] else leading_integer
            return sum(read(part) * 60 ** (2 - place) for place, part in enumerate(text.split(":")))
        if self.is_data and (_DATE.fullmatch(text) or _TIME.fullmatch(text)):
            raise PuppetError(f"YAML reads {text} as a date, which Hiera refuses; put it in quotes")
        return _SPECIAL_FLOATS.get(text.lower(), text)
