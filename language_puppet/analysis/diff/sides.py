"""One side of a comparison: a catalog as plain JSON, whether we compiled it or Puppet did."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.native import CORE_TYPES, RELATIONSHIPS
from language_puppet.catalog.resource import RIdentifier
from language_puppet.errors import Position, PuppetError
from language_puppet.values.model import flatten

Data = dict[str, Any]


class Side(NamedTuple):
    """Resources go by reference. `exports` is None where they are not known, as in an agent's catalog."""

    node: str
    resources: Mapping[str, Data]
    containment: Mapping[str, frozenset[str]]
    exports: Mapping[str, Data] | None = None
    directory: str | None = None  # of its environment
    sensitive_variables: tuple[Any, ...] = ()

    @staticmethod
    def of(compiled: Compiled, directory: str | None = None) -> Side:
        exports = _by_reference(each.to_data() for each in compiled.exported.values())
        return Side.from_data(compiled.to_data())._replace(exports=exports, directory=directory)

    @staticmethod
    def from_data(catalog: Data) -> Side:
        containers: dict[str, frozenset[str]] = {}
        for edge in catalog.get("edges", ()):
            inner, outer = _canonical(edge["target"]), _canonical(edge["source"])
            containers[inner] = containers.get(inner, frozenset()) | {outer}
        return Side(str(catalog["name"]), _by_reference(catalog["resources"]), containers)

    def moved_to(self, directory: str | None) -> Side:
        """As if its environment lay there, so that paths into it do not differ."""
        if not directory or self.directory in (None, directory):
            return self
        old, new = (json.dumps(f"{each}/")[1:-1] for each in (self.directory, directory))
        resources, exports = json.loads(json.dumps([self.resources, self.exports]).replace(old, new))
        return self._replace(resources=resources, exports=exports, directory=directory)

    def ordering(self) -> dict[tuple[str, str], bool]:
        """For each pair that a relationship joins, first and second, whether the second is refreshed."""
        titles = {alias: reference for reference, each in self.resources.items() for alias in _other_names(each)}
        pairs: dict[tuple[str, str], bool] = {}
        for reference, resource in self.resources.items():
            for name in RELATIONSHIPS:
                value = resource.get("parameters", {}).get(name)
                for written in filter(None, flatten([_as_tuples(value)])) if value else ():
                    if (other := _canonical(str(written))) not in self.resources:
                        other = titles.get(other) or titles.get(other[:-1].rstrip("/") + "]") or other
                    pair = (reference, other) if name in ("before", "notify") else (other, reference)
                    pairs[pair] = pairs.get(pair) or name in ("notify", "subscribe")
        return pairs


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _canonical(reference: str) -> str:
    try:
        return str(RIdentifier.parse(reference)).replace("Class[Main]", "Class[main]")
    except PuppetError:
        return reference


def _by_reference(resources: Iterable[Data]) -> dict[str, Data]:
    return {f"{each['type']}[{each['title']}]": each for each in resources}


def _other_names(resource: Data) -> Iterator[str]:
    parameters = resource.get("parameters", {})
    known = CORE_TYPES.get(resource["type"].lower())
    namevar = known.namevar if known else "name"
    for name in flatten([resource["title"], parameters.get(namevar), _as_tuples(parameters.get("alias"))]):
        if isinstance(name, str):
            yield f"{resource['type']}[{name}]"


def _read_catalog(path: Path) -> Side:
    try:
        data = json.loads(path.read_bytes())
        side = Side.from_data(data.get("catalog", data))
        side.ordering()
    except OSError as fault:
        raise PuppetError(f"this file cannot be read: {fault.strerror}", Position(str(path))) from None
    except json.JSONDecodeError as fault:
        raise PuppetError(f"this is not JSON: {fault.msg}", Position(str(path), fault.lineno)) from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise PuppetError("this is not a catalog: it needs a name and resources", Position(str(path))) from None
    return side


class _Folder(Mapping[str, Side]):
    def __init__(self, folder: Path) -> None:
        self._paths = {path.stem: path for path in sorted(folder.glob("[!.]*.json"))}

    def __getitem__(self, node: str) -> Side:
        return _read_catalog(self._paths[node])

    def __contains__(self, node: object) -> bool:
        return node in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def read_catalogs(path: str | os.PathLike[str]) -> Mapping[str, Side]:
    """By node: one catalog's JSON, or a folder with a NODE.json for each."""
    if Path(path).is_dir():
        return _Folder(Path(path))
    side = _read_catalog(Path(path))
    return {side.node: side}
