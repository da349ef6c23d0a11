"""A catalog as an agent holds it: its values, its paths, and the names that its resources go by."""

import ntpath
import posixpath
import re
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from language_puppet.analysis.secrets import Secrets
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Abort
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import type_methods
from language_puppet.values.model import (
    ARRAY,
    Binary,
    Hash,
    ResourceReference,
    Sensitive,
    Symbol,
    Value,
    decode,
    flatten,
)
from language_puppet.values.text import shown

_ABSOLUTE = re.compile("^/", re.MULTILINE)
_ABSOLUTE_ON_WINDOWS = re.compile(r"^([a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)", re.IGNORECASE | re.MULTILINE)


def given(resource: Resource, name: str) -> Value:
    """An attribute as the agent gets it, out of its Sensitive wrapper. It is for judging, never for showing."""
    value = resource.get(name)
    return _received(value.unwrap() if type(value) is Sensitive else value)


def _received(value: Value) -> Value:
    if isinstance(value, ARRAY):
        return tuple(map(_received, value))
    if type(value) is Binary:
        return decode(value.data)
    return str(value) if type(value) in (ResourceReference, Symbol) else value


def items(value: Value) -> tuple[Value, ...]:
    """A property takes one value or an array of them."""
    return value if type(value) is tuple else () if value is None else (value,)


def first(value: Value) -> Value:
    return next(iter(items(value)), None)


def texts(value: Value) -> list[str]:
    return [each for each in flatten([value]) if isinstance(each, str)]


class Agent:
    """The system is the one that the node's facts name. `clashes` are pairs of resources that have one name."""

    def __init__(self, reader: InterpreterReader, secrets: Secrets) -> None:
        self.secrets = secrets
        facts = reader.node.facts
        system = facts.get("os")
        names = [facts.get("kernel"), facts.get("osfamily"), system.get("family") if type(system) is Hash else None]
        self.systems = {each.lower() for each in texts(tuple(names))}
        self.is_windows = "windows" in self.systems
        self.methods = cache(partial(type_methods, reader))
        self.resources: dict[RIdentifier, Resource] = {}
        self.clashes: list[tuple[RIdentifier, RIdentifier]] = []
        self._names: dict[tuple[Any, ...], RIdentifier] = {}

    def is_absolute(self, path: Value) -> bool:
        return isinstance(path, str) and bool((_ABSOLUTE_ON_WINDOWS if self.is_windows else _ABSOLUTE).search(path))

    def shown(self, value: Value) -> str:
        """For a message, without secrets."""
        return shown(self.secrets.guarded(value))

    def name_of(self, resource: Resource) -> Value:
        """The namevar of a core or defined type. A file's path is in its shortest form, with forward slashes."""
        name = given(resource, self.methods(resource.rid.itype).namevar)
        name = resource.rid.iname if name is None else name
        if resource.rid.itype != "File" or not self.is_absolute(name) or not name.strip("/"):
            return name
        return ntpath.normpath(name).replace("\\", "/") if self.is_windows else posixpath.normpath(f"/./{name}")

    def add(self, resources: Iterable[Resource]) -> None:
        for resource in (resources := list(resources)):
            self.resources[resource.rid] = resource
            self._names[resource.rid] = resource.rid
        for resource in resources:
            rid, methods = resource.rid, self.methods(resource.rid.itype)
            for alias in texts(given(resource, "alias")) if "alias" in resource.bindings else ():
                self._names.setdefault((rid.itype, alias), rid)
            # A package's key has its provider in it, so no name finds it.
            if methods.is_isomorphic and not methods.ruby_type and rid.itype != "Package":
                key = flatten([self.name_of(resource)])
                if key == texts(tuple(key)) and (other := self.know(rid, key)) != rid:
                    self.clashes.append((rid, other))

    def know(self, rid: RIdentifier, key: Iterable[Value]) -> RIdentifier:
        """Lets a resource go by the values of its key attributes, and gives the one that had them first."""
        return self._names.setdefault((rid.itype, *key), rid)

    def find(self, type_name: str, name: str) -> RIdentifier | None:
        rid = RIdentifier.of(type_name, name)
        if found := self._names.get(rid):
            return found
        try:
            methods = self.methods(rid.itype)
            implied = {methods.namevar: name, "name": name, **methods.implied_by(name)}
        except Abort, PuppetError:  # not a title of this type
            return None
        return self._names.get((rid.itype, *map(implied.get, methods.key_attributes)))
