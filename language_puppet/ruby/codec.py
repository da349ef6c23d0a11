"""Values to and from Ruby. What JSON lacks travels as `{"\\0": [tag, ...]}`."""

import json
from collections.abc import Callable
from typing import Any

from language_puppet.binary_text import BinaryText
from language_puppet.errors import unsupported
from language_puppet.pcore.base import DataType
from language_puppet.pcore.inference import Iterator, array_of
from language_puppet.pcore.objects import ObjectValue
from language_puppet.regexp import Regexp
from language_puppet.values import model
from language_puppet.values.model import (
    DEFAULT,
    VECTOR,
    Binary,
    Hash,
    ResourceReference,
    Sensitive,
    Symbol,
    Value,
)
from language_puppet.values.table import as_dict
from language_puppet.values.times import TimeData, Timespan, Timestamp

_TAG = "\0"
_STRINGS = frozenset([str])
_NESTED = frozenset([list, dict])


def spelled_out(facts: Hash) -> Hash:
    """The facts themselves travel as a mere mention. A copy travels whole."""
    return facts._replace()


def _line(message: Any, plain: Callable[[Value], Any]) -> str:
    return json.dumps(message, ensure_ascii=False, check_circular=False, separators=(",", ":"), default=plain) + "\n"


class Codec:
    """Serves one compile. A value that Ruby has no form for stays here, and Ruby holds its number."""

    def __init__(self, facts: Hash | None = None) -> None:
        self._facts = facts
        self._held: list[Value] = []

    def dumps(self, message: Any) -> bytes:
        try:
            return _line(message, self._plain).encode()
        except UnicodeEncodeError:  # only then is it worth a walk in search of raw bytes
            return model.encode(_line(self._with_raw_bytes_tagged(message), self._plain))

    def _with_raw_bytes_tagged(self, data: Any) -> Any:
        if type(data) is BinaryText:
            return {_TAG: ["bytes", model.encode(data).hex()]}
        if data is None or isinstance(data, (str, int, float)):
            return data
        if isinstance(data, (list, tuple)):
            return [self._with_raw_bytes_tagged(item) for item in data]
        if isinstance(data, dict):
            return {key: self._with_raw_bytes_tagged(item) for key, item in data.items()}
        return self._with_raw_bytes_tagged(self._plain(data))

    def _plain(self, value: Value) -> Any:
        if (
            type(value) is Hash
            and value is not self._facts
            and _STRINGS.issuperset(map(type, value.entries))
            and _TAG not in value.entries
        ):
            return as_dict(value.entries)
        return list(value) if type(value) is VECTOR else {_TAG: self._tagged(value)}

    def _tagged(self, value: Value) -> list[Any]:
        match value:
            case Hash():
                return ["facts"] if value is self._facts else ["hash", list(value.items())]
            case Sensitive():
                return ["sensitive", value.unwrap()]
            case Regexp():
                return ["regexp", value.source, value.flags]
            case Binary():
                return ["binary", value.data.hex()]
            case ResourceReference():
                return ["reference", value.type, value.title]
            case Symbol() | model.Keyword():
                return ["symbol", str(value)]
            case Iterator():
                return ["iterator", array_of(value.items)]
            case TimeData():
                return ["time", type(value).__name__, value.nanoseconds, str(value)]
        self._held.append(value)
        if isinstance(value, DataType):
            details = {
                "type_name": getattr(value, "type_name", None),
                "title": getattr(value, "title", None),
                "name": value.name,
            }
            return ["held", len(self._held) - 1, type(value).__name__, str(value), details]
        if hasattr(value, "cache_key"):
            return ["context", len(self._held) - 1, repr(value.cache_key), value.attributes]
        kind, members = (
            (value.type.name, value.attributes) if isinstance(value, ObjectValue) else (type(value).__name__, {})
        )
        return ["held", len(self._held) - 1, kind, str(value), members]

    def value(self, data: Any) -> Value:
        if type(data) is list:
            return model.new_array([self.value(item) if type(item) in _NESTED else item for item in data])
        if type(data) is not dict:
            return data
        if _TAG not in data:
            return Hash({key: self.value(item) if type(item) in _NESTED else item for key, item in data.items()})
        tag, *parts = self.value(data[_TAG])
        match tag:
            case "hash":
                return Hash.of(parts[0])
            case "bytes":
                return (BinaryText.of if parts[1] else model.decode)(bytes.fromhex(parts[0]))
            case "binary":
                return Binary(bytes.fromhex(parts[0]))
            case "symbol":
                return DEFAULT if parts[0] == "default" else Symbol(parts[0])
            case "time":
                return (Timestamp if parts[0] == "Timestamp" else Timespan)(parts[1])
            case "held":
                return self._held[parts[0]]
            case "foreign":
                raise unsupported(f"a Ruby {parts[0]} as a value in Puppet code")
        return {"sensitive": Sensitive, "regexp": Regexp, "reference": ResourceReference}[tag](*parts)
