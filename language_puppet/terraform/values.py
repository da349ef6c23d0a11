"""What an attribute can hold besides plain data, and which names and text Terraform can take."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from language_puppet.errors import Position, PuppetError
from language_puppet.values.model import Sensitive

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
FILE_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_PATH = re.compile(rf"(\.{NAME.pattern}|\[[0-9]+\])*")
_MOST_MARKS = 30  # Terraform's normaliser puts a joiner into a longer run of combining marks


def checked_name(name: object) -> str:
    if isinstance(name, str) and NAME.fullmatch(name):
        return name
    raise PuppetError(f"{name!r} is not a valid name: use letters, digits, '_' and '-', and start with a letter or '_'")


def checked_path(path: str) -> str:
    """'disk[0].size' as it follows an address."""
    suffix = f".{path}" if path and path[0] != "[" else path
    if not _PATH.fullmatch(suffix):
        raise PuppetError(f"{path!r} is not a path to an attribute, such as 'id' or 'disk[0].size'")
    return suffix


def survives(text: str) -> bool:
    """Terraform's strings are Unicode, and it normalises every one."""
    if text.isascii():
        return True
    if re.search("[\ud800-\udfff]", text) or not unicodedata.is_normalized("NFC", text):
        return False
    runs = groupby(unicodedata.normalize("NFKD", text), lambda character: unicodedata.combining(character) > 0)
    return all(len(list(run)) <= _MOST_MARKS for are_marks, run in runs if are_marks)


def checked_text(text: str) -> str:
    if not survives(text):
        raise PuppetError(
            "Terraform would change this text, which is not UTF-8 in Unicode's composed form (NFC); "
            "compose it, or pass it as base64"
        )
    return text


@dataclass(frozen=True)
class Expression:
    """Code in Terraform's language. `address` and `attribute` are what it reads; `position` is where it was used."""

    code: str
    address: str = ""
    attribute: str = ""
    is_secret: bool = False
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Literal:
    """Text and expressions, joined. An expression on its own keeps its type."""

    parts: tuple[str | Expression, ...]

    @staticmethod
    def string(text: str) -> Literal:
        return Literal.join(text)

    @staticmethod
    def property(resource_type: str, name: str, path: str = "", position: Position | None = None) -> Literal:
        """The type of a data source starts with 'data.'. With no `path`, it is the whole resource."""
        checked_name(resource_type.removeprefix("data."))
        address, first = f"{resource_type}.{checked_name(name)}", NAME.search(path)
        return Literal((Expression(address + checked_path(path), address, first[0] if first else "", False, position),))

    @staticmethod
    def self_link(resource_type: str, name: str) -> Literal:
        return Literal.property(resource_type, name, "self_link")

    @staticmethod
    def file(path: str, base64: bool = False) -> Literal:
        """The content of a file, by its path from the configuration's folder."""
        if not all(map(FILE_NAME.fullmatch, path.split("/"))):
            raise PuppetError(f"{path!r} is not a relative path of letters, digits and '_.-'")
        return Literal((Expression(f'{"filebase64" if base64 else "file"}("${{path.module}}/{path}")'),))

    @staticmethod
    def join(*pieces: str | Literal) -> Literal:
        parts: list[Any] = [part for each in pieces for part in ((each,) if isinstance(each, str) else each.parts)]
        runs = groupby(filter(None, parts), lambda part: isinstance(part, str))
        return Literal(tuple([part for is_text, run in runs for part in (["".join(run)] if is_text else run)]))


def sort_literals(literals: Iterable[Literal]) -> tuple[Literal, ...]:
    def key(literal: Literal) -> list[tuple[str, bool]]:
        return [(part, False) if isinstance(part, str) else (part.code, True) for part in literal.parts]

    return tuple(sorted(literals, key=key))


def dedup_literals(literals: Iterable[Literal]) -> tuple[Literal, ...]:
    """Sorted, too."""
    return sort_literals(dict.fromkeys(literals))


@dataclass(frozen=True)
class Lifecycle:
    """`ignore_changes` is 'all', or paths to attributes."""

    prevent_destroy: bool | None = None
    create_before_destroy: bool | None = None
    ignore_changes: str | Sequence[str] | None = None


@dataclass(frozen=True, init=False)
class Block:
    """The value of an attribute that is written as a nested block: once for each body."""

    bodies: tuple[Mapping[str, Any] | Sensitive, ...]

    def __init__(self, *bodies: Mapping[str, Any] | Sensitive) -> None:
        object.__setattr__(self, "bodies", bodies)


@dataclass(frozen=True)
class File:
    """A value that is kept in a file of its own, and is read as text or as base64."""

    content: str | bytes
    base64: bool = False
