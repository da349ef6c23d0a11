"""A store as it would be with the catalogs of a run in it, while the store itself stays as it is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.puppetdb import PuppetDBAPI, RemoteStore, SQLiteStore
from language_puppet.puppetdb.commands import Command
from language_puppet.puppetdb.engine import select
from language_puppet.puppetdb.entities import Row, is_active, key_of


class Overlay(PuppetDBAPI):
    """`facts` gives the commands for the run's own facts. They are stored only if a manifest could see them."""

    def __init__(self, base: PuppetDBAPI, scratch: SQLiteStore, facts: Callable[[], Iterable[Command]]) -> None:
        super().__init__()
        self._base, self._scratch = base, scratch
        self._facts: Callable[[], Iterable[Command]] | None = facts
        self._kept = lru_cache(16)(self._merged_rows)

    def pdb_information(self) -> str:
        return self._base.pdb_information()

    def apply(self, commands: Iterable[Command]) -> None:
        self._scratch.apply(commands)
        self._kept.cache_clear()

    def select_all(self, entity: str, condition: list[Any]) -> list[Row]:
        return select(["from", entity, condition], self.rows)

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
        """Many nodes' queries differ only in a title or a tag, and can share the rows."""
        return self._kept(entity, **{name: value for name, value in equalities.items() if name != "title"})

    @cached_property
    def _inactive(self) -> set[str]:
        return {row["certname"] for row in self._base.rows("nodes", {}) if not is_active(row)}

    def _merged_rows(self, entity: str, **equalities: Any) -> list[Row]:
        own = list(self._scratch.rows(entity, equalities))
        stored = self._base.rows(entity, equalities)
        if entity == "nodes":
            merged = {row["certname"]: row for row in stored}
            for row in own:
                known = {name: value for name, value in row.items() if value or name in ("deactivated", "expired")}
                merged[row["certname"]] = merged.get(row["certname"], row) | known
            rows = list(merged.values())
        else:
            # A deactivated node's old exports must not come back just because some manifest asked for facts.
            part = "catalog_timestamp" if entity == "resources" else "facts_timestamp"
            nodes = self._scratch.rows("nodes", equalities) if stored else ()
            replaced = {row["certname"] for row in nodes if row[part] or row["certname"] in self._inactive}
            rows = own + [row for row in stored if row["certname"] not in replaced]
        return sorted(rows, key=lambda row: key_of(entity, row))
