"""Answers that are worked out once."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from returns.result import Failure, Result, Success

from language_puppet.errors import PuppetError


def kept[**P, T](load: Callable[P, T], most: int | None = None) -> Callable[P, Result[T, PuppetError]]:
    """`load`, asked once for each name, with its failure as a value."""

    def attempt(*arguments: Any) -> Result[T, PuppetError]:
        try:
            return Success(load(*arguments))  # type: ignore[call-arg]
        except PuppetError as error:
            if error.kind in ("limit", "internal"):  # these may not come again
                raise
            return Failure(error.with_traceback(None))

    return lru_cache(most)(attempt)  # type: ignore[return-value]
