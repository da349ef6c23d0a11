"""The pytest plugin. It loads in every pytest run, so each part is imported only when a test asks for it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from language_puppet.executors.scripted import ScriptedExecutor
    from language_puppet.testing.coverage import Coverage
    from language_puppet.testing.differential import RealPuppet
    from language_puppet.testing.snapshots import Snapshots
    from language_puppet.testing.subject import Subject

_COVERAGE: pytest.StashKey[Coverage] = pytest.StashKey()
_REPORT: pytest.StashKey[list[str]] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("puppet", "testing Puppet code").addoption
    add("--puppet-coverage", action="store_true", help="report the resources and branches that no test covers")
    add("--puppet-coverage-min", type=float, metavar="PERCENT", help="the same, and fail below this")
    add("--puppet-update-snapshots", action="store_true", help="write snapshots instead of comparing them")
    add("--puppet-ruby", metavar="PROGRAM", help="a Ruby that can require 'puppet', for the fixture real_puppet")
    parser.addini("puppet_root", "the module or control repo, if it is not above the tests", "paths")
    parser.addini("puppet_modulepath", "folders of modules", "paths")
    parser.addini("puppet_facts", "a folder of real fact sets", "paths")


def pytest_configure(config: pytest.Config) -> None:
    text = "on_supported_os(*names): run with the `facts` of each system in metadata.json, or of those named"
    config.addinivalue_line("markers", text)
    if config.getoption("puppet_coverage") or config.getoption("puppet_coverage_min") is not None:
        from language_puppet.testing.coverage import Coverage

        config.stash[_COVERAGE] = Coverage()


def _setting(config: pytest.Config, name: str) -> Path | None:
    return next(iter(config.getini(name)), None)


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """A module's fixtures are other people's modules, and often a link back to itself, which pytest would follow."""
    if collection_path.parts[-3:] != ("spec", "fixtures", "modules"):
        return None
    return any((collection_path.parents[2] / mark).exists() for mark in ("metadata.json", "manifests")) or None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if not (marker := metafunc.definition.get_closest_marker("on_supported_os")):
        return
    from language_puppet.errors import PuppetError
    from language_puppet.testing import project, systems

    def parameter(system: systems.System) -> Any:
        try:
            facts = systems.facts_for(system, folder=folder)
        except PuppetError as error:
            if error.position:
                raise
            return pytest.param({}, id=str(system), marks=pytest.mark.skip(reason=f"{error}; set puppet_facts"))
        return pytest.param(facts, id=str(system))

    folder, start = _setting(metafunc.config, "puppet_facts"), metafunc.definition.path
    module = project.nearest(start, "metadata.json") or _setting(metafunc.config, "puppet_root")
    listed = systems.supported_systems(module) if module else []
    unknown = [name for name in marker.args if listed and not any(each.is_among([name]) for each in listed)]
    if unknown or not (listed or marker.args):
        wanted = " or ".join(unknown) or "any operating system"
        pytest.fail(f"{metafunc.definition.nodeid}: no metadata.json above it lists {wanted}", pytrace=False)
    if marker.args:
        listed = [each for each in listed if each.is_among(marker.args)] or [*map(systems.System.named, marker.args)]
    metafunc.parametrize("facts", [parameter(each) for each in listed])


def pytest_runtest_setup(item: pytest.Item) -> None:
    """A property's first example loads the code and starts Ruby, which Hypothesis's usual time limits would fail."""
    test: Any = getattr(item, "function", None)
    own = getattr(test, "_hypothesis_internal_use_settings", None)
    if own and "puppet" in getattr(item, "fixturenames", ()):
        from hypothesis import HealthCheck, settings

        deadline = None if own.deadline == settings.get_profile("default").deadline else own.deadline
        unchecked = {*own.suppress_health_check, HealthCheck.too_slow}
        test._hypothesis_internal_use_settings = settings(own, deadline=deadline, suppress_health_check=unchecked)


@pytest.fixture(scope="session")
def puppet_options() -> dict[str, Any]:
    """More keywords for the compiler. Override this in a conftest.py, with a scope of session or module."""
    return {}


@pytest.fixture(scope="session")
def _puppet_subjects() -> Iterator[list[tuple[Any, Subject]]]:
    subjects: list[tuple[Any, Subject]] = []
    yield subjects
    for _, subject in subjects:
        subject.close()


@pytest.fixture(scope="module")
def puppet(
    request: pytest.FixtureRequest, puppet_options: dict[str, Any], _puppet_subjects: list[tuple[Any, Subject]]
) -> Subject:
    """The module or control repo that the test lies in. Its code is loaded once for the whole run."""
    from language_puppet.testing.project import root_above
    from language_puppet.testing.subject import Subject

    config = request.config
    options = {
        "directory": _setting(config, "puppet_root") or root_above(request.path),
        "modulepath": config.getini("puppet_modulepath") or None,
        "facts_folder": _setting(config, "puppet_facts"),
        **puppet_options,
    }
    if not options["directory"]:
        pytest.fail(f"{request.path} is in no Puppet module or control repo; set puppet_root", pytrace=False)
    if not (subject := next((subject for known, subject in _puppet_subjects if known == options), None)):
        subject = Subject(**options, coverage=config.stash.get(_COVERAGE, None))
        _puppet_subjects.append((options, subject))
    return subject


@pytest.fixture
def catalog_snapshot(request: pytest.FixtureRequest) -> Snapshots:
    """Call it with a catalog, to compare that with the one in snapshots/."""
    from language_puppet.testing.snapshots import Snapshots

    name = ".".join(request.node.nodeid.split("::")[1:]) if request.cls else request.node.name
    return Snapshots(request.path, name, request.config.getoption("puppet_update_snapshots"))


@pytest.fixture(scope="module")
def real_puppet(request: pytest.FixtureRequest, puppet: Subject) -> Iterator[RealPuppet]:
    """Real Puppet, with the modules, the data and the facts of `puppet`."""
    from language_puppet.testing.differential import RealPuppet

    if not (ruby := request.config.getoption("puppet_ruby") or os.environ.get("PUPPET_RUBY")):
        pytest.skip("needs --puppet-ruby or PUPPET_RUBY, a Ruby that can require 'puppet'")
    with RealPuppet(ruby, puppet.compiler, puppet.facts) as real:
        yield real


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """A worker of pytest-xdist hands over its part of the coverage."""
    if coverage := node.config.stash.get(_COVERAGE, None):
        coverage.facts.update(getattr(node, "workeroutput", {}).get("puppet_coverage", ()))


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not (coverage := config.stash.get(_COVERAGE, None)):
        return
    if hasattr(config, "workeroutput"):
        config.workeroutput["puppet_coverage"] = list(coverage.facts)
        return
    lines, share = coverage.report() if coverage.facts else (["no test used the fixture puppet"], 0)
    if share < (least := config.getoption("puppet_coverage_min") or 0):
        lines.append(f"FAILED: the coverage is below {least:g}%")
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
    config.stash[_REPORT] = lines


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if lines := config.stash.get(_REPORT, None):
        terminalreporter.section("Puppet coverage")
        terminalreporter.write_line("\n".join(lines))


@pytest.fixture
def scripted_executor() -> ScriptedExecutor:
    """An executor for `Compiler.run_plan` that records each job, and ends the plan on one that it has no answer for."""
    from language_puppet.executors.scripted import ScriptedExecutor

    return ScriptedExecutor(strict=True)
