"""Ordered tables that are never changed: adding to one gives another."""

from collections.abc import Iterator, Mapping
from typing import Any

_COPIED_WHOLE = 256


class _Layered[K, V](Mapping[K, V]):
    """A large dict shared with older tables, under a small one of later entries.

    The two are folded when the small one reaches the square root of the large one's size. That keeps the order
    of insertion, which a `PMap` does not, and is several times as quick up to a million entries.
    """

    __slots__ = ("later", "shared")

    def __init__(self, shared: dict[K, V], later: dict[K, V]) -> None:
        self.shared = shared
        self.later = later

    def __getitem__(self, key: K) -> V:
        return self.later[key] if key in self.later else self.shared[key]

    def get(self, key: Any, default: Any = None) -> Any:
        return self.later[key] if key in self.later else self.shared.get(key, default)

    def __contains__(self, key: object) -> bool:
        return key in self.later or key in self.shared

    def __len__(self) -> int:
        return len(self.shared) + len(self.later) - sum(map(self.shared.__contains__, self.later))

    def __iter__(self) -> Iterator[K]:
        return iter(self.shared | self.later)

    def items(self) -> Any:
        return (self.shared | self.later).items()

    def values(self) -> Any:
        return (self.shared | self.later).values()


def extended[K, V](table: Mapping[K, V], more: dict[K, V]) -> Mapping[K, V]:
    """`table` with the entries of `more`. A key that is already there keeps its place."""
    if type(table) is dict:
        if len(table) < _COPIED_WHOLE:
            return table | more
        shared, later = table, more
    else:
        shared, later = table.shared, table.later | more  # type: ignore[attr-defined]
    if len(later) ** 2 > len(shared):
        return shared | later
    return _Layered(shared, later)


def as_dict[K, V](table: Mapping[K, V]) -> dict[K, V]:
    """The entries in a dict that the caller must not change."""
    if type(table) is _Layered:
        return table.shared | table.later
    return table if type(table) is dict else dict(table.items())
