"""What an agent would find in a catalog that compiles."""

import re
from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import Any, Literal, NamedTuple

from language_puppet.analysis.check.refusals import refusals
from language_puppet.analysis.graph.agent import Agent, given, texts
from language_puppet.analysis.graph.build import built, place_of, references
from language_puppet.analysis.graph.model import Edge, Graph
from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.native import RELATIONSHIPS
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.compiler import Compiler
from language_puppet.errors import Position, place_data
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import find
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import flatten

_ON_WINDOWS = ("Administrator", "Administrators", "SYSTEM", "Users", "Everyone")
KNOWN_USERS = frozenset((*"root bin daemon sys adm lp mail nobody".split(), *_ON_WINDOWS))
KNOWN_GROUPS = KNOWN_USERS | set("wheel sudo staff users nogroup operator tty disk utmp shadow".split())
_ACCOUNTS = {
    "File": (("owner", "User"), ("group", "Group")),
    "Exec": (("user", "User"), ("group", "Group")),
    "User": (("gid", "Group"), ("groups", "Group")),
}
_MODULE_FILE = re.compile(r"(?s)puppet:///modules/+([^/?]+)/*([^?]*?)[/\\]*")


class Finding(NamedTuple):
    """`kind` is 'cycle', 'value', 'duplicate', 'relationship', 'source', 'account' or 'unchecked'."""

    level: Literal["error", "warning", "note"]
    kind: str
    message: str
    resource: RIdentifier | None = None
    position: Position | None = None
    path: tuple[Edge, ...] = ()

    def to_data(self) -> dict[str, Any]:
        return {
            **{"level": self.level, "kind": self.kind, "message": self.message},
            **{"resource": self.resource and str(self.resource), **place_data(self.position)},
            "path": [edge.to_data() for edge in self.path],
        }


def findings_of(
    compiler: Compiler,
    reader: InterpreterReader,
    run: Run[Compiled],
    known_users: Collection[str] = (),
    known_groups: Collection[str] = (),
) -> tuple[Finding, ...]:
    """For a compile that succeeded. It serves as the `examine` of `compile_fleet`."""
    graph, agent = built(compiler, reader, run)
    found = [Finding("error", "cycle", "a dependency cycle", path=cycle) for cycle in graph.cycles]
    for rid, other in agent.clashes:
        found.append(Finding("error", "duplicate", f"this is the same as {other}", rid, graph.resources[rid].position))
    for rid, resource in graph.resources.items():
        found += [
            Finding("error", "value", text, rid, place_of(resource, at)) for at, text in refusals(resource, agent)
        ]
        if "source" in resource.bindings and rid not in graph.containers:
            found += _missing_source(reader, agent, resource)
    found += _missing_resources(reader, run, agent)
    found += _unknown_accounts(agent, {"User": {*KNOWN_USERS, *known_users}, "Group": {*KNOWN_GROUPS, *known_groups}})
    return in_order(dict.fromkeys([*found, *unchecked(graph)]))


def in_order(findings: Collection[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda each: ("error", "warning", "note").index(each.level)))


def unchecked(graph: Graph) -> Iterator[Finding]:
    for type_name, rule, reason in dict.fromkeys((rid.itype, rule, reason) for rid, rule, reason in graph.unknown):
        yield Finding("note", "unchecked", f"{type_name} may lack edges: its {rule} cannot be run here ({reason})")


def _missing_resources(reader: InterpreterReader, run: Run[Compiled], agent: Agent) -> Iterator[Finding]:
    """The compiler lets a relationship name a virtual resource, or a package by its `name`."""
    why_missing = cache(partial(_why_missing, reader, run.state, agent))
    for resource in run.result.unwrap().catalog.values():
        for name in RELATIONSHIPS:
            for other in references(resource, name):
                if why := why_missing(other):
                    position = _place_of_arrow(run.state, resource.rid, other) or place_of(resource, name)
                    yield Finding("error", "relationship", f"'{name}' names {other}, {why}", resource.rid, position)


def _place_of_arrow(state: InterpreterState, source: RIdentifier, target: RIdentifier) -> Position | None:
    arrows = state.declarations.arrows
    return next((each.position for each in arrows if source in each.sources and target in each.targets), None)


def _why_missing(reader: InterpreterReader, state: InterpreterState, agent: Agent, rid: RIdentifier) -> str:
    if agent.find(*rid) or (number := find(reader, state, rid)) is None:
        return ""
    declared = state.resources[number]
    if declared.virtual:
        return "which is exported, and not collected here" if declared.exported else "which is never realized"
    return "" if agent.methods(rid.itype).ruby_type else f"which the agent only knows as {declared.rid}"


def _missing_source(reader: InterpreterReader, agent: Agent, resource: Resource) -> Iterator[Finding]:
    """One of several sources is enough, and one outside the modules may well exist."""
    sources = flatten([given(resource, "source")])
    for source in sources:
        if not (parts := isinstance(source, str) and _MODULE_FILE.fullmatch(source)):
            return
        root = ".." not in parts[2].split("/") and reader.module_path(parts[1])
        if root and reader.files.exists(f"{root}/files/{parts[2]}"):
            return
    if sources:
        is_fetched = resource.rid.itype == "File" and "checksum_value" not in resource.bindings
        is_fetched = is_fetched and not _is_never_scheduled(agent, resource)
        text = f"no module has the source {agent.shown(resource.get('source'))}"
        yield Finding("error" if is_fetched else "warning", "source", text, resource.rid, place_of(resource, "source"))


def _is_never_scheduled(agent: Agent, resource: Resource) -> bool:
    name = given(resource, "schedule")
    declared = agent.find("Schedule", name) if isinstance(name, str) else None
    return bool((given(agent.resources[declared], "period") if declared else name) == "never")


def _unknown_accounts(agent: Agent, known: dict[str, set[str]]) -> Iterator[Finding]:
    """Each is named once. A new user usually gets a group of its own name."""
    for rid, resource in agent.resources.items():
        for kind in {"User": ("User", "Group"), "Group": ("Group",)}.get(rid.itype, ()):
            known[kind].update(texts(agent.name_of(resource)))
    for rid, resource in agent.resources.items():
        for attribute, kind in _ACCOUNTS.get(rid.itype, ()) if resource.get("ensure") != "absent" else ():
            for name in texts(resource.get(attribute)):
                if name not in known[kind] and not re.fullmatch(r"\d*|S-1-[-\d]+", name) and not agent.find(kind, name):
                    known[kind].add(name)
                    text = f"nothing declares the {kind.lower()} {agent.shown(name)}"
                    yield Finding("warning", "account", text, rid, place_of(resource, attribute))
