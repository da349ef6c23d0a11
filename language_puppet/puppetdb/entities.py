"""The kinds of row that every store has, and their fields."""

import json
from typing import Any

from language_puppet.errors import PuppetError, unsupported

Row = dict[str, Any]
ANY_STATE = ["=", "node_state", "any"]

# In the order in which PuppetDB gives them.
FIELDS = {
    "nodes": """deactivated latest_report_hash facts_environment cached_catalog_status report_environment
        latest_report_corrective_change catalog_environment facts_timestamp latest_report_noop expired
        latest_report_noop_pending report_timestamp certname catalog_timestamp latest_report_job_id
        latest_report_status""".split(),
    "facts": ["certname", "environment", "name", "value"],
    "inventory": ["certname", "timestamp", "environment", "facts", "trusted"],
    "resources": "tags file type title line resource environment certname parameters exported".split(),
}
# The fields that tell one row from all others.
KEYS = {
    "nodes": ("certname",),
    "facts": ("certname", "name"),
    "inventory": ("certname",),
    "resources": ("certname", "type", "title"),
}


def key_of(entity: str, row: Row) -> list[str]:
    return [row[name] for name in KEYS[entity]]


def is_active(node: Row) -> bool:
    return not (node["deactivated"] or node["expired"])


def beyond(part: Any) -> PuppetError:
    """For a part of a query that we cannot answer as PuppetDB does, or that it refuses."""
    return unsupported(f"without a real PuppetDB, {json.dumps(part)} in a query")
