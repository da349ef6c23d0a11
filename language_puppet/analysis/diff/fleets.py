"""Comparing many nodes, and grouping those that change alike."""

import contextlib
import json
import os
import pickle
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

from returns.result import Failure, Result, Success

from language_puppet.analysis.diff.changes import Change, Ignoring, diff_catalogs
from language_puppet.analysis.diff.sides import Side
from language_puppet.analysis.secrets import sensitive_variables
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError
from language_puppet.fleet import FleetReport, StoredNodes, compile_fleet
from language_puppet.fleet.nodes import Nodes
from language_puppet.fleet.processes import LocalProcesses
from language_puppet.interpreter.monad import Run, answer

_SIGNAL_SECONDS = 0.02  # a signal that reaches another thread is handled only when the main one wakes
Catalogs = Compiler | Mapping[str, Side]
Groups = tuple[tuple[tuple[str, ...], tuple[Change, ...]], ...]


class FleetDiff(NamedTuple):
    """`groups` pairs nodes with the changes that just they share, the largest first.

    `reports` has, for 'old' and 'new', how compiling went. `missing` are nodes that a side of catalogs lacks.
    """

    groups: Groups
    compared: tuple[str, ...]
    reports: Mapping[str, FleetReport]
    missing: Mapping[str, tuple[str, ...]]

    def to_data(self) -> dict[str, Any]:
        return {
            "groups": [{"nodes": nodes, "changes": [each.to_data() for each in group]} for nodes, group in self.groups],
            "compared": self.compared,
            "errors": {name: report.to_data()["errors"] for name, report in self.reports.items()},
            "unsettled": {name: report.unsettled for name, report in self.reports.items()},
            "missing": self.missing,
        }


def _side(compiler: Compiler, _: Any, run: Run[Any]) -> bytes:
    side = Side.of(run.result.unwrap(), compiler.layout.directory)
    return pickle.dumps(side._replace(sensitive_variables=sensitive_variables(run.state)))


class _Kept(Mapping[str, Side]):
    """Catalogs wait in files, so that memory does not grow with the fleet."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._files: dict[str, Path] = {}

    def add(self, node: str, data: bytes) -> None:
        self._files[node] = self._folder / str(len(self._files))
        self._files[node].write_bytes(data)

    def __getitem__(self, node: str) -> Side:
        return pickle.loads(self._files[node].read_bytes())  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def diff_fleets(
    old: Catalogs,
    new: Catalogs,
    nodes: Nodes | None = None,
    ignoring: Ignoring | None = None,
    only: str | None = None,
    **options: Any,
) -> Result[FleetDiff, PuppetError]:
    """Each side is a compiler, or catalogs by node. `only` is the one node to compare.

    `options` are those of `compile_fleet`.
    """
    given = {"old": old, "new": new}
    compilers = {name: side for name, side in given.items() if isinstance(side, Compiler)}
    try:
        with contextlib.ExitStack() as stack:
            if nodes is None and compilers:
                nodes = StoredNodes(next(iter(compilers.values())).store)
            kept = {name: _Kept(stack.enter_context(tempfile.TemporaryDirectory())) for name in compilers}
            reports = _compile_sides(compilers, kept, nodes or {}, options | {"only": only})
            sides: dict[str, Any] = given | kept
            names = [only] if only else sorted(nodes or {*sides["old"], *sides["new"]})
            known = {name: set(side) for name, side in sides.items()}
            missing = {name: tuple(n for n in names if n not in known[name]) for name in given if name not in kept}
            compared = tuple(node for node in names if node in known["old"] and node in known["new"])
            changes = ((node, diff_catalogs(sides["old"][node], sides["new"][node], ignoring)) for node in compared)
            return Success(FleetDiff(_grouped(changes), compared, reports, missing))
    except PuppetError as error:
        return Failure(error)


def _compile_sides(
    compilers: Mapping[str, Compiler], kept: Mapping[str, _Kept], nodes: Nodes, options: dict[str, Any]
) -> dict[str, FleetReport]:
    """Two sides run at once, each on half the workers, so that each worker loads the code of only one."""
    jobs = options.pop("jobs", None) or os.cpu_count() or 1
    at_once = 2 if len(compilers) == 2 and jobs > 1 else 1
    jobs = max(1, min(jobs // at_once, len(nodes)))
    is_over, show = threading.Event(), options.pop("progress", lambda *_: None)

    def progress(*counts: int) -> None:
        if is_over.is_set():  # only the main thread learns of Ctrl-C
            raise CancelledError
        show(*counts)

    with contextlib.ExitStack() as stack:
        executors = {name: options.get("executor") or stack.enter_context(LocalProcesses(jobs)) for name in compilers}

        def run(name: str) -> FleetReport:
            own: dict[str, Any] = {
                "jobs": jobs,
                "executor": executors[name],
                "examine": _side,
                "progress": progress,
                "consume": kept[name].add,
            }
            return answer(compile_fleet(compilers[name], nodes, **options | own))

        options.setdefault("now", time.time_ns())
        threads = stack.enter_context(ThreadPoolExecutor(at_once))
        stack.callback(is_over.set)
        futures = {name: threads.submit(run, name) for name in compilers}
        while wait(futures.values(), _SIGNAL_SECONDS).not_done:
            pass
        return {name: future.result() for name, future in futures.items()}


def _grouped(changes: Iterator[tuple[str, tuple[Change, ...]]]) -> Groups:
    """Changes of text are alike if the same lines come and go, whatever stands around them."""
    alike: dict[str, tuple[Change, list[str]]] = {}
    for node, own in changes:
        for change in own:
            key = json.dumps([change[:6], [line for line in change.lines if line[0] in "+-"]])
            alike.setdefault(key, (change, []))[1].append(node)
    groups: dict[tuple[str, ...], list[Change]] = {}
    for change, nodes in alike.values():
        groups.setdefault(tuple(nodes), []).append(change)
    return tuple((nodes, tuple(groups[nodes])) for nodes in sorted(groups, key=lambda nodes: (-len(nodes), nodes)))
