"""Reads what the Puppet module's functions leave in a catalog. A marker is `@tf:MEANING:DIGEST`."""

import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any

from language_puppet.binary_text import BinaryText
from language_puppet.errors import Position, PuppetError
from language_puppet.terraform.values import Block, File, Literal
from language_puppet.values.model import ARRAY, Binary, Hash, Sensitive, Value, decode, encode

_SHAPE = re.compile(r"@tf:([\w./\[\]-]+):[0-9a-f]{16}", re.ASCII | re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/\n]{32,}=?=?\n?")
_TOO_EARLY = "but its value is not known until Terraform applies it"


def _marker(meaning: str) -> str:
    return f"@tf:{meaning}:{sha256(f'terraform {meaning}'.encode()).hexdigest()[:16]}"


_BLOCK, _FILE, _NOTHING = map(_marker, ("block", "file", "nothing"))


def as_text(data: Any) -> Any:
    """Facts or other data, in which even an exact copy of a reference will stay text."""
    if type(data) is str:
        return _SHAPE.sub(lambda found: f"@{_NOTHING}{found[0][1:]}" if _is_ours(found) else found[0], data)
    if isinstance(data, Mapping):
        return Hash.of([(as_text(key), as_text(item)) for key, item in data.items()])
    return tuple(map(as_text, data)) if isinstance(data, ARRAY) or type(data) is list else data


def _is_ours(found: re.Match[str]) -> bool:
    """Even if it has been put in capitals."""
    return found[0] in (_marker(found[1]), _marker(found[1].lower()).upper())


def decoded(value: Value, position: Position | None) -> Any:
    """With a `Literal`, a `Block` or a `File` for each marker."""
    if isinstance(value, str):
        return _text(decode(encode(value)) if type(value) is BinaryText else value, position)
    if isinstance(value, ARRAY):
        return [decoded(item, position) for item in value]
    if isinstance(value, Sensitive):
        return Sensitive(decoded(value.unwrap(), position))
    if not isinstance(value, Hash):
        return _bytes(value.data) if isinstance(value, Binary) else value
    if len(value) == 1 and _BLOCK in value:
        return Block(*decoded(value[_BLOCK], position))
    if len(value) == 1 and _FILE in value:
        return _file(*decoded(value[_FILE], position))
    if not all(isinstance(key, str) or type(key) is int for key in value):
        raise PuppetError("the keys of a hash must be strings or integers")
    return {decoded(key, position): decoded(item, position) for key, item in value.items()}


def _file(content: Any, base64: bool) -> File | Sensitive:
    if isinstance(content, Sensitive):
        return Sensitive(_file(content.unwrap(), base64))
    if isinstance(content, Literal):
        raise PuppetError("the content of terraform::file cannot hold a reference; give it as a plain string")
    return File(content, base64)


def _bytes(data: bytes) -> bytes:
    if any(map(_is_ours, _SHAPE.finditer(data.decode("latin-1")))):
        raise PuppetError(f"a reference was made Binary or base64, {_TOO_EARLY}")
    return data


def _text(text: str, position: Position | None) -> str | Literal:
    if _BASE64.fullmatch(text):
        with suppress(ValueError):
            _bytes(b64decode(text))
    pieces: list[str | Literal] = []
    start = 0
    for found in filter(_is_ours, _SHAPE.finditer(text)):
        pieces += [text[start : found.start()], "" if found[0] == _NOTHING else _reference(found, position)]
        start = found.end()
    if not pieces:
        return text
    joined = Literal.join(*pieces, text[start:])
    return joined.parts[0] if len(joined.parts) == 1 and isinstance(joined.parts[0], str) else joined


def _reference(found: re.Match[str], position: Position | None) -> Literal:
    if found[0].startswith("@TF"):
        raise PuppetError(f"a reference was put in capitals, {_TOO_EARLY}")
    address, slash, path = found[1].partition("/")
    if not slash:
        raise PuppetError(f"what terraform::{address} gives is a whole value: it cannot be in a string, or merged")
    resource_type, _, name = address.rpartition(".")
    return Literal.property(resource_type, name, path, position)
