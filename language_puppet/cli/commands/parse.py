"""`language-puppet parse`."""

import sys
from typing import Any

import click

from language_puppet.cli import options as shared
lazy from language_puppet.cli.parsers import parser_for
lazy from language_puppet.limits import working_room
lazy from language_puppet.syntax import parse_plan, parse_template
lazy from language_puppet.syntax.data import tree_data
lazy from language_puppet.syntax.printer import to_source
lazy from language_puppet.syntax.source import GIVEN_CODE, Source
lazy from language_puppet.values.model import decode


@click.command("parse")
@click.argument("file", type=click.File("rb"), required=False)
@click.option("-e", "--code", help="Parse this, instead of a file.")
@click.option("--epp", is_flag=True, help="It is a template, whatever its name.")
@click.option("--plan", is_flag=True, help="It is a plan, whatever its folder and its text.")
@click.option("--no-positions", is_flag=True, help="Leave out where each node starts and ends.")
@shared.format_option("json", "source", help="The tree, or source text that parses to the same tree.")
def command(file: Any, code: str | None, epp: bool, plan: bool, no_positions: bool, form: str) -> None:
    """Print the syntax tree of a manifest or a template. FILE can be - for standard input."""
    if (file is None) == (code is None):
        raise click.UsageError("give either FILE or --code")
    source = Source(file.name, decode(file.read())) if file else Source(GIVEN_CODE, code or "")
    with shared.exiting(), working_room():
        parse = parse_template if epp else parse_plan if plan else parser_for(source.file, source.text)
        tree = parse(source.text, source.file)
        if form == "json":
            shared.show_json(tree_data(tree, None if no_positions else source))
        else:
            sys.stdout.write(to_source(tree))
