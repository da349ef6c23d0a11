"""Errors and log entries, for people."""

import re
from collections.abc import Sequence
from itertools import groupby

import click

from language_puppet.errors import Position, PuppetError
lazy from language_puppet.interpreter.state import LogEntry

_LABELS = {
    "syntax": "syntax error",
    "evaluation": "error",
    "limit": "limit",
    "unsupported": "unsupported",
    "internal": "internal error",
    "store": "store error",
}
_MOST_FRAMES = 30
_MOST_NAMES = 10
_WIDEST_LINE = 160


def exit_status(error: PuppetError) -> int:
    return {"store": 2, "unsupported": 3, "internal": 3}.get(error.kind, 1)


def harmless(text: str) -> str:
    """With control characters spelt out, so that text from a manifest cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def show_error(error: PuppetError, err: bool = True) -> None:
    lines = [click.style(f"{_LABELS[error.kind]}: ", fg="red", bold=True) + harmless(error.message)]
    if error.position:
        lines += [f"  at {harmless(str(error.position))}", *_excerpt(error.position)]
    runs = [(frame, len(list(run))) for frame, run in groupby(error.stack)]
    lines += [
        f"  in {harmless(str(frame))}" + (f" ({count} times)" if count > 1 else "")
        for frame, count in runs[:_MOST_FRAMES]
    ]
    lines += [f"  and {len(runs) - _MOST_FRAMES} more"] if len(runs) > _MOST_FRAMES else []
    click.echo("\n".join(lines), err=err)


def _excerpt(position: Position) -> list[str]:
    """The line of code, with a caret. A line of data is not shown, since it may be a secret."""
    try:
        with open(position.file, encoding="utf-8", errors="replace", newline="\n") as file:
            line = file.read().split("\n")[position.line - 1].rstrip("\r")
    except OSError, IndexError:
        return []
    if not position.line or not position.file.endswith((".pp", ".epp", ".erb", "hiera.yaml")):
        return []
    skipped = max(0, position.column - _WIDEST_LINE // 2) if len(line) > _WIDEST_LINE else 0
    line = line[skipped : skipped + _WIDEST_LINE]
    margin = f"  {position.line} | "
    before = harmless(line[: max(position.column - 1 - skipped, 0)])
    caret = " " * (len(margin) - 2) + "| " + re.sub(r"[^\t]", " ", before) + click.style("^", fg="red", bold=True)
    return [margin + harmless(line), *([caret] if position.column else [])]


def show_log(entry: LogEntry, err: bool = True) -> None:
    colour = {"debug": "white", "info": "green", "notice": "cyan", "warning": "yellow"}.get(entry.level, "red")
    place = click.style(f" ({harmless(str(entry.position))})", dim=True) if entry.position else ""
    click.echo(click.style(f"{entry.level}: ", fg=colour) + harmless(entry.message) + place, err=err)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return (
        (f"{counted(len(names), 'node')}: " if len(names) > 1 else "") + harmless(", ".join(names[:_MOST_NAMES])) + more
    )
