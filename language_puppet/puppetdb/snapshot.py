"""Copying a store to a file, for work offline."""

import os
from collections.abc import Iterator
from pathlib import Path
lazy import tempfile

from language_puppet.catalog.wire import WireCatalog
from language_puppet.errors import PuppetError
from language_puppet.puppetdb.api import PuppetDBAPI
from language_puppet.puppetdb.commands import Command, catalog_command, facts_command
from language_puppet.puppetdb.entities import Row
from language_puppet.puppetdb.sqlite import SQLiteStore

_RESOURCE_FIELDS = ("type", "title", "exported", "tags", "parameters", "file", "line")


def snapshot(source: PuppetDBAPI, path: str | os.PathLike[str]) -> int:
    """Copies the nodes with their facts and resources, and gives their number. The file is replaced only when whole."""
    nodes = list(source.rows("nodes", {}))
    try:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path))) as scratch:
            with SQLiteStore(f"{scratch}/store", create=True) as copy:
                copy.apply(command for node in nodes for command in _copy_of(source, node))
            os.replace(f"{scratch}/store", path)
            Path(f"{path}-journal").unlink(missing_ok=True)  # or a killed writer's change is undone in the new file
    except OSError as fault:
        raise PuppetError(f"{path} cannot be written: {fault.strerror}", kind="store") from None
    return len(nodes)


def _copy_of(source: PuppetDBAPI, node: Row) -> Iterator[Command]:
    name = node["certname"]
    for row in source.rows("inventory", {"certname": name}):
        yield facts_command(name, row["facts"], row["environment"])
    resources = [{key: row[key] for key in _RESOURCE_FIELDS} for row in source.rows("resources", {"certname": name})]
    if resources:
        yield catalog_command(WireCatalog(name, tuple(resources)))
    yield Command("describe_node", name, node_row=node)
