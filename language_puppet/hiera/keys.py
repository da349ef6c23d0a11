"""Dotted keys, such as `users.0."first.name"`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from language_puppet.errors import PuppetError
from language_puppet.pcore.mismatch import type_name_of
from language_puppet.values.model import ABSENT, ARRAY, Hash, Value

_SEGMENT = r"""\s*"[^"]+"\s*|\s*'[^']+'\s*|[^'".]+"""
_KEY = re.compile(rf"(?:{_SEGMENT})(?:\.(?:{_SEGMENT}))*")


@lru_cache(maxsize=4096)
def split_key(key: str) -> tuple[Value, ...]:
    if not re.search("['\".]", key):
        return (key,)
    if not _KEY.fullmatch(key):
        raise PuppetError(f"'{key}' is not a valid dotted key: check its dots and quotes")
    segments = [segment.strip() for segment in re.findall(_SEGMENT, key)]
    return tuple(
        each[1:-1] if each[:1] in "'\"" else int(each) if re.fullmatch(r"[+-]?[0-9]+", each) else each
        for each in segments
    )


def dig(value: Value, segments: Sequence[Value], key: str) -> Value:
    """An error does not show the value, which may be a secret that is not yet wrapped."""
    for segment in segments:
        if type(value) is Hash:
            value = value.entries.get(segment, ABSENT)
        elif value is None or value is ABSENT:
            return ABSENT
        elif isinstance(value, ARRAY) and type(segment) is int:
            value = value[segment] if 0 <= segment < len(value) else ABSENT
        else:
            raise PuppetError(f"the key '{key}' looks for '{segment}' in a value of type {type_name_of(value)}")
    return value


def nested(value: Value, segments: Sequence[Value]) -> Value:
    """The least value in which `segments` lead to `value`."""
    for segment in reversed(segments):
        value = (*[None] * segment, value) if type(segment) is int else Hash({segment: value})
    return value
