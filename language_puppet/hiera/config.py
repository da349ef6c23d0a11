"""hiera.yaml."""

import posixpath
import re
from typing import Literal

from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.hiera.keys import split_key
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import built_type
from language_puppet.record import Record
from language_puppet.values.model import EMPTY_HASH, Hash, Value, flatten, from_python
from language_puppet.values.text import interpolated

Layer = Literal["global", "environment", "module"]
_KINDS = ("data_hash", "lookup_key", "data_dig", "hiera3_backend", "v4_data_hash")
_LOCATIONS = ("path", "paths", "glob", "globs", "uri", "uris", "mapped_paths")
_SHARED = r"""Optional[data_hash] => String[1], Optional[lookup_key] => String[1], Optional[data_dig] => String[1],
    Optional[datadir] => String[1], Optional[options] => Hash[Pattern[/\A[A-Za-z]([\w-]*[0-9A-Za-z])?\z/], Data]"""
_LEVEL = f"""Struct[{{name => String[1], {_SHARED}, Optional[hiera3_backend] => String[1],
    Optional[v4_data_hash] => String[1], Optional[mapped_paths] => Array[String[1], 3, 3],
    Optional[path] => String[1], Optional[glob] => String[1], Optional[uri] => String[1],
    Optional[paths] => Array[String[1], 1], Optional[globs] => Array[String[1], 1],
    Optional[uris] => Array[String[1], 1]}}]"""
_VERSION_5 = f"""Struct[{{version => Integer[5, 5], defaults => Optional[Struct[{{{_SHARED}}}]],
    hierarchy => Optional[Array[{_LEVEL}]], Optional[plan_hierarchy] => Array[{_LEVEL}],
    Optional[default_hierarchy] => Array[{_LEVEL}]}}]"""
_VERSION_4 = """Struct[{version => Integer[4, 4], datadir => Optional[String[1]], hierarchy => Optional[Array[Struct[{
    backend => Enum[yaml, json, hocon], name => String[1], Optional[datadir] => String[1],
    Optional[path] => String[1], Optional[paths] => Array[String[1]]}]]]}]"""
_USUAL_DEFAULTS = Hash({"data_hash": "yaml_data"})
_USUAL_HIERARCHY = (Hash({"name": "Common", "path": "common.yaml"}),)


class Level(Record, frozen=True):
    """`kind` is data_hash, v4_data_hash, lookup_key or data_dig. `location` is path, glob, uri, mapped_path or ''."""

    name: str
    kind: str
    function: str
    datadir: str
    location: str = ""
    patterns: tuple[str, ...] = ()
    options: Hash = EMPTY_HASH
    extension: str = ""


class Config(Record, frozen=True):
    """`variables` are those that the hierarchies depend on."""

    file: str
    version: int
    levels: tuple[Level, ...] = ()
    default_levels: tuple[Level, ...] = ()
    variables: tuple[str, ...] = ()


def read_config(data: Value, file: str, layer: Layer) -> Config:
    """Outside the global layer, version 3 gives no levels: the setting `strict` decides what comes of that."""
    try:
        version = data.get("version") or 3 if type(data) is Hash else 3
        if version == 3:
            levels = _version_3(data if type(data) is Hash else EMPTY_HASH, file) if layer == "global" else ()
            return _config(file, 3, levels, ())
        if version == 4 and layer != "global":
            data = _upgraded(asserted("hiera.yaml", built_type(_VERSION_4), data))
        elif version != 5:
            raise PuppetError(f"the {layer} layer cannot use version {version} of hiera.yaml; use version 5")
        asserted("hiera.yaml", built_type(_VERSION_5), data)
        if "default_hierarchy" in data and layer != "module":
            raise PuppetError("only a module's hiera.yaml can have a default_hierarchy")
        defaults = _USUAL_DEFAULTS if data.get("defaults") is None else data["defaults"]
        hierarchies = (
            _USUAL_HIERARCHY if data.get("hierarchy") is None else data["hierarchy"],
            data.get("default_hierarchy", ()),
        )
        _one_of(_KINDS, defaults, "the defaults")
        return _config(
            file, version, *(_levels(each, defaults, posixpath.dirname(file), layer) for each in hierarchies)
        )
    except PuppetError as error:
        raise error.at(Position(file)) from None


