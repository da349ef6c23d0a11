"""The base of the records that a compile makes by the thousand."""

from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct


class Record(Struct, frozen=True):
    """As immutable as a named tuple, and two to three times as quick to make, copy and read."""

    if TYPE_CHECKING:

        def _replace(self, **changes: Any) -> Self: ...

    else:
        _replace = Struct.__replace__
