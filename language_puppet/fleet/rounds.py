"""Compiling a fleet in rounds, until its exports settle.

Every compile of a round sees the store as the round before left it, so no result depends on order or on timing.
"""

import contextlib
import os
import pickle
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from returns.result import Failure, Result, Success

from language_puppet.compiler import Compiler
from language_puppet.errors import Position, PuppetError
from language_puppet.fleet.nodes import Nodes, StoredNodes, data_of
from language_puppet.fleet.overlay import Overlay
from language_puppet.fleet.pool import Pool
from language_puppet.fleet.questions import Question, answer_from
from language_puppet.fleet.report import FleetReport, NodeResult
from language_puppet.fleet.worker import Attempt, Examiner, Job, Portable, Task
from language_puppet.puppetdb import PuppetDBAPI, SQLiteStore
from language_puppet.puppetdb.commands import Command, facts_command

_MOST_TRIES = 50  # of one node in one round: each can bring up a question that depends on the last answer
Progress = Callable[[int, int, int], None]  # the round, the nodes that it has done, and how many it has


def compile_fleet(
    compiler: Compiler,
    nodes: Nodes | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    commit: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    classifier: str | None = None,
    max_rounds: int = 20,
    apart: bool = False,
    progress: Progress = lambda _round, _done, _count: None,
    examine: Examiner | None = None,
    consume: Callable[[str, Any], None] = lambda _node, _finding: None,
    only: str | None = None,
    **options: Any,
) -> Result[FleetReport, PuppetError]:
    """Compiles `nodes`, or else those of the compiler's store. A node's error is in the report, and stops no other.

    With `apart`, a node collects only what the store holds, and nothing from this run.

    `examine(compiler, reader, run)` runs in the worker after a compile that succeeds, for each node or else for `only`.
    At the end, `consume` is given each node's name and what `examine` last gave for it. What it raised instead is
    the node's error in the report. `options` are keywords of `Compiler.run` for every node.
    """
    started = time.perf_counter()
    now = options.pop("now", None) or time.time_ns()
    job = Job(
        Portable(compiler), now, classifier and os.path.abspath(classifier), out is not None, examine, only, options
    )
    try:
        with contextlib.ExitStack() as stack:
            compiler.store.rows("nodes", {"certname": ""})  # a store that cannot be read is an error even if unused
            nodes = StoredNodes(compiler.store) if nodes is None else nodes
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            staged = None if out is None else stack.enter_context(_staging(Path(out), nodes))
            own = stack.enter_context(SQLiteStore(scratch / "store", create=True))
            own.clock = lambda: job.now / 1e9
            width = max(1, min(jobs or os.cpu_count() or 1, len(nodes)))
            pool = stack.enter_context(contextlib.closing(Pool(executor, width)))
            run = _Run(job, nodes, compiler.store, own, scratch, staged)
            rounds, unsettled = run.settle(pool, max_rounds, apart, progress)
            compiled = [name for name in sorted(nodes) if not run.results[name].error]
            if commit and not unsettled:
                compiler.store.apply(
                    each for name in compiled for each in (*run.facts([name]), run.kept(name, "catalog"))
                )
            for name in (each for each in compiled if examine and only in (None, each)):
                if isinstance(finding := run.kept(name, "finding"), PuppetError):
                    run.results[name] = run.results[name]._replace(error=finding)
                else:
                    consume(name, finding)
            results = tuple(run.results[name] for name in sorted(nodes))
    except PuppetError as error:
        return Failure(error)
    except OSError as fault:
        return Failure(PuppetError(f"this cannot be written: {fault.strerror}", Position(str(fault.filename or out))))
    return Success(FleetReport(results, rounds, unsettled, run.tries.total(), time.perf_counter() - started))