def provided_config(provider: str, config: Config | None, file: str, module: str | None) -> Config | None:
    """What the `data_provider` of Puppet 4 stands for, where there is no hiera.yaml of version 5."""
    if provider == "hiera":
        return config or read_config(Hash({"version": 5}), file, "module" if module else "environment")
    if provider == "function":
        return Config(file, 5, (Level("data", "v4_data_hash", f"{module or 'environment'}::data", ""),))
    if provider != "none":
        raise PuppetError(
            f"the data provider of {module or 'the environment'} must be hiera, function or none, not '{provider}'"
        )
    return None


def _config(file: str, version: int, levels: tuple[Level, ...], default_levels: tuple[Level, ...]) -> Config:
    names = []
    for level in levels + default_levels:
        text = interpolated((level.datadir, level.patterns, level.options))
        names += [
            re.sub(r"""^scope\(['"](.*)['"]\)$""", r"\1", each.strip()) for each in re.findall(r"%\{([^}]*)\}", text)
        ]
        names += level.patterns[:1] if level.location == "mapped_path" else ()
    roots = [str(split_key(name)[0]) for name in names if name.strip("'\":") and "(" not in name]
    return Config(file, version, levels, default_levels, tuple(dict.fromkeys(roots)))


def _one_of(keys: tuple[str, ...], entry: Hash, subject: str) -> str:
    present = [key for key in keys if key in entry]
    if len(present) > 1:
        raise PuppetError(f"{subject} can have only one of {' and '.join(present)}")
    for reserved in {"path", "uri"} & set(entry.get("options", ())):
        raise PuppetError(f"{subject} cannot have the option '{reserved}', which Hiera sets itself")
    return present[0] if present else ""


def _levels(entries: Value, defaults: Hash, root: str, layer: Layer) -> tuple[Level, ...]:
    levels: dict[str, Level] = {}
    for entry in entries:
        name, subject = entry["name"], f"the level '{entry['name']}'"
        kind = _one_of(_KINDS, entry, subject) or _one_of(_KINDS, defaults, subject)
        location = _one_of(_LOCATIONS, entry, subject)
        settings = defaults.merged(entry)
        if name in levels:
            raise PuppetError(f"two levels are named '{name}'")
        if not kind:
            raise PuppetError(f"{subject} needs a data_hash, lookup_key or data_dig function")
        if kind == "hiera3_backend" and layer != "global":
            raise PuppetError(f"{subject} has a hiera3_backend, which only the global layer can have")
        if kind == "hiera3_backend":
            raise unsupported(f"{kind} in hiera.yaml")
        datadir = posixpath.join(root, settings.get("datadir", "data"))
        patterns = tuple(flatten([entry.get(location, ())]))
        levels[name] = Level(
            name,
            kind,
            settings[kind],
            datadir,
            location.removesuffix("s"),
            patterns,
            settings.get("options", EMPTY_HASH),
        )
    return tuple(levels.values())


def _extension(backend: str) -> str:
    return ".conf" if backend == "hocon" else ".eyaml" if backend == "eyaml" else f".{backend}"


def _upgraded(data: Hash) -> Value:
    hierarchy = []
    for entry in data.get("hierarchy") or [{"name": "common", "backend": "yaml"}]:
        extension = _extension(entry["backend"])
        paths = [
            path.removesuffix(extension) + extension
            for path in entry.get("paths") or [entry.get("path", entry["name"])]
        ]
        datadir = entry.get("datadir") or data.get("datadir") or "data"
        hierarchy.append(
            {"name": entry["name"], "data_hash": f"{entry['backend']}_data", "paths": paths, "datadir": datadir}
        )
    return from_python({"version": 5, "hierarchy": hierarchy})


def _version_3(data: Hash, file: str) -> tuple[Level, ...]:
    paths = tuple(flatten([data.get("hierarchy") or ("nodes/%{::trusted.certname}", "common")]))
    levels = []
    if data.get("merge_behavior", "native") != "native" or "calling_" in interpolated(paths):
        raise unsupported("merge_behavior or %{calling_*} in a hiera.yaml of version 3")
    for backend in flatten([data.get("backends") or "yaml"]):
        options = data.get(backend) or EMPTY_HASH
        if backend not in ("yaml", "json", "hocon", "eyaml") or not options.get("datadir"):
            raise unsupported(f"the backend '{backend}', or one without a datadir, in a hiera.yaml of version 3")
        kind, function = ("lookup_key", "eyaml_lookup_key") if backend == "eyaml" else ("data_hash", f"{backend}_data")
        extension = f".{options['extension']}" if "extension" in options else _extension(backend)
        levels.append(
            Level(
                backend,
                kind,
                function,
                options["datadir"],
                "path",
                paths,
                options if backend == "eyaml" else EMPTY_HASH,
                extension,
            )
        )
    return tuple(levels)
