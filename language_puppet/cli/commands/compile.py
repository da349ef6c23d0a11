"""`language-puppet compile`."""

import re
import sys
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.errors import did_you_mean
lazy from language_puppet.catalog.compiled import Compiled
lazy from language_puppet.catalog.resource import Resource
lazy from language_puppet.cli.text_view import resource_text
lazy from language_puppet.puppetdb import WireCatalog
lazy from language_puppet.puppetdb.commands import catalog_command, facts_command
lazy from language_puppet.values.model import Binary, encode
lazy from language_puppet.values.text import interpolated


def _pattern(_context: click.Context, _option: click.Parameter, given: str | None) -> re.Pattern[str]:
    try:
        return re.compile(given or "")
    except re.error as fault:
        raise click.BadParameter(f"not a regular expression: {fault}") from None


@click.command("compile")
@click.argument("directory", type=shared.FOLDER)
@shared.node_options()
@shared.environment_options
@click.option("--commit", is_flag=True, help="Put the catalog and the facts in the store.")
@shared.format_option("text", "json", help="JSON is what an agent is sent, secrets included.")
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Only resources of this type.")
@click.option("--title", metavar="REGEXP", callback=_pattern, help="Only resources whose title matches.")
@click.option("--content", metavar="PATH", help="Print only the content of this file resource.")
@click.option("--exported", is_flag=True, help="The resources that the node exports, instead of its catalog.")
def command(
    directory: str,
    form: str,
    types: tuple[str, ...],
    title: re.Pattern[str],
    content: str | None,
    exported: bool,
    **options: Any,
) -> None:
    """Compile a node's catalog from the environment in DIRECTORY."""
    compiled = _compile(directory, options)
    source = compiled.exported if exported else compiled.catalog
    wanted = {each.lower() for each in types}
    resources = [
        each
        for each in source.values()
        if (not wanted or each.rid.itype.lower() in wanted) and title.search(each.rid.iname)
    ]
    if content is not None:
        sys.stdout.buffer.write(_content(resources, content))
    elif form == "json":
        is_whole = not (exported or types or title.pattern)
        data = compiled.to_data() if is_whole else [each.to_data() for each in resources]
        shared.show_json(data)
    elif resources:
        click.echo("\n".join(map(resource_text, resources)))


def _compile(directory: str, options: shared.Options) -> Compiled:
    compiler, node = shared.compiler_from(directory, options), options["node"]
    data = shared.node_from(compiler, options)
    compiled = shared.outcome(compiler.run(node, **data.read()))
    if options["commit"]:
        with shared.exiting():
            facts = [facts_command(node, data.facts_to_store(node), compiler.environment)] if options["facts"] else []
            compiler.store.apply([*facts, catalog_command(WireCatalog.of(compiled))])
    return compiled


def _content(resources: list[Resource], path: str) -> bytes:
    files = {
        name: each
        for each in resources
        if each.rid.itype == "File"
        for name in (each.get("path"), each.rid.iname)
        if isinstance(name, str)
    }
    if path not in files:
        raise click.UsageError(f"the catalog has no file '{path}'{did_you_mean(path, files)}")
    if (content := files[path].get("content")) is None:
        raise click.UsageError(f"{files[path].rid} has no 'content' attribute")
    return content.data if isinstance(content, Binary) else encode(interpolated(content))
