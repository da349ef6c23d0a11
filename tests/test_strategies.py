"""The Hypothesis strategies, and the facts that they draw on."""

import json
import os

import pytest
from agreement import ALIASES, EMPTY, TYPES, examples, misfits
from hypothesis import find, given
from hypothesis import strategies as st

from language_puppet import Compiler, PuppetError, compile_source
from language_puppet.testing import RealPuppet, Subject, as_code, facts_for, ref, supported_systems, with_facts
from language_puppet.testing.oracle import write_files
from language_puppet.testing.strategies import class_parameters, facts, from_type, manifests
from language_puppet.values.model import from_python, key_of

SIGNATURES = """
class demo (Port $port, String $from_data, Boolean $flag = true, $loose = 1, Optional[Callable] $hook = undef,
            Pattern[/\\A(a)\\g<1>\\z/] $odd = 'aa') {}
define demo::part (Enum[a, b] $kind) {}
class odd (Pattern[/\\A(a)\\g<1>\\z/] $odd) {}
"""


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    root = tmp_path_factory.mktemp("repo")
    write_files(root, {"manifests/site.pp": ALIASES + SIGNATURES})
    with Subject(root, hiera={"demo::from_data": "x"}, cache=False) as subject:
        yield subject


@pytest.mark.parametrize("text", [*TYPES, "Link"])
def test_a_value_has_its_type_and_its_code_gives_it_back(repo, text):
    for value in examples(from_type(text, repo.compiler), 15):
        assert repo.accepts(text, value)
        assert key_of(from_python(repo.evaluate(as_code(value, reveal=True)))) == key_of(from_python(value))


@pytest.mark.needs("$PUPPET_RUBY")
def test_real_puppet_finds_that_the_values_have_their_type(repo):
    drawn = [(text, value) for text in TYPES for value in examples(from_type(text, repo.compiler), 8)]
    with RealPuppet(os.environ["PUPPET_RUBY"], repo.compiler) as real:
        assert misfits(real, [*drawn, ("Port", 0)]) == ["Puppet finds this false: (0) =~ Port"]


@pytest.mark.parametrize(
    ("text", "wanted", "smallest"),
    [
        ("Hash[String[1], Integer[1, 65535]]", lambda value: max(value.values(), default=0) > 1023, {"a": 1024}),
        ("Tree", lambda value: type(value) is list and value and type(value[0]) is dict, [{}]),
        ("Ping", lambda value: type(value) is list, [False]),
        ("Optional[Tuple[Boolean, Port]]", lambda value: value and value[0], [True, 1]),
        ("Pattern[/a/]", lambda value: value[0] != "a", "0a"),
        (r"Pattern[/^\d$/]", lambda value: len(value.split()) > 1 and value[0] == "0", "0\n0"),
    ],
)
def test_values_reach_far_and_shrink(repo, text, wanted, smallest):
    assert find(from_type(text, repo.compiler), wanted) == smallest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((name, "no value of the type") for name in EMPTY),
        ("Array[Prot]", "unknown type 'prot'"),
        ("Array[", "expected"),
        (r"Pattern[/(a)\g<1>/]", "making strings that match"),
    ],
)
def test_a_type_without_a_strategy(text, message):
    with pytest.raises(PuppetError, match=message):
        from_type(text)


@pytest.mark.needs("$PUPPET_RUBY")
def test_real_puppet_reads_references_as_keys():
    with RealPuppet(os.environ["PUPPET_RUBY"]) as real:
        assert misfits(real, [("Hash[Type, Integer, 2]", {ref("File[a]"): 1, ref("User[a]"): 2})]) == []


def test_class_parameters(repo):
    strategy = class_parameters(repo.compiler, "demo")
    drawn = examples(strategy, 60)
    assert {name for each in drawn for name in each} == {"port", "from_data", "flag", "loose", "hook"}
    for parameters in drawn:
        repo.compile_class("demo", parameters)
    assert find(strategy, lambda each: True) == {"port": 1}
    assert find(strategy, lambda each: each.get("flag")) == {"port": 1, "flag": True}


