"""`language-puppet trace`."""

import json
import sys
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.sessions import room_to_print
lazy from language_puppet.research.steps import event_data, step_through


@click.command("trace")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options()
@shared.environment_options
def command(directory: str, **options: Any) -> None:
    """Print the events of a compile, as one line of JSON each."""
    compiler = shared.compiler_from(directory, options)
    steps = step_through(compiler, options["node"], **shared.node_from(compiler, options).read())
    with shared.exiting(), room_to_print():
        sys.stdout.writelines(json.dumps(event_data(each), ensure_ascii=False) + "\n" for each in steps.events)
    shared.outcome(steps.run)
