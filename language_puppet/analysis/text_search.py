"""Searches among many texts, at a cost that does not grow with their number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

SHORTEST = 4  # characters in what is looked for: shorter text turns up everywhere by chance


def _runs(text: str) -> list[str]:
    return [text[start : start + SHORTEST] for start in range(len(text) - SHORTEST + 1)]


class Haystack:
    """Texts to look in."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_run: dict[str, list[str]] = defaultdict(list)
        for text in set(texts):
            for run in set(_runs(text)):
                self._by_run[run].append(text)

    def __contains__(self, part: str) -> bool:
        fewest = min((self._by_run.get(run, []) for run in _runs(part)), key=len, default=[])
        return any(part in text for text in fewest)


class Needles:
    """Texts to look for. Each is known by its place among them, sorted."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._numbers = {text: number for number, text in enumerate(sorted(set(texts))) if len(text) >= SHORTEST}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for text in self._numbers:
            self._lengths[text[:SHORTEST]].add(len(text))

    def found_in(self, text: str) -> Iterator[tuple[int, int, int]]:
        """The start, the end and the number of the longest at each place. They may overlap."""
        for start, run in enumerate(_runs(text) if self._numbers else ()):
            if run in self._lengths:
                pieces = (text[start : start + length] for length in self._lengths[run])
                if longest := max(filter(self._numbers.__contains__, pieces), key=len, default=""):
                    yield start, start + len(longest), self._numbers[longest]