@contextlib.contextmanager
def _staging(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """`out` gets only the catalogs of the last round. A node that failed loses the one of an earlier run."""
    for name in names:
        if "/" in name or "\0" in name:
            raise PuppetError(f"the name of the node {name!r} cannot be that of a file")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".partial-") as staged:
        yield Path(staged)
        for file in (f"{name}.json" for name in names):
            if os.path.exists(f"{staged}/{file}"):
                os.replace(f"{staged}/{file}", out / file)
            else:
                (out / file).unlink(missing_ok=True)


class _Run:
    """What is large waits in files; memory holds only each node's result, and the digests of what it was told."""

    def __init__(
        self, job: Job, nodes: Nodes, base: PuppetDBAPI, own: SQLiteStore, scratch: Path, staged: Path | None
    ) -> None:
        self._job, self._nodes, self._scratch, self._staged = job, nodes, scratch, staged
        self._numbers = {name: number for number, name in enumerate(sorted(nodes))}
        self._store = Overlay(base, own, partial(self.facts, self._numbers))
        self._answer = lru_cache(256)(partial(answer_from, self._store))
        self._told: dict[str, Mapping[Question, int]] = {}
        self.results: dict[str, NodeResult] = {}
        self.tries: Counter[str] = Counter()

    def facts(self, names: Iterable[str]) -> Iterator[Command]:
        environment = self._job.portable.compiler.environment
        for name in names:
            try:
                yield facts_command(name, data_of(self._nodes, name).facts_to_store(name), environment)
            except PuppetError as error:
                if error.kind == "store" or (name in self.results and not self.results[name].error):
                    raise

    def kept(self, node: str, part: str) -> Any:
        return pickle.loads((self._scratch / f"{self._numbers[node]}.{part}").read_bytes())

    def settle(self, pool: Pool, max_rounds: int, apart: bool, progress: Progress) -> tuple[int, tuple[str, ...]]:
        """Gives the number of rounds, and the nodes that would need another."""
        stale, rounds = list(self._numbers), 0
        while stale and rounds < max_rounds:
            rounds += 1
            self._round(pool, stale, partial(progress, rounds))
            if any(self._told.values()) and not apart:
                # As in PuppetDB, a node that now fails keeps its last catalog.
                self._store.apply(self.kept(name, "catalog") for name in stale if not self.results[name].error)
                self._answer.cache_clear()
            stale = [name for name in self._numbers if self._is_stale(name)]
        return rounds, tuple(stale)

    def _round(self, pool: Pool, names: list[str], progress: Callable[[int, int], None]) -> None:
        waiting, before, done = deque(names), self.tries.copy(), 0
        for attempt in pool.attempts(waiting, self._task):
            node = attempt.result.node
            told = self._told.get(node, {})
            self._told[node] = {question: told.get(question, 0) for question in attempt.asked}
            self.tries[node] += 1
            if self._is_stale(node):
                if self.tries[node] - before[node] < _MOST_TRIES:
                    waiting.append(node)
                    continue
                error = PuppetError("this node asks the store something else on every compile", kind="limit")
                attempt, self._told[node] = Attempt(NodeResult(node, error)), {}
            self._keep(attempt)
            progress(done := done + 1, len(names))

    def _task(self, node: str) -> Task:
        answers = {question: self._answer(question) for question in self._told.get(node, ())}
        self._told[node] = {question: each.digest_for(node) for question, each in answers.items()}
        known = {question: each.data for question, each in answers.items()}
        return Task(self._job, node, data_of(self._nodes, node), known)

    def _is_stale(self, node: str) -> bool:
        return any(self._answer(question).digest_for(node) != told for question, told in self._told[node].items())

    def _keep(self, attempt: Attempt) -> None:
        node = attempt.result.node
        self.results[node] = attempt.result
        for part, data in (("catalog", attempt.command), ("finding", attempt.finding)):
            if data:
                (self._scratch / f"{self._numbers[node]}.{part}").write_bytes(data)
        if self._staged:
            (path := self._staged / f"{node}.json").unlink(missing_ok=True)
            if attempt.json:
                path.touch(0o600)  # a catalog holds secrets
                path.write_bytes(attempt.json)
