"""A store as it would be with the catalogs of a run in it, while the store itself stays as it is."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.fleet.exports import PackedRows
from language_puppet.puppetdb import PuppetDBAPI, RemoteStore, SQLiteStore
from language_puppet.puppetdb.commands import Command
from language_puppet.puppetdb.engine import select
from language_puppet.puppetdb.entities import ANY_STATE, Row, is_active, key_of


class Overlay(PuppetDBAPI):
    """`facts` gives the commands for the run's own facts. They are stored only if a manifest could see them."""

    def __init__(self, base: PuppetDBAPI, scratch: SQLiteStore, facts: Callable[[], Iterable[Command]]) -> None:
        super().__init__()
        self._base, self._scratch = base, scratch
        self._facts: Callable[[], Iterable[Command]] | None = facts
        self._kept = lru_cache(16)(self._merged_rows)
        self._packed = cache(self._packed_rows)
        self._active = cache(self._active_by_name)

    def pdb_information(self) -> str:
        return self._base.pdb_information()

    def apply(self, commands: Iterable[Command]) -> None:
        self._scratch.apply(commands)
        for kept in (self._kept, self._packed, self._active):
            kept.cache_clear()

    def select_all(self, entity: str, condition: list[Any]) -> list[Row]:
        """A fleet asks this way only for resources."""

        def candidates(_: str, equalities: Mapping[str, Any]) -> Iterator[Row]:
            shared = {name: equalities[name] for name in ("type", "exported") if name in equalities}
            return self._packed(**shared).candidates(condition)

        return select(["from", entity, ["and", condition, ANY_STATE]], candidates)

    def select(self, query: Any) -> list[Row]:
        """What only a real PuppetDB can answer, it answers from what it holds."""
        if facts := self._facts:
            self._facts = None
            self.apply(facts())
        try:
            return select(query, self.rows)
        except PuppetError as error:
            if error.kind == "unsupported" and isinstance(self._base, RemoteStore):
                return self._base.select(query)
            raise

    def rows(self, entity: str, equalities: Mapping[str, Any]) -> Iterable[Row]:
        """Many nodes' queries differ only in a title or a value, and can share the rows."""
        return self._kept(entity, **{name: value for name, value in equalities.items() if name != "title"})

    @cached_property
    def _inactive(self) -> set[str]:
        return {row["certname"] for row in self._base.rows("nodes", {}) if not is_active(row)}

    def _active_by_name(self) -> dict[str, bool]:
        stores = self._base, self._scratch
        return {row["certname"]: is_active(row) for store in stores for row in store.streamed("nodes", {})}

    def _packed_rows(self, **equalities: Any) -> PackedRows:
        active, rows = self._active(), self._current_rows("resources", equalities)
        return PackedRows(row for row in rows if active.get(row["certname"]))

    def _merged_rows(self, entity: str, **equalities: Any) -> list[Row]:
        rows = self._node_rows(equalities) if entity == "nodes" else self._current_rows(entity, equalities)
        return sorted(rows, key=lambda row: key_of(entity, row))

    def _node_rows(self, equalities: Mapping[str, Any]) -> Iterable[Row]:
        merged = {row["certname"]: row for row in self._base.rows("nodes", equalities)}
        for row in self._scratch.rows("nodes", equalities):
            known = {name: value for name, value in row.items() if value or name in ("deactivated", "expired")}
            merged[row["certname"]] = merged.get(row["certname"], row) | known
        return merged.values()

    def _current_rows(self, entity: str, equalities: Mapping[str, Any]) -> Iterator[Row]:
        # A deactivated node's old exports must not come back just because some manifest asked for facts.
        part = "catalog_timestamp" if entity == "resources" else "facts_timestamp"
        nodes = self._scratch.streamed("nodes", equalities)
        replaced = {row["certname"] for row in nodes if row[part] or row["certname"] in self._inactive}
        yield from self._scratch.streamed(entity, equalities)
        yield from (row for row in self._base.streamed(entity, equalities) if row["certname"] not in replaced)
