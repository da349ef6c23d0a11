"""Changes to a store, packed small so that they can wait for a commit or travel between processes."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from language_puppet.catalog.wire import WireCatalog, stringified
from language_puppet.errors import PuppetError
from language_puppet.values.model import from_python

_PACKAGE_INVENTORY = "_puppet_inventory_1"  # a fact that Puppet's client takes out
_NOT_IN_POSTGRES = re.compile(r"\\\\|\\u0000|[\ud800-\udfff]")


class Command(NamedTuple):
    """`data` holds the facts, or all of a catalog but its resources, which are grouped by type and by being exported.

    `node_row` is what a snapshot knows of the node.
    """

    name: Literal["replace_catalog", "replace_facts", "deactivate_node", "describe_node"]
    certname: str
    environment: str = ""
    data: bytes = b""
    groups: tuple[tuple[str, bool, bytes], ...] = ()
    node_row: Mapping[str, Any] | None = None


def catalog_command(catalog: WireCatalog) -> Command:
    groups = defaultdict(list)
    for resource in catalog.resources:
        groups[resource["type"], resource["exported"]].append(resource)
    known = {(resource["type"], resource["title"]) for resource in catalog.resources}
    for end in {end for edge in catalog.edges for end in edge[:2]} - known:
        raise PuppetError(f"the catalog of {catalog.nodename} has an edge to {end}, but no such resource")
    rest = {"version": catalog.version, "transaction_uuid": catalog.transaction_uuid, "edges": catalog.edges}
    packed_groups = tuple((*key, packed(resources)) for key, resources in groups.items())
    return Command("replace_catalog", catalog.nodename, catalog.environment, packed(rest), packed_groups)


def facts_command(node: str, facts: Mapping[str, Any], environment: str) -> Command:
    try:
        values = stringified(from_python(facts))
        values.pop(_PACKAGE_INVENTORY, None)
        return Command("replace_facts", node, environment, packed(values))
    except PuppetError as error:
        raise error.about(f"the facts of {node}") from None


def packed(data: Any) -> bytes:
    """zlib also brings a checksum, which SQLite lacks."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise PuppetError("a store cannot hold NaN or Infinity") from None
    return zlib.compress(storable(text).encode(), 1)


def unpacked(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def storable(text: str) -> str:
    """JSON, with a replacement for each character that PostgreSQL cannot hold."""
    if "\\u0000" not in text and text.isascii():
        return text
    return _NOT_IN_POSTGRES.sub(lambda found: found[0] if found[0] == "\\\\" else "\ufffd", text)
