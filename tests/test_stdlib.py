"""Our stdlib functions beside the module's own Ruby, on the same arguments."""

import os
import random
import shutil

import pytest
from helpers import error_of, messages, notices
from returns.pipeline import is_successful
from ruby_version import ruby_version

from language_puppet import Compiler
from language_puppet.functions.stdlib import NAMES
from language_puppet.testing.oracle import write_files

VALUES = """undef; true; 0; 2; -3; 1.5; 1500; ''; 'a';
    'Ab  c'; '10'; '-2'; 'yes'; 'é"\\'<$'; '/a/b.tar.gz'; "x\\r\\ny\\n"; '2 kB'; 'encode';
    '10.0.0.1'; '10.0.0.0/8'; '::1'; 'os.family'; '{"a": [1, null]}'; [];
    ['a', 'b', 'a']; [1, [2, undef], '10']; {}; {'a' => 1, 'b' => undef};
    {'a' => {'x' => [1]}, 'c' => 'a'}; /a/; Integer; Sensitive('s'); 'file'; File['/a']"""
SITE = f"""
file {{ '/a': mode => '0600' }}
$values = [{VALUES.replace(";", ",")}]
$result = call($facts[called], *$facts[picked].map |$n| {{ $values[$n] }})
notice(String(if $result =~ Sensitive {{ ['secret', $result.unwrap] }} else {{ $result }}, '%p'))
if $result =~ Variant[String, Array[String]] {{ notify {{ 'as the agent gets it': message => $result }} }}
"""
FACTS = {
    "os": {"family": "Debian", "name": "a", "release": {"major": "10"}},
    "networking": {"fqdn": "node.example.com", "interfaces": {"a": {"ip": "10.0.0.1", "network": "10.0.0.1"}}},
}
SAMPLES = int(os.environ.get("FUZZ_ROUNDS", 40))


@pytest.fixture(scope="module")
def compilers(tmp_path_factory):
    """With the module as it is, and with a comment added to each file, so that all of it runs as Ruby."""
    known, changed = folders = [tmp_path_factory.mktemp("repo") for _ in range(2)]
    for folder in folders:
        write_files(folder, {"manifests/site.pp": SITE})
        shutil.copytree(os.environ["PUPPET_STDLIB"], folder / "modules" / "stdlib")
    for path in changed.rglob("*.rb"):
        path.write_bytes(path.read_bytes() + b"\n# changed\n")
    options = {"settings": {"strict": "warning"}, "cache": False}
    with Compiler(known, **options) as ours, Compiler(changed, **options) as rubys:
        yield ours, rubys


def answer(compiler, name, picked):
    run = compiler.run("node.example.com", FACTS | {"called": name, "picked": picked})
    if not is_successful(run.result):
        return run.result.failure().kind
    return messages(run), [
        (each.rid, each.to_data().get("parameters")) for each in run.result.unwrap().catalog.values()
    ]


@pytest.mark.ruby
@pytest.mark.stdlib
@pytest.mark.parametrize("name", sorted(NAMES - {"time"}))
def test_same_as_the_module(compilers, name):
    ours, rubys = compilers
    # Ruby would count through every string between two long ones.
    numbers = [n for n, text in enumerate(VALUES.split(";")) if name != "range" or len(text.strip()) < 6]
    if name.endswith(("batch_escape", "shell_escape")) and ruby_version() >= (3, 4):  # ours print a hash as 3.1 does
        numbers = [n for n in numbers if "=>" not in VALUES.split(";")[n]]
    chance = random.Random(name)
    longer = [chance.choices(numbers, k=size) for size in (2, 3) for _ in range(SAMPLES)]
    for picked in [(), *zip(numbers), *longer]:
        if (wanted := answer(rubys, name, picked)) != "unsupported":
            assert answer(ours, name, picked) == wanted, [VALUES.split(";")[n].strip() for n in picked]


@pytest.mark.stdlib
def test_a_known_source_needs_no_ruby():
    modules = [os.path.dirname(os.environ["PUPPET_STDLIB"])]
    assert notices("notice(pick(undef, 2))", modulepath=modules, ruby=False) == ["2"]


def test_another_source_is_not_stood_in_for():
    files = {"modules/stdlib/lib/puppet/parser/functions/pick.rb": "# another version"}
    assert "Ruby is forbidden" in error_of("pick(1)", files, ruby=False).message


def test_without_the_module_or_ruby():
    site = "notice(pick('', 'a'), deep_merge({a => {b => 1}}, {a => {c => 2}}), stdlib::to_json([undef]))"
    assert notices(site, stdlib=True, ruby=False) == ["a {a => {b => 1, c => 2}} [null]"]
    assert error_of("stdlib::to_yaml(1)", stdlib=True).kind == "unsupported"
