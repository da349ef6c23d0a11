"""The exports of one type, packed small, and searched without unpacking most of them."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from operator import and_, or_
from typing import Any

from language_puppet.puppetdb.entities import Row

_ROWS_IN_A_PACK = 16
_BUCKETS = 4096


class PackedRows:
    """A Bloom filter tells which packs may mention a text. A set of packs is an integer, with a bit for each."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._packs: list[bytes] = []
        self._by_bucket: dict[int, int] = defaultdict(int)
        rows = iter(rows)
        while pack := list(islice(rows, _ROWS_IN_A_PACK)):
            for text in {text for row in pack for text in _texts(row)}:
                for bucket in _buckets(text):
                    self._by_bucket[bucket] |= 1 << len(self._packs)
            self._packs.append(zlib.compress(pickle.dumps(pack), 1))

    def candidates(self, condition: Any) -> Iterator[Row]:
        """At least the rows that meet a collector's condition."""
        chosen = self._chosen(condition)
        while chosen:
            number = chosen.bit_length() - 1
            chosen ^= 1 << number
            yield from pickle.loads(zlib.decompress(self._packs[number]))

    def _chosen(self, condition: Any) -> int:
        match condition:
            case [("and" | "or") as operator, *parts] if parts:
                return reduce(and_ if operator == "and" else or_, map(self._chosen, parts))
            case ["=", "title" | "tag" | ["parameter", _], str(text)]:
                return reduce(and_, [self._by_bucket.get(bucket, 0) for bucket in _buckets(text)])
        return (1 << len(self._packs)) - 1


def _texts(row: Row) -> list[str]:
    return [row["title"], *row["tags"], *(value for value in row["parameters"].values() if isinstance(value, str))]


def _buckets(text: str) -> tuple[int, ...]:
    digest = hash(text.lower())
    return digest % _BUCKETS, digest // _BUCKETS % _BUCKETS, digest // _BUCKETS**2 % _BUCKETS
