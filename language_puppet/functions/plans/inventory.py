"""What is known of targets, and how a name or a pattern leads to them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from language_puppet.errors import PuppetError, did_you_mean
from language_puppet.pcore.names import parse_type
from language_puppet.values.model import EMPTY_HASH, Hash, distinct, flatten

_FIELDS = {
    **dict.fromkeys(("name", "uri"), "String[1]"),
    **dict.fromkeys(("config", "vars", "facts"), "Hash"),
    **{"features": "Array[String]", "alias": "Variant[String, Array[String]]"},
}
_TYPES = {name: parse_type(text) for name, text in _FIELDS.items()}
_TRANSPORTS = ("choria", "docker", "jail", "local", "lxd", "pcp", "podman", "remote", "ssh", "winrm")
_DEFAULT_SETTINGS = {
    "local": Hash({"cleanup": True}),
    "ssh": Hash(
        {
            "cleanup": True,
            "connect-timeout": 10,
            "disconnect-timeout": 5,
            "load-config": True,
            "login-shell": "bash",
            "tty": False,
        }
    ),
}


class NoMatch(PuppetError):
    """A wildcard that fits no target."""


def deep_merged(lower: Hash, higher: Hash) -> Hash:
    both = [key for key, value in higher.items() if type(value) is Hash and type(lower.get(key)) is Hash]
    return lower.merged(higher).merged(Hash.of((key, deep_merged(lower[key], higher[key])) for key in both))


def checked_label(label: str) -> str:
    if re.search(r"[\s,]", label):
        raise PuppetError(f"'{label}' cannot name a group or be an alias: a space or a comma separates names")
    return label


def _checked_config(config: Hash) -> Hash:
    """A setting with no value leaves that of the target's groups in force."""
    for key, value in (config := _given(config)).items():
        if key not in (known := ("transport", *_TRANSPORTS)):
            hint = did_you_mean(str(key), known) or "; a setting goes under its transport, such as 'ssh'"
            raise PuppetError(f"a 'config' has no '{key}'{hint}")
        if not (value in _TRANSPORTS if key == "transport" else type(value) is Hash):
            raise PuppetError(f"the '{key}' of a 'config' must be {'a hash' if key in _TRANSPORTS else 'a transport'}")
    return Hash({key: value if key == "transport" else _given(value) for key, value in config.items()})


def _given(data: Hash) -> Hash:
    return data.without(key for key, value in data.items() if value is None)


def without_password(address: str) -> str:
    return re.sub(r"^((?:[\w+.-]+://)?+[^:@]*):.*@", r"\1@", address, flags=re.DOTALL)


class TargetInfo(NamedTuple):
    """The inventory's data for one target, or for all those of a group."""

    name: str = ""
    uri: str | None = None
    config: Hash = EMPTY_HASH
    vars: Hash = EMPTY_HASH
    facts: Hash = EMPTY_HASH
    features: tuple[str, ...] = ()
    alias: tuple[str, ...] = ()

    @staticmethod
    def of(data: Hash) -> TargetInfo:
        given = _given(data)
        for key, value in given.items():
            if key not in _TYPES:
                raise PuppetError(f"a target or a group has no '{key}'{did_you_mean(str(key), _TYPES)}")
            if not _TYPES[key].accepts(value):  # the value is not shown: it may hold a password
                raise PuppetError(f"the '{key}' of a target or a group must be of the type {_FIELDS[key]}")
        lists = {key: tuple(flatten([given.get(key, ())])) for key in ("features", "alias")}
        info = TargetInfo(**{"name": given.get("uri", ""), **given, **lists})
        local = Hash({"transport": "local"} if info.name == "localhost" else {})
        config = local.merged(_checked_config(info.config))
        return info._replace(config=config, alias=tuple(map(checked_label, info.alias)))

    def over(self, lower: TargetInfo) -> TargetInfo:
        """This data, and that of `lower` where this has none. Of two URIs, Bolt keeps the lower."""
        return TargetInfo(
            self.name or lower.name,
            lower.uri or self.uri,
            deep_merged(lower.config, self.config),
            lower.vars.merged(self.vars),
            deep_merged(lower.facts, self.facts),
            distinct((*lower.features, *self.features)),
            distinct((*lower.alias, *self.alias)),
        )

    @property
    def safe_name(self) -> str:
        return without_password(self.name)

    @property
    def _address(self) -> tuple[SplitResult, int | None]:
        uri = self.uri or ""
        try:
            parts = urlsplit(uri if "://" in uri else f"//{uri}")
            return parts, parts.port
        except ValueError:
            raise PuppetError(f"'{without_password(uri)}' is not a host name or a URI") from None

    @property
    def transport(self) -> str:
        return self._address[0].scheme or str(self.config.get("transport") or "ssh")

    @property
    def settings(self) -> Hash:
        """What its `config` has for its transport, over Bolt's defaults."""
        transport = self.transport
        return _DEFAULT_SETTINGS.get(transport, EMPTY_HASH).merged(self.config.get(transport, EMPTY_HASH))

    @property
    def options(self) -> Hash:
        """Its settings, over which the parts of the URI win."""
        parts, port = self._address
        host = re.sub(r":\d*$", "", parts.netloc.rpartition("@")[2]).strip("[]")  # `hostname` is in lower case
        texts = {"host": host, "user": parts.username, "password": parts.password}
        own = {key: unquote(text) for key, text in texts.items() if text} | ({"port": port} if port else {})
        return self.settings.merged(Hash(own))

    def __repr__(self) -> str:
        return f"<target {self.safe_name}>"


class Inventory(NamedTuple):
    """`groups` leads from a group's name or a target's alias to names.

    `inherited` is what each listed target has from its groups, and `defaults` what any other has from the top one.
    """

    targets: Mapping[str, TargetInfo] = {}
    groups: Mapping[str, tuple[str, ...]] = {}
    defaults: TargetInfo = TargetInfo()
    inherited: Mapping[str, TargetInfo] = {}

    def completed(self, own: TargetInfo) -> TargetInfo:
        return own.over(self.inherited.get(own.name, self.defaults))

    def unlisted(self, uri: str) -> TargetInfo:
        return self.completed(TargetInfo.of(Hash({"uri": uri})))

    def names(self, text: str) -> list[str]:
        """`text` has names, URIs, groups, aliases and wildcards, with commas or spaces between."""
        if text in self.targets:
            return [text]
        return [name for word in re.findall(r"[^\s,]+", text) for name in self._matching(word)]

    def _matching(self, word: str) -> list[str]:
        if word == "all" or word in self.groups:
            return list(self.groups.get(word, self.targets))
        if word in self.targets or "://" in word or not re.search(r"[*?{}]|\[[^:\]]*\]", without_password(word)):
            return [word]
        pattern = word.lower().replace("[^", "[!")
        found = [
            name
            for label in (*self.groups, *self.targets)
            if fnmatchcase(label.lower(), pattern)
            for name in self.groups.get(label, (label,))
        ]
        if not found:
            raise NoMatch(f"no target matches '{without_password(word)}'")
        return found
