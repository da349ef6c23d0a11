"""`language-puppet eval`."""

from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.report import harmless
from language_puppet.cli.sessions import room_to_print, session_from, session_options
lazy from language_puppet.pcore.base import written
lazy from language_puppet.research.steps import value_data


@click.command("eval")
@click.argument("code")
@session_options
@shared.format_option("text", "json")
def command(code: str, form: str, **options: Any) -> None:
    """Evaluate Puppet code, and print its value."""
    value = shared.outcome(session_from(options).evaluate(code)[0])
    with shared.exiting(), room_to_print():
        if form == "json":
            shared.show_json(value_data(value))
        else:
            click.echo(harmless(written(value)))
