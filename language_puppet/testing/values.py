"""Puppet's values as a test writes them in Python, and as Puppet code."""

import re
from collections.abc import Mapping
from typing import Any

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore.base import DataType, Style
from language_puppet.pcore.objects import ObjectValue
from language_puppet.regexp import Regexp
from language_puppet.research.actions import identifier
from language_puppet.syntax import ast
from language_puppet.syntax.printer import to_source
from language_puppet.values.model import ARRAY, DEFAULT, Binary, Hash, ResourceReference, Sensitive, Value
from language_puppet.values.times import Timespan, Timestamp
from language_puppet.values.uri import Uri
from language_puppet.values.versions import Version, VersionRange

_MADE_FROM_TEXT: dict[type, str] = {
    Binary: "Binary",
    Timestamp: "Timestamp",
    Uri: "URI",
    Version: "SemVer",
    VersionRange: "SemVerRange",
}


def ref(reference: str) -> ResourceReference:
    """`ref("Package[ntp]")` is the value that Puppet writes as `Package['ntp']`."""
    return ResourceReference(*identifier(reference))


def to_python(value: Value) -> Any:
    """With lists and dicts. A hash whose keys a dict would confuse or refuse stays a `Hash`."""
    if isinstance(value, ARRAY):
        return [to_python(item) for item in value]
    if type(value) is Hash and not value.wraps_keys:
        return {key: to_python(item) for key, item in value.items()}
    return value


def as_code(value: Any, reveal: bool = False) -> str:
    """An expression that gives `value`. What a Sensitive holds is written only with `reveal`."""
    match value:
        case None | str() | int() | float():
            return to_source(ast.Literal(value, 0, 0))
        case Mapping():
            pairs = [f"{_as_key(key, reveal)} => {as_code(item, reveal)}" for key, item in value.items()]
            return f"{{{', '.join(pairs)}}}"
        case _ if isinstance(value, (list, ARRAY)):
            return f"[{', '.join(as_code(item, reveal) for item in value)}]"
        case Sensitive():
            return f"Sensitive({as_code(value.unwrap(), reveal)})" if reveal else str(value)
        case ResourceReference():
            return f"{value.type}[{as_code(value.title)}]"
        case DataType():
            return value.text(Style())
        case Regexp():
            return f"Regexp({as_code(value.pattern)})"
        case Timespan():
            return f"Timespan({{'nanoseconds' => {value.nanoseconds}}})"
        case ObjectValue():
            return f"{as_code(value.type)}({as_code(value.given, reveal)})"
        case _ if type(value) in _MADE_FROM_TEXT:
            return f"{_MADE_FROM_TEXT[type(value)]}({as_code(str(value))})"
        case _ if value is DEFAULT:
            return "default"
    raise unsupported(f"writing a {type(value).__name__} as Puppet code")


def _as_key(key: Any, reveal: bool) -> str:
    """Puppet would take `File['a']` and `User['a']` for one key that is written twice."""
    return f"({as_code(key)})" if isinstance(key, DataType | ResourceReference) else as_code(key, reveal)


def declaration(type_name: str, title: str, parameters: Mapping[str, Any]) -> str:
    """Code that declares a resource or a class. It holds Sensitive values in the clear."""
    width = max(map(len, parameters), default=0)
    lines = [f"\n  {name:{width}} => {as_code(value, reveal=True)}," for name, value in parameters.items()]
    return f"{type_name} {{ {as_code(title)}:" + ("".join(lines) + "\n}" if lines else " }")


def shown(value: Any) -> str:
    """A value, or what a test expects of one, for a message."""
    if isinstance(value, re.Pattern):
        return f"a match of /{value.pattern}/"
    if callable(value):
        return f"a value that satisfies {getattr(value, '__name__', value)}"
    try:
        return as_code(value)
    except PuppetError:
        return repr(value)
