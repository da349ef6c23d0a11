"""Compiling the same code with a real Puppet and with language_puppet, and comparing all of the two answers."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

lazy from hypothesis.strategies import SearchStrategy

from language_puppet.compiler import Compiler, Folder
from language_puppet.environment.layout import Layout
from language_puppet.testing import oracle, project, systems
from language_puppet.testing.values import to_python
from language_puppet.values.model import from_python
lazy from language_puppet.testing.search import Search

Case = str | dict[str, Any]  # a site.pp; or `files`, and any of `node`, `facts` and `settings`
_OWN_TO_A_CASE = ("manifests", "modules", "site", "environment.conf")


class Comparison(NamedTuple):
    case: dict[str, Any]
    puppets: dict[str, Any]
    ours: dict[str, Any]
    differences: list[str]
    complaint: str  # Puppet's own words, if it refuses

    def __str__(self) -> str:
        files = [f"--- {name}\n{text}" for name, text in self.case["files"].items()]
        said = [f"Puppet says: {self.complaint}"] if self.complaint else []
        return "\n".join([*(self.differences or ["both give the same answer"]), *said, *files])


def _facts(given: Any, node: str) -> Mapping[str, Any]:
    return systems.facts_for(given, node) if isinstance(given, str) else given or {}


class RealPuppet:
    """`ruby` can `require 'puppet'`. Every case also gets the modules, the settings and the data of `compiler`.

    `facts` is given a case's facts, which may be None or a system's name, and its node, and returns the real ones.
    """

    def __init__(
        self, ruby: Folder, compiler: Compiler | None = None, facts: Callable[[Any, str], Mapping[str, Any]] = _facts
    ) -> None:
        self._compiler = compiler
        self._facts = facts
        self._puppet = oracle.Puppet(ruby)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._puppet.__exit__()

    def compare(self, case: Case, site: bool = True, **more: Any) -> Comparison:
        """`more` are a case's `node`, `facts` and `settings`. With `site`, text runs after the top-level code."""
        if isinstance(case, str):
            first = project.site_code(self._compiler.layout) if self._compiler and site else ""
            case = {"files": ({"manifests/main.pp": first} if first else {}) | {"manifests/site.pp": case}}
        whole = case | more
        options = {name: self._compiler.recipe[name] for name in ("ruby", "ruby_timeout")} if self._compiler else {}
        with self._laid_out(whole) as request, oracle.open_compiler(request, cache=False, **options) as compiler:
            puppets, ours = self._puppet.timed(request)[0], oracle.our_answer(compiler, request)
        return Comparison(whole, puppets, ours, oracle.differences(puppets, ours), self._puppet.complaint)

    def assert_agrees(self, case: Case, **more: Any) -> None:
        """Under `@given`, Hypothesis shrinks a case that fails this."""
        __tracebackhide__ = True
        if (comparison := self.compare(case, **more)).differences:
            raise AssertionError(f"real Puppet disagrees: {comparison}")

    def find_disagreement(self, cases: SearchStrategy[Any], examples: int = 100, seed: int = 0) -> Comparison | None:
        """The smallest case that Hypothesis can make of the first on which the two disagree."""
        search = Search(cases, lambda case: bool(self.compare(case).differences) or None, examples, seed)
        return next(map(self.compare, search), None)

    @contextlib.contextmanager
    def _laid_out(self, case: dict[str, Any]) -> Iterator[dict[str, Any]]:
        facts = to_python(from_python(self._facts(case.get("facts"), case.get("node", systems.NODE))))
        case = {"node": systems.node_name(facts)} | case | {"facts": facts}
        with tempfile.TemporaryDirectory() as scratch:
            if self._compiler:
                case["settings"] = {**(self._compiler.recipe["settings"] or {}), **case.get("settings", {})}
                case["directory"] = _environment(Path(scratch), self._compiler.layout, case.pop("files"))
            with oracle.laid_out(case) as request:
                yield request


def _environment(scratch: Path, layout: Layout, files: Mapping[str, str]) -> Path:
    """A folder of `files`, with links to the code and the data, and to what lies around them if Hiera looks there."""
    own = Path(layout.directory)
    hiera = own / "hiera.yaml"
    above = own.parents[: hiera.read_bytes().count(b"..") if hiera.is_file() else 0]
    folder = scratch / own.relative_to(above[-1]) if above else scratch
    (folder / "modules").mkdir(parents=True)
    oracle.write_files(folder, files)
    links = {folder / "modules" / name: Path(each) for name, each in layout.modules.items()}
    if not project.is_lone_module(layout):
        links |= {folder / each.name: each for each in own.glob("*") if each.name not in _OWN_TO_A_CASE}
    if layout.modulepath[:1] == (str(own / "site"),):  # Hiera may read from there
        links[folder / "site"] = own / "site"
    for real, copy in zip(above, folder.parents, strict=False):
        links |= {copy / each.name: each for each in real.glob("*")}
    for link in (link for link in links if not link.exists()):
        link.symlink_to(links[link])
    return folder
