"""Finding every kind of failure among a strategy's examples, each shrunk."""

from collections.abc import Callable, Hashable, Iterator
from random import Random

import hypothesis
from hypothesis.errors import Flaky, NoSuchExample, Unsatisfiable
from hypothesis.strategies import SearchStrategy

from language_puppet.errors import unsupported


class Search[T]:
    """`failure` gives None for an example that passes, and equal values for those that fail in one way.

    Hypothesis stops soon after a failure. So each round shrinks one, and the next goes on with the examples left.
    """

    def __init__(self, strategy: SearchStrategy[T], failure: Callable[[T], Hashable], examples: int, seed: int) -> None:
        self.tried = self.passed = 0
        self._strategy = strategy
        self._failure = failure
        self._examples = examples
        self._random = Random(seed)
        self._seen: list[Hashable] = []

    def __iter__(self) -> Iterator[T]:
        while self.tried < self._examples and (failing := self._round()):
            yield failing[-1]

    def _round(self) -> list[T]:
        failing: list[T] = []

        def is_wanted(example: T) -> bool:
            kind = self._failure(example)
            if not failing:
                self.tried += 1
                self.passed += kind is None
                if kind is None or kind in self._seen:
                    return False
                self._seen.append(kind)
            elif kind != self._seen[-1]:
                return False
            failing.append(example)
            return True

        settings = hypothesis.settings(
            max_examples=self._examples - self.tried,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            verbosity=hypothesis.Verbosity.quiet,
            database=None,
            deadline=None,
            derandomize=False,
        )
        try:
            failing.append(hypothesis.find(self._strategy, is_wanted, settings=settings, random=self._random))
        except NoSuchExample, Flaky:  # code that uses chance may fail only once
            pass
        except Unsatisfiable:
            raise unsupported("making examples of a type that allows so few values, or none,") from None
        return failing
