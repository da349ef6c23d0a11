"""A catalog as PuppetDB is sent it: plain JSON, with no secrets."""

from typing import Any, NamedTuple

from language_puppet.binary_text import BinaryText
from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.native import RELATIONSHIPS
from language_puppet.catalog.resource import LinkType, Resource, RIdentifier
from language_puppet.limits import working_room
from language_puppet.values.model import ARRAY, ATOMS, Binary, Hash, Sensitive, Value, encode, flatten
from language_puppet.values.text import ruby_text

_UNORDERED = frozenset(("alias", "audit", "check", "tag", *RELATIONSHIPS))
_EDGE_NAMES = {
    LinkType.BEFORE: "before",
    LinkType.REQUIRE: "required-by",
    LinkType.NOTIFY: "notifies",
    LinkType.SUBSCRIBE: "subscription-of",
}


class PuppetEdge(NamedTuple):
    """`relationship` is 'contains', 'before', 'required-by', 'notifies' or 'subscription-of'."""

    source: RIdentifier
    target: RIdentifier
    relationship: str


class WireCatalog(NamedTuple):
    """`resources` are JSON, each with its type, title, exported, tags, parameters, file and line."""

    nodename: str
    resources: tuple[dict[str, Any], ...] = ()
    edges: tuple[PuppetEdge, ...] = ()
    environment: str = "production"
    version: str = "0"
    transaction_uuid: str | None = None

    @staticmethod
    def of(compiled: Compiled) -> WireCatalog:
        catalog, links, exported = compiled
        edges = [PuppetEdge(outer, inner, "contains") for outer, inner in catalog.containment]
        edges += [PuppetEdge(link[0], link[1], _EDGE_NAMES[link[2]]) for each in links.values() for link in each]
        resources = {each.rid: each for source in (catalog, exported) for each in source.values()}
        with working_room():
            sent = tuple([_sent(each, catalog.namevars.get(rid.itype)) for rid, each in resources.items()])
        return WireCatalog(catalog.node, sent, tuple(dict.fromkeys(edges)), catalog.environment)


def _sent(resource: Resource, namevar: str | None) -> dict[str, Any]:
    """A Sensitive attribute is left out. A namevar becomes an alias, so that references by it can be followed."""
    rid = resource.rid
    position = resource.position if resource.kind != "unknown" else None
    parameters = {
        name: value if type(value := binding.value) in ATOMS else stringified(value)
        for name, binding in resource.bindings.items()
        if type(binding.value) is not Sensitive
    }
    if "alias" in parameters or namevar in parameters:
        aliases = [each for each in flatten([resource.get("alias")]) if each is not None]
        if namevar in parameters and parameters[namevar] not in aliases:
            aliases.append(resource.get(namevar))
        if aliases and type(resource.get("alias")) is not Sensitive:
            parameters["alias"] = stringified(tuple(aliases))
    for name in _UNORDERED.intersection(parameters):
        if type(parameters[name]) is list:
            parameters[name].sort(key=str)
    return {
        "type": rid.itype,
        "title": rid.iname,
        "exported": resource.exported,
        "tags": sorted(resource.tags),
        "parameters": parameters,
        "file": position and position.file,
        "line": position and position.line,
    }


def stringified(value: Value, secret: str = "#<Sensitive [value redacted]>") -> Any:
    """Whatever JSON lacks becomes its text, and a Sensitive value becomes `secret`."""
    if type(value) in ATOMS:
        return value
    if isinstance(value, ARRAY):
        return [stringified(item, secret) for item in value]
    if type(value) is Hash:
        return {_key_text(key): stringified(item, secret) for key, item in value.items()}
    if type(value) is Sensitive:
        return secret
    return str(Binary(encode(value)) if type(value) is BinaryText else value)


def _key_text(key: Value) -> str:
    text = ruby_text(key) if type(key) in (*ATOMS, Hash) or isinstance(key, ARRAY) else stringified(key)
    return f"reserved key: {text}" if text in ("__ptype", "__pvalue") else text
