"""A resource, its name, and its links to others."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from language_puppet.catalog.rich_data import to_data
from language_puppet.errors import Position, PuppetError
from language_puppet.record import Record
from language_puppet.values.model import Sensitive, Value
from language_puppet.values.text import capitalize_segments

_REFERENCE = re.compile(r"^([^\[\]]+)\[(.+)\]$", re.DOTALL | re.MULTILINE)


class RIdentifier(NamedTuple):
    itype: str
    iname: str

    @staticmethod
    @lru_cache(maxsize=16384)
    def of(type_name: str, title: str) -> RIdentifier:
        """With the capitals that Puppet gives a type, and the title of a class."""
        type_name = _capitalized(type_name)
        return RIdentifier(type_name, (_capitalized(title) or "main") if type_name == "Class" else title)

    @staticmethod
    @lru_cache(maxsize=16384)
    def parse(reference: str) -> RIdentifier:
        found = _REFERENCE.search(reference)
        if not found:
            raise PuppetError(f"'{reference}' is not a reference to a resource, such as File['/etc/motd']")
        return RIdentifier.of(found[1], found[2])

    def __str__(self) -> str:
        return f"{self[0]}[{self[1]}]"


def _capitalized(name: str) -> str:
    return name if "A" <= name[:1] <= "Z" else capitalize_segments(name)


class Binding(Record, frozen=True):
    """The value of an attribute or a variable. `source` names the class, define or node whose code set it."""

    value: Value
    position: Position | None = None
    source: str = ""


class LinkType(Enum):
    BEFORE = "before"
    REQUIRE = "require"
    NOTIFY = "notify"
    SUBSCRIBE = "subscribe"


class LinkInformation(NamedTuple):
    """`link_src` is applied before `link_dst`. `link_pos` is the arrow or the metaparameter."""

    link_src: RIdentifier
    link_dst: RIdentifier
    link_type: LinkType
    link_pos: Position | None


class Resource(Record, frozen=True):
    """`kind` is Puppet's: 'compilable_type', 'defined_type', 'class', or 'unknown' for a node or an included class.

    `scope` is the number of the scope that declared it, and `source` names the code that did.
    """

    rid: RIdentifier
    bindings: Mapping[str, Binding]
    tags: frozenset[str]
    position: Position | None = None
    kind: str = "unknown"
    virtual: bool = False
    exported: bool = False
    evaluated: bool = False
    scope: int = 0
    source: str = ""
    odd_title: Value = None  # `create_resources` lets a number be a title, and `$title` then stays one
    node: str = ""  # for a resource from a store, the node whose catalog it is in
    unset_secrets: tuple[str, ...] = ()  # Sensitive attributes that the JSON names, but has no value for

    @property
    def attributes(self) -> dict[str, Value]:
        return {name: binding.value for name, binding in self.bindings.items()}

    def get(self, name: str) -> Value:
        """The value of an attribute, or None."""
        binding = self.bindings.get(name)
        return binding and binding.value

    def to_data(self) -> dict[str, Any]:
        """Puppet's JSON for this resource. It holds Sensitive values in the clear, as the agent needs them."""
        rid, position, kind = self.rid, self.position, self.kind
        data: dict[str, Any] = {"type": rid[0], "title": rid[1], "tags": sorted(self.tags)}
        if position and kind != "unknown":
            data["file"], data["line"] = position[0], position[1]
        data["exported"], data["kind"] = self.exported, kind
        if self.unset_secrets:
            data["sensitive_parameters"] = list(self.unset_secrets)
        if self.bindings:
            parameters = data["parameters"] = {}
            for name, binding in self.bindings.items():
                value = binding.value
                if type(value) is Sensitive:
                    data.setdefault("sensitive_parameters", []).append(name)
                    value = value.unwrap()
                is_plain = value.isascii() if type(value) is str else type(value) is bool or type(value) is int
                parameters[name] = value if is_plain else to_data(value)
        return data