def test_parameters_of_a_define_and_given_ones(repo):
    assert examples(class_parameters(repo.compiler, "demo::part"), 9) == [{"kind": "a"}, {"kind": "b"}]
    chosen = class_parameters(repo.compiler, "demo", given={"port": 7, "flag": st.just(False)})
    assert {(each["port"], each["flag"]) for each in examples(chosen, 20)} == {(7, False)}
    with pytest.raises(PuppetError, match="'odd' needs a value to be given"):
        class_parameters(repo.compiler, "odd")
    with pytest.raises(PuppetError, match="unknown class 'dmo'"):
        class_parameters(repo.compiler, "dmo")


@given(facts())
def test_facts_agree_with_each_other(drawn):
    system, network = drawn["os"], drawn["networking"]
    assert (drawn["operatingsystem"], drawn["osfamily"]) == (system["name"], system["family"])
    assert system["release"]["full"].startswith(drawn["operatingsystemmajrelease"])
    assert drawn["fqdn"] == f"{network['hostname']}.{network['domain']}" == drawn["clientcert"]
    assert drawn["ipaddress"] == network["interfaces"][network["primary"]]["ip"]
    assert drawn["ipaddress"].startswith(network["network"].removesuffix("0"))
    assert drawn["processorcount"] == len(drawn["processors"]["models"])
    assert drawn["memorysize_mb"] * 2**20 == drawn["memory"]["system"]["total_bytes"]
    assert ("distro" in system) == (drawn["kernel"] == "Linux")


def test_facts_of_named_systems():
    drawn = examples(facts("ubuntu", "Rocky-8"), 50)
    assert {each["lsbdistcodename"] for each in drawn} == {"noble", "jammy", "focal", "n/a"}
    assert [facts_for(name)["service_provider"] for name in ("CentOS-6", "CentOS-7")] == ["redhat", "systemd"]
    with pytest.raises(PuppetError, match="did you mean 'Debian'"):
        facts("Debain")


def test_real_fact_sets_win(tmp_path):
    real = {"os": {"name": "Plan9", "release": {"major": "4"}}, "networking": {"fqdn": "x", "ip": "10.1.1.1"}}
    (tmp_path / "any-name.facts").write_text(json.dumps(real))
    found = facts_for("Plan9-4", "a.example.com", folder=tmp_path)
    assert (found["networking"]["fqdn"], found["networking"]["ip"]) == ("a.example.com", "10.1.1.1")
    assert facts_for("Debian-12", folder=tmp_path) == facts_for("Debian")


def test_changed_facts():
    before = {"os": {"name": "a", "family": "b"}, "kernel": "c"}
    assert with_facts(before, {"os.name": "z", "kernel": None, "x.y": 1}) == {
        "os": {"name": "z", "family": "b"},
        "x": {"y": 1},
    }
    assert before["os"]["name"] == "a"


def test_systems_as_people_list_them(tmp_path):
    listed = {"Windows": ["Server 2012 R2"], "SLES": ["11 SP1"], "Redhat": ["7.0"], "Archlinux": None}
    support = [{"operatingsystem": name, "operatingsystemrelease": each} for name, each in listed.items()]
    (tmp_path / "metadata.json").write_text(json.dumps({"operatingsystem_support": support}))
    found = [facts_for(each)["os"] for each in supported_systems(tmp_path)]
    expected = [("windows", "2012 R2"), ("SLES", "11.1"), ("RedHat", "7.0"), ("Archlinux", "6.0")]
    assert [(each["name"], each["release"]["full"]) for each in found] == expected


def test_manifests_mix_the_rules_and_mostly_compile():
    programs = examples(manifests(), 150)
    errors = [error for text in programs if (error := compile_source(text).swap().value_or(None))]
    assert {error.kind for error in errors} == {"evaluation"} and len(errors) < len(programs) / 3
    for mark in "inherits,define,node default,<|,<<|,+>,~>,realize,@@,contain,File {,stage,alias,unless,each".split(
        ","
    ):
        assert any(mark in text for text in programs), mark


def test_manifests_shrink():
    def has_refresh(text):
        with Compiler.from_files({"manifests/site.pp": text}) as compiler:
            return "~>" in text and compiler.get_catalog("node").map(lambda each: bool(each.edges)).value_or(False)

    assert len(find(manifests(), has_refresh).splitlines()) <= 2
