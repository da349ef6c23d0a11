"""`language-puppet compile`."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any

import click

from language_puppet.cli.report import exit_status, show_error, show_log
from language_puppet.errors import PuppetError, did_you_mean

if TYPE_CHECKING:
    from language_puppet.catalog.compiled import Compiled
    from language_puppet.catalog.resource import Resource


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(each.split("=", 1) for each in given)


def _settings(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    words = {"true": True, "false": False}
    return {
        name: int(text) if re.fullmatch("[0-9]{1,18}", text) else words.get(text, text)
        for name, text in _pairs(context, option, given).items()
    }


def _folders(_context: click.Context, _option: click.Parameter, given: str | None) -> list[str] | None:
    return None if given is None else [each for each in given.split(os.pathsep) if each]


def _pattern(_context: click.Context, _option: click.Parameter, given: str | None) -> re.Pattern[str]:
    try:
        return re.compile(given or "")
    except re.error as fault:
        raise click.BadParameter(f"not a regular expression: {fault}") from None


_FILE = click.Path(exists=True, dir_okay=False)


@click.command("compile")
@click.argument("directory", type=click.Path(exists=True, file_okay=False))
@click.option("--node", required=True, help="The node's certificate name.")
@click.option("--facts", type=_FILE, help="Its facts, as JSON or YAML.")
@click.option("--enc", type=_FILE, help="A node classifier to run, or a YAML file of its answer.")
@click.option(
    "--modulepath", metavar="A:B", callback=_folders, help="Folders of modules, instead of those of environment.conf."
)
@click.option("--environment", default="production", show_default=True, help="The environment's name.")
@click.option(
    "--setting", "settings", multiple=True, metavar="NAME=VALUE", callback=_settings, help="One of Puppet's settings."
)
@click.option(
    "--server-fact",
    "server_facts",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_pairs,
    help="An entry of $server_facts.",
)
@click.option("--stdlib", is_flag=True, help="Provide stdlib's functions without the module.")
@click.option("--ruby", metavar="PROGRAM", help="The Ruby that runs modules' Ruby code.")
@click.option("--no-ruby", is_flag=True, help="Run no Ruby and no generate(), for code that is not trusted.")
@click.option(
    "--ruby-timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="The limit for one call into Ruby.",
)
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache on disk.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="JSON is what an agent is sent, secrets included.",
)
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Only resources of this type.")
@click.option("--title", metavar="REGEXP", callback=_pattern, help="Only resources whose title matches.")
@click.option("--content", metavar="PATH", help="Print only the content of this file resource.")
@click.option("--exported", is_flag=True, help="The resources that the node exports, instead of its catalog.")
def compile_command(
    directory: str,
    node: str,
    form: str,
    types: tuple[str, ...],
    title: re.Pattern[str],
    content: str | None,
    exported: bool,
    **options: Any,
) -> None:
    """Compile a node's catalog from the environment in DIRECTORY."""
    compiled = _compile(directory, node, options)
    source, wanted = compiled.exported if exported else compiled.catalog, {each.lower() for each in types}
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
        sys.stdout.write(json.dumps(data, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None) + "\n")
    elif resources:
        from language_puppet.cli.text_view import resource_text

        click.echo("\n".join(map(resource_text, resources)))


def _compile(directory: str, node: str, options: dict[str, Any]) -> Compiled:
    from returns.pipeline import is_successful

    from language_puppet.compiler import Compiler
    from language_puppet.environment.facts import Classification, classify, read_facts

    try:
        facts = read_facts(options["facts"]) if options["facts"] else None
        classification = classify(options["enc"], node) if options["enc"] else Classification()
        compiler = Compiler(
            directory,
            options["modulepath"],
            options["settings"],
            options["server_facts"],
            environment=options["environment"],
            ruby=not options["no_ruby"] and (options["ruby"] or True),
            ruby_timeout=options["ruby_timeout"],
            stdlib=options["stdlib"],
            cache=not options["no_cache"],
        )
    except PuppetError as error:
        show_error(error)
        sys.exit(2)
    with compiler:
        run = compiler.run(node, facts, **classification._asdict())
    for entry in run.logs:
        show_log(entry)
    if not is_successful(run.result):
        show_error(run.result.failure())
        sys.exit(exit_status(run.result.failure()))
    return run.result.unwrap()


def _content(resources: list[Resource], path: str) -> bytes:
    from language_puppet.values.model import Binary, encode
    from language_puppet.values.text import interpolated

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
