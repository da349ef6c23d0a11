"""Talking to the shell that runs one job, wherever it is."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from language_puppet.executors.outcomes import JobFault, connect_fault, file_fault
from language_puppet.executors.shell import PROMPT, READY, STARTED
from language_puppet.functions.plans.executor import Job
from language_puppet.values.model import decode, encode

_CHUNK = 2**18
_SECONDS_TO_CLEAN_UP = 5


class Shell(NamedTuple):
    """The streams of a process. `wait` gives its exit status, or None if the connection was lost."""

    stdin: Any
    stdout: Any
    stderr: Any
    wait: Callable[[], Awaitable[int | None]]
    sudo_user: str | None


async def exchange(shell: Shell, job: Job, given: Sequence[bytes]) -> tuple[bytes, bytes, int]:
    """The job's output, errors and exit status. If it is cancelled, the script is given time to clean up."""
    streams: list[asyncio.Task[bytes]] = []
    try:
        if shell.sudo_user:
            await _pass_sudo(shell, job)
        streams = [asyncio.create_task(each.read()) for each in (shell.stdout, shell.stderr)]
        with suppress(OSError):  # a script that gives up stops reading, and says why
            for piece in given:
                for start in range(0, len(piece), _CHUNK):
                    shell.stdin.write(piece[start : start + _CHUNK])
                    await shell.stdin.drain()
        await asyncio.wait(streams)
    finally:
        with suppress(OSError):
            shell.stdin.write_eof()
        ending: Any = asyncio.gather(shell.wait(), *streams, return_exceptions=True)
        await asyncio.wait([ending], timeout=_SECONDS_TO_CLEAN_UP)
    status, *texts = await ending
    if not isinstance(status, int) or not all(isinstance(text, bytes) for text in texts):
        raise connect_fault("the connection was lost before the job had ended")
    (_, started, stdout), (before, _, stderr) = (text.partition(encode(f"{STARTED}\n")) for text in texts)
    if not started:
        raise file_fault(f"the job could not be set up: {decode(before).replace(READY, '').strip()}", "TMPDIR_ERROR")
    return stdout, stderr, status


async def _pass_sudo(shell: Shell, job: Job) -> None:
    """The password is sent only when it is asked for, and only once."""
    options, said, was_sent = job.target.options, "", False
    password = options.get("sudo-password") or options.get("password")

    def fault(why: str, code: str) -> JobFault:
        return JobFault("puppetlabs.tasks/escalate-error", f"cannot run as {shell.sudo_user}: {why}", code)

    while f"{READY}\n" not in said:
        if not (more := await shell.stderr.read(_CHUNK)):
            raise fault(said.strip(), "SUDO_DENIED")
        if PROMPT in (said := said + decode(more)):
            if was_sent or not password:
                raise fault("sudo needs the right 'sudo-password'", "BAD_PASSWORD" if was_sent else "NO_PASSWORD")
            shell.stdin.write(encode(f"{password}\n"))
            said, was_sent = "", True
