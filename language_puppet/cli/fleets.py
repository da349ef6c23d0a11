"""What the commands that take a fleet share."""

import gc
import signal
import sys
from collections.abc import Callable, Mapping
from typing import Any
lazy import logging

import click

from language_puppet.cli import options as shared
from language_puppet.cli.options import FOLDER, Options, exiting, together
from language_puppet.cli.report import counted, exit_status, listed, show_error
from language_puppet.errors import PuppetError
lazy from language_puppet.compiler import Compiler
lazy from language_puppet.fleet import FactsFolder, FleetReport, StoredNodes, compile_fleet
lazy from language_puppet.fleet.nodes import Nodes
lazy from language_puppet.fleet.worker import Examiner

_LINES_A_ROUND = 10

fleet_options = together(
    click.option("--facts-dir", type=FOLDER, help="A NODE.json or NODE.yaml for each node. Without it, the store's."),
    click.option("--jobs", type=click.IntRange(1), help="How many nodes at once.  [default: one for each core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--max-rounds", type=click.IntRange(1), default=20, show_default=True, help="For exports to settle."),
    click.option("--apart", is_flag=True, help="Collect only what the store holds, and nothing from this run."),
)


def nodes_from(compiler: Compiler, options: Options) -> Nodes:
    """The one that `--node` names, those of `--facts-dir`, or those of the store."""
    if options.get("facts") and (options["facts_dir"] or not options["node"]):
        raise click.UsageError("--facts goes with --node, and without --facts-dir")
    if options.get("node") and not options["facts_dir"]:
        return {options["node"]: shared.node_from(compiler, options | {"enc": None})}
    if not options["facts_dir"] and not options["store"]:
        raise click.UsageError(f"name the nodes with {'--node, ' * ('node' in options)}--facts-dir or --store")
    with exiting(2):
        nodes = FactsFolder(options["facts_dir"]) if options["facts_dir"] else StoredNodes(compiler.store)
    if not nodes:
        raise click.UsageError(f"{compiler.store.pdb_information()} has no node with facts")
    if options.get("node") and options["node"] not in nodes:
        raise click.UsageError(f"--facts-dir has no facts of {options['node']}")
    return nodes


def fleet_keywords(options: Options) -> Options:
    """For `compile_fleet`."""
    gc.enable()
    signal.signal(signal.SIGTERM, _end_in_order)
    keywords = {"classifier": options["enc"]} | {name: options[name] for name in ("jobs", "max_rounds", "apart")}
    if options["scheduler"]:
        client = _dask_client(options["scheduler"])
        if not (threads := sum(client.nthreads().values())):
            click.echo("waiting for the scheduler to have a worker", err=True)
        keywords |= {"executor": client.get_executor(pure=False), "jobs": options["jobs"] or threads}
    return keywords | {"progress": _show_progress}


def _dask_client(address: str) -> Any:
    """It is closed when the command ends."""
    try:
        from distributed import Client

        client = Client(address, timeout=15)  # type: ignore[no-untyped-call]
    except ImportError:
        raise click.UsageError("--scheduler needs the extra 'dask': pip install '.[dask]'") from None
    except (OSError, ValueError) as fault:
        raise click.UsageError(f"the scheduler cannot be reached: {fault}") from None
    logging.getLogger("tornado.application").disabled = True  # it has a traceback for each result that Ctrl-C cuts off
    return click.get_current_context().with_resource(client)


def _end_in_order(number: int, _frame: object) -> None:
    """Catalogs, with their secrets, wait in temporary files. `timeout` sends its signal twice."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def _show_progress(round_number: int, done: int, count: int) -> None:
    """One line that is redrawn on a terminal, and a few lines a round elsewhere."""
    text = f"round {round_number}: {done} of {counted(count, 'node')}"
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{text if done < count else ''}", err=True, nl=False)
    elif done == count > 1 or done % max(count // _LINES_A_ROUND, 50) == 0:
        click.echo(text, err=True)


def show_failures(report: FleetReport, err: bool = True) -> None:
    for error, names in report.errors():
        show_error(error, err=err)
        click.echo(f"  on {listed(names)}", err=err)
    if report.unsettled:
        text = f"the exports do not settle: after {counted(report.rounds, 'round')} they still change for"
        click.echo(f"{click.style('error:', fg='red', bold=True)} {text} {listed(report.unsettled)}", err=err)


def fleet_status(report: FleetReport | None) -> int:
    if not report:
        return 0
    return max([int(bool(report.unsettled)), *(exit_status(each.error) for each in report.nodes if each.error)])


def show_grouped(found: Mapping[str, Any], form: str, is_one: bool) -> None:
    """For each node an error, or else text or JSON, as `form` says. Nodes that have the same are shown together."""
    groups: dict[str, list[str]] = {}
    for node, each in found.items():
        groups.setdefault(repr(each), []).append(node)
    data = []
    for names in sorted(groups.values(), key=len, reverse=True):
        if isinstance(each := found[names[0]], PuppetError) and (is_one or form != "json"):
            show_error(each, err=is_one)
        elif form == "json":
            data.append(
                {"nodes": names} | ({"error": each.to_data()} if isinstance(each, PuppetError) else {"result": each})
            )
        else:
            click.echo(each)
        if form != "json" and not is_one:
            click.echo(f"  on {listed(names)}")
    if data:
        shared.show_json(data[0]["result"] if is_one else data)


def narrowed(report: FleetReport, node: str | None) -> FleetReport:
    """To the node that was asked about, if one was. The others were compiled only for what it can collect."""
    if failed := [each.node for each in report.nodes if node and each.error and each.node != node]:
        text = f"no exports came from {listed(failed)}, which did not compile; `fleet` tells why"
        click.echo(f"{click.style('warning:', fg='yellow')} {text}", err=True)
    return report._replace(nodes=tuple(each for each in report.nodes if node in (None, each.node)))


def examine_nodes(
    compiler: Compiler,
    options: Options,
    examine: Examiner,
    consume: Callable[[str, Any], None],
    unanswered: int | None = None,
    **more: Any,
) -> FleetReport | None:
    """As `compile_fleet`. A lone node is compiled in this process, has no report, and ends the command if it fails.

    `unanswered` is then the exit status for an error of `examine`.
    """
    if (node := options["node"]) and not options["facts_dir"]:
        with exiting():
            reader = compiler.reader(node, **shared.node_from(compiler, options).read(), **more)
        shared.outcome(run := compiler.compile(reader))
        with exiting(unanswered):
            consume(node, examine(compiler, reader, run))
        return None
    nodes = nodes_from(compiler, options)
    keywords = {"examine": examine, "consume": consume, "only": node, **fleet_keywords(options), **more}
    return narrowed(shared.finished(compile_fleet(compiler, nodes, **keywords)), node)
