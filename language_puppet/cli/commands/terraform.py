"""`language-puppet terraform`."""

from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.report import harmless
lazy from language_puppet.interpreter.monad import answer
lazy from language_puppet.terraform import as_text, from_catalog, write_folder


@click.command("terraform")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options()
@click.option("--out", required=True, type=click.Path(file_okay=False), metavar="FOLDER", help="Where to write.")
@shared.format_option("hcl", "json", help="Terraform's syntax.")
@click.option(
    "--skip", multiple=True, metavar="TYPE|TYPE[TITLE]", help="Leave these out if they have no Terraform form."
)
@click.option("--skip-unsupported", is_flag=True, help="Leave out all that has no Terraform form.")
@shared.environment_options
def command(directory: str, out: str, form: str, skip: tuple[str, ...], skip_unsupported: bool, **options: Any) -> None:
    """Write a node's catalog as a configuration for OpenTofu or Terraform."""
    compiler = shared.compiler_from(directory, options)
    data = {name: as_text(each) for name, each in shared.node_from(compiler, options).read().items()}
    compiled = shared.outcome(compiler.run(options["node"], **data))
    with shared.exiting():
        target, skipped = answer(from_catalog(compiled, skip_unsupported or skip))
        files = target.finish(form)
    with shared.exiting(2):
        write_folder(out, files)
    for rid, reason in skipped.items():
        click.echo(harmless(f"skipped {rid}: {reason}"), err=True)
    for name in files:
        click.echo(harmless(f"{out.rstrip('/')}/{name}"))
