"""Compiling the code under test, and the assertions on its catalog."""

import re

import pytest
from helpers import EXAMPLES

from language_puppet import PuppetError, Sensitive
from language_puppet.testing import Subject, ref
from language_puppet.testing.oracle import write_files

MODULE = {
    "metadata.json": """{"name": "someone-app", "author": "a", "license": "b", "source": "c", "version": "1.0.0",
        "dependencies": [],
        "operatingsystem_support": [{"operatingsystem": "Rocky", "operatingsystemrelease": ["8"]}]}""",
    "manifests/init.pp": """class app($text = 'own', $after = undef) {
        notify { app: message => $text, require => $after } }""",
    "manifests/site.pp": "define app::site() { helper::part { $title: } }",
    "facts.d/app.txt": "datacenter=north\n",
    "spec/fixtures/modules/app/manifests/init.pp": "class app { fail('the stale copy') }",
    "spec/fixtures/modules/lib/manifests/init.pp": "class lib { notify { lib: } }",
}
SITE = """
class inner { file { 'conf': path => '/etc/app.conf', mode => '0644', content => "a\\nb\\n", backup => false } }
class outer { contain inner  include loose }
class loose { notify { 'loose': message => Sensitive('hunter2') } }
include outer
package { 'app': install_options => [{'--jobs' => 1}] }
service { 'app': require => Notify['last'] }
notify { 'last': }
Package['app'] -> Class['outer'] ~> Service['app']
@@file { '/exported': owner => 'me' }
warning('careful')
"""


@pytest.fixture(scope="module")
def puppet(tmp_path_factory):
    write_files(root := tmp_path_factory.mktemp("checkout"), MODULE)
    with Subject(root, cache=False) as subject:
        yield subject


@pytest.fixture(scope="module")
def catalog(puppet):
    return puppet.compile_code(SITE)


def test_the_module_wins_over_its_copy_and_finds_its_fixtures(puppet):
    assert puppet.compile_class("app", pre="include lib").titles("notify") == ["lib", "app"]


def test_parameters_win_over_data_and_data_over_defaults(puppet):
    def text(*arguments, **setting):
        return puppet.compile_class("app", *arguments, **setting)["Notify[app]"]["message"]

    data = {"app::text": "data"}
    assert [text({"text": ["given"]}, hiera=data), text(hiera=data), text()] == [["given"], "data", "own"]


@pytest.mark.parametrize("name", ["Package[x]", "Package['x']"])
def test_a_reference_as_a_parameter_and_code_that_runs_after(puppet, name):
    compiled = puppet.compile_class("app", {"after": ref(name)}, post="package { x: } include app")
    compiled.assert_order("Package[x]", "Notify[app]")


def test_definitions_of_a_precondition_last_for_one_compile(puppet):
    for number in range(12):
        stub = f'define helper::part {{ notify {{ "${{title}}{number}": }} }}'
        assert puppet.compile_define("app::site", "a", pre=stub).titles("Notify") == [f"a{number}"]
    with pytest.raises(PuppetError, match="helper::part"):
        puppet.compile_define("app::site", "a")
    assert [puppet.evaluate("1 =~ T", pre=f"type T = {name}") for name in ("Integer", "String")] == [True, False]


def test_the_stats_count_catalogs(puppet):
    puppet.compile_class("app", node="counted", pre="class other {}")
    puppet.evaluate("1", node="counted")
    assert puppet.compiler.stats.catalogs["counted"].times == 1


def test_facts(puppet):
    seen = "[$facts.dig(os, name), $facts[kernel], $datacenter, $trusted[certname]]"
    assert puppet.evaluate(seen) == ["Rocky", "Linux", "north", "node.example.com"]
    assert puppet.evaluate(seen, facts="FreeBSD-13", node="n") == ["FreeBSD", "FreeBSD", "north", "n"]
    assert puppet.evaluate(seen, facts={"clientcert": "c"}) == [None, None, "north", "c"]
    assert puppet.evaluate(seen, more_facts={"os.name": "Other"})[:2] == ["Other", "Linux"]


def test_functions(puppet):
    assert puppet.call("map", {"a": 1}, block=lambda key, value: {key: [value]}) == [{"a": [1]}]
    assert puppet.call("map", {"a": 1}, block=lambda pair: pair) == [["a", 1]]
    assert puppet.call("lookup", "k", hiera={"k": None}) is None
    with pytest.raises(PuppetError, match="unknown function"):
        puppet.call("nope")


