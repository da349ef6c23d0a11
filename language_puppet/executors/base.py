"""What the executors share."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Self

from language_puppet.executors.inventory import InventorySource, read_inventory
from language_puppet.functions.plans.executor import Event, Finished, Job, concealed, secrets_in
from language_puppet.values.model import Hash

Progress = Callable[[Event], None]


class Executor:
    def __init__(self, inventory: InventorySource = None, *, progress: Progress | None = None) -> None:
        self.inventory = read_inventory(inventory)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends its connections, if it has any."""

    def report(self, event: Event) -> None:
        if self._progress:
            self._progress(event)

    def now(self) -> int:
        return time.time_ns()

    def side_by_side[T](self, works: Sequence[Callable[[], T]]) -> Sequence[T]:
        return [work() for work in works]

    def undisturbed(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _finished(self, job: Job, value: Hash) -> Hash:
        """A failure is shown to people, and what a program said as it failed may hold a secret."""
        if value.get("_error") is not None:
            passwords = tuple(map(job.target.options.get, ("password", "sudo-password")))
            value = concealed(value, job.secrets.union(secrets_in(passwords, is_secret=True)))
        if not job.is_quiet:
            self.report(Finished(job, value))
        return value
