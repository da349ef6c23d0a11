"""`language-puppet lookup`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from language_puppet.cli import options as shared
from language_puppet.cli.fleets import nodes_from, show_grouped
from language_puppet.cli.report import exit_status, harmless
lazy from language_puppet.analysis.lookup import Lookup, lookup
lazy from language_puppet.catalog.wire import stringified
lazy from language_puppet.environment.facts import classify
lazy from language_puppet.errors import PuppetError
lazy from language_puppet.fleet.nodes import data_of
lazy from language_puppet.interpreter.monad import answer
lazy from language_puppet.pcore.base import written
lazy from language_puppet.values.model import Sensitive


@click.command("lookup")
@click.argument("directory", type=shared.FOLDER)
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@shared.node_options(required=False)
@click.option("--facts-dir", type=shared.FOLDER, help="A NODE.json or NODE.yaml for each node.")
@shared.environment_options
@click.option("--merge", type=click.Choice(["first", "unique", "hash", "deep"]), help="Instead of lookup_options.")
@click.option("--knock-out-prefix", "knockout_prefix", help="For a deep merge.")
@click.option("--sort-merged-arrays", is_flag=True, help="For a deep merge.")
@click.option("--merge-hash-arrays", is_flag=True, help="For a deep merge.")
@click.option("--type", "value_type", metavar="TYPE", help="The data type that the value must have.")
@click.option("--default", help="The value if no key is found.")
@click.option("--compile", "compiles", is_flag=True, help="Run the manifests first, for the variables that they set.")
@click.option("--explain", "explains", is_flag=True, help="Show every place that could hold the key.")
@shared.format_option("text", "json")
def command(directory: str, keys: tuple[str, ...], form: str, merge: Any, **options: Any) -> None:
    """Look a key up in Hiera. Of several keys, the first that is found counts."""
    deep = {
        name: options[name] for name in ("knockout_prefix", "sort_merged_arrays", "merge_hash_arrays") if options[name]
    }
    if deep and merge != "deep":
        raise click.UsageError("the options of a deep merge need --merge deep")
    how = {
        name: options[name] for name in ("value_type", "default", "compiles", "explains") if options[name] is not None
    }
    how["merge"] = {"strategy": merge, **deep} if deep else merge
    compiler = shared.compiler_from(directory, options)
    nodes, found, statuses = nodes_from(compiler, options), dict[str, Any](), [0]
    for node in [options["node"]] if options["node"] else sorted(nodes):
        try:
            given = data_of(nodes, node).read() | (classify(options["enc"], node)._asdict() if options["enc"] else {})
            result = answer(lookup(compiler, keys, node, **given, **how))
            if not (result.found or options["explains"]):
                hint = "" if options["compiles"] else "; if the hierarchy uses variables of site.pp, give --compile"
                raise PuppetError(f"Hiera has no value for {' or '.join(map(repr, keys))}{hint}")
        except PuppetError as error:
            found[node] = error
            statuses.append(exit_status(error))
        else:
            data = result.to_data() if options["explains"] else stringified(result.value, str(Sensitive(None)))
            found[node] = data if form == "json" else "\n".join(_lines(result, options["explains"]))
            statuses.append(int(not result.found))
    show_grouped(found, form, is_one=bool(options["node"]))
    sys.exit(max(statuses))


def _lines(result: Lookup, explains: bool) -> Iterator[str]:
    if explains:
        yield harmless(f"{result.key}, with the merge {written(result.merge or 'first')}")
        for each in result.places:
            outcome = (
                click.style(harmless(written(each.value)), fg="green") if each.outcome == "found" else each.outcome
            )
            yield harmless(f"  {each.layer}: {each.level}: {each.position or 'its backend'}: ") + outcome
    yield harmless(written(result.value)) if result.found else "no value"
