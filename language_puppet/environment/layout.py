"""Where an environment keeps its manifests and modules, and the settings that it is compiled under."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from language_puppet.environment.files import DiskFiles
from language_puppet.errors import Position, PuppetError
from language_puppet.hiera.formats import json_data
from language_puppet.interpreter.reader import Settings
from language_puppet.values.model import Value, from_python

# Those of a Puppet Server from Puppet's own packages. Reading any other setting is unsupported unless it is given.
_USUAL_SETTINGS: dict[str, Value] = {
    **{"strict": "error", "strict_variables": True, "storeconfigs": True, "storeconfigs_backend": "puppetdb"},
    **{"rich_data": True, "tasks": False, "noop": False, "digest_algorithm": "sha256", "log_level": "notice"},
    **{"user": "puppet", "group": "puppet", "server": "puppet", "serverport": 8140, "masterport": 8140},
    **{"ca_server": "puppet", "ca_port": 8140, "runinterval": 1800, "basemodulepath": "", "hiera_config": ""},
    **{"confdir": "/etc/puppetlabs/puppet", "codedir": "/etc/puppetlabs/code", "ssldir": "/etc/puppetlabs/puppet/ssl"},
    **{"config": "/etc/puppetlabs/puppet/puppet.conf", "vardir": "/opt/puppetlabs/server/data/puppetserver"},
}


class Layout(NamedTuple):
    directory: str
    manifest: str
    modulepath: tuple[str, ...]
    modules: Mapping[str, str]
    metadata: Mapping[str, dict[str, Any]]  # by module
    settings: Settings
    data_provider: str | None


def read_layout(
    files: DiskFiles,
    directory: str,
    name: str,
    modulepath: Sequence[str] | None,
    given: Mapping[str, Value],
    more_modules: Mapping[str, str],
) -> Layout:
    """Of `more_modules`, a folder for each name, only those count that the module path lacks."""
    if not files.is_folder(directory):
        raise PuppetError("there is no such folder", Position(directory))
    values: dict[str, Value] = (
        _USUAL_SETTINGS
        | {"environment": name, "environmentpath": posixpath.dirname(directory)}
        | dict(from_python(given).items())
    )
    values["strict"] = "off" if values["strict"] is False else values["strict"]
    if values["strict"] not in ("off", "warning", "error") or type(values["strict_variables"]) is not bool:
        raise PuppetError("the setting strict is off, warning or error, and strict_variables is true or false")
    conf = _environment_conf(files.text(f"{directory}/environment.conf") or "", values)
    if modulepath is None:
        entries = [
            posixpath.join(directory, each)
            for each in conf.get("modulepath", f"modules:{values['basemodulepath']}").split(":")
            if each
        ]
        modulepath = [posixpath.normpath(folder) for entry in entries for folder in _expanded(files, entry)]
    manifest = posixpath.normpath(posixpath.join(directory, conf.get("manifest", "manifests")))
    modules = _modules_in(files, modulepath)
    modules |= {module: folder for module, folder in more_modules.items() if module not in modules}
    described = {module: _metadata(files, folder, values["strict"]) for module, folder in modules.items()}
    ignored = {module: fault for module, (_, fault) in described.items() if fault}
    modules = {module: folder for module, folder in modules.items() if module not in ignored}
    metadata = {module: described[module][0] for module in modules}
    values = {"modulepath": ":".join(modulepath), "manifest": manifest, **values}
    settings = Settings(values["strict"], values["strict_variables"], values["log_level"] == "debug", values, ignored)
    return Layout(
        directory, manifest, tuple(modulepath), modules, metadata, settings, conf.get("environment_data_provider")
    )


def _modules_in(files: DiskFiles, modulepath: Sequence[str]) -> dict[str, str]:
    """The first of each name."""
    modules: dict[str, str] = {}
    for folder in modulepath:
        for name in files.entries(folder) or ():
            if name not in modules and re.fullmatch(r"[a-z][a-z0-9_]*", name) and files.is_folder(f"{folder}/{name}"):
                modules[name] = f"{folder}/{name}"
    return modules


def _metadata(files: DiskFiles, folder: str, strict: str) -> tuple[dict[str, Any], str | None]:
    """A module's metadata.json, and why Puppet would pass over the module."""
    if not (text := files.text(path := f"{folder}/metadata.json")):
        return {}, None
    try:
        metadata = json_data(text, path)
    except PuppetError:
        return {}, f"{path} is not valid JSON" if strict == "error" else None
    if type(metadata) is not dict or not metadata:
        return {}, None
    missing = [name for name in ("source", "author", "version", "license") if metadata.get(name) is None]
    missing += [] if type(metadata.get("dependencies")) is list else ["an array of dependencies"]
    return metadata, f"{path} lacks {', '.join(missing)}" if missing else None


def _expanded(files: DiskFiles, entry: str) -> list[str]:
    parent, name = posixpath.split(entry)
    return [f"{parent}/{each}" for each in files.entries(parent) or ()] if name == "*" else [entry]


def _environment_conf(text: str, settings: Mapping[str, Value]) -> dict[str, str]:
    pairs = re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", text.removeprefix("\ufeff"))
    return {
        name: re.sub(r"\$\{?(\w+)\}?", lambda found: str(settings.get(found[1], "")), value.strip("'\""))
        for name, value in pairs
    }
