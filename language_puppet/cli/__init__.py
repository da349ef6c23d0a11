"""The `language-puppet` command. Each subcommand imports what it needs, so that `--help` is quick."""

from __future__ import annotations

import gc
import sys

import click

from language_puppet import __version__
from language_puppet.cli.compile import compile_command
from language_puppet.cli.validate import validate_command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def commands() -> None:
    """Compile Puppet 8 code to catalogs.

    Exit status: 0 fine, 1 the Puppet code is at fault, 2 wrong call, 3 unsupported or an internal fault.
    """


commands.add_command(compile_command)
commands.add_command(validate_command)


def main() -> None:
    gc.disable()  # a short run that makes many records and next to no cycles
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        commands(prog_name="language-puppet")
    except Exception as fault:
        click.echo(f"internal error: a fault in language_puppet itself: {fault!r}", err=True)
        sys.exit(3)
    finally:
        gc.freeze()  # or the interpreter would search everything for cycles on its way out
