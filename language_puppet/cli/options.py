"""The options that commands share, and the compiler, store and nodes that they stand for."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any
lazy import json

import click
lazy from returns.result import Result

from language_puppet.cli.report import exit_status, harmless, show_error, show_log
from language_puppet.errors import PuppetError
lazy from language_puppet.compiler import Compiler
lazy from language_puppet.environment.facts import Classification, NodeData, classify, read_facts
lazy from language_puppet.environment.parts import SHIPPED_MODULES
lazy from language_puppet.fleet.nodes import stored_node
lazy from language_puppet.interpreter.monad import Run, answer
lazy from language_puppet.puppetdb import PuppetDBAPI, open_store

Options = dict[str, Any]
FILE = click.Path(exists=True, dir_okay=False)
FOLDER = click.Path(exists=True, file_okay=False)


def together[T](*decorators: Any) -> Callable[[T], T]:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(each.split("=", 1) for each in given)


def _settings(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Options:
    words = {"true": True, "false": False}
    return {
        name: int(text) if re.fullmatch("[0-9]{1,18}", text) else words.get(text, text)
        for name, text in pairs(context, option, given).items()
    }


def _folders(_context: click.Context, _option: click.Parameter, given: str | None) -> list[str] | None:
    return None if given is None else [each for each in given.split(os.pathsep) if each]


def format_option[T](*choices: str, **more: Any) -> Callable[[T], T]:
    kind = click.Choice(choices)
    return together(click.option("--format", "form", type=kind, default=choices[0], show_default=True, **more))


def _many(flag: str, name: str, callback: Any, text: str) -> Any:
    return click.option(flag, name, multiple=True, metavar="NAME=VALUE", callback=callback, help=text)


def _seconds(flag: str, default: int, text: str) -> Any:
    kind = click.FloatRange(0, 86400, min_open=True)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="SECONDS", help=text)


store_options = together(
    click.option("--store", metavar="FILE|URL", help="An SQLite file or a PuppetDB, with other nodes' exports."),
    click.option("--store-ca", type=FILE, help="The authority that signed PuppetDB's certificate."),
    click.option("--store-cert", type=FILE, help="Our certificate for PuppetDB."),
    click.option("--store-key", type=FILE, help="Its private key."),
    _seconds("--store-timeout", 30, "The limit for one request to PuppetDB."),
)
code_options = together(
    click.option("--modulepath", metavar="A:B", callback=_folders, help="Folders of modules, not environment.conf's."),
    click.option("--environment", default="production", show_default=True, help="The environment's name."),
    _many("--setting", "settings", _settings, "One of Puppet's settings."),
    _many("--server-fact", "server_facts", pairs, "An entry of $server_facts."),
    click.option("--stdlib", is_flag=True, help="Provide stdlib's functions without the module."),
    click.option("--ruby", metavar="PROGRAM", help="The Ruby that runs modules' Ruby code."),
    click.option("--no-ruby", is_flag=True, help="Run no Ruby and no generate(), for code that is not trusted."),
    _seconds("--ruby-timeout", 60, "The limit for one call into Ruby."),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache on disk."),
)
environment_options = together(
    click.option("--enc", type=FILE, help="A node classifier to run, or a YAML file of its answer."),
    code_options,
    store_options,
)


def node_options[T](required: bool = True) -> Callable[[T], T]:
    return together(
        click.option("--node", required=required, help="The node's certificate name."),
        click.option("--facts", type=FILE, help="Its facts, as JSON or YAML. Without it, those in the store."),
    )


@contextlib.contextmanager
def exiting(status: int | None = None) -> Iterator[None]:
    """Ends the command on an error, with `status` or else the one for its kind."""
    try:
        yield
    except PuppetError as error:
        show_error(error)
        sys.exit(status or exit_status(error))


def store_from(options: Options, create: bool = False) -> PuppetDBAPI | None:
    """It is closed when the command ends. One that cannot be read is an error at once."""
    if not options.get("store"):
        return None
    connection = {name: options[f"store_{name}"] for name in ("ca", "cert", "key", "timeout")}
    with exiting():
        store = click.get_current_context().with_resource(open_store(options["store"], create, **connection))
        store.rows("nodes", {"certname": ""})
    return store


def compiler_from(directory: str, options: Options, **more: Any) -> Compiler:
    """It is closed when the command ends. `more` are further keywords of `Compiler`."""
    more["modules"] = SHIPPED_MODULES | more.get("modules", {})
    if options.get("commit") and not options.get("store"):
        raise click.UsageError("--commit needs --store")
    with exiting(2):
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
            store=store_from(options, create=bool(options.get("commit"))),
            **more,
        )
    is_compiled_whole = "enc" in options and "directory" not in options
    if is_compiled_whole and not options["enc"] and not os.path.exists(compiler.layout.manifest):
        click.echo(f"warning: there is no {harmless(compiler.layout.manifest)}, so catalogs are empty", err=True)
    return click.get_current_context().with_resource(compiler)


def node_from(compiler: Compiler, options: Options) -> NodeData:
    with exiting(2):
        if options["facts"] or not options["store"]:
            data = NodeData(read_facts(options["facts"]) if options["facts"] else {})
        else:
            data = stored_node(compiler.store, options["node"]) or NodeData({})
        classification = classify(options["enc"], options["node"]) if options["enc"] else Classification()
    return data._replace(**classification._asdict())


def finished[T](result: Result[T, PuppetError]) -> T:
    """For a result whose failure is not the Puppet code's."""
    with exiting(2):
        return answer(result)


def outcome[T](run: Run[T]) -> T:
    """Shows the log, and ends the command if the run failed."""
    for entry in run.logs:
        show_log(entry)
    with exiting():
        return answer(run.result)


def show_json(data: Any) -> None:
    """JSON has no infinite number, so one is written as text."""
    dumps = partial(json.dumps, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    try:
        text = dumps(data, allow_nan=False)
    except ValueError:
        text = dumps(json.loads(dumps(data), parse_constant=str))
    sys.stdout.write(text + "\n")
