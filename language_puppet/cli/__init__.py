"""The `language-puppet` command. Each subcommand imports what it needs, so that `--help` is quick."""

import gc
import os
import signal
import sys
from importlib import import_module

import click

from language_puppet import __version__


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
        return sorted(name.removesuffix(".py") for name in files if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.commands.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None

    def invoke(self, ctx: click.Context) -> object:
        """Ctrl-C has the status that a shell gives it, since click's, 1, means that something was found."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\ninterrupted", err=True)
            sys.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def program() -> None:
    """Compile Puppet 8 code to catalogs.

    Exit status: 0 fine, 1 the Puppet code is at fault or something was found, 2 wrong call or an unusable store,
    3 unsupported or an internal fault.
    """


def main() -> None:
    gc.disable()  # a short run that makes many records and next to no cycles
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        try:
            program(prog_name="language-puppet")
        finally:
            sys.stdout.flush()
    except OSError as fault:  # such as a full disk
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would flush again on its way out
        if isinstance(fault, BrokenPipeError):
            sys.exit(1)
        click.echo(f"error: {fault}", err=True)
        sys.exit(2)
    except Exception as fault:
        click.echo(f"internal error: a fault in language_puppet itself: {fault!r}", err=True)
        sys.exit(3)
    finally:
        gc.freeze()  # or the interpreter would search everything for cycles on its way out
