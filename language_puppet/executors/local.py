"""Doing jobs for real, on this machine."""

import asyncio
import io
import os
import pwd
import shutil
import tarfile
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path

from language_puppet.errors import PuppetError, unsupported
from language_puppet.executors.background import Background
from language_puppet.executors.base import Executor, Progress
from language_puppet.executors.exchange import Shell, exchange
from language_puppet.executors.inventory import InventorySource
from language_puppet.executors.outcomes import JobFault, connect_fault, download_path, file_fault, outcome
from language_puppet.executors.settings import check_settings
from language_puppet.executors.shell import Packer, command_line, sudo_user
from language_puppet.functions.plans.executor import Job, Project, failed
from language_puppet.values.model import EMPTY_HASH, Hash, encode

_EXCEPTION = "puppetlabs.tasks/exception-error"


class LocalExecutor(Executor):
    """It reaches the targets whose transport is `local`. `timeout` is the most seconds for one job on one target."""

    def __init__(
        self,
        inventory: InventorySource = None,
        *,
        concurrency: int = 100,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        if concurrency < 1:
            raise ValueError("concurrency must be at least 1")
        super().__init__(inventory, progress=progress)
        self.concurrency = concurrency
        self.timeout = timeout

    @cached_property
    def _background(self) -> Background:
        self._places = asyncio.Semaphore(self.concurrency)
        return Background()

    def close(self) -> None:
        if background := vars(self).pop("_background", None):
            background.wait(self._disconnect)
            background.close()

    def sleep(self, seconds: float) -> None:
        self._background.wait(lambda: asyncio.sleep(seconds))

    def side_by_side[T](self, works: Sequence[Callable[[], T]]) -> Sequence[T]:
        return self._background.side_by_side(works, self.concurrency)

    def undisturbed(self) -> AbstractContextManager[None]:
        return self._background.undisturbed()

    def perform(self, jobs: Sequence[Job], project: Project) -> Sequence[Hash]:
        for job in jobs:
            check_settings(job.target)
            if job.target.transport == "local" and not project.is_trusted:
                raise unsupported(f"running other programs is forbidden here, so a {job.action} on this machine")
        packer = Packer(project.files)

        async def perform_all() -> list[Hash]:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._perform(job, packer)) for job in jobs]
            return [task.result() for task in tasks]

        return self._background.wait(perform_all)

    async def _perform(self, job: Job, packer: Packer) -> Hash:
        if job.action != "wait":
            return self._finished(job, await self._attempt(job, packer))
        value, seconds = failed("", "it did not answer"), job.parameters["wait_time"]
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds or None):
                while (value := await self._attempt(job, packer)).get("_error") and seconds:
                    await asyncio.sleep(job.parameters["retry_interval"])
        if error := value.get("_error"):
            value = failed(_EXCEPTION, f"not available after {seconds:g} seconds: {error['msg']}", "EXCEPTION")
        return self._finished(job, value)

    async def _attempt(self, job: Job, packer: Packer) -> Hash:
        """Whatever goes wrong is this target's failure alone."""
        try:
            async with self._places, asyncio.timeout(self.timeout):
                return _change_file(job) if job.action in ("write", "delete") else await self._run(job, packer)
        except JobFault as fault:
            return failed(*fault.args)
        except TimeoutError:
            return failed("bolt/timeout", f"the {job.action} took too long, and was stopped", "TIMEOUT")
        except (OSError, PuppetError, tarfile.TarError) as fault:
            return failed(*file_fault(str(fault)).args)
        except Exception as fault:
            return failed(_EXCEPTION, f"{type(fault).__name__}: {fault}", "EXCEPTION")

    async def _run(self, job: Job, packer: Packer) -> Hash:
        given = packer.input_for(job, tempfile.gettempdir() if job.target.transport == "local" else "/tmp")
        async with self._shell(job) as shell:
            stdout, stderr, status = await exchange(shell, job, given)
        if job.action == "download" and not status:
            _unpack(stdout, Path(download_path(job)))
        text = stdout.decode(errors="replace")
        if job.action == "task" and text.encode() != stdout:
            return failed("puppetlabs.tasks/task-error", "the task's output is not UTF-8", "TASK_ERROR")
        return outcome(job, text, stderr.decode(errors="replace"), status)

    @asynccontextmanager
    async def _shell(self, job: Job) -> AsyncIterator[Shell]:
        if job.target.transport != "local":
            raise connect_fault("this executor reaches only targets whose transport is 'local'")
        pipe, user = asyncio.subprocess.PIPE, sudo_user(job, _own_user())
        process = await asyncio.create_subprocess_exec(
            *command_line(job, user), stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        yield Shell(process.stdin, process.stdout, process.stderr, process.wait, user)

    async def _disconnect(self) -> None:
        pass


def _own_user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # as in many containers
        return ""


def _change_file(job: Job) -> Hash:
    if job.action == "write":
        Path(job.object).write_bytes(encode(job.parameters["content"]))
    else:
        os.remove(job.object)
    return EMPTY_HASH


def _unpack(archive: bytes, path: Path) -> None:
    """The target wrote the archive, so nothing in it may lead outside. An earlier copy stays until this is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch, filter="data")
        if path.is_dir():
            shutil.rmtree(path)
        os.replace(f"{scratch}/{path.name}", path)
