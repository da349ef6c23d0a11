"""A compiled catalog, with the assertions that a test makes on it."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from language_puppet.analysis.check import findings_of
from language_puppet.analysis.graph import Graph, graph_of
from language_puppet.catalog.compiled import Compiled, FinalCatalog
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.compiler import Compiler
from language_puppet.errors import did_you_mean
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import resource_type
from language_puppet.research.actions import identifier
from language_puppet.testing import ordering
from language_puppet.testing.coverage import Coverage
from language_puppet.testing.values import shown, to_python
from language_puppet.values.model import ARRAY, Hash, ResourceReference, Sensitive, Value

Name = str | RIdentifier


class Compile(NamedTuple):
    compiler: Compiler
    reader: InterpreterReader
    run: Run[Any]


def fits(value: Value, expected: Any) -> bool:
    """`expected` is a value, a compiled pattern or a predicate, at any depth. Text can stand for a reference."""
    if isinstance(expected, re.Pattern):
        return isinstance(value, str) and bool(expected.search(value))
    if callable(expected):
        return bool(expected(to_python(value)))
    if isinstance(expected, Mapping):
        is_alike = type(value) is Hash and len(value) == len(expected)
        return is_alike and all(key in value and fits(value[key], item) for key, item in expected.items())
    if isinstance(expected, (list, ARRAY)):
        return isinstance(value, ARRAY) and len(value) == len(expected) and all(map(fits, value, expected))
    if type(expected) is Sensitive:
        return type(value) is Sensitive and fits(value.unwrap(), expected.unwrap())
    if isinstance(expected, (str, ResourceReference)):  # an arrow leaves its reference as text
        return isinstance(value, (str, ResourceReference)) and str(value) == str(expected)
    return type(value) is type(expected) and bool(value == expected)


class Catalog:
    """A resource is named as "File[/etc/motd]", by its title or its namevar. Indexing gives its attributes."""

    def __init__(self, compile: Compile, coverage: Coverage | None = None) -> None:
        self.compiled: Compiled = compile.run.result.unwrap()
        self.logs = compile.run.logs
        self._compile = compile
        self._coverage = coverage

    @cached_property
    def graph(self) -> Graph:
        """The agent's, with its automatic relationships."""
        return graph_of(*self._compile)

    def __repr__(self) -> str:
        return repr(self.compiled.catalog)

    def __contains__(self, name: Name) -> bool:
        return self._find(self.compiled.catalog, name) is not None

    def __getitem__(self, name: Name) -> dict[str, Any]:
        __tracebackhide__ = True
        resource = self._needed(self.compiled.catalog, name)
        return {key: to_python(value) for key, value in resource.attributes.items()}

    def titles(self, type_name: str, exported: bool = False) -> list[str]:
        """Those of one type, in the order of their declaration."""
        wanted = RIdentifier.of(type_name.lower(), "").itype
        among = self.compiled.exported if exported else self.compiled.catalog
        return [each.rid.iname for each in self.counted(each for each in among.values() if each.rid.itype == wanted)]

    def assert_has(self, name: Name, /, **attributes: Any) -> None:
        """Other attributes may be set too. None stands for one that is not set."""
        __tracebackhide__ = True
        self._assert_attributes(self.compiled.catalog, name, attributes)

    def assert_has_only(self, name: Name, /, **attributes: Any) -> None:
        __tracebackhide__ = True
        self.assert_has(name, **dict.fromkeys(self[name]) | attributes)

    def assert_exports(self, name: Name, /, **attributes: Any) -> None:
        __tracebackhide__ = True
        self._assert_attributes(self.compiled.exported, name, attributes)

    def assert_lacks(self, name: Name) -> None:
        __tracebackhide__ = True
        if found := self._find(self.compiled.catalog, name):
            raise AssertionError(f"the catalog has {_placed(found)}")
        reader, kind = self._compile.reader, identifier(name).itype.lower()
        is_known = kind == "class" or resource_type(reader, kind)
        if not is_known and (hint := did_you_mean(kind, reader.known_names("type", kind))):
            raise AssertionError(f"there is no resource type '{kind}', so no catalog could have {name}{hint}")

    def assert_order(self, first: Name, second: Name, *others: Name) -> None:
        """Each is applied before the next, by relationships, automatic ones included, and containment."""
        __tracebackhide__ = True
        rids = [self._needed(self.compiled.catalog, name).rid for name in (first, second, *others)]
        for earlier, later in pairwise(rids):
            if not ordering.chain(self.graph, earlier, later):
                back = ordering.chain(self.graph, later, earlier)
                reason = f"it comes after: {_arrows(back)}" if back else "no relationship orders them"
                raise AssertionError(f"{earlier} does not come before {later}; {reason}")

    def assert_notifies(self, source: Name, target: Name) -> None:
        """A change of `source` refreshes `target`, directly or through what contains either."""
        __tracebackhide__ = True
        first, later = (self._needed(self.compiled.catalog, name).rid for name in (source, target))
        if not ordering.chain(self.graph, first, later, refreshes=True):
            path = ordering.chain(self.graph, first, later)
            reason = f"it only comes before: {_arrows(path)}" if path else "it does not even come before it"
            raise AssertionError(f"{first} does not notify {later}; {reason}")

    def assert_contains(self, container: Name, member: Name) -> None:
        """At any depth."""
        __tracebackhide__ = True
        wanted, inner = (self._needed(self.compiled.catalog, name).rid for name in (container, member))
        around = [inner]
        for rid in around:
            around += [
                outer for outer, each in self.compiled.catalog.containment if each == rid and outer not in around
            ]
        if wanted not in around[1:]:
            raise AssertionError(f"{wanted} does not contain {inner}, which is in {', '.join(map(str, around[1:]))}")

    def assert_no_cycles(self) -> None:
        __tracebackhide__ = True
        for cycle in self.graph.cycles:
            raise AssertionError("\n  ".join(["these wait for each other:", *map(str, cycle)]))

    def assert_applies(self) -> None:
        """`language-puppet check` finds no error: nothing that only the agent would refuse."""
        __tracebackhide__ = True
        if errors := [each for each in findings_of(*self._compile) if each.level == "error"]:
            lines = [f"{each.position or each.resource}: {each.message}" for each in errors]
            raise AssertionError("\n  ".join(["an agent would refuse this catalog:", *lines]))

    def assert_logged(self, pattern: str | re.Pattern[str], level: str | None = None) -> None:
        __tracebackhide__ = True
        if not any(level in (None, each.level) and re.search(pattern, each.message) for each in self.logs):
            lines = "".join(f"\n  {each.level}: {each.message}" for each in self.logs) or " nothing"
            wanted = shown(re.compile(pattern))
            raise AssertionError(f"no {level or 'message'} is {wanted}; the log has{lines}")

    def counted(self, resources: Iterable[Resource]) -> list[Resource]:
        """Coverage counts these as asserted on."""
        listed = list(resources)
        if self._coverage:
            self._coverage.note("asserted", listed)
        return listed

    def _find(self, among: FinalCatalog, name: Name) -> Resource | None:
        if not (found := among.get(rid := identifier(name))):
            namevar = self.compiled.catalog.namevars.get(rid.itype, "name")
            alike = (each for each in among.values() if each.rid.itype == rid.itype)
            found = next((each for each in alike if each.get(namevar) == rid.iname), None)
        return found and self.counted([found])[0]

    def _needed(self, among: FinalCatalog, name: Name) -> Resource:
        __tracebackhide__ = True
        if found := self._find(among, name):
            return found
        catalog, _, exported = self.compiled
        rid, is_catalog = identifier(name), among is catalog
        message = f"the catalog has no {rid}" if is_catalog else f"the node exports no {rid}"
        if rid in (exported if is_catalog else catalog):
            message += "; it is exported" if is_catalog else "; it is in the node's own catalog"
        elif among:
            nearest = max(among.values(), key=lambda each: _likeness(each.rid, rid))
            message += f"; the nearest is {_placed(nearest)}"
        raise AssertionError(message)

    def _assert_attributes(self, among: FinalCatalog, name: Name, expected: Mapping[str, Any]) -> None:
        __tracebackhide__ = True
        resource = self._needed(among, name)
        namevar, lines = self.compiled.catalog.namevars.get(resource.rid.itype, "name"), []
        for key, wanted in expected.items():
            value = resource.get(key)
            if key == namevar and value is None and wanted is not None:
                value = resource.rid.iname
            if not fits(value, wanted):
                lines += _difference(resource, key, value, wanted)
        if lines:
            raise AssertionError("\n".join([f"{_placed(resource)} differs:", *lines]))


