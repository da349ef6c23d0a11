"""A store in an SQLite file, or in memory."""

import os
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
lazy import sqlite3
lazy from urllib.parse import quote

from language_puppet.errors import PuppetError
from language_puppet.puppetdb import jsonb
from language_puppet.puppetdb.api import PuppetDBAPI
from language_puppet.puppetdb.commands import Command, packed, unpacked
from language_puppet.puppetdb.entities import FIELDS, Row
lazy from language_puppet.puppetdb.engine import select

FORMAT = 1
_APPLICATION = int.from_bytes(b"lpdb")
_LOCK_SECONDS = 120
_BLANK_RESOURCE = dict.fromkeys(FIELDS["resources"])
_SCHEMA = (
    "create table nodes (certname text primary key, row blob not null)",
    "create table factsets (certname text primary key, facts blob not null)",
    "create table catalogs (certname text primary key, rest blob not null)",
    "create table resources (certname text, type text, exported int, members blob not null)",
    "create unique index resources_by_node on resources (certname, type, exported)",
    "create index resources_by_type on resources (type, exported)",
    f"pragma application_id = {_APPLICATION}",
    f"pragma user_version = {FORMAT}",
)


class SQLiteStore(PuppetDBAPI):
    """A missing file is an error unless `create` is given. A commit is one transaction, and writers take turns."""

    def __init__(self, path: str | os.PathLike[str], create: bool = False) -> None:
        super().__init__()
        self._path, self._create = os.path.abspath(path), create
        self._connection: sqlite3.Connection | None = None
        self.clock = time.time

    def pdb_information(self) -> str:
        return f"the store {self._path}"

    def close(self) -> None:
        with self._lock:
            super().close()
            if self._connection:
                self._connection.close()
            self._connection = None

    def _address(self) -> str:
        if self._create:
            if not os.path.exists(self._path):
                os.close(os.open(self._path, os.O_CREAT, 0o600))
        elif not os.path.exists(self._path):
            raise ValueError("there is no such file; --commit (create=True) makes a new store")
        elif not os.path.getsize(self._path):
            raise ValueError("the file is empty")
        return f"file:{quote(os.fsencode(self._path))}?mode=rw"

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if not self._connection:
                    self._connection = sqlite3.connect(
                        self._address(), timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
                    )
                    self._set_up(self._connection)
                with self._connection as connection:
                    connection.execute("begin immediate" if writes else "begin")
                    _check_format(connection)
                    yield connection
            except (sqlite3.Error, OSError, ValueError, zlib.error) as fault:
                cause = "it is damaged" if isinstance(fault, zlib.error) else getattr(fault, "strerror", fault)
                raise PuppetError(f"{self.pdb_information()} cannot be used: {cause}", kind="store") from None

    def _set_up(self, connection: sqlite3.Connection) -> None:
        def is_blank() -> bool:
            return not connection.execute("select 1 from sqlite_master").fetchone()

        if self._create and is_blank():
            with connection:
                connection.execute("begin immediate")
                for statement in _SCHEMA if is_blank() else ():
                    connection.execute(statement)

    def select(self, query: Any) -> list[Row]:
        with self._transaction() as connection:
            return select(query, lambda entity, equalities: _rows(connection, entity, equalities))

    def rows(self, entity: str, equalities: Mapping[str, Any]) -> Iterable[Row]:
        return list(self.streamed(entity, equalities))

    def streamed(self, entity: str, equalities: Mapping[str, Any]) -> Iterator[Row]:
        with self._transaction() as connection:
            yield from _rows(connection, entity, equalities)

    def apply(self, commands: Iterable[Command]) -> None:
        now = datetime.fromtimestamp(self.clock(), UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        with self._transaction(writes=True) as connection:
            for command in commands:
                _apply(connection, command, now)


class MemoryStore(SQLiteStore):
    def __init__(self) -> None:
        super().__init__("", create=True)

    def pdb_information(self) -> str:
        return "the store in memory"

    def _address(self) -> str:
        return ":memory:"

    def select_all(self, entity: str, condition: list[Any]) -> list[Row]:
        """Most compiles have a store that nothing was written to, and need not load SQLite."""
        return super().select_all(entity, condition) if self._connection else []


def _check_format(connection: sqlite3.Connection) -> None:
    application, version = connection.execute("select * from pragma_application_id, pragma_user_version").fetchone()
    if application != _APPLICATION:
        raise ValueError("it is not a store of language_puppet")
    if version > FORMAT:
        raise ValueError(f"its format is {version}, and this version reads up to {FORMAT}; upgrade language_puppet")


def _apply(connection: sqlite3.Connection, command: Command, now: str) -> None:
    name = command.certname
    row = next(_nodes(connection, name), None) or dict.fromkeys(FIELDS["nodes"]) | {"certname": name}
    if command.name == "describe_node":
        row.update(command.node_row or {})
    elif command.name == "deactivate_node":
        row["deactivated"] = now
    else:
        part, table = ("facts", "factsets") if command.name == "replace_facts" else ("catalog", "catalogs")
        row |= {"deactivated": None, "expired": None, f"{part}_timestamp": now}
        row[f"{part}_environment"] = command.environment
        connection.execute(f"replace into {table} values (?, ?)", [name, command.data])
    if command.name == "replace_catalog":
        connection.execute("delete from resources where certname = ?", [name])
        connection.executemany("insert into resources values (?, ?, ?, ?)", [(name, *each) for each in command.groups])
    connection.execute("replace into nodes values (?, ?)", [name, packed(row)])


def _matching(connection: sqlite3.Connection, table: str, **wanted: Any) -> Any:
    given = {column: value for column, value in wanted.items() if value is not None}
    where = " and ".join(["true", *(f"{column} = :{column}" for column in given)])
    return connection.execute(f"select * from {table} where {where} order by certname", given)


def _nodes(connection: sqlite3.Connection, certname: str | None) -> Iterator[Row]:
    for name, data in _matching(connection, "nodes", certname=certname):
        if (row := unpacked(data))["certname"] != name:
            raise ValueError("it is damaged")
        yield row


def _rows(connection: sqlite3.Connection, entity: str, equalities: Mapping[str, Any]) -> Iterator[Row]:
    certname = equalities.get("certname")
    if entity == "nodes":
        yield from _nodes(connection, certname)
    elif entity == "resources":
        wanted = {"certname": certname, "type": equalities.get("type"), "exported": equalities.get("exported")}
        for name, type_name, exported, members in _matching(connection, "resources", **wanted):
            own = {"environment": _node_of(connection, name)["catalog_environment"], "certname": name}
            for each in jsonb.resources(zlib.decompress(members), equalities.get("title")):
                if (each["type"], each["exported"]) != (type_name, exported):
                    raise ValueError("it is damaged")
                yield {**_BLANK_RESOURCE, **each, **own}
    else:
        for name, data in _matching(connection, "factsets", certname=certname):
            node, facts = _node_of(connection, name), jsonb.loaded(zlib.decompress(data))
            own = {"environment": node["facts_environment"]}
            if entity == "facts":
                yield from ({"certname": name, **own, "name": key, "value": value} for key, value in facts.items())
            else:
                both = {"facts": facts, "trusted": facts.get("trusted")}
                yield {"certname": name, "timestamp": node["facts_timestamp"], **own, **both}


def _node_of(connection: sqlite3.Connection, name: str) -> Row:
    if row := next(_nodes(connection, name), None):
        return row
    raise ValueError("it is damaged")
