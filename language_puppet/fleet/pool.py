"""Tasks on an executor: a few at a time, and on through the death of a worker."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.fleet.processes import LocalProcesses
from language_puppet.fleet.report import NodeResult
from language_puppet.fleet.worker import Attempt, Task, attempt

_AHEAD = 3  # tasks for each worker: it takes the next from the executor's queue while we are busy with a result
_PATIENCE = 2  # seconds without a result, after which an empty task shows whether an executor is still open


class Pool:
    """An executor that was given is never shut down. If it breaks, local processes do the rest."""

    def __init__(self, executor: Executor | None, jobs: int) -> None:
        self._given, self._jobs = executor, jobs
        self._executor = executor or LocalProcesses(jobs)
        self._running: dict[Future[Attempt], Task] = {}

    def close(self) -> None:
        for future in self._running:
            future.cancel()
        if self._executor is not self._given:
            self._executor.shutdown()

    def attempts(self, waiting: deque[str], task_of: Callable[[str], Task]) -> Iterator[Attempt]:
        """Until `waiting`, to which the caller may add, is empty.

        A dead worker can take several tasks with it. Each is tried again at the end, and is at fault if it dies alone.
        """
        suspects: deque[str] = deque()
        while waiting or suspects or self._running:
            is_alone = not (waiting or self._running)
            names, room = (suspects, 1) if is_alone else (waiting, self._jobs * _AHEAD)
            while names and len(self._running) < room:
                node = names.popleft()
                try:
                    task = task_of(node)._replace(is_alone=is_alone)
                except PuppetError as error:
                    if error.kind == "store":
                        raise
                    yield Attempt(NodeResult(node, error))
                else:
                    self._running[_submitted(self._executor, attempt, task)] = task
            for future in self._ended():
                task = self._running.pop(future)
                if _is_lost(future) and not task.is_alone:
                    suspects.append(task.node)
                else:
                    yield _outcome(task, future)

    def _ended(self) -> list[Future[Attempt]]:
        """Waits for some. An executor that has broken may never end the rest, so they are given up."""
        done = wait(self._running, _PATIENCE, FIRST_COMPLETED).done
        if isinstance(self._executor, LocalProcesses):
            self._executor.replace_the_dead()
        elif any(map(_shows_a_break, done or [_submitted(self._executor, int)])):
            self._jobs = min(self._jobs, os.cpu_count() or 1)
            self._executor = LocalProcesses(self._jobs)
            return list(self._running)
        return list(done)


def _submitted(executor: Executor, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    try:
        return executor.submit(function, *arguments)
    except Exception as fault:  # each kind of executor has its own way to say that it is closed
        refused: Future[Any] = Future()
        refused.set_exception(BrokenExecutor(fault))
        return refused


def _shows_a_break(future: Future[Any]) -> bool:
    return future.done() and (future.cancelled() or isinstance(future.exception(), BrokenExecutor))


def _is_lost(future: Future[Attempt]) -> bool:
    """Dask starts new workers itself, but gives `KilledWorker` to the tasks that only waited on the dead one too."""
    return not future.done() or _shows_a_break(future) or type(future.exception()).__name__ == "KilledWorker"


def _outcome(task: Task, future: Future[Attempt]) -> Attempt:
    if _is_lost(future):
        cause = "the worker that compiled this node died"
    elif future.exception():
        cause = f"a worker failed: {future.exception()!r}"
    else:
        return future.result()
    return Attempt(NodeResult(task.node, PuppetError(cause, kind="internal")))
