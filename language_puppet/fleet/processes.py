"""Worker processes on this machine."""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any

# Python's default, a fork server, would run the caller's script again, and needs a short $TMPDIR for its socket.
_FORKING = multiprocessing.get_context("fork")
_starting = threading.Lock()  # or one worker could inherit another's end of its pipe, and hide that one's death


class LocalProcesses(ThreadPoolExecutor):
    """Each worker has a pipe of its own, and a thread here waits on it. A death fails only that worker's task.

    The workers of a `ProcessPoolExecutor` share one pipe, and it hangs for ever if one dies while it sends a result.
    """

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._processes: dict[Connection, BaseProcess] = {}
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._dead: SimpleQueue[Connection] = SimpleQueue()
        for _ in range(jobs):
            self._start()

    def _start(self) -> None:
        with _starting:
            ours, its = multiprocessing.Pipe()
            with its:
                (process := _FORKING.Process(target=_serve, args=[its], daemon=True)).start()
        self._processes[ours] = process
        self._idle.put(ours)

    def replace_the_dead(self) -> None:
        """Call it as tasks end. A thread of ours must not fork, as the caller may hold any lock then."""
        while not self._dead.empty():
            with self._dead.get() as pipe:
                _end(self._processes.pop(pipe))
            self._start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, fn, args, kwargs)

    def _call(self, *task: Any) -> Any:
        pipe = self._idle.get()
        home = self._idle
        try:
            pipe.send(task)
            value, fault = pipe.recv()
        except EOFError, OSError:
            home = self._dead
            raise BrokenExecutor("a worker has died") from None
        finally:
            home.put(pipe)
        if fault:
            raise RuntimeError(fault)
        return value

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Work that waits or is under way is dropped."""
        super().shutdown(wait=False, cancel_futures=True)
        for pipe, process in self._processes.items():
            _end(process)
            self._idle.put(pipe)  # for a thread that still waits for a worker
        super().shutdown()


def _end(process: BaseProcess) -> None:
    process.kill()
    process.join()


def _serve(pipe: Connection) -> None:
    gc.enable()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a long compile too, and without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            task = pipe.recv_bytes()
            try:
                function, arguments, keywords = pickle.loads(task)
                reply = pickle.dumps((function(*arguments, **keywords), None))
            except Exception as fault:
                reply = pickle.dumps((None, repr(fault)))
            pipe.send_bytes(reply)


def _end_with_parent() -> None:
    """The workers of a process that was killed would wait for tasks for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
