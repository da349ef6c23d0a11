"""`language-puppet order`."""

import gc
import sys
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.report import counted, exit_status, harmless, show_error
lazy from language_puppet.cli.diff_view import change_lines, coloured
lazy from language_puppet.interpreter.monad import answer
lazy from language_puppet.research.order import check_order


@click.command("order")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options()
@shared.environment_options
@click.option("--most", type=click.IntRange(3), default=500, show_default=True, help="About how many compiles to make.")
@shared.format_option("text", "json")
def command(directory: str, most: int, form: str, **options: Any) -> None:
    """Find where the catalog depends on the order of sibling includes."""
    gc.enable()
    compiler = shared.compiler_from(directory, options)
    data = shared.node_from(compiler, options)
    with shared.exiting():
        found, compiles, untried = answer(check_order(compiler, options["node"], most=most, **data.read()))
    status = min((exit_status(each.error) if each.error else 1 for each in found), default=0)
    if form == "json":
        shared.show_json({"dependences": [each.to_data() for each in found], "compiles": compiles, "untried": untried})
        sys.exit(status)
    for each in found:
        click.echo(click.style(harmless(f"{each.container} depends on the order of its includes"), bold=True))
        orders = [
            f"  at {each.position}",
            f"  as written:  {', '.join(each.order)}",
            f"  other order: {', '.join(each.other_order)}",
        ]
        causes = [f"  cause: {text}" + (f"\n    at {position}" if position else "") for text, position in each.causes]
        click.echo(harmless("\n".join(orders + causes)))
        if each.error:
            show_error(each.error, err=False)
        click.echo(coloured(change_lines(each.changes)) + "\n" * bool(each.changes))
    left = f"; {counted(untried, 'order')} not tried, so raise --most" if untried else ""
    click.echo(f"{counted(len(found), 'dependence')} on order in {counted(compiles, 'compile')}{left}")
    sys.exit(status)
