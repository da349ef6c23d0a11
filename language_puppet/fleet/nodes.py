"""Where the nodes of a fleet come from. Their facts are read only when they are needed."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from language_puppet.environment.facts import FactsFile, NodeData
from language_puppet.environment.files import DiskFiles
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.monad import answer
from language_puppet.puppetdb import PuppetDBAPI

Nodes = Mapping[str, NodeData | Mapping[str, Any]]  # by name: its data, or just its facts


def data_of(nodes: Nodes, name: str) -> NodeData:
    return given if isinstance(given := nodes[name], NodeData) else NodeData(given)


class _Named(Mapping[str, NodeData]):
    _names: Mapping[str, Any]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names


class FactsFolder(_Named):
    """A `NODE.json`, `NODE.yaml` or `NODE.yml` for each node. Hidden files and other files do not count."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        folder = os.path.abspath(folder)
        paths: dict[str, str] = {}
        for file in DiskFiles().entries(folder) or ():
            name, extension = os.path.splitext(file)
            is_hidden_or_folder = name.startswith(".") or DiskFiles().is_folder(f"{folder}/{file}")
            if extension.lower() in (".json", ".yaml", ".yml") and not is_hidden_or_folder:
                if name in paths:
                    raise PuppetError(f"{name} has its facts in {paths[name]} too", Position(f"{folder}/{file}"))
                paths[name] = f"{folder}/{file}"
        if not paths:
            raise PuppetError("there is no NODE.json or NODE.yaml here", Position(folder))
        self._names = paths

    def __getitem__(self, name: str) -> NodeData:
        if not name.isprintable():
            raise PuppetError("this file's name cannot be a node's: it is not plain UTF-8", Position(self._names[name]))
        return NodeData(FactsFile(self._names[name], DiskFiles().text(self._names[name])))


class StoredNodes(_Named):
    """The active nodes that have facts in a store. `$trusted` is what was stored with them."""

    def __init__(self, store: PuppetDBAPI) -> None:
        self._store = store
        self._names = dict.fromkeys(each.nodename for each in answer(store.get_nodes()) if each.facts_t)

    def __getitem__(self, name: str) -> NodeData:
        if found := stored_node(self._store, name):
            return found
        raise KeyError(name)


def stored_node(store: PuppetDBAPI, name: str) -> NodeData | None:
    for row in store.rows("inventory", {"certname": name}):
        return NodeData({key: value for key, value in row["facts"].items() if key != "trusted"}, row["trusted"])
    return None
