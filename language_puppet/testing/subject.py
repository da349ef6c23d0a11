"""The code under test: compiles a class, a define, a node or a snippet of it, and calls its functions."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self
lazy from annotationlib import Format

from returns.pipeline import is_successful

from language_puppet.compiler import Compiler, Folder
from language_puppet.environment.parts import with_parts
from language_puppet.errors import Position, PuppetError, did_you_mean
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.definitions import definitions_in
from language_puppet.interpreter.monad import Do, InterpreterMonad, Run, Stepped, answer, do, pure
from language_puppet.interpreter.phases import compile_catalog, run_phases
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import parse_type
from language_puppet.puppetdb import MemoryStore, WireCatalog
from language_puppet.research.actions import add_resource, evaluate_classes, evaluate_code
from language_puppet.syntax.parser import parse_manifest
from language_puppet.syntax.source import GIVEN_CODE, Source
from language_puppet.testing import project, systems
from language_puppet.testing.assertions import Catalog, Compile
from language_puppet.testing.coverage import Coverage
from language_puppet.testing.values import to_python
from language_puppet.values.model import Value, from_python
lazy from language_puppet.plans import PlanExecutor

DECLARED_AT = Position("<test>")
_OTHER_NODE = "other.example.com"
FactsOrSystem = str | systems.System | Mapping[str, Any] | None
Action = InterpreterMonad[Any]


class Subject:
    """A module or a control repo. `options` are the keywords of `Compiler`.

    A compile that Puppet would refuse raises `PuppetError`. One whose answer we cannot tell raises
    `NotImplementedError`, so that no test takes it for a refusal.
    """

    def __init__(
        self,
        directory: Folder,
        modulepath: Sequence[Folder] | None = None,
        *,
        facts_folder: Folder | None = None,
        coverage: Coverage | None = None,
        opener: Callable[..., Compiler] = Compiler,
        **options: Any,
    ) -> None:
        self.root = Path(os.path.abspath(directory))
        placed = project.placement(self.root, modulepath)
        modules = {**options.pop("modules", {}), **placed.pop("modules", {})}
        self.compiler = opener(**placed, modules=modules, **options)
        self.system = systems.usual_system(self.root)
        self._facts_folder = Path(facts_folder) if facts_folder else None
        self._coverage = coverage
        self._known_facts = lru_cache(64)(lambda system, node: from_python(self.facts(system, node=node)))
        self._external_facts = cache(self._read_external_facts)
        if coverage:
            coverage.watch(project.own_manifests(self.root, self.compiler.layout))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.compiler.close()

    def facts(self, given: FactsOrSystem = None, node: str = systems.NODE) -> systems.Facts:
        """Those given, or those of a system by its name, with the ones in the modules' facts.d.

        Facts that still have the stand-in name, as those of `on_supported_os` do, get the name of `node`.
        """
        if not isinstance(given, Mapping):
            given = systems.facts_for(given or self.system, node, folder=self._facts_folder)
        elif node != systems.NODE and given.get("clientcert") == given.get("fqdn") == systems.NODE:
            given = systems.with_facts(given, {"domain": None, "networking.domain": None} | systems.names_of(node))
        return {**self._external_facts(), **given}

    def compile_class(self, name: str, parameters: Mapping[str, Any] | None = None, **setting: Any) -> Catalog:
        """`setting` is the keywords of `run`, here and below."""
        __tracebackhide__ = True
        declared = add_resource("class", name, parameters) if parameters else evaluate_classes([name])
        return self._compile(declared, **setting)

    def compile_define(
        self, type_name: str, title: str, parameters: Mapping[str, Any] | None = None, **setting: Any
    ) -> Catalog:
        __tracebackhide__ = True
        return self._compile(add_resource(type_name, title, parameters), **setting)

    def compile_node(self, node: str, **setting: Any) -> Catalog:
        __tracebackhide__ = True
        return self._compile(pure(None), node=node, with_node=True, **setting)

    def compile_code(self, code: str, **setting: Any) -> Catalog:
        __tracebackhide__ = True
        return self._compile(code, **setting)

    def call(self, function: str, *arguments: Any, block: Callable[..., Any] | None = None, **setting: Any) -> Any:
        """`block` stands for the lambda."""
        __tracebackhide__ = True
        site = Call(DECLARED_AT, block and _Block.of(block))
        called = call_function(function, site, from_python(arguments))
        return to_python(_value(self.run(called, finish=False, **setting).run))

    def evaluate(self, code: str, **setting: Any) -> Any:
        """The value of the last expression."""
        __tracebackhide__ = True
        return to_python(_value(self.run(code, finish=False, **setting).run))

    def run_plan(self, name: str, parameters: Mapping[str, Any] | None, executor: PlanExecutor) -> Any:
        """What the plan returns."""
        __tracebackhide__ = True
        return to_python(_value(self.compiler.plan_run(name, parameters, executor)))

    def accepts(self, data_type: str, value: Any) -> bool:
        return resolved_type(data_type, self.compiler).accepts(from_python(value))

    def run(
        self,
        body: str | Action,
        *,
        node: str | None = None,
        facts: FactsOrSystem = None,
        more_facts: Mapping[str, Any] | None = None,
        pre: str | Sequence[str] = "",
        post: str | Sequence[str] = "",
        exported: str | Sequence[Catalog] = (),
        node_parameters: Mapping[str, Any] | None = None,
        site: bool = True,
        with_node: bool = False,
        finish: bool = True,
        **node_data: Any,
    ) -> Compile:
        """Runs the main manifest, `pre`, `body` and `post`. `node_data` are the keywords of `Compiler.reader`."""
        _check_keywords(node_data)
        node_data.setdefault("parameters", node_parameters)
        if exported:
            if "store" in node_data:
                raise TypeError("give exported or store, not both")
            node_data["store"] = self._store_of(exported, facts)
        pre, post = (each if isinstance(each, str) else "\n".join(each) for each in (pre, post))
        name = node or systems.NODE
        known = self.facts(facts, name) if isinstance(facts, Mapping) else self._known_facts(facts, name)
        known = systems.with_facts(known, more_facts) if more_facts else known
        parts = {"<pre>": pre, GIVEN_CODE: body, "<post>": post}
        sources = [Source(file, text) for file, text in parts.items() if isinstance(text, str) and text]
        compiler = self.compiler.with_definitions(*filter(_defined_kinds, sources))
        steps = [
            part if not isinstance(part, str) else evaluate_code(part, file) if part else pure(None)
            for file, part in parts.items()
        ]
        with_node = with_node or any("node" in _defined_kinds(each) for each in sources)
        whole = _in_order(site, steps, with_node, finish)
        reader = compiler.reader(
            node or systems.node_name(known), known, **{"trace": bool(self._coverage), **node_data}
        )
        perform = partial(compiler.perform, whole, reader, InterpreterState())
        finished = self.compiler.stats.timed("catalog", reader.node.name, perform) if finish else perform()
        if self._coverage:
            self._coverage.note_run(finished)
        return Compile(compiler, reader, finished)

    def _compile(self, body: str | Action, **setting: Any) -> Catalog:
        __tracebackhide__ = True
        finished = self.run(body, **setting)
        _value(finished.run)
        return Catalog(finished, self._coverage)

    def _store_of(self, exported: str | Sequence[Catalog], facts: FactsOrSystem) -> MemoryStore:
        if isinstance(exported, str):
            exported = [self.compile_code(exported, node=_OTHER_NODE, facts=facts, site=False)]
        store = MemoryStore()
        for catalog in exported:
            answer(store.replace_catalog(WireCatalog.of(catalog.compiled)))
        answer(store.commit())
        return store

    def _read_external_facts(self) -> systems.Facts:
        found = [systems.external_facts(Path(folder)) for folder in self.compiler.layout.modules.values()]
        return {name: value for each in found for name, value in each.items()}


def resolved_type(text: str, compiler: Compiler | None = None) -> DataType:
    """A type from its source, in which every name must be known."""
    data_types = (compiler or _no_code()).reader(systems.NODE).data_types

    def resolve(name: str) -> DataType:
        if found := answer(data_types(name)):
            return found
        raise PuppetError(f"'{text}' names the unknown type '{name}'")

    return parse_type(text, resolve)


@cache
def _no_code() -> Compiler:
    return Compiler.from_files({})


@cache
def _keywords() -> list[str]:
    parameters = [each for takes in (Subject.run, Compiler.reader, with_parts) for each in _parameters(takes)]
    return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())


def _check_keywords(given: Mapping[str, Any]) -> None:
    for name in sorted(given.keys() - _keywords()):
        if name in (each.name for each in _parameters(Compiler)):
            raise TypeError(f"'{name}' is for all compiles: return it from the fixture puppet_options")
        raise TypeError(f"there is no keyword '{name}'{did_you_mean(name, _keywords())}")


def _value(run: Run[Any]) -> Any:
    __tracebackhide__ = True
    if is_successful(result := run.result):
        return result.unwrap()
    error = result.failure()
    if error.kind in ("unsupported", "internal"):
        raise NotImplementedError(str(error)) from error
    for frame in error.stack:
        error.add_note(f"  in {frame}")
    raise error.with_traceback(None)


@lru_cache(256)
def _defined_kinds(source: Source) -> frozenset[str]:
    tree = parse_manifest(source.text, source.file, strict=False)
    return frozenset(each.kind for each in definitions_in(tree.body, source, ""))


@do
def _in_order(site: bool, parts: Sequence[Action], with_node: bool, finish: bool) -> Do[Any]:
    yield from run_phases(["top scope", "main"] if site else ["top scope"])
    values = []
    for part in parts:
        values.append((yield from part.placed(DECLARED_AT)))
    return (yield from compile_catalog("main" if with_node else "node")) if finish else values[1]


class _Block(NamedTuple):
    function: Callable[..., Any]
    fewest: int
    most: float

    @staticmethod
    def of(function: Callable[..., Any]) -> Any:
        parameters = _parameters(function)
        fixed = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
        most = len(fixed) if len(fixed) == len(parameters) else float("inf")
        return _Block(function, sum(each.default is each.empty for each in fixed), most)

    def run(self, _: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]) -> Stepped:
        return from_python(self.function(*to_python(tuple(arguments)))), state

    def __call__(self, *arguments: Value) -> InterpreterMonad[Value]:
        return InterpreterMonad(lambda reader, state: self.run(reader, state, arguments))
