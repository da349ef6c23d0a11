"""A real PuppetDB, over HTTP or TLS."""

import json
import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
lazy import ssl

lazy import httpx

from language_puppet.catalog.query import QEmpty
from language_puppet.errors import PuppetError
from language_puppet.puppetdb.api import PuppetDBAPI
from language_puppet.puppetdb.commands import Command, unpacked
from language_puppet.puppetdb.entities import ANY_STATE, KEYS, Row, key_of

_VERSIONS = {"replace_catalog": 9, "replace_facts": 5, "deactivate_node": 3}
_BUSY = (429, 502, 503, 504)
_FIRST_PAUSE = 0.25
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json"}
_SOUND_QUERY = ["from", "nodes", ["=", "certname", ""]]


class RemoteStore(PuppetDBAPI):
    """The server's certificate is checked against the file `ca`, or else the usual authorities.

    `cert` and `key` are files of our own certificate. A request may take `timeout` seconds, and is made again up to
    `retries` times if the server is away or busy. A commit returns when the server has carried out each change.
    """

    def __init__(
        self,
        url: str,
        *,
        ca: str | None = None,
        cert: str | None = None,
        key: str | None = None,
        timeout: float = 30,
        retries: int = 2,
        page_size: int = 5000,
    ) -> None:
        super().__init__()
        self._timeout = timeout
        self._retries = retries
        self._page_size = page_size
        self._last_change = 0
        try:
            trust = ssl.create_default_context(cafile=ca)
            if cert:
                trust.load_cert_chain(cert, key)
            self._client: httpx.Client = httpx.Client(base_url=url, verify=trust, timeout=timeout, headers=_HEADERS)
        except (OSError, httpx.InvalidURL) as fault:
            raise PuppetError(f"the URL or a certificate for PuppetDB cannot be used: {fault}", kind="store") from None

    def pdb_information(self) -> str:
        return f"PuppetDB at {self._client.base_url.copy_with(userinfo=b'')}"

    def close(self) -> None:
        super().close()
        self._client.close()

    def _fault(self, cause: str) -> PuppetError:
        return PuppetError(f"{self.pdb_information()} {cause}", kind="store")

    def _post(self, path: str, body: Any, parameters: Any = None) -> httpx.Response:
        for attempt in range(self._retries + 1):
            time.sleep(attempt and _FIRST_PAUSE * 2 ** (attempt - 1))
            try:
                response = self._client.post(path, content=json.dumps(body), params=parameters)
            except httpx.HTTPError as fault:
                cause = f"cannot be reached: {str(fault) or type(fault).__name__}"
            else:
                if response.status_code not in _BUSY or _is_receipt(response):
                    return response
                cause = _status_of(response)
        raise self._fault(cause)

    def _json(self, response: httpx.Response) -> Any:
        if not (response.is_success or _is_receipt(response)):
            raise self._fault(_status_of(response))
        try:
            return response.json()
        except ValueError:
            cause = "does not answer with whole JSON; PuppetDB 8 cuts off a query that runs past its time limit"
            raise self._fault(cause) from None

    def select(self, query: Any) -> list[Row]:
        response = self._post("pdb/query/v4", {"query": query})
        if response.status_code in (400, 500) and query is not _SOUND_QUERY:
            if response.status_code == 500:  # of many a bad query, but of a lost database too, which fails any other
                self.select(_SOUND_QUERY)
            raise PuppetError(f"{self.pdb_information()} refuses the query: {response.text.strip()[:500]}")
        rows = self._json(response)
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise self._fault("does not answer as PuppetDB does")
        return rows

    def select_all(self, entity: str, condition: list[Any]) -> list[Row]:
        for _ in range(self._retries + 1):
            if (rows := self._pages(entity, condition)) is not None:
                return rows
        raise self._fault("changes too often to be read in pages; a larger page_size takes fewer")

    def _pages(self, entity: str, condition: list[Any]) -> list[Row] | None:
        """Each page starts with the last row of the one before. If it does not, rows have moved, and this is None."""
        rows: list[Row] = []
        ordered = ["from", entity, condition, ["order_by", KEYS[entity]]]
        while True:
            shared = [key_of(entity, row) for row in rows[-1:]]
            size = len(shared) + self._page_size
            page = self.select([*ordered, ["limit", size], ["offset", len(rows) - len(shared)]])
            if [key_of(entity, row) for row in page[: len(shared)]] != shared:
                return None
            rows += page[len(shared) :]
            if len(page) < size:
                return rows

    def rows(self, entity: str, equalities: Mapping[str, Any]) -> Iterable[Row]:
        conditions = [["=", *pair] for pair in equalities.items()] or [QEmpty.to_data()]  # the state alone fails
        return self.select_all(entity, ["and", ANY_STATE, *conditions])

    def apply(self, commands: Iterable[Command]) -> None:
        waiting = {"secondsToWaitForCompletion": self._timeout * 0.9}
        for command in commands:
            # PuppetDB orders a node's changes by this time, which counts in milliseconds.
            self._last_change = max(self._last_change + 1, time.time_ns() // 10**6)
            produced = datetime.fromtimestamp(self._last_change / 1000, UTC).isoformat(timespec="milliseconds")
            parameters = {"command": command.name, "version": _VERSIONS[command.name], "certname": command.certname}
            body = {"certname": command.certname, "producer_timestamp": produced, **_payload(command)}
            match self._json(self._post("pdb/cmd/v1", body, parameters | waiting)):
                case {"error": cause}:
                    pass
                case {"processed": True}:
                    continue
                case {"timed_out": True}:
                    cause = "it is still in the queue, and may yet be carried out"
                case other:
                    cause = other
            raise self._fault(f"did not carry out {command.name} for {command.certname}: {str(cause)[:500]}")


def _is_receipt(response: httpx.Response) -> bool:
    """A command that was taken, but has failed or still waits, has the status of a busy server."""
    return response.status_code == 503 and '"processed"' in response.text


def _status_of(response: httpx.Response) -> str:
    return f"answers with status {response.status_code}: {' '.join(response.text.split())[:500]}"


def _payload(command: Command) -> dict[str, Any]:
    if command.name == "deactivate_node":
        return {}
    common = {"environment": command.environment, "producer": None}
    data = unpacked(command.data)
    if command.name == "replace_facts":
        return common | {"values": data}
    resources = [resource for _, _, members in command.groups for resource in unpacked(members)]
    edges = [
        {"source": dict(zip(("type", "title"), source)), "target": dict(zip(("type", "title"), target))}
        | {"relationship": relationship}
        for source, target, relationship in data["edges"]
    ]
    unknown = dict.fromkeys(("catalog_uuid", "code_id", "job_id"))
    return {**common, **data, **unknown, "resources": resources, "edges": edges}
