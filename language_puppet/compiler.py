"""Builds an `InterpreterReader` from an environment, and runs the interpreter with it."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from returns.result import Failure, Result

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.native import PuppetTypeMethods
from language_puppet.environment.cache import DiskCache
from language_puppet.environment.facts import as_classes, as_facts, trusted_facts
from language_puppet.environment.files import DiskFiles, MemoryFiles
from language_puppet.environment.kept import kept
from language_puppet.environment.layout import read_layout
from language_puppet.environment.loader import Loader, OwnCode
from language_puppet.environment.parts import with_parts
from language_puppet.environment.programs import run_program
from language_puppet.environment.stats import Stats
from language_puppet.errors import PuppetError, unsupported
from language_puppet.hiera.search import Hiera
from language_puppet.interpreter.monad import InterpreterMonad, Run
from language_puppet.interpreter.phases import compile_catalog
from language_puppet.interpreter.reader import ExportedStore, InterpreterReader, NodeInformation
from language_puppet.interpreter.state import InterpreterState
from language_puppet.interpreter.tracing import traced
from language_puppet.limits import working_room
from language_puppet.puppetdb import MemoryStore, PuppetDBAPI
from language_puppet.ruby.bridge import Bridge
from language_puppet.ruby.worker import Worker
from language_puppet.syntax import ast
from language_puppet.syntax.source import GIVEN_CODE, Source
from language_puppet.values.model import Hash, from_python
lazy from language_puppet.functions.plans.executor import Project
lazy from language_puppet.functions.plans.running import start_plan
lazy from language_puppet.functions.plans.state import PlanState
lazy from language_puppet.plans import PlanExecutor
lazy from language_puppet.plans.loaders import ApplyLoader, PlanLoader
lazy from language_puppet.plans.project import with_project

Folder = str | os.PathLike[str]
_MOST_VARIANTS = 8  # each may hold a Ruby process
_MEMORY_ROOT = "/<memory>"


class Compiler:
    """One environment. Code is loaded on demand and kept; nothing else passes from one compile to the next.

    `ruby` is the program that runs modules' Ruby, or False to forbid Ruby and `generate()`. `stdlib=True` provides
    stdlib's functions without the module. `cache=False` keeps nothing on disk. `store` is what `<<| |>>` and
    `puppetdb_query` read. `modules` are more of them, as a folder for each name. `types`, `definitions` and
    `statements` are those of `OwnCode`, and `parts` are the keywords of `with_parts`.

    Threads may share a compiler, and take turns. `Compiler(**compiler.recipe)` makes a like one without the store.
    """

    def __init__(
        self,
        directory: Folder,
        modulepath: Sequence[Folder] | None = None,
        settings: Mapping[str, Any] | None = None,
        server_facts: Mapping[str, Any] | None = None,
        *,
        environment: str = "production",
        ruby: str | bool = True,
        ruby_timeout: float = 60,
        stdlib: bool = False,
        cache: bool = True,
        store: PuppetDBAPI | None = None,
        modules: Mapping[str, Folder] | None = None,
        types: Sequence[PuppetTypeMethods] = (),
        definitions: str | Sequence[Source] = (),
        statements: Callable[[str, str], str | None] | None = None,
        files: DiskFiles | None = None,
        loader_class: type[Loader] = Loader,
        **parts: Any,
    ) -> None:
        self.recipe = {
            name: value for name, value in locals().items() if name not in ("self", "store", "parts")
        } | parts
        self.stats = Stats()
        definitions = (Source(GIVEN_CODE, definitions),) if isinstance(definitions, str) else tuple(definitions)
        self._with_more: dict[tuple[Source, ...], Compiler] = {}
        self.store = store or MemoryStore()
        files, disk_cache = files or DiskFiles(), DiskCache(cache)
        folders = None if modulepath is None else [os.path.abspath(folder) for folder in modulepath]
        directory = os.path.abspath(directory)
        more = {name: os.path.abspath(at) for name, at in (modules or {}).items()}
        self.recipe |= {"directory": directory, "modulepath": folders, "modules": more, "definitions": definitions}
        self.layout = layout = read_layout(files, directory, environment, folders, settings or {}, more)
        self.environment = environment
        self._server_facts = from_python({"serverversion": "8.10.0", **(server_facts or {})})
        self._allows_programs = ruby is not False
        self._seconds = ruby_timeout
        self._lock = threading.RLock()
        self._worker = Worker(
            ruby,
            lambda: [f"{root}/lib" for root in layout.modules.values() if files.is_folder(f"{root}/lib")],
            ruby_timeout,
            self._is_literal,
        )
        bridge = Bridge(self._worker, files, disk_cache)
        own = OwnCode(stdlib, tuple(types), definitions, statements)
        self._loader = loader = loader_class(layout, files, disk_cache, bridge, own, self.stats)
        plain = InterpreterReader(
            node=NodeInformation(""),
            settings=layout.settings,
            program=loader.program,
            get_statement=loader.statement,
            native_types=loader.native_type,
            data_types=loader.data_type,
            external_functions=loader.function,
            known_names=loader.known_names,
            module_path=layout.modules.get,
            files=files,
            epp_template=loader.epp_template,
            compute_template=bridge.render,
            hiera_query=Hiera(loader.hiera_config, loader.data_file),
            pdb_api=self.store,
            generate=kept(self._generate, 0),
            now=0,
            timed=self.stats.timed,
        )
        self._reader = with_parts(plain, **parts)

    @classmethod
    def from_files(cls, files: Mapping[str, str | bytes], **options: Any) -> Self:
        """An environment in memory: each key is a path within it, such as "manifests/site.pp"."""
        options.setdefault("cache", False)
        return cls(_MEMORY_ROOT, files=MemoryFiles(_MEMORY_ROOT, files), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the Ruby workers, if there are any."""
        self._worker.close()
        for each in (*vars(self).get("_for_plans", ()), *self._with_more.values()):
            each.close()

    def with_definitions(self, *sources: Source) -> Compiler:
        """A compiler that also has what these define. Loaded code remembers what names mean, so it is another one."""
        if not sources:
            return self
        with self._lock:
            recipe: dict[str, Any] = self.recipe | {"definitions": (*self.recipe["definitions"], *sources)}
            latest = (
                self._with_more.pop(sources) if sources in self._with_more else Compiler(**recipe, store=self.store)
            )
            self._with_more[sources] = latest
            if len(self._with_more) > _MOST_VARIANTS:
                self._with_more.pop(next(iter(self._with_more))).close()
            return latest

    def get_catalog(
        self, node: str, facts: Mapping[str, Any] | None = None, **node_data: Any
    ) -> Result[Compiled, PuppetError]:
        """Takes the keywords of `reader`."""
        return self.run(node, facts, **node_data).result

    def run(self, node: str, facts: Mapping[str, Any] | None = None, **node_data: Any) -> Run[Compiled]:
        """As `get_catalog`, with the last state and the log."""
        try:
            reader = self.reader(node, facts, **node_data)
        except PuppetError as error:
            return Run(Failure(error), InterpreterState(), ())
        return self.compile(reader)

    def compile(self, reader: InterpreterReader) -> Run[Compiled]:
        with self._lock, working_room():
            self._worker.expect(reader.node)
            return self.stats.timed(
                "catalog", reader.node.name, self.perform, compile_catalog(), reader, InterpreterState()
            )

    def run_plan(
        self, name: str, params: Mapping[str, Any] | None, executor: PlanExecutor, *, targets: Any = None
    ) -> Result[Any, PuppetError]:
        """What the plan returns. `targets` goes to its parameter `$targets` or `$nodes`."""
        return self.plan_run(name, params, executor, targets=targets).result

    def plan_run(
        self, name: str, params: Mapping[str, Any] | None, executor: PlanExecutor, *, targets: Any = None
    ) -> Run[Any]:
        """As `run_plan`, with the last state and the log."""
        with self._lock:
            try:
                plans, blocks = self._for_plans
            except PuppetError as error:
                return Run(Failure(error), InterpreterState(), ())
            project = Project(self.layout.directory, plans.layout.modules, plans._loader.files, self._allows_programs)
            start = PlanState(project, blocks.reader("", store=self.store), executor.inventory)
            reader = plans.reader("localhost", store=self.store)._replace(plan_executor=executor)
            return self.perform(start_plan(start, name, params or {}, targets), reader, InterpreterState())

    @cached_property
    def _for_plans(self) -> tuple[Compiler, Compiler]:
        """One for plans, and one for their apply blocks, which are as lenient as Bolt's."""
        recipe = with_project(self.recipe)
        del recipe["loader_class"]
        given = recipe.pop("settings") or {}
        return (
            Compiler(**recipe, settings={"tasks": True, **given}, loader_class=PlanLoader),
            Compiler(
                **recipe, settings={"strict": "warning", "strict_variables": False, **given}, loader_class=ApplyLoader
            ),
        )

    def perform(self, action: InterpreterMonad[Any], reader: InterpreterReader, state: InterpreterState) -> Run[Any]:
        """Runs any action. A fault of our own becomes an error of kind "internal"."""
        with self._lock:
            try:
                return action.run(reader, state)
            except TimeoutError:
                raise
            except Exception as fault:
                error = PuppetError(f"a fault in language_puppet itself: {fault!r}", kind="internal")
                error.__cause__ = fault
                return Run(Failure(error), state, ())

    def reader(
        self,
        node: str,
        facts: Mapping[str, Any] | None = None,
        *,
        trusted: Mapping[str, Any] | None = None,
        classes: Iterable[str] | Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        store: ExportedStore | None = None,
        now: int | None = None,
        trace: bool = False,
        **parts: Any,
    ) -> InterpreterReader:
        """`trusted` adds to `$trusted`. `classes` and `parameters` are what a node classifier would give.

        `store` stands in for the compiler's own, and `now`, in nanoseconds since 1970, for the time. With `trace`, the
        state keeps a trace. `parts` are the keywords of `with_parts`, for this compile alone.
        """
        known = as_facts(facts or {}), trusted_facts(node, trusted), self._server_facts
        classified = as_classes(classes), from_python(parameters or Hash({}))
        information = NodeInformation(node, self.environment, *known, *classified)
        moment = time.time_ns() if now is None else now
        reader = with_parts(self._reader._replace(node=information, pdb_api=store or self.store, now=moment), **parts)
        return traced(reader) if trace else reader

    def _generate(self, command: Sequence[str]) -> str:
        if not self._allows_programs:
            raise unsupported("running other programs is forbidden here, so generate()")
        return run_program(command, seconds=self._seconds)

    def _is_literal(self, text: str) -> bool:
        return any(node[0] is text for node in ast.walk(*self._loader.trees))


def compile_source(
    text: str, facts: Mapping[str, Any] | None = None, node: str = "localhost", **options: Any
) -> Result[Compiled, PuppetError]:
    """Compiles one manifest. The options are those of `Compiler`."""
    with Compiler.from_files({"manifests/site.pp": text}, **options) as compiler:
        return compiler.get_catalog(node, facts)
