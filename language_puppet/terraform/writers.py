"""Terraform's two syntaxes. A body maps names to scalars, tuples, dicts, `Literal`s, `Word`s and `Block`s."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from language_puppet.terraform.values import NAME, Block, Expression, Literal

_NOTICE = "Written by language-puppet. Change the Puppet code, not this file."
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\", "${": "$${", "%{": "%%{"}
# A '$' or '%' just before an opening would be read as its escape.
_SPECIAL = re.compile(r'[$%]\{|[$%](?=[$%]\{)|["\\]|[^ -~]')
# JSON's strings are templates with no backslash escapes, whose reader mishandles these.
_NEEDS_ESCAPES = re.compile(r"[$%][$%]\{|[\r\ufeff]")
_KEYWORDS = frozenset(("for", "null", "true", "false"))
_WIDEST_LIST = 80


@dataclass(frozen=True)
class Word:
    """Text that Terraform reads without evaluating it. HCL has an address bare, and a setting in quotes."""

    text: str
    is_quoted: bool = False


class Section(NamedTuple):
    """A block at the top level. `labels` starts with its kind."""

    labels: tuple[str, ...]
    body: Mapping[str, Any]


def to_hcl(sections: Iterable[Section]) -> str:
    lines = [f"# {_NOTICE}"]
    for (kind, *labels), body in sections:
        lines += ["", *_block(" ".join([kind, *map(_quoted, labels)]), body, "")]
    return "\n".join(lines) + "\n"


def _block(heading: str, body: Mapping[str, Any], indent: str) -> list[str]:
    inner = indent + "  "
    lines = list(_aligned([(name, value) for name, value in body.items() if type(value) is not Block], inner))
    for name, value in body.items():
        for nested in value.bodies if type(value) is Block else ():
            lines += [""] * bool(lines) + _block(name, nested, inner)  # type: ignore[arg-type]
    return [f"{indent}{heading} {{", *lines, f"{indent}}}"] if lines else [f"{indent}{heading} {{}}"]


def _aligned(pairs: Iterable[tuple[str, Any]], indent: str) -> Iterator[str]:
    """The formatter lines up the '=' of neighbours whose values take one line."""
    written = [(name, _hcl(value, indent)) for name, value in pairs]
    for is_tall, group in groupby(written, lambda pair: "\n" in pair[1]):
        run = list(group)
        width = 0 if is_tall else max(len(name) for name, _ in run)
        yield from (f"{indent}{name.ljust(width)} = {text}" for name, text in run)


def _hcl(value: Any, indent: str) -> str:
    inner = indent + "  "
    match value:
        case str():
            return _quoted(value)
        case Word(text, is_quoted):
            return _quoted(text) if is_quoted else text
        case Literal((Expression(code),)):
            return code
        case Literal(parts):
            return _template(parts)
        case tuple():
            items = [_hcl(item, inner) for item in value]
            line = ", ".join(items)
            if len(line) <= _WIDEST_LIST and "\n" not in line:
                return f"[{line}]"
            return "\n".join(["[", *[f"{inner}{item}," for item in items], f"{indent}]"])
        case dict() if value:
            lines = _aligned([(_key(key), item) for key, item in value.items()], inner)
            return "\n".join(["{", *lines, f"{indent}}}"])
    return json.dumps(value)


def _key(key: str | Literal) -> str:
    """In ASCII, since the formatter measures other text by its graphemes."""
    if isinstance(key, str) and NAME.fullmatch(key) and key not in _KEYWORDS:
        return key
    return re.sub(r"[^ -~]", lambda found: _code_point(found[0]), _template(_parts(key)))


def _parts(text: str | Literal) -> tuple[str | Expression, ...]:
    return (text,) if isinstance(text, str) else text.parts


def _template(parts: tuple[str | Expression, ...]) -> str:
    pieces = [_before_code(_escaped(part)) if isinstance(part, str) else f"${{{part.code}}}" for part in parts[:-1]]
    pieces += [_escaped(part) if isinstance(part, str) else f"${{{part.code}}}" for part in parts[-1:]]
    return f'"{"".join(pieces)}"'


def _before_code(text: str) -> str:
    return text[:-1] + _code_point(text[-1]) if text.endswith(("$", "%")) else text


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        is_readable = not found[0].isascii() and found[0].isprintable()
        return found[0] if is_readable else _ESCAPES.get(found[0]) or _code_point(found[0])

    return _SPECIAL.sub(escape, text)


def _code_point(character: str) -> str:
    return f"\\u{ord(character):04x}" if character <= "\uffff" else f"\\U{ord(character):08x}"


def to_json(sections: Iterable[Section]) -> str:
    document: dict[str, Any] = {"//": _NOTICE}
    for (*outer, last), body in sections:
        place = document
        for label in outer:
            place = place.setdefault(label, {})
        if outer == ["provider"]:  # aliases share a label
            place.setdefault(last, []).append(_json(body))
        else:
            place[last] = _json(body)
    return json.dumps(document, indent=2) + "\n"


def _json(value: Any) -> Any:
    match value:
        case str() | Literal():
            return _json_template(_parts(value))
        case Word(text):
            return text
        case Block(bodies):
            return _json(bodies)
        case tuple():
            return [_json(item) for item in value]
        case dict() if Literal in map(type, value):  # OpenTofu's reader of JSON crashes on a key that is sensitive
            return f"${{{_hcl(value, '')}}}"
        case dict():
            return {_json(key): _json(item) for key, item in value.items() if type(item) is not Block or item.bodies}
    return value


def _json_template(parts: tuple[str | Expression, ...]) -> str:
    """Awkward text goes inside an interpolation, where HCL's escapes are available."""
    texts = [part for part in parts if isinstance(part, str)]
    if any(_NEEDS_ESCAPES.search(text) or (len(parts) > 1 and text.endswith(("$", "%"))) for text in texts):
        return f"${{{_template(parts)}}}"
    return "".join(
        [
            part.replace("${", "$${").replace("%{", "%%{") if isinstance(part, str) else f"${{{part.code}}}"
            for part in parts
        ]
    )
