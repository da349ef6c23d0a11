"""What a compile gives."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
lazy import uuid

from language_puppet.catalog.resource import LinkInformation, Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.limits import working_room

EdgeMap = Mapping[RIdentifier, tuple[LinkInformation, ...]]


class FinalCatalog(Mapping[RIdentifier, Resource]):
    """Resources in the order of their declaration. A key is an `RIdentifier`, or text such as "File[/etc/motd]".

    `namevars` has, for each type whose resources also go by the value of one attribute, that attribute.
    """

    def __init__(
        self,
        resources: Iterable[Resource],
        node: str,
        environment: str,
        classes: tuple[str, ...] = (),
        tags: frozenset[str] = frozenset(),
        containment: tuple[tuple[RIdentifier, RIdentifier], ...] = (),
        namevars: Mapping[str, str] = {},
    ) -> None:
        self._resources = {resource.rid: resource for resource in resources}
        self.node = node
        self.environment = environment
        self.classes = classes
        self.tags = tags
        self.containment = containment
        self.namevars = namevars

    def __getitem__(self, key: RIdentifier | str) -> Resource:
        try:
            return self._resources[RIdentifier.parse(key) if isinstance(key, str) else key]
        except PuppetError:
            raise KeyError(key) from None

    def __iter__(self) -> Iterator[RIdentifier]:
        return iter(self._resources)

    def __len__(self) -> int:
        return len(self._resources)

    def values(self) -> Any:
        return self._resources.values()

    def __repr__(self) -> str:
        return f"<catalog of {self.node}: {len(self)} resources>"


class Compiled(NamedTuple):
    catalog: FinalCatalog
    edges: EdgeMap
    exported: FinalCatalog

    def to_data(self) -> dict[str, Any]:
        """The JSON that Puppet Server sends an agent. `version` and `catalog_uuid` depend only on the node's name."""
        catalog, container = self.catalog, lru_cache(16)(str)
        with working_room():
            return {
                "tags": sorted(catalog.tags),
                "name": catalog.node,
                "version": 0,
                "code_id": None,
                "catalog_uuid": str(uuid.uuid5(uuid.NAMESPACE_DNS, catalog.node)),
                "catalog_format": 2,
                "environment": catalog.environment,
                "resources": [resource.to_data() for resource in catalog.values()],
                "edges": [
                    {"source": container(outer), "target": f"{inner[0]}[{inner[1]}]"}
                    for outer, inner in catalog.containment
                ],
                "classes": list(catalog.classes),
            }
