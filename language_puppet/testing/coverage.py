"""Which resource declarations the tests assert on, and which branches they take."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import Resource
from language_puppet.errors import PuppetError
from language_puppet.interpreter.events import BranchTaken
from language_puppet.interpreter.monad import Run
from language_puppet.syntax import ast
from language_puppet.syntax.parser import parse_manifest
from language_puppet.syntax.source import Source
from language_puppet.values.model import decode

Goals = dict[tuple[Any, ...], tuple[int, str]]  # from a place, to the line and the words for its being missed


class Coverage:
    """It counts declarations and not titles, of which a property makes thousands. Every fact is a plain tuple."""

    def __init__(self) -> None:
        self.facts: set[tuple[Any, ...]] = set()

    def watch(self, manifests: Iterable[Path]) -> None:
        self.facts |= {("file", str(path)) for path in manifests}

    def note_run(self, finished: Run[Any]) -> None:
        events = [each.event for each in finished.state.trace]
        self.facts |= {("taken", *each.position, each.branch) for each in events if type(each) is BranchTaken}
        if isinstance(compiled := finished.result.value_or(None), Compiled):
            self.note("compiled", [*compiled.catalog.values(), *compiled.exported.values()])

    def note(self, what: str, resources: Iterable[Resource]) -> None:
        self.facts |= {(what, *each.position) for each in resources if each.position and each.kind != "unknown"}

    def report(self) -> tuple[list[str], float]:
        """The lines to show, and the lower of the two percentages."""
        resources: Goals = {}
        branches: Goals = {}
        files = {fact[1] for fact in self.facts if fact[0] == "file"}
        for path in files:
            _add_goals(path, resources, branches)
        for what, *place in self.facts:
            if what == "compiled" and place[0] in files:
                name = resources.get(tuple(place), (0, "a resource"))[1].removesuffix(_NOT_COMPILED)
                resources[tuple(place)] = place[1], f"{name} is in no assertion"
        lines, shares = [], []
        for noun, what, goals in (("resources", "asserted", resources), ("branches", "taken", branches)):
            missed = sorted((place[0], *goal) for place, goal in goals.items() if (what, *place) not in self.facts)
            shares.append(100 - 100 * len(missed) / max(len(goals), 1))
            lines.append(f"{noun}: {len(goals) - len(missed)} of {len(goals)} {what} ({int(shares[-1])}%)")
            lines += [f"  {os.path.relpath(path)}:{line}: {words}" for path, line, words in missed]
        return lines, min(shares)


_NOT_COMPILED = " is in no catalog"


def _add_goals(path: str, resources: Goals, branches: Goals) -> None:
    source = Source(path, decode(Path(path).read_bytes()))
    try:
        tree = parse_manifest(source.text, path, strict=False)
    except PuppetError as error:
        branches[path, 0, 0, 0] = error.position.line if error.position else 0, f"does not parse: {error.message}"
        return
    for node in ast.walk(tree):
        place = source.position(node.start)
        if isinstance(node, ast.ResourceDeclaration):
            heading = " ".join(source.text[node.start : node.bodies[0].title.end].split())
            resources[tuple(place)] = place.line, f"{heading}: }}{_NOT_COMPILED}"
        for number, (start, words) in enumerate(_branches(node)):
            branches[*place, number] = source.position(start).line, words


def _branches(node: ast.Node) -> Iterator[tuple[int, str]]:
    """In the order in which `BranchTaken` counts them."""
    if isinstance(node, ast.If):
        yield from [(each.start, "this condition is never true") for each in node.branches]
        yield node.branches[-1].start, "this condition is never false"
    elif isinstance(node, ast.Unless):
        yield from [(node.start, "this condition is never false"), (node.start, "this condition is never true")]
    elif isinstance(node, ast.Selector):
        yield from [(each.start, "this option is never chosen") for each in node.entries]
    elif isinstance(node, ast.Case):
        yield from [(each.start, "this option is never chosen") for each in node.options]
        patterns = [ast.without_parentheses(pattern) for each in node.options for pattern in each.patterns]
        if not any(isinstance(each, ast.Default) for each in patterns):
            yield node.start, "no value misses every option of this case"
