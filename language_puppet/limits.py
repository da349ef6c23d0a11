"""The limits that turn runaway input into a quick error, and the room that Python needs to reach them."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from language_puppet.errors import Position, PuppetError

MAX_NESTING = 2000  # brackets in source, levels of YAML, classes in an inheritance chain
MAX_CALL_DEPTH = 500  # functions, templates, includes and Hiera interpolations, one inside the other
MAX_ROUNDS = 1000  # Puppet's own limit on defines that declare defines
MAX_RESOURCES = 100_000
MAX_ELEMENTS = 2_000_000  # in one range, array, hash or YAML document
MAX_TEXT = 100_000_000  # characters in one string

_PYTHON_FRAMES = 16_000
_MANY_YOUNG = 2000
_SPARED_BETWEEN_COLLECTIONS = 3_000_000
_MOST_COUNTED = 100_000  # of one compile, so that a huge one does not pay for a collection alone
_spared = 0
_lock = threading.Lock()
_before: list[tuple[int, bool]] = []


def exceeded(what: str, limit: int, position: Position | None = None) -> PuppetError:
    return PuppetError(f"more than {limit:,} {what}, which is the limit", position, "limit")


def too_deep(position: Position | None = None) -> PuppetError:
    return PuppetError("the code or a value is nested too deeply", position, "limit")


@contextmanager
def working_room() -> Iterator[None]:
    """Raise the recursion limit and pause the cycle collector, until the last thread that asked has left.

    A compile makes many records and next to no cycles, so collections during one only cost time.
    """
    with _lock:
        _before.append((sys.getrecursionlimit(), gc.isenabled()))
        sys.setrecursionlimit(max(_PYTHON_FRAMES, sys.getrecursionlimit()))
        gc.disable()
    try:
        yield
    finally:
        with _lock:
            frames, collecting = _before.pop()
            sys.setrecursionlimit(frames)
            if collecting:
                _spare_young_objects()
                gc.enable()


def _spare_young_objects() -> None:
    """Count what a large compile has made as old, or the collector would search it three times as it ages.

    That never prompts a full collection, so one is made here once in a long while.
    """
    global _spared
    young = gc.get_count()[0]
    if young > _MANY_YOUNG and not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
        if (_spared := _spared + min(young, _MOST_COUNTED)) > _SPARED_BETWEEN_COLLECTIONS:
            _spared = 0
            gc.collect()
