"""One compile of one node, wherever an executor runs it."""

import json
import os
import pickle
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from returns.result import Failure

from language_puppet.catalog.wire import WireCatalog
from language_puppet.compiler import Compiler
from language_puppet.environment.facts import NodeData, classify
from language_puppet.errors import PuppetError
from language_puppet.fleet.questions import Answers, Question
from language_puppet.fleet.report import NodeResult
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.puppetdb.commands import catalog_command

Examiner = Callable[[Compiler, InterpreterReader, Run[Any]], Any]
_MOST_COMPILERS = 4
_compilers: dict[bytes, Compiler] = {}
_lock = threading.Lock()


class Portable:
    """A compiler that is made once in each process that uses it, and then keeps its loaded code there.

    Unpickling does not make it: Dask's scheduler unpickles every task too, and need not have the environment.
    """

    def __init__(self, compiler: Compiler) -> None:
        self._own: Compiler | None = compiler
        self._recipe, self._token = compiler.recipe, os.urandom(16)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_own": None}

    @property
    def compiler(self) -> Compiler:
        if self._own:
            return self._own
        with _lock:
            _compilers[self._token] = latest = _compilers.pop(self._token, None) or Compiler(**self._recipe)
            if len(_compilers) > _MOST_COMPILERS:
                del _compilers[next(iter(_compilers))]
            return latest


class Job(NamedTuple):
    """What is the same for every node of a run."""

    portable: Portable
    now: int
    classifier: str | None
    wants_json: bool
    examine: Examiner | None
    only: str | None
    options: Mapping[str, Any]


class Task(NamedTuple):
    """`is_alone` marks a second try, which Dask must not take for the first and answer from memory."""

    job: Job
    node: str
    data: NodeData
    answers: Mapping[Question, bytes]
    is_alone: bool = False


class Attempt(NamedTuple):
    """The large parts are bytes, which cost the coordinating process next to nothing."""

    result: NodeResult
    asked: tuple[Question, ...] = ()
    command: bytes = b""
    json: bytes = b""
    finding: bytes = b""


def attempt(task: Task) -> Attempt:
    job, started, store = task.job, time.perf_counter(), Answers(task.answers)
    try:
        compiler = job.portable.compiler
        given = task.data.read() | (classify(job.classifier, task.node)._asdict() if job.classifier else {})
        reader = compiler.reader(task.node, **given, store=store, now=job.now, **job.options)
        run = compiler.compile(reader)
        logs = tuple(entry for entry in run.logs if entry.level not in ("debug", "info", "notice"))
        if isinstance(run.result, Failure):
            return Attempt(NodeResult(task.node, run.result.failure(), logs=logs), tuple(store.asked))
        compiled = run.result.unwrap()
        command = pickle.dumps(catalog_command(WireCatalog.of(compiled)))
        text = (json.dumps(compiled.to_data(), ensure_ascii=False) + "\n").encode() if job.wants_json else b""
    except PuppetError as error:
        return Attempt(NodeResult(task.node, error), tuple(store.asked))
    finding = _finding(job.examine, compiler, reader, run) if job.examine and job.only in (None, task.node) else b""
    result = NodeResult(task.node, None, len(compiled.catalog), len(compiled.exported), logs)
    return Attempt(result._replace(seconds=time.perf_counter() - started), tuple(store.asked), command, text, finding)


def _finding(examine: Examiner, compiler: Compiler, reader: InterpreterReader, run: Run[Any]) -> bytes:
    """An error here is not the catalog's, whose exports the other nodes must still get."""
    try:
        return pickle.dumps(examine(compiler, reader, run))
    except PuppetError as error:
        return pickle.dumps(error)
