"""`language-puppet fuzz`."""

import json
import os
import sys

import pytest
from helpers import EXAMPLES, command

from language_puppet.testing.oracle import write_files

FILES = {
    "manifests/site.pp": "$zone = 'z'\nnode default { fail('not a node') }",
    "hiera.yaml": "version: 5\nhierarchy: [{name: common, path: common.yaml}]",
    "data/common.yaml": "app::owner: me",
    "modules/app/manifests/init.pp": """class app(String $owner, String $mode = 'alone',
          Array[Integer[0, 9]] $peers = [1], Boolean $tls = false, Enum[a, b] $unused = a) {
        notice($::zone)
        if $tls { fail('no TLS yet') }
        if $mode == 'cluster' { notice($peers[0] + 1) }
      }""",
    "modules/app/manifests/sound.pp": "define app::sound(Integer[0, 3] $n) { if $n == 2 { fail('not 2') } }",
    "modules/app/manifests/odd.pp": "class app::odd(Boolean $odd = false) { if $odd { annotate(1, 2) } }",
    "modules/app/manifests/long.pp": "class app::long(Optional[String[10000]] $text = undef) { }",
    "modules/app/manifests/never.pp": "class app::never(Hash[Enum[a], Integer, 2] $pair) { }",
    "modules/app/manifests/picky.pp": "class app::picky { unless $kernel == 'FreeBSD' { fail($kernel) } }",
}


@pytest.fixture
def fuzz(tmp_path):
    write_files(tmp_path / "repo", FILES)
    return lambda *arguments: command("fuzz", ".", *arguments, cwd=tmp_path / "repo")


def test_the_planted_bug_of_the_example(tmp_path):
    finished = command("fuzz", EXAMPLES / "module", "balancer", cwd=tmp_path)
    faults, deliberate = finished.stdout.split("# The code refuses these with fail()")
    assert "class { 'balancer':\n  backends => {'a' => 0},\n}\nerror: division by zero" in faults
    assert "port => 443" in deliberate and "1 fault; " in deliberate
    assert finished.returncode == 1 and not (tmp_path / ".hypothesis").exists()


@pytest.mark.needs("$PUPPET_RUBY")
def test_a_fault_that_takes_two_parameters_is_confirmed(fuzz):
    finished = fuzz("app", "--format=json", "--examples=2500", "--confirm", os.environ["PUPPET_RUBY"])
    findings = json.loads(finished.stdout)["findings"]
    assert [(each["kind"], each["error"]["line"], each["confirmed"]) for each in findings] == [
        ("deliberate", 4, True),
        ("fault", 5, True),
    ]
    assert sorted(findings[1]["code"].splitlines()[1:-1]) == ["  mode  => 'cluster',", "  peers => [],"]


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["app::sound", "--title", "t"], 0, "app::sound { 't':\n  n => 2,\n}\nerror: not 2"),
        (["app::odd", "--examples", "20"], 3, "Puppet's answer to these is not known"),
        (["app::picky"], 1, "0 faults; 0 of "),
        (["app::picky", "--os", "FreeBSD-14"], 0, "0 faults; 1 of 1 example compiled"),
        (["app::long"], 0, "$text was not varied: making values of the type Optional[String[10000]]"),
        (["app::never"], 2, "a type that allows so few values"),
        (["ap"], 2, "unknown class 'ap'; did you mean 'app'?"),
        (["app", "--os", "Debain"], 2, "did you mean 'Debian'?"),
        (["app", "--pre", "}"], 2, "syntax error"),
        (["app::sound", "--confirm", sys.executable], 2, "must be able to require 'puppet'"),
    ],
)
def test_outcomes(fuzz, arguments, status, text):
    finished = fuzz(*arguments)
    assert finished.returncode == status and text in finished.stdout + finished.stderr, finished


@pytest.mark.needs("$PUPPET_RUBY")
def test_confirming_with_data_outside_the_repo(tmp_path):
    files = {
        "envs/repo/environment.conf": "",
        "envs/repo/hiera.yaml": "{version: 5, hierarchy: [{name: all, datadir: ../../data, path: all.yaml}]}",
        "envs/repo/modules/app/manifests/init.pp": "class app(Integer[0, 1] $n) {\n$a = lookup(top)\nnotice($a / $n) }",
        "data/all.yaml": "top: 1",
    }
    write_files(tmp_path, files)
    finished = command("fuzz", tmp_path / "envs/repo", "app", "--format=json", "--confirm", os.environ["PUPPET_RUBY"])
    (finding,) = json.loads(finished.stdout)["findings"]
    assert finding["confirmed"] and "line: 3" in finding["puppet_says"]
