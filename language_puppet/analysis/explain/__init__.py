"""Why a resource is in a catalog, why its attributes have their values, and why it comes before or after another."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from returns.result import Result

from language_puppet.analysis.examine import examined
from language_puppet.analysis.explain.origins import Origin, Origins
from language_puppet.analysis.graph import Edge, graph_of
from language_puppet.analysis.graph.cycles import expanded, shortest_way
from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import RIdentifier
from language_puppet.compiler import Compiler
from language_puppet.errors import Frame, PuppetError, did_you_mean, place_data
from language_puppet.interpreter.events import Collected
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import allowed_attributes, find, trail, unknown_attribute

__all__ = ["Explanation", "NotInCatalog", "Origin", "explain", "explanation_of"]


class NotInCatalog(PuppetError):
    """The node has no resource of that name."""


class Explanation(NamedTuple):
    """`chain` leads from the resource out through what declared it. `attributes` has each one's origins: first the
    one in force, then those that it replaced.

    `edges` are the resource's own relationships. Where another resource was named, `order` is 'before', 'after' or
    'unrelated', and `edges` are the shortest way between the two.
    """

    resource: RIdentifier
    chain: tuple[Frame, ...]
    attributes: Mapping[str, tuple[Origin, ...]]
    edges: tuple[Edge, ...]
    other: RIdentifier | None = None
    order: str | None = None

    def to_data(self) -> dict[str, Any]:
        return {
            "resource": str(self.resource),
            "chain": [{"step": text, **place_data(position)} for text, position in self.chain],
            "attributes": {name: [each.to_data() for each in origins] for name, origins in self.attributes.items()},
            "edges": [each.to_data() for each in self.edges],
            "other": self.other and str(self.other),
            "order": self.order,
        }


def explain(
    compiler: Compiler,
    resource: str,
    node: str,
    facts: Mapping[str, Any] | None = None,
    *,
    attribute: str | None = None,
    other: str | None = None,
    **node_data: Any,
) -> Result[Explanation, PuppetError]:
    """Compiles a node, with the keywords of `Compiler.run`. Resources are named as in "File[/etc/motd]"."""
    examine = partial(explanation_of, resource=resource, attribute=attribute, other=other)
    return examined(examine, compiler, node, facts, trace=True, **node_data)


def explanation_of(
    compiler: Compiler,
    reader: InterpreterReader,
    run: Run[Compiled],
    resource: str,
    attribute: str | None = None,
    other: str | None = None,
) -> Explanation:
    """For a traced compile that succeeded."""
    state, compiled = run.state, run.result.unwrap()
    declared = state.resources[_number(reader, run, resource)]
    rid, origins = declared.rid, Origins(reader, run)
    final = compiled.catalog.get(rid) or compiled.exported.get(rid) or declared
    if attribute and attribute not in final.bindings and attribute not in (allowed := allowed_attributes(reader, rid)):
        raise unknown_attribute(rid, attribute, allowed)
    names = [attribute] if attribute else [*{**declared.bindings, **final.bindings}]
    notes = [Frame(f"exported by {declared.node}", None)] if declared.node else []
    notes += [Frame("never realized" + ", but exported" * declared.exported, None)] if declared.virtual else []
    notes += [
        Frame("collected", each.position)
        for each, _ in state.trace
        if type(each) is Collected and rid in each.resources
    ]
    first, *outer = trail(state, declared)
    attributes = {name: origins.of_attribute(rid, name, final) for name in names if attribute or not other}
    explanation = Explanation(rid, (first, *notes, *outer), attributes, ())
    if attribute and not other:
        return explanation
    graph = graph_of(compiler, reader, run)
    if not other:
        return explanation._replace(edges=tuple(e for e in graph.edges if rid in e[:2] and e.kind != "contains"))
    second = state.resources[_number(reader, run, other)].rid
    steps = expanded(graph.edges, graph.containers)
    for order, (earlier, later) in (("before", (rid, second)), ("after", (second, rid))):
        if way := shortest_way(steps, (earlier, earlier in graph.containers), (later, False)):
            return explanation._replace(edges=way, other=second, order=order)
    return explanation._replace(other=second, order="unrelated")


def _number(reader: InterpreterReader, run: Run[Compiled], reference: str) -> int:
    kind, title = RIdentifier.parse(reference.strip())
    is_quoted = len(title) > 1 and title[0] == title[-1] and title[0] in "'\""
    for rid in [RIdentifier.of(kind.lower(), each) for each in ([title[1:-1]] * is_quoted + [title])]:
        rid = RIdentifier.of("class", rid.iname.lower().removeprefix("::")) if rid.itype == "Class" else rid
        if (number := find(reader, run.state, rid)) is not None:
            return number
    raise NotInCatalog(
        f"the catalog has no {rid}{did_you_mean(str(rid), [str(each.rid) for each in run.state.resources])}"
    )
