"""A graph as text. Resources get generated ids, so that a title is only ever a label."""

import json
import re
import subprocess
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any
lazy from xml.etree.ElementTree import Element, SubElement, indent, tostring

from language_puppet.analysis.graph.model import REFRESHING, Edge, Graph
from language_puppet.catalog.native import RELATIONSHIPS
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import Position, PuppetError
from language_puppet.pcore.base import written

_PAGE = Path(__file__).with_name("page")
_LONGEST_LABEL = 300
_LONGEST_VALUE = 2000
_MOST_EDGES_IN_RANKS = 600  # beyond this, `dot` takes minutes
_DRAWING_SECONDS = 300


def render(graph: Graph, form: str) -> str:
    """`form` is 'text', 'json', 'dot', 'graphml', 'svg' or 'html'. A missing tool is a `PuppetError`."""
    return _FORMATS[form](graph)


def _legible(text: str, longest: int | None = None) -> str:
    """With the characters spelt out that XML cannot hold, or that would steer a terminal."""
    text = text if longest is None or len(text) <= longest else text[:longest] + "..."
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)


def _place(position: Position | None) -> str:
    return f"{position.file}:{position.line}" if position else ""


def _marked(graph: Graph) -> tuple[set[RIdentifier], set[tuple[RIdentifier, RIdentifier]]]:
    """The resources and the edges that are on cycles."""
    pairs = {(edge[1], edge[0]) if edge.kind == "inside" else edge[:2] for cycle in graph.cycles for edge in cycle}
    return {rid for pair in pairs for rid in pair}, pairs


def _text(graph: Graph) -> str:
    return "".join(_legible(f"{edge}  {_place(edge.position)}".rstrip()) + "\n" for edge in graph.edges)


def _dot(graph: Graph) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", _legible(text, _LONGEST_LABEL)).replace("&", "&amp;") + '"'

    ids = {rid: f"n{number}" for number, rid in enumerate(graph.resources)}
    rids, pairs = _marked(graph)
    red = ", color=red, penwidth=2"
    lines = [
        f"digraph catalog {{\n  label={quoted(graph.node)}; rankdir=LR",
        '  node [shape=box, fontname="sans-serif"]',
    ]
    for rid, name in ids.items():
        look = ", style=filled, fillcolor=lightsteelblue1" * (rid in graph.containers) + red * (rid in rids)
        lines.append(f"  {name} [label={quoted(str(rid))}{look}]")
    for source, target, kind, _ in graph.edges:
        look = "dotted, arrowhead=odiamond" if kind == "contains" else "solid" if kind in RELATIONSHIPS else "dashed"
        look += ", arrowhead=normalnormal" * (kind in REFRESHING) + red * ((source, target) in pairs)
        lines.append(f"  {ids[source]} -> {ids[target]} [tooltip={kind}, style={look}]")
    return "\n".join([*lines, "}\n"])


def _svg(graph: Graph) -> str:
    layout = ["-Ksfdp", "-Goverlap=scale", "-Goutputorder=edgesfirst"] * (len(graph.edges) > _MOST_EDGES_IN_RANKS)
    try:
        command, text = ["dot", "-Tsvg", *layout], _dot(graph)
        done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=_DRAWING_SECONDS)
    except OSError:
        raise PuppetError("SVG needs Graphviz's program dot (on Debian: apt install graphviz)") from None
    except subprocess.TimeoutExpired:
        raise PuppetError(f"Graphviz took over {_DRAWING_SECONDS} seconds; draw a part", kind="limit") from None
    if done.returncode:
        raise PuppetError(f"Graphviz failed: {done.stderr.strip()}")
    return done.stdout


def _graphml(graph: Graph) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for name in ("label", "kind", "place", "cycle"):
        kind = "boolean" if name == "cycle" else "string"
        SubElement(root, "key", {"id": name, "for": "all", "attr.name": name, "attr.type": kind})
    body = SubElement(root, "graph", edgedefault="directed")

    def add(tag: str, ends: dict[str, str], on_cycle: bool, **data: str) -> None:
        element = SubElement(body, tag, ends)
        for name, text in (data | {"cycle": str(on_cycle).lower()}).items():
            SubElement(element, "data", key=name).text = _legible(text)

    ids = {rid: f"n{number}" for number, rid in enumerate(graph.resources)}
    rids, pairs = _marked(graph)
    for rid, resource in graph.resources.items():
        add("node", {"id": ids[rid]}, rid in rids, label=str(rid), kind=rid.itype, place=_place(resource.position))
    for source, target, kind, position in graph.edges:
        ends = {"source": ids[source], "target": ids[target]}
        add("edge", ends, (source, target) in pairs, kind=kind, place=_place(position))
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _page_data(graph: Graph) -> dict[str, Any]:
    """Resources and places go by number."""
    numbers = {rid: number for number, rid in enumerate(graph.resources)}
    parents = graph.parents()
    places: dict[str, int] = {}

    def place(position: Position | None) -> int:
        return places.setdefault(_place(position), len(places))

    def edge(each: Edge) -> list[Any]:
        return [numbers[each.source], numbers[each.target], each.kind, place(each.position)]

    def resource(each: Resource) -> list[Any]:
        attributes = [
            [name, text[:_LONGEST_VALUE] + "..." * (len(text) > _LONGEST_VALUE), place(binding.position)]
            for name, binding in each.bindings.items()
            if name not in RELATIONSHIPS and (text := written(graph.secrets.guarded(binding.value)))
        ]
        return [*each.rid, numbers.get(parents.get(each.rid)), place(each.position), attributes]  # type: ignore[arg-type]

    return {
        "node": graph.node,
        "resources": [resource(each) for each in graph.resources.values()],
        "edges": [edge(each) for each in graph.edges if each.kind != "contains"],
        "cycles": [[edge(each) for each in cycle if {*each[:2]} <= numbers.keys()] for cycle in graph.cycles],
        "unknown": [[numbers[rid], rule, reason] for rid, rule, reason in graph.unknown if rid in numbers],
        "places": list(places),
    }


def _html(graph: Graph) -> str:
    package = find_spec("pyvis")  # not imported: only the script that it ships is wanted
    script = Path(package.origin).parent / "lib/vis-9.1.2/vis-network.min.js" if package and package.origin else None
    if not (script and script.exists()):
        raise PuppetError("the page needs the extra 'graph': pip install '.[graph]'")
    parts = {
        "LIBRARY": re.sub(r"//# sourceMappingURL=\S+", "", script.read_text(encoding="utf-8")),
        "DATA": json.dumps(_page_data(graph), separators=(",", ":")).replace("<", "\\u003c"),
        "SCRIPT": (_PAGE / "page.js").read_text(encoding="utf-8"),
    }
    return re.sub("@([A-Z]+)@", lambda found: parts[found[1]], (_PAGE / "page.html").read_text(encoding="utf-8"))


_FORMATS: dict[str, Callable[[Graph], str]] = {
    "text": _text,
    "json": lambda graph: json.dumps(graph.to_data()) + "\n",
    "dot": _dot,
    "graphml": _graphml,
    "svg": _svg,
    "html": _html,
}
