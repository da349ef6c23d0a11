"""The pytest plugin, in pytest runs of their own."""

import shutil
import subprocess
import sys

import pytest
from helpers import EXAMPLES

from language_puppet.testing.oracle import write_files

MANIFEST = """class app($level = 1) {
  if $level > 1 { notify { 'high': } }
  case $level { 1: { notify { 'one': } } 2: { } }
  create_resources(notify, { 'made' => { message => $level ? { 3 => 'c', default => Sensitive('hunter2') } } })
}"""
SYSTEMS = """{"operatingsystem_support": [{"operatingsystem": "Debian", "operatingsystemrelease": ["11", "12"]},
    {"operatingsystem": "Rocky", "operatingsystemrelease": ["9"]}, {"operatingsystem": "Plan9"}],
    "name": "a-app", "author": "a", "license": "b", "source": "c", "version": "1.0.0", "dependencies": []}"""


def pytest_in(folder, *options, files=None):
    write_files(folder, files or {})
    line = [sys.executable, "-m", "pytest", "-p", "language_puppet.testing.plugin", "-p", "no:cacheprovider", *options]
    finished = subprocess.run(line, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    return finished.returncode, finished.stdout + finished.stderr


@pytest.fixture
def module(tmp_path):
    write_files(tmp_path / "checkout", {"manifests/init.pp": MANIFEST, "metadata.json": SYSTEMS})
    return tmp_path / "checkout"


def test_the_example_module(tmp_path):
    status, output = pytest_in(shutil.copytree(EXAMPLES / "module", tmp_path / "m"), "--puppet-coverage-min=100")
    assert status == 0 and "12 passed" in output, output


def test_a_run_without_puppet_code_loads_nothing(tmp_path):
    test = "import sys\ndef test_it(): print(sorted(name for name in sys.modules if name[:9] == 'language_'))"
    status, output = pytest_in(tmp_path, "-s", files={"test_it.py": test})
    parts = ["", ".testing", ".testing.plugin", ".version"]
    loaded = [f"language_puppet{part}" for part in parts]
    assert status == 0 and str(loaded) in output


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_coverage(module, options):
    tests = """
def test_one(puppet): puppet.compile_class('app').assert_has('Notify[one]')
def test_three(puppet): puppet.compile_class('app', {'level': 3})
"""
    status, output = pytest_in(
        module, "--puppet-coverage-min=50", *options, files={"tests/functions/test_it.py": tests}
    )
    expected = """
resources: 1 of 3 asserted (33%)
  manifests/init.pp:2: notify { 'high': } is in no assertion
  manifests/init.pp:4: a resource is in no assertion
branches: 6 of 7 taken (85%)
  manifests/init.pp:3: this option is never chosen
FAILED: the coverage is below 50%
"""
    assert status == 1 and expected in output and "2 passed" in output, output


def test_supported_systems(module):
    tests = """import pytest
@pytest.mark.on_supported_os
def test_all(puppet, facts): assert puppet.evaluate('$facts[os][family]', facts=facts) == 'Debian'
@pytest.mark.on_supported_os('RedHat', 'Debian-12')
def test_some(facts): pass
"""
    _, output = pytest_in(module, "-v", "--tb=no", files={"test_it.py": tests})
    results = [line.split("::")[1].split()[:2] for line in output.splitlines() if line.startswith("test_it.py::")]
    assert dict(results) == {
        **dict.fromkeys(["test_all[Debian-11]", "test_all[Debian-12]"], "PASSED"),
        **dict.fromkeys(["test_some[Debian-12]", "test_some[Rocky-9]"], "PASSED"),
        **{"test_all[Rocky-9]": "FAILED", "test_all[Plan9]": "SKIPPED"},
    }
    status, output = pytest_in(module, files={"test_it.py": tests.replace("'RedHat', 'Debian-12'", "'Suse'")})
    assert status == 2 and "no metadata.json above it lists Suse" in output


def test_snapshots(module):
    tests = """import pytest
@pytest.mark.parametrize('name', ['a/b', 'a b'])
def test_it(puppet, catalog_snapshot, name):
    catalog_snapshot(puppet.compile_class('app'))
    catalog_snapshot(puppet.compile_code(f'notify {{ "{name}": }}'))
"""
    status, output = pytest_in(module, files={"test_it.py": tests})
    assert status == 1 and "there is no snapshot" in output
    assert pytest_in(module, "--puppet-update-snapshots")[0] == 0
    kept = list(module.glob("snapshots/test_it/*"))
    assert len(kept) == 4 and not any("hunter2" in path.read_text() for path in kept)
    for path in kept:  # as a checkout on Windows has them
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert pytest_in(module, files={"manifests/init.pp": f"# moved down\n{MANIFEST}"})[0] == 0
    status, output = pytest_in(module, files={"manifests/init.pp": MANIFEST.replace("'one':", "'one': message => 1")})
    assert status == 1 and "+  message => 1" in output


def test_a_module_in_a_control_repo_and_options(tmp_path):
    files = {
        "environment.conf": "modulepath = site:modules",
        "modules/lib/manifests/init.pp": "class lib { if true { notify { pick(undef, lib): } } }",
        "site/role/manifests/a.pp": "class role::a { include lib }",
        "conftest.py": "import pytest\n@pytest.fixture(scope='session')\ndef puppet_options(): return {'stdlib': True}",
        "site/role/tests/test_it.py": "def test_it(puppet): puppet.compile_class('role::a').assert_has('Notify[lib]')",
    }
    status, output = pytest_in(tmp_path, "--puppet-coverage", files=files)
    assert status == 0 and "branches: 0 of 0" in output, output


def test_tests_kept_apart_from_the_code(tmp_path, module):
    test = "def test_it(puppet): puppet.compile_class('app', pre='include lib', facts='Plan9-4')"
    status, output = pytest_in(tmp_path / "qa", files={"test_it.py": test})
    assert status == 1 and "set puppet_root" in output
    files = {
        "pytest.ini": "[pytest]\npuppet_root = ../checkout\npuppet_modulepath = vendor\npuppet_facts = sets",
        "vendor/lib/manifests/init.pp": "class lib {}",
        "sets/a.yaml": "os: {name: Plan9, release: {major: '4'}}",
    }
    assert pytest_in(tmp_path / "qa", files=files)[0] == 0


def test_a_slow_first_example_does_not_fail_a_property(module):
    tests = """import time
from hypothesis import given, strategies
pauses = [0.4]
@given(strategies.booleans())
def test_it(puppet, flag): time.sleep(pauses.pop() if pauses else 0)
"""
    assert pytest_in(module, "--hypothesis-profile=default", files={"test_it.py": tests})[0] == 0
    assert (
        pytest_in(module, "--hypothesis-profile=default", files={"test_it.py": tests.replace("puppet, ", "")})[0] == 1
    )


@pytest.mark.needs("$PUPPET_RUBY")
def test_the_fixture_for_real_puppet(module):
    tests = (
        "def test_it(real_puppet): assert real_puppet.compare('include app').puppets['catalog']['classes'][1] == 'app'"
    )
    status, output = pytest_in(module, files={"test_it.py": tests})
    assert status == 0 and "1 passed" in output, output


def test_the_link_that_rspec_puppet_leaves_is_not_followed(module):
    (module / "spec/fixtures/modules").mkdir(parents=True)
    (module / "spec/fixtures/modules/app").symlink_to(module)
    status, output = pytest_in(module, files={"tests/test_it.py": "def test_it(puppet): puppet.compile_class('app')"})
    assert status == 0 and "collected 1 item\n" in output, output


def test_a_misspelled_system_beside_a_right_one(module):
    tests = "import pytest\n@pytest.mark.on_supported_os('Debian', 'Roky')\ndef test_it(facts): pass"
    status, output = pytest_in(module, files={"test_it.py": tests})
    assert status == 2 and "no metadata.json above it lists Roky" in output, output


def test_a_plan_of_a_bolt_project(tmp_path):
    tests = """import pytest, language_puppet
def test_it(puppet, scripted_executor):
    with pytest.raises(language_puppet.PuppetError, match='uptime'):
        puppet.run_plan('ops::up', {'targets': 'web'}, scripted_executor)
    scripted_executor.on('command', 'uptime', stdout='long')
    assert puppet.run_plan('ops::up', {'targets': 'web'}, scripted_executor) == ['long']
"""
    plan = "plan ops::up(TargetSpec $targets) { return run_command('uptime', $targets).map |$r| { $r['stdout'] } }"
    files = {"bolt-project.yaml": "name: ops", "plans/up.pp": plan, "tests/test_it.py": tests}
    status, output = pytest_in(tmp_path, files=files)
    assert status == 0, output


@pytest.mark.needs("$PUPPET_RUBY")
def test_real_puppet_has_the_facts_of_the_module(module):
    tests = """def test_it(real_puppet):
    found = [real_puppet.compare('notice($os[name])', **more) for more in ({}, {'facts': 'Rocky-9'})]
    assert [(each.differences, each.puppets['logs'][0][1]) for each in found] == [([], 'Debian'), ([], 'Rocky')]
"""
    status, output = pytest_in(module, files={"test_it.py": tests})
    assert status == 0 and "1 passed" in output, output
