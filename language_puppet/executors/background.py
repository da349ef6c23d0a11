"""An event loop on a thread of its own, for which the interpreter's threads wait."""

import asyncio
import gc
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


class Background:
    """Of the threads of `side_by_side` only one runs at a time, so the interpreter's caches need no locks."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._tasks: set[Any] = set()
        self._is_stopping = False
        self._turn = threading.Lock()
        self._own = threading.local()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def wait[T](self, work: Callable[[], Awaitable[T]]) -> T:
        """On Ctrl-C, it waits for the work to clean up after itself."""
        with self._giving_way():
            future = asyncio.run_coroutine_threadsafe(self._tracked(work), self._loop)
            try:
                return future.result()
            finally:
                if not future.done():
                    self._cancel()
                gc.collect(0)  # the collector is off while the interpreter runs, and tasks leave cycles

    async def _tracked[T](self, work: Callable[[], Awaitable[T]]) -> T:
        if self._is_stopping:
            raise asyncio.CancelledError
        self._tasks.add(task := asyncio.current_task())
        try:
            return await work()
        finally:
            self._tasks.remove(task)

    def _cancel(self) -> None:
        async def cancel() -> None:
            await asyncio.gather(*[task for task in self._tasks if task.cancel()], return_exceptions=True)

        asyncio.run_coroutine_threadsafe(cancel(), self._loop).result()

    def side_by_side[T](self, works: Sequence[Callable[[], T]], most: int) -> Sequence[T]:
        def in_turn(work: Callable[[], T]) -> T:
            with self._turn:
                self._own.has_turn = True
                return work()

        if getattr(self._own, "is_undisturbed", False):
            return [work() for work in works]
        with self._giving_way(), ThreadPoolExecutor(most) as pool:
            try:
                return list(pool.map(in_turn, works))
            except KeyboardInterrupt:
                self._is_stopping = True
                self._cancel()
                pool.shutdown(cancel_futures=True)
                self._is_stopping = False
                raise

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        before, self._own.is_undisturbed = getattr(self._own, "is_undisturbed", False), True
        try:
            yield
        finally:
            self._own.is_undisturbed = before

    @contextmanager
    def _giving_way(self) -> Iterator[None]:
        gives_way = getattr(self._own, "has_turn", False) and not getattr(self._own, "is_undisturbed", False)
        if gives_way:
            self._turn.release()
        try:
            yield
        finally:
            if gives_way:
                self._turn.acquire()
