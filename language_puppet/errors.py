"""Where something is in the source, and what went wrong there."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple
lazy import difflib

ErrorKind = Literal["syntax", "evaluation", "limit", "unsupported", "internal", "store"]


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means that only the file or line is known."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


def place_data(position: Position | None) -> dict[str, Any]:
    return {"file": position and position.file, "line": (position and position.line) or None}


class Frame(NamedTuple):
    """A declaration or a call on the way to an error."""

    description: str
    position: Position | None

    def __str__(self) -> str:
        return f"{self.description} at {self.position}" if self.position else self.description


class PuppetError(Exception):
    """Why there is no catalog. `stack` lists the declarations and calls that led there, innermost first."""

    def __init__(
        self,
        message: str,
        position: Position | None = None,
        kind: ErrorKind = "evaluation",
        stack: tuple[Frame, ...] = (),
    ) -> None:
        super().__init__(message, position, kind, stack)
        self.message = message
        self.position = position
        self.kind = kind
        self.stack = stack

    def __str__(self) -> str:
        return f"{self.position}: {self.message}" if self.position else self.message

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, PuppetError) and self.args == other.args

    def __hash__(self) -> int:
        return hash(self.args)

    def to_data(self) -> dict[str, Any]:
        return {"kind": self.kind, "message": self.message, **place_data(self.position)}

    def at(self, position: Position | None) -> PuppetError:
        """This error, placed at `position` unless it knows a nearer place."""
        return self if self.position else PuppetError(self.message, position, self.kind, self.stack)

    def within(self, *frames: Frame) -> PuppetError:
        return PuppetError(self.message, self.position, self.kind, (*self.stack, *frames))

    def about(self, subject: str) -> PuppetError:
        return PuppetError(f"{subject}: {self.message}", self.position, self.kind, self.stack)


def unsupported(feature: str, position: Position | None = None) -> PuppetError:
    """Puppet may accept this; we cannot tell what it would answer."""
    return PuppetError(f"{feature} is not supported", position, "unsupported")


def did_you_mean(name: str, known: Iterable[str], prefix: str = "") -> str:
    """A hint to end a message with, or nothing when no known name is near."""
    near = difflib.get_close_matches(name, sorted(set(known) - {name}), n=1, cutoff=0.7)
    return f"; did you mean '{prefix}{near[0]}'?" if near else ""
