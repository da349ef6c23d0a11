"""Values as the JSON of a catalog holds them."""

import math
from typing import Any

from language_puppet.binary_text import BinaryText
from language_puppet.catalog.type_data import type_data
from language_puppet.errors import PuppetError
from language_puppet.pcore.inference import reduced_type
from language_puppet.pcore.objects import ObjectValue
from language_puppet.regexp import Regexp
from language_puppet.values.model import (
    ARRAY,
    DEFAULT,
    Binary,
    Hash,
    PuppetType,
    ResourceReference,
    Sensitive,
    Symbol,
    Value,
    encode,
)
from language_puppet.values.text import float_text

_AS_THEY_ARE = frozenset((int, bool, type(None)))
_TEXT_KEYS = frozenset((str, ResourceReference))


def to_data(value: Value) -> Any:
    kind = type(value)
    if kind in _AS_THEY_ARE or (kind is str and value.isascii()):
        return value
    if isinstance(value, ARRAY):
        return [item if type(item) is str and item.isascii() else to_data(item) for item in value]
    if kind is ResourceReference:
        return str(value)
    if kind is Hash:
        if _TEXT_KEYS.issuperset(map(type, value.entries)) and "__ptype" not in value.entries:
            return {
                str(key): item if type(item) is str and item.isascii() else to_data(item)
                for key, item in value.entries.items()
            }
        return {"__ptype": "Hash", "__pvalue": [to_data(side) for pair in value.items() for side in pair]}
    if kind is str:
        try:
            value.encode()
        except UnicodeEncodeError:
            raise PuppetError("a catalog cannot hold text that is not valid UTF-8; make it a Binary") from None
        return value
    if kind is float:
        if not math.isfinite(value):
            raise PuppetError(f"a catalog cannot hold the number {float_text(value)}")
        return value
    return _rich(value)


def _rich(value: Value) -> Any:
    if isinstance(value, Symbol):
        return str(value)
    if value is DEFAULT:
        return {"__ptype": "Default"}
    if type(value) is Sensitive:
        return {"__ptype": "Sensitive", "__pvalue": to_data(value.unwrap())}
    if type(value) is ObjectValue:
        return {"__ptype": value.type.name, **to_data(value.given)}
    if isinstance(value, PuppetType):
        return type_data(value)
    if type(value) is BinaryText:
        value = Binary(encode(value))
    return {"__ptype": reduced_type(value).name, "__pvalue": value.pattern if type(value) is Regexp else str(value)}