def _likeness(one: RIdentifier, other: RIdentifier) -> float:
    return (one.itype == other.itype) / 2 + difflib.SequenceMatcher(None, one.iname, other.iname).ratio()


def _placed(resource: Resource) -> str:
    return f"{resource.rid} ({resource.position})" if resource.position else str(resource.rid)


def _arrows(rids: Sequence[RIdentifier]) -> str:
    return " -> ".join(map(str, rids))


def _difference(resource: Resource, key: str, value: Value, wanted: Any) -> list[str]:
    start = f"  {key}: expected {'no value' if wanted is None else shown(wanted)}"
    if value is None:
        return [f"{start}, but it is not set; there are {', '.join(resource.bindings) or 'no attributes'}"]
    place = resource.bindings[key].position if key in resource.bindings else None
    where = f" (set at {place})" if place else ""
    if not (isinstance(value, str) and "\n" in value):
        return [f"{start}, got {shown(value)}{where}"]
    if not isinstance(wanted, str):
        return [f"{start}, got this{where}:", *(f"    {line}" for line in value.splitlines())]
    return [f"  {key}{where}:", *(f"    {line}" for line in text_difference(wanted, value))]


def text_difference(expected: str, got: str) -> list[str]:
    lines = difflib.unified_diff(expected.split("\n"), got.split("\n"), "expected", "got", lineterm="")
    return [line.replace("\r", "\\r") for line in lines]
