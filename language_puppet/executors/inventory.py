"""Bolt's `inventory.yaml`."""

import os
import posixpath
from collections.abc import Mapping
from typing import Any

from language_puppet.environment.files import DiskFiles
from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.functions.plans.inventory import Inventory, TargetInfo, checked_label, deep_merged
from language_puppet.hiera.formats import read_data
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Value, distinct, from_python

InventorySource = Inventory | Mapping[str, Any] | str | os.PathLike[str] | None


def read_inventory(source: InventorySource) -> Inventory:
    """From the path of a file, or from the data that one would hold."""
    if isinstance(source, Inventory):
        return source
    if source is None or isinstance(source, Mapping):
        return _Reader(os.getcwd()).inventory(from_python(source or {}))
    path = os.path.abspath(source)
    try:
        if (text := DiskFiles().text(path)) is None:
            raise PuppetError("there is no such file")
        return _Reader(posixpath.dirname(path)).inventory(read_data(text, path, "yaml").value or EMPTY_HASH)
    except PuppetError as error:
        raise error.at(Position(path)) from None


class _Reader:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._members: dict[str, list[str]] = {}  # of each group, as they are written
        self._own: dict[str, TargetInfo] = {}
        self._layers: list[tuple[str, TargetInfo]] = []  # groups, from the one whose data wins to the top

    def inventory(self, data: Value) -> Inventory:
        if type(data) is not Hash:
            raise PuppetError("an inventory must be a hash")
        _refuse_plugins(data)
        self._group(data.without(["version", "name"]), "all")
        aliases = {alias: info.name for info in self._own.values() for alias in info.alias}
        groups = {name: distinct(aliases.get(each, each) for each in listed) for name, listed in self._members.items()}
        targets = {name: self._own.get(name) or TargetInfo.of(Hash({"uri": name})) for name in groups["all"]}
        labels = [*(targets | self._own), *groups, *(alias for info in self._own.values() for alias in info.alias)]
        if len(set(labels)) < len(labels):
            twice = next(label for label in labels if labels.count(label) > 1)
            raise PuppetError(f"'{twice}' is the name of more than one target, group or alias")
        inherited = dict.fromkeys(targets, TargetInfo())
        for group, info in self._layers:
            for name in groups[group]:
                inherited[name] = inherited[name].over(info)
        del groups["all"]
        return Inventory(
            {name: info.over(inherited[name]) for name, info in targets.items()},
            groups | {alias: (name,) for alias, name in aliases.items()},
            self._layers[-1][1],
            inherited,
        )

    def _group(self, data: Hash, name: str) -> list[str]:
        """What an inner group says wins over an outer one, and an earlier over a later one, of single targets too."""
        if name in self._members:
            raise PuppetError(f"there are two groups named '{name}'")
        for key in filter(data.get, ("uri", "alias")):
            raise PuppetError(f"a group has no '{key}'; that is for one of its targets")
        listed = [self._target(each) for each in _listed(data, "targets")]
        members = self._members[checked_label(name)] = [each if isinstance(each, str) else each.name for each in listed]
        for inner in _listed(data, "groups"):
            if type(inner) is not Hash or not isinstance(inner.get("name"), str):
                raise PuppetError("a group must be a hash with a 'name'")
            members += self._group(inner.without(["name"]), inner["name"])
        first = {each.name: each for each in reversed(listed) if isinstance(each, TargetInfo)}  # a repeat says nothing
        self._own |= {key: self._own.get(key, TargetInfo()).over(info) for key, info in first.items()}
        self._layers.append((name, self._info(data.without(["targets", "groups"]))))
        return members

    def _target(self, data: Value) -> str | TargetInfo:
        if isinstance(data, str):
            if "*" in data.rpartition("@")[2]:
                raise unsupported("a wildcard among a group's targets")
            return data
        if type(data) is not Hash or not (info := self._info(data)).name:
            raise PuppetError("a target must be a string, or a hash with a 'name' or a 'uri'")
        return info

    def _info(self, data: Hash) -> TargetInfo:
        """The path of a private key starts from the inventory's folder."""
        if "plugin_hooks" in data:
            raise unsupported("the inventory's 'plugin_hooks'")
        info = TargetInfo.of(data)
        if not isinstance(key := info.config.get("ssh", EMPTY_HASH).get("private-key"), str):
            return info
        path = posixpath.join(self._folder, os.path.expanduser(key))
        return info._replace(config=deep_merged(info.config, from_python({"ssh": {"private-key": path}})))


def _refuse_plugins(value: Value) -> None:
    if type(value) is Hash and "_plugin" in value:
        raise unsupported(f"the inventory plugin '{value['_plugin']}'")
    for item in value.values() if type(value) is Hash else value if isinstance(value, ARRAY) else ():
        _refuse_plugins(item)


def _listed(data: Hash, key: str) -> Any:
    if not isinstance(items := data.get(key) or (), ARRAY):
        raise PuppetError(f"'{key}' must be a list")
    return items
