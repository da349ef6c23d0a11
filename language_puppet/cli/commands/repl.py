"""`language-puppet repl`."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
lazy import readline

import click

from language_puppet.cli.report import harmless, show_error, show_log
from language_puppet.cli.sessions import room_to_print, session_from, session_options
from language_puppet.errors import PuppetError
lazy from language_puppet.cli.text_view import resource_text
lazy from language_puppet.interpreter.monad import Run
lazy from language_puppet.pcore.base import written
lazy from language_puppet.syntax import parse_manifest

_HELP = """Type Puppet code. An entry that fails changes nothing.
  :catalog  the resources, if the compile ended here
  :undo     take back the last entry
  :quit     or Ctrl-D"""
_MOST_HISTORY = 1000


@click.command("repl")
@session_options
def command(**options: Any) -> None:
    """Evaluate Puppet code as you type it."""
    gc.enable()
    sessions = [session_from(options)]
    with _history() if sys.stdin.isatty() else contextlib.nullcontext():
        for entry in _entries():
            if entry == ":undo":
                sessions = sessions[:-1] or sessions
            elif entry == ":catalog":
                run = sessions[-1].finish()
                _show(run._replace(logs=()), lambda compiled: "\n".join(map(resource_text, compiled.catalog.values())))
            elif entry.startswith(":") and not entry.startswith("::"):
                click.echo(_HELP)
            else:
                run, session = sessions[-1].evaluate(entry)
                sessions += [] if session is sessions[-1] else [session]
                _show(run, lambda value: f"=> {harmless(written(value))}")


def _show(run: Run[Any], text_of: Any) -> None:
    for entry in run.logs:
        show_log(entry)
    try:
        with room_to_print():
            run.result.map(text_of).map(click.echo).alt(show_error)
    except PuppetError as error:
        show_error(error)


@contextlib.contextmanager
def _history() -> Iterator[None]:
    folder = os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "language-puppet")
    history = Path(folder, "history")
    with contextlib.suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        try:
            readline.read_history_file(history)
        except OSError:  # a Python built with editline refuses the plain lines that GNU readline writes
            for line in history.read_text(errors="replace").splitlines():
                readline.add_history(line)
    readline.set_history_length(_MOST_HISTORY)
    click.echo(_HELP)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            readline.write_history_file(history)


def _entries() -> Iterator[str]:
    """An entry goes on over more lines while a bracket, a string or a heredoc is open."""
    lines: list[str] = []
    while True:
        try:
            lines.append(input(("... " if lines else ">>> ") if sys.stdin.isatty() else ""))
        except KeyboardInterrupt:
            click.echo()
            lines = []
            continue
        except EOFError:
            yield from ["\n".join(lines)] if lines else ()
            return
        if (entry := "\n".join(lines).strip()) == ":quit":
            return
        if not _is_open(entry):
            lines = []
            yield from [entry] if entry else ()


def _is_open(entry: str) -> bool:
    try:
        parse_manifest(entry)
    except PuppetError as error:
        return any(sign in error.message for sign in ("the end of the file", "is never closed", "has no text"))
    return False
