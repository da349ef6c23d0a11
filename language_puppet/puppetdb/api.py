"""What every store can do."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

from returns.result import Result, safe

from language_puppet.catalog import query as q
from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.catalog.wire import WireCatalog
from language_puppet.errors import Position, PuppetError
from language_puppet.puppetdb.commands import Command, catalog_command, facts_command
from language_puppet.puppetdb.entities import ANY_STATE, Row, is_active, key_of
from language_puppet.values.model import Value, from_python

_as_result = safe((PuppetError,))


class PFactInfo(NamedTuple):
    nodename: str
    factname: str
    factval: Value


class PNodeInfo(NamedTuple):
    nodename: str
    deactivated: bool
    catalog_t: datetime | None
    facts_t: datetime | None
    report_t: datetime | None


class PuppetDBAPI(ABC):
    """Changes wait for `commit`, and no query sees them before. A deactivated node comes back with its next change.

    Answers are in the order of the nodes' names. Threads may share a store.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._waiting: list[Command] = []

    @abstractmethod
    def pdb_information(self) -> str:
        """Which store this is, for messages."""

    @abstractmethod
    def select(self, query: Any) -> list[Row]:
        """The answer to a query in PQL or PuppetDB's AST."""

    @abstractmethod
    def rows(self, entity: str, equalities: Mapping[str, Any]) -> Iterable[Row]:
        """At least the rows whose fields have these values, of deactivated nodes too."""

    @abstractmethod
    def apply(self, commands: Iterable[Command]) -> None:
        """Makes these changes now."""

    def streamed(self, entity: str, equalities: Mapping[str, Any]) -> Iterator[Row]:
        """As `rows`, one at a time where the store can. Nothing else may be asked of it before the last."""
        return iter(self.rows(entity, equalities))

    def select_all(self, entity: str, condition: list[Any]) -> list[Row]:
        return self.select(["from", entity, condition])

    def close(self) -> None:
        """Drops the changes that were not committed."""
        self._waiting = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stage(self, commands: Sequence[Command]) -> None:
        with self._lock:
            self._waiting += commands

    @_as_result
    def replace_catalog(self, catalog: WireCatalog) -> None:
        self._stage([catalog_command(catalog)])

    @_as_result
    def replace_facts(self, facts: Iterable[tuple[str, Mapping[str, Any]]], environment: str = "production") -> None:
        self._stage([facts_command(node, values, environment) for node, values in facts])

    @_as_result
    def deactivate_node(self, node: str) -> None:
        self._stage([Command("deactivate_node", node)])

    @_as_result
    def commit(self) -> None:
        """After a failure the changes still wait, and it can be tried again."""
        with self._lock:
            self.apply(self._waiting)
            self._waiting = []

    @_as_result
    def query(self, query: Any) -> list[Row]:
        return self.select(query)

    def _sorted(self, entity: str, condition: list[Any]) -> list[Row]:
        return sorted(self.select_all(entity, condition), key=lambda row: key_of(entity, row))

    @_as_result
    def get_facts(self, query: q.Query[q.FactField] = q.QEmpty) -> tuple[PFactInfo, ...]:
        rows = self._sorted("facts", query.to_data())
        return tuple(PFactInfo(row["certname"], row["name"], from_python(row["value"])) for row in rows)

    @_as_result
    def get_nodes(self, query: q.Query[q.NodeField] = q.QEmpty, deactivated: bool = False) -> tuple[PNodeInfo, ...]:
        """With `deactivated`, those nodes too."""
        rows = self._sorted("nodes", ["and", query.to_data(), ANY_STATE] if deactivated else query.to_data())
        return tuple(map(_node, rows))

    @_as_result
    def get_resources(self, query: q.Query[q.ResourceField] = q.QEmpty) -> tuple[Resource, ...]:
        return tuple(map(_resource, self._sorted("resources", query.to_data())))

    def get_resources_of_node(
        self, node: str, query: q.Query[q.ResourceField] = q.QEmpty
    ) -> Result[tuple[Resource, ...], PuppetError]:
        return self.get_resources(q.QAnd([q.QEqual(q.RCertname, node), query]))


def _node(row: Row) -> PNodeInfo:
    times = [row[f"{name}_timestamp"] for name in ("catalog", "facts", "report")]
    return PNodeInfo(row["certname"], not is_active(row), *(each and datetime.fromisoformat(each) for each in times))


def _resource(row: Row) -> Resource:
    source = f"export of {row['certname']}"
    bindings = {name: Binding(from_python(value), None, source) for name, value in row["parameters"].items()}
    position = Position(row["file"], row["line"] or 0) if row["file"] else None
    rid = RIdentifier(row["type"], row["title"])
    return Resource(rid, bindings, frozenset(row["tags"]), position, exported=row["exported"], node=row["certname"])
