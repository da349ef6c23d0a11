"""Checks a block's values, and takes out those that are kept elsewhere: secrets, and the content of files."""

import math
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.terraform.values import Block, Expression, File, Literal, checked_name, checked_text
from language_puppet.values.model import ARRAY, Sensitive, decode, encode

_LISTS = (list, *ARRAY)


class Lowering:
    """For one block. `secrets`, `files` and `reads` fill up as it goes; `reads` is by the block's own attribute."""

    def __init__(self, address: str, is_taken: Callable[[str], bool]) -> None:
        self.secrets: dict[str, Any] = {}
        self.files: dict[str, bytes] = {}
        self.reads: dict[str, list[Expression]] = {}
        self._stem, self._is_taken = address.replace(".", "_"), is_taken
        self._attribute, self._count = "", 0

    def attributes(self, attributes: Mapping[str, Any] | Sensitive) -> dict[str, Any]:
        lowered = {}
        for name, value in _opened(attributes).items():
            self._attribute, self._count = checked_name(name), 0
            try:
                lowered[name] = self._member(value)
            except PuppetError as error:
                raise error.about(f"'{name}'") from None
        return lowered

    def _member(self, value: Any) -> Any:
        if (bodies := _bodies(value)) is None:
            return self._value(value)
        return Block(
            *[{checked_name(key): self._member(item) for key, item in _opened(each).items()} for each in bodies]
        )

    def _value(self, value: Any, is_secret: bool = False) -> Any:
        if isinstance(value, Sensitive):
            return self._value(value.unwrap(), True)
        if is_secret and not _has_literal(value):
            return self._variable(_plain(value))
        if isinstance(value, Literal):
            return self._literal(value, is_secret)
        if isinstance(value, File):
            return self._file(value)
        if isinstance(value, _LISTS):
            return tuple([self._value(item, is_secret) for item in value])
        if isinstance(value, Mapping):
            return {self._value(key, is_secret): self._value(item, is_secret) for key, item in _keyed(value).items()}
        return _plain(value)

    def _literal(self, literal: Literal, is_secret: bool) -> Literal:
        """A variable cannot hold a reference, so each piece of a secret's text gets one of its own."""
        pieces: list[str | Literal] = []
        for part in literal.parts:
            if isinstance(part, str):
                pieces.append(self._variable(checked_text(part)) if is_secret else checked_text(part))
            else:
                pieces.append(
                    self._read(replace(part, code=f"sensitive({part.code})", is_secret=True) if is_secret else part)
                )
        return Literal.join(*pieces)

    def _read(self, expression: Expression) -> Literal:
        self.reads.setdefault(self._attribute, []).append(expression)
        return Literal((expression,))

    def _variable(self, value: Any) -> Literal:
        self.secrets[name := self._new_name()] = value
        return self._read(Expression(f"var.{name}", is_secret=True))

    def _file(self, file: File) -> Literal:
        self.files[name := self._new_name()] = file_bytes(file)
        return Literal.file(f"data/{name}", file.base64)

    def _new_name(self) -> str:
        """In lower case, which some file systems cannot tell from upper."""
        while True:
            self._count += 1
            name = f"{self._stem}_{self._attribute}{f'_{self._count}' if self._count > 1 else ''}".lower()
            if not (name in self.secrets or name in self.files or self._is_taken(name)):
                return name


def file_bytes(file: File) -> bytes:
    data = encode(file.content) if isinstance(file.content, str) else file.content
    if not file.base64:
        checked_text(decode(data))
    return data


def _opened(body: Any) -> Mapping[str, Any]:
    """The names in a Sensitive body are the provider's, and no secret."""
    return {name: Sensitive(value) for name, value in body.unwrap().items()} if isinstance(body, Sensitive) else body


def _bodies(value: Any) -> list[Any] | None:
    """Those of a block or of a list of blocks."""
    if isinstance(value, Block):
        return list(value.bodies)
    if isinstance(value, Sensitive):
        bodies = _bodies(value.unwrap())
        return bodies and [each if isinstance(each, Sensitive) else Sensitive(each) for each in bodies]
    if isinstance(value, _LISTS) and value and None not in (found := [_bodies(item) for item in value]):
        return [body for bodies in found for body in bodies or ()]
    return None


def _has_literal(value: Any) -> bool:
    if isinstance(value, Sensitive):
        return _has_literal(value.unwrap())
    if isinstance(value, Mapping):
        return any(_has_literal(key) or _has_literal(item) for key, item in value.items())
    return any(_has_literal(item) for item in value) if isinstance(value, _LISTS) else isinstance(value, Literal)


def _keyed(mapping: Mapping[Any, Any]) -> dict[Any, Any]:
    keyed = {str(key) if type(key) is int else key: item for key, item in mapping.items()}
    if len(keyed) < len(mapping) or not all(isinstance(key, str | Literal) for key in keyed):
        raise PuppetError("the keys of a hash must be strings or integers, and differ as text")
    return keyed


def _plain(value: Any) -> Any:
    """As JSON's data."""
    if isinstance(value, str):
        return checked_text(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Sensitive):
        return _plain(value.unwrap())
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, File):
        return _plain(file_bytes(value) if value.base64 else decode(file_bytes(value)))
    if isinstance(value, _LISTS):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {checked_text(key): _plain(item) for key, item in _keyed(value).items()}
    if isinstance(value, Block):
        raise PuppetError("a block can only be an attribute of a resource or of another block, alone or among blocks")
    raise PuppetError(f"Terraform has no form for this {type(value).__name__} value; make it a string first")
