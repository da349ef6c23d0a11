"""Stores of facts and catalogs: in memory, in an SQLite file, or a real PuppetDB."""

import os
from typing import Any

from language_puppet.catalog.query import *  # noqa: F403 (the records and fields of a query)
from language_puppet.catalog.wire import PuppetEdge as PuppetEdge
from language_puppet.catalog.wire import WireCatalog as WireCatalog
from language_puppet.puppetdb.api import PFactInfo as PFactInfo
from language_puppet.puppetdb.api import PNodeInfo as PNodeInfo
from language_puppet.puppetdb.api import PuppetDBAPI as PuppetDBAPI
from language_puppet.puppetdb.remote import RemoteStore as RemoteStore
from language_puppet.puppetdb.snapshot import snapshot as snapshot
from language_puppet.puppetdb.sqlite import MemoryStore as MemoryStore
from language_puppet.puppetdb.sqlite import SQLiteStore as SQLiteStore


def open_store(location: str | os.PathLike[str], create: bool = False, **connection: Any) -> PuppetDBAPI:
    """A URL is a real PuppetDB, and takes the keywords of `RemoteStore`. Anything else is an SQLite file."""
    location = os.fspath(location)
    return RemoteStore(location, **connection) if "://" in location else SQLiteStore(location, create)
