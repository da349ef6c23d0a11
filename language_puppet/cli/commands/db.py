"""`language-puppet db`."""

import os
from typing import Any
lazy import gc

import click

from language_puppet.cli.options import Options, exiting, finished, format_option, show_json, store_from, store_options
from language_puppet.cli.report import counted, harmless
lazy from language_puppet import puppetdb as db
lazy from language_puppet.catalog.wire import stringified
lazy from language_puppet.cli.text_view import resource_text
lazy from language_puppet.environment.facts import NodeData, read_facts
lazy from language_puppet.fleet import FactsFolder
lazy from language_puppet.pcore.base import written
lazy from language_puppet.puppetdb import FCertname, FName, PuppetDBAPI, QAnd, QEqual, snapshot
lazy from language_puppet.puppetdb.commands import facts_command
lazy from language_puppet.values.text import capitalize_segments


@click.group("db")
def command() -> None:
    """Look into a store, or change it."""


def _store(options: Options, create: bool = False) -> PuppetDBAPI:
    if store := store_from(options, create):
        return store
    raise click.UsageError("name the store with --store FILE|URL")


def _all_of(*wanted: tuple[Any, Any]) -> Any:
    return QAnd([QEqual(field, value) for field, value in wanted if value is not None])


@command.command("nodes")
@store_options
@click.option("--deactivated", is_flag=True, help="Deactivated nodes too.")
@format_option("text", "json")
def _nodes(deactivated: bool, form: str, **options: Any) -> None:
    """List the nodes, and when their facts and catalogs were stored."""
    rows: list[Options] = [
        {"node": each.nodename, "deactivated": each.deactivated}
        | {name: time and time.isoformat(timespec="seconds") for name, time in zip(("catalog", "facts"), each[2:])}
        for each in finished(_store(options).get_nodes(deactivated=deactivated))
    ]
    if form == "json":
        return show_json(rows)
    for row in rows:
        times = f"facts {row['facts'] or 'none'}  catalog {row['catalog'] or 'none'}"
        click.echo(f"{harmless(row['node'])}  {times}{'  deactivated' * row['deactivated']}")


@command.command("facts")
@store_options
@click.option("--node", help="Only this node's.")
@click.option("--name", help="Only this fact.")
@format_option("text", "json")
def _facts(node: str | None, name: str | None, form: str, **options: Any) -> None:
    """List facts."""
    facts = finished(_store(options).get_facts(_all_of((FCertname, node), (FName, name))))
    if form == "json":
        return show_json([{"node": node, "name": name, "value": stringified(value)} for node, name, value in facts])
    for each in facts:
        click.echo(harmless(f"{each.nodename}  {each.factname} = {written(each.factval)}"))


@command.command("resources")
@store_options
@click.option("--node", help="Only this node's.")
@click.option("--type", "type_name", metavar="TYPE", help="Only resources of this type.")
@click.option("--title", help="Only resources with this title.")
@click.option("--tag", help="Only resources with this tag.")
@click.option("--exported", is_flag=True, help="Only exported resources.")
@format_option("text", "json")
def _resources(type_name: str | None, exported: bool, form: str, **options: Any) -> None:
    """List resources."""
    given = [(db.RCertname, options["node"]), (db.RTitle, options["title"]), (db.RTag, options["tag"])]
    query = _all_of(*given, (db.RType, type_name and capitalize_segments(type_name)), (db.RExported, exported or None))
    resources = finished(_store(options).get_resources(query))
    if form == "json":
        rows = [{"node": each.node, **each._replace(kind="stored").to_data()} for each in resources]
        return show_json([{name: value for name, value in row.items() if name != "kind"} for row in rows])
    for each in resources:
        click.echo(f"# {harmless(each.node)}\n{resource_text(each._replace(virtual=each.exported))}")


@command.command("add-facts")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True))
@store_options
@click.option("--node", help="The node of one file, if that is not named after it.")
@click.option("--environment", default="production", show_default=True, help="The environment's name.")
def _add_facts(paths: tuple[str, ...], node: str | None, environment: str, **options: Any) -> None:
    """Store facts from files named NODE.json or NODE.yaml, or from folders of them."""
    if node and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise click.UsageError("--node goes with one file")
    with exiting(2):
        commands = []
        for path in paths:
            own = node or os.path.splitext(os.path.basename(path))[0]
            nodes = FactsFolder(path) if os.path.isdir(path) else {own: NodeData(read_facts(path))}
            commands += [facts_command(name, data.facts_to_store(name), environment) for name, data in nodes.items()]
        _store(options, create=True).apply(commands)
    click.echo(f"stored the facts of {counted(len(commands), 'node')}", err=True)


@command.command("deactivate")
@click.argument("nodes", nargs=-1, required=True)
@store_options
def _deactivate(nodes: tuple[str, ...], **options: Any) -> None:
    """Deactivate nodes, so that their exports are no longer collected."""
    store = _store(options)
    known = {each.nodename for each in finished(store.get_nodes(deactivated=True))}
    for node in nodes:
        if node not in known:
            raise click.UsageError(f"{store.pdb_information()} has no node {node}")
        store.deactivate_node(node)
    finished(store.commit())


@command.command("snapshot")
@click.argument("file", type=click.Path(dir_okay=False))
@store_options
@click.option("--force", is_flag=True, help="Replace FILE if it is there.")
def _snapshot(file: str, force: bool, **options: Any) -> None:
    """Copy a store's nodes, facts and resources to FILE, for work offline."""
    if os.path.lexists(file) and not force:
        raise click.UsageError(f"{file} is there already; --force replaces it")
    gc.enable()
    with exiting(2):
        click.echo(f"copied {counted(snapshot(_store(options), file), 'node')}", err=True)