def test_what_we_cannot_tell_is_not_a_refusal(puppet):
    with pytest.raises(NotImplementedError, match="annotate"):
        puppet.compile_code("annotate(1, 2)")


def test_nodes_and_classes_of_a_control_repo(tmp_path):
    site = "$zone = 'z'\nnode /^web/ { notify { web: } }\nnode default { fail('unknown node') }"
    module = "class base { notify { getvar(zone).lest || { 'none' }: } }"
    write_files(tmp_path, {"manifests/site.pp": site, "modules/base/manifests/init.pp": module})
    with Subject(tmp_path) as repo:
        assert repo.compile_node("web1", classes=["base"]).titles("Notify") == ["web", "z"]
        assert repo.compile_class("base").titles("Notify") == ["z"]
        assert repo.compile_class("base", site=False).titles("Notify") == ["none"]
        with pytest.raises(PuppetError, match="unknown node"):
            repo.compile_node("db1")


def test_a_folder_that_is_not_there():
    with pytest.raises(PuppetError, match="no such folder"):
        Subject(EXAMPLES / "absent")


def test_assertions_that_hold(catalog):
    catalog.assert_has("File[/etc/app.conf]", mode="0644", content=re.compile("^a"), owner=None, backup=False)
    catalog.assert_has("Service['app']", name="app", require="Notify[last]")
    catalog.assert_has("Package[app]", install_options=[{"--jobs": lambda jobs: jobs > 0}])
    catalog.assert_has_only("Notify[loose]", message=Sensitive("hunter2"))
    catalog.assert_exports("File[/exported]", owner="me")
    catalog.assert_lacks("File[/exported]")
    catalog.assert_order("Package[app]", "File[conf]", "Service[app]")
    catalog.assert_notifies("File[conf]", "Service[app]")
    catalog.assert_contains("Class[outer]", "File[conf]")
    catalog.assert_logged("care", "warning")
    catalog.assert_no_cycles()
    catalog.assert_applies()
    assert "Class[outer]" in catalog and "Class[other]" not in catalog


FAILURES = [
    (lambda c: c.assert_has("Service[ap]"), "no Service[ap]; the nearest is Service[app] (<code>:7:1)"),
    (lambda c: c.assert_has("File[/exported]"), "it is exported"),
    (lambda c: c.assert_exports("File[conf]"), "in the node's own catalog"),
    (lambda c: c.assert_exports("File[/exported]", owner="you"), "owner: expected 'you', got 'me' (set at <code>:10:"),
    (lambda c: c.assert_has("File[conf]", mode=644), "mode: expected 644, got '0644'"),
    (lambda c: c.assert_has("File[conf]", backup=0), "expected 0, got false"),
    (lambda c: c.assert_has("File[conf]", mod="0644"), "it is not set; there are path, mode, content, backup"),
    (lambda c: c.assert_has("File[conf]", content="a\nc\n"), "     a\n    -c\n    +b"),
    (lambda c: c.assert_has("File[conf]", content=re.compile("z")), "expected a match of /z/, got this"),
    (lambda c: c.assert_has_only("Service[app]"), "require: expected no value, got Notify['last']"),
    (lambda c: c.assert_has("Notify[loose]", message="x"), "got Sensitive [value redacted]"),
    (lambda c: c.assert_has("Notify[loose]", message=Sensitive("x")), "got Sensitive [value redacted]"),
    (lambda c: c.assert_lacks("Package[app]"), "the catalog has Package[app]"),
    (lambda c: c.assert_order("Package[app]", "Notify[loose]"), "no relationship orders them"),
    (
        lambda c: c.assert_order("File[conf]", "Package[app]"),
        "Package[app] -> Class[Outer] -> Class[Inner] -> File[conf]",
    ),
    (lambda c: c.assert_order("Class[outer]", "File[conf]"), "no relationship orders them"),
    (lambda c: c.assert_notifies("Notify[last]", "Service[app]"), "it only comes before"),
    (lambda c: c.assert_notifies("Package[app]", "Service[app]"), "it only comes before"),
    (lambda c: c.assert_contains("Class[outer]", "Notify[loose]"), "which is in Class[Loose], Stage[main]"),
    (lambda c: c.assert_logged("care", "notice"), "the log has\n  warning: careful"),
]


