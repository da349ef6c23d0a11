"""Doing jobs over SSH."""

import asyncio
import os
import random
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

lazy import asyncssh
lazy from asyncssh import SSHClientConnection, SSHClientProcess

from language_puppet.executors.exchange import Shell
from language_puppet.executors.inventory import InventorySource
from language_puppet.executors.local import LocalExecutor
from language_puppet.executors.outcomes import connect_fault
from language_puppet.executors.shell import command_line, sudo_user
from language_puppet.functions.plans.executor import Job
from language_puppet.values.model import Hash

_AT_ONCE = 8  # by default sshd allows ten logins under way (MaxStartups), and ten sessions in each (MaxSessions)
_RETRIES = 5
_SECONDS_BETWEEN_SESSIONS = 0.1
_Key = tuple[str, Hash]


class SshExecutor(LocalExecutor):
    """It reaches `ssh` and `local` targets. `known_hosts` is a file to use in place of `~/.ssh/known_hosts`."""

    def __init__(
        self, inventory: InventorySource = None, *, known_hosts: str | os.PathLike[str] | None = None, **options: Any
    ) -> None:
        super().__init__(inventory, **options)
        self._known_hosts = () if known_hosts is None else os.fspath(known_hosts)
        self._connections: dict[_Key, SSHClientConnection] = {}
        self._users: Counter[_Key] = Counter()
        self._begun: Counter[_Key] = Counter()  # sessions
        self._ended: Counter[_Key] = Counter()
        self._gates: dict[Any, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))
        self._locks: dict[_Key, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._keys = cache(_load_key)

    @asynccontextmanager
    async def _shell(self, job: Job) -> AsyncIterator[Shell]:
        if job.target.transport == "local":
            async with super()._shell(job) as shell:
                yield shell
            return
        if not find_spec("asyncssh"):
            raise connect_fault("SSH needs the package asyncssh: pip install '.[ssh]'")
        async with self._connection(key := (job.target.name, job.target.options)) as connection:
            user = sudo_user(job, connection.get_extra_info("username"))
            process = await self._start(key, connection, shlex.join(command_line(job, user)))
            self._begun[key] += 1

            async def wait() -> int | None:
                await process.wait_closed()
                return process.returncode

            try:
                yield Shell(process.stdin, process.stdout, process.stderr, wait, user)
            finally:
                self._ended[key] += 1
                process.close()

    async def _start(self, key: _Key, connection: SSHClientConnection, line: str) -> SSHClientProcess[bytes]:
        """A refused session has run nothing. The server may be full, and it frees a place a little after a job ends."""
        retries_left = _RETRIES
        while True:
            ended = self._ended[key]
            try:
                return await connection.create_process(line, encoding=None)
            except (OSError, asyncssh.Error) as fault:
                if not isinstance(fault, asyncssh.ChannelOpenError) or connection.is_closed() or not retries_left:
                    connection.close()
                    raise connect_fault(f"cannot start a session: {fault}") from None
            await asyncio.sleep(_SECONDS_BETWEEN_SESSIONS)
            was_in_use = self._begun[key] > ended
            retries_left = _RETRIES if was_in_use else retries_left - 1

    @asynccontextmanager
    async def _connection(self, key: _Key) -> AsyncIterator[SSHClientConnection]:
        """It is kept for the target's next job, unless too many are open."""
        self._users[key] += 1
        try:
            async with self._locks[key]:
                if key not in self._connections or self._connections[key].is_closed():
                    self._connections[key] = await self._connect(key[1])
                connection = self._connections[key]
            async with self._gates[key]:
                yield connection
        finally:
            self._users[key] -= 1
            if not self._users[key] and key in self._connections and len(self._connections) > 2 * self.concurrency:
                self._connections.pop(key).close()

    async def _connect(self, options: Hash) -> SSHClientConnection:
        host, user = options.get("host") or "", options.get("user") or ""
        # The user's SSH configuration may put both into a command.
        if not re.fullmatch(r"[\w:][\w.:%-]*", host) or not re.fullmatch(r"(\w[\w.@\\-]*)?", user):
            raise connect_fault("the target has no valid host name, or no valid user name")
        for retries_left in range(_RETRIES, -1, -1):
            try:
                async with self._gates[host, options.get("port")]:
                    return await asyncssh.connect(host, **self._keywords(options))
            except (asyncssh.ConnectionLost, ConnectionResetError, BrokenPipeError) as fault:
                if not retries_left:
                    raise connect_fault(f"{host} keeps closing the connection: {fault}") from None
                await asyncio.sleep(random.uniform(0.1, 0.2 * (_RETRIES + 1 - retries_left)))  # it may be too busy
            except asyncssh.HostKeyNotVerifiable:
                message = f"the host key of {host} is not among the known hosts, or has changed"
                raise connect_fault(message, "HOST_KEY_ERROR") from None
            except asyncssh.PermissionDenied as fault:
                raise connect_fault(fault.reason, "AUTH_ERROR") from None
            except (OSError, ValueError, asyncssh.Error) as fault:
                raise connect_fault(f"cannot connect to {host}: {str(fault) or 'no answer in time'}") from None
        raise AssertionError

    def _keywords(self, options: Hash) -> dict[str, Any]:
        key = options.get("private-key")
        keywords = {
            "port": options.get("port"),
            "username": options.get("user"),
            "password": options.get("password"),
            "client_keys": key and self._keys(key),
        }
        return {name: value for name, value in keywords.items() if value is not None} | {
            "known_hosts": None if options.get("host-key-check") is False else self._known_hosts,
            **({} if options["load-config"] else {"config": None, "agent_path": None}),
            "connect_timeout": options["connect-timeout"],
            "keepalive_interval": 15,
        }

    async def _disconnect(self) -> None:
        await asyncio.gather(*(_close(each, key[1]["disconnect-timeout"]) for key, each in self._connections.items()))
        for table in (self._connections, self._gates, self._locks):
            table.clear()


async def _close(connection: SSHClientConnection, seconds: float) -> None:
    connection.close()
    try:
        await asyncio.wait_for(connection.wait_closed(), seconds)
    except TimeoutError:
        connection.abort()


def _load_key(key: str | Hash) -> Any:
    return asyncssh.load_keypairs(key if isinstance(key, str) else asyncssh.import_private_key(key["key-data"]))