@pytest.mark.parametrize(("assertion", "message"), FAILURES)
def test_assertions_that_fail(catalog, assertion, message):
    with pytest.raises(AssertionError) as failure:
        assertion(catalog)
    assert message in str(failure.value) and "hunter2" not in str(failure.value)


def test_a_cycle_through_containment(puppet):
    compiled = puppet.compile_code("class a { notify { x: require => Notify[y] } } include a Class[a] -> notify { y: }")
    with pytest.raises(AssertionError, match=r"(?s)wait for each other.*Notify\[x\] is inside Class\[A\]"):
        compiled.assert_no_cycles()


def test_what_only_the_agent_knows(puppet):
    compiled = puppet.compile_code("file { '/a/b': mode => 'abc' } file { '/a': }")
    compiled.assert_order("File[/a]", "File[/a/b]")
    with pytest.raises(AssertionError, match=r"(?s)an agent would refuse.*<code>:1.*mode"):
        compiled.assert_applies()


def test_a_refresh_is_not_followed_through_a_resource_or_an_empty_class(puppet):
    compiled = puppet.compile_code("class e {} include e notify { a: } ~> [notify { b: }, Class[e]] ~> notify { c: }")
    with pytest.raises(AssertionError, match="it only comes before"):
        compiled.assert_notifies("Notify[a]", "Notify[c]")


def test_a_precondition_may_be_a_list(puppet):
    assert puppet.evaluate("$a + $b", pre=["$a = 1 # one", "$b = 2"]) == 3


def test_what_other_nodes_export_lasts_for_one_compile(puppet):
    def collected(**setting):
        return puppet.compile_code("Notify <<| |>>", **setting).titles("Notify")

    others = [puppet.compile_code("@@notify { $fqdn: }", node=name) for name in "ab"]
    assert collected(exported="@@notify { 'shared': } notify { 'own': }") == ["shared"]
    assert (collected(exported=others), collected()) == (["a", "b"], [])


@pytest.mark.parametrize(("name", "hint"), [("fact", "did you mean 'facts'"), ("environment", "puppet_options")])
def test_a_wrong_keyword(puppet, name, hint):
    with pytest.raises(TypeError, match=hint):
        puppet.compile_class("app", **{name: "x"})


def test_a_misspelled_type_is_not_lacking(catalog):
    for name in ("Class[nope]", "Exec[x]", "App::Site[x]", "Apt::Source[x]"):
        catalog.assert_lacks(name)
    with pytest.raises(AssertionError, match="did you mean 'package'"):
        catalog.assert_lacks("Pakage[app]")


def test_a_fact_with_a_dot_in_its_name(puppet):
    facts = {"mtu_eth0.5": 1, "mtu_eth0.6": 2}
    seen = puppet.evaluate("[$facts['mtu_eth0.5'], $facts['mtu_eth0.6']]", facts=facts, more_facts={'"mtu_eth0.6"': 3})
    assert seen == [1, 3]


def test_a_fixture_module_that_puppet_passes_over_says_why(tmp_path):
    write_files(tmp_path, MODULE | {"spec/fixtures/modules/lib/metadata.json": '{"name": "a-lib"}'})
    with Subject(tmp_path, cache=False) as subject, pytest.raises(PuppetError, match=r"metadata\.json"):
        subject.compile_class("lib")


def test_the_facts_of_a_system_take_the_name_of_the_node(puppet):
    def names(node, facts):
        return puppet.evaluate("[$fqdn, $networking[hostname], $networking[domain]]", node=node, facts=facts)

    assert names("web.a.org", puppet.facts("Debian")) == ["web.a.org", "web", "a.org"]
    assert names("web", puppet.facts("Debian")) == ["web", "web", None]
    assert names("web", puppet.facts("Debian", "db.b.org")) == ["db.b.org", "db", "b.org"]


def test_variables_of_a_classifier_beside_parameters(puppet):
    catalog = puppet.compile_class("app", {"text": "a"}, post="notify { $role: }", node_parameters={"role": "web"})
    assert catalog.titles("Notify") == ["app", "web"]
