"""The Terraform target and the rendering of catalogs, without OpenTofu."""

import base64
import cProfile
import json
import os
import re
from pathlib import Path

import pytest
from helpers import EXAMPLES, run
from hypothesis import given
from hypothesis import strategies as st

from language_puppet import PuppetError, Sensitive
from language_puppet.terraform import (
    MODULES,
    Block,
    Lifecycle,
    Literal,
    TerraformTarget,
    as_text,
    dedup_literals,
    from_catalog,
    sort_literals,
)
from language_puppet.testing import oracle

MODULE = Path(MODULES["terraform"])
SHIPPED = {f"modules/terraform/{path.relative_to(MODULE)}": path.read_text() for path in MODULE.rglob("*.pp")}
SECRETS = "secrets.auto.tfvars.json"


def rendered(site, skip=(), facts=None):
    return from_catalog(run(site, SHIPPED, facts).result.unwrap(), skip)


def files_of(site, form="json", **options):
    return rendered(site, **options).unwrap().target.finish(form)


def document(site, **options):
    return json.loads(files_of(site, **options)["main.tf.json"])


def fault(site):
    with pytest.raises(PuppetError) as caught:
        rendered(site).alt(throw).unwrap().target.finish()
    return caught.value


def throw(error):
    raise error


def depends_on(site, **options):
    """For resources of the type `t`, by name."""
    resources = document(site, **options)["resource"]["t"]
    return {name: [each.removeprefix("t.") for each in body.get("depends_on", [])] for name, body in resources.items()}


def test_a_target_in_python_has_resources_files_and_outputs():
    target, script = TerraformTarget().add_file("t", "web", "script", b"\xff", base64=True)
    attributes = {"data": script, "net": Literal.self_link("t", "net"), "disk": Block({"size": 1}, {"size": 2})}
    target = target.render_resource("t", "web", attributes, lifecycle=Lifecycle(prevent_destroy=True))
    target = target.render_resource("t", "net", {}).add_output("ip", Literal.property("t", "web", "nic[0].ip"))
    for literal in (Literal.property("t", "web", "id"), Literal.string("${a}"), Literal.property("t", "web", "id")):
        target = target.add_output_array("all", literal)
    files = target.finish("json")
    written = json.loads(files.pop("main.tf.json"))
    assert files == {"data/t_web_script": b"\xff"}
    assert written["resource"]["t"]["web"] == {
        "data": '${filebase64("${path.module}/data/t_web_script")}',
        "net": "${t.net.self_link}",
        "disk": [{"size": 1}, {"size": 2}],
        "lifecycle": [{"prevent_destroy": True}],
    }
    assert written["output"] == {"all": {"value": ["$${a}", "${t.web.id}"]}, "ip": {"value": "${t.web.nic[0].ip}"}}
    assert target.process_deletions() is False


def test_a_target_never_changes():
    attributes = {"list": [1], "secret": Sensitive([1])}
    target = TerraformTarget().render_resource("t", "a", attributes)
    before = target.finish()
    attributes["list"].append(2)
    attributes["secret"].unwrap().append(2)
    target.render_resource("t", "b", {"key": Sensitive("hunter2")}).add_output_array("o", Literal.string("x"))
    assert target.finish() == before


def test_literals_sort_and_lose_repeats():
    a, b, text = Literal.property("t", "a", "id"), Literal.property("t", "b", "id"), Literal.string("t.a.id")
    assert sort_literals([b, a, text, a]) == (text, a, a, b)
    assert dedup_literals([b, a, text, a]) == (text, a, b)


@pytest.mark.parametrize(
    "repeat",
    [
        lambda target: target.render_resource("t", "a", {}),
        lambda target: target.add_output("scalar", 2),
        lambda target: target.add_output("array", 2),
        lambda target: target.add_output_array("scalar", Literal.string("x")),
        lambda target: target.add_file("t", "a", "key", "y"),
    ],
)
def test_a_repeated_name_is_an_error(repeat):
    target = TerraformTarget().render_resource("t", "a", {}).add_output("scalar", 1)
    target, _ = target.add_output_array("array", Literal.string("x")).add_file("t", "a", "key", "x")
    with pytest.raises(PuppetError, match="already"):
        repeat(target)


EVERYTHING = """
Terraform::Resource { lifecycle => { prevent_destroy => true, ignore_changes => ['tags'] } }
terraform::provider { 'cloud': source => 'acme/cloud'; 'cloud.west': attributes => { region => 'w' } }
@terraform::resource { 'cloud_vm.web': tag => 'web', attributes => {
  image => terraform::ref('data.cloud_image.debian', 'ids[0]'),
  disk  => [terraform::block({ size => 1, key => terraform::block({}) }), terraform::block([{ size => 2 }])],
  nic   => terraform::block([]),
  ports => { 80 => "to ${terraform::ref('data.cloud_image.debian')}" },
  init  => terraform::file(Binary('/w=='), true),
  note  => terraform::text(terraform::ref('not.declared', 'id')),
} }
Terraform::Resource <| tag == 'web' |> { provider => 'cloud.west' }
terraform::data { 'cloud_image.debian': }
Terraform::Data['cloud_image.debian'] { attributes => Sensitive({ token => 'hunter2' }) }
"""


def test_the_module_with_defaults_overrides_and_collectors():
    written = document(EVERYTHING)
    web = written["resource"]["cloud_vm"]["web"]
    assert re.fullmatch(r"@tf:not\.declared/id:[0-9a-f]{16}", web.pop("note"))
    assert web == {
        "image": "${data.cloud_image.debian.ids[0]}",
        "disk": [{"size": 1, "key": [{}]}, {"size": 2}],
        "ports": {"80": "to ${data.cloud_image.debian}"},
        "init": '${filebase64("${path.module}/data/cloud_vm_web_init")}',
        "lifecycle": [{"prevent_destroy": True, "ignore_changes": ["tags"]}],
        "provider": "cloud.west",
    }
    assert written["provider"] == {"cloud": [{}, {"region": "w", "alias": "west"}]}
    assert written["terraform"] == {"required_providers": [{"cloud": {"source": "acme/cloud"}}]}
    assert written["data"] == {"cloud_image": {"debian": {"token": "${var.data_cloud_image_debian_token}"}}}


@pytest.mark.needs("$PUPPET_RUBY")
def test_puppet_compiles_the_module_to_the_same_catalog():
    cases = [{"directory": EXAMPLES / "terraform"}, {"files": {"manifests/site.pp": EVERYTHING}}]
    with oracle.Puppet(os.environ["PUPPET_RUBY"]) as puppet:
        for case in cases:
            with oracle.laid_out(case, [MODULE.parent]) as request, oracle.open_compiler(request) as compiler:
                theirs = puppet.timed(request)[0]
                assert "catalog" in theirs
                assert oracle.differences(theirs, oracle.our_answer(compiler, request)) == []


def test_text_that_looks_like_a_reference_stays_text():
    real = run("notice(terraform::ref('t.a', 'id'))", SHIPPED).logs[0].message
    given_facts = {"alike": real.replace("t.a", "t.b"), "copy": real, "nested": {real: [f"@{real}{real}"]}}
    site = "terraform::output { 'o': value => { alike => $alike, copy => $copy, nested => $nested } }"
    assert document(site, facts=as_text(given_facts))["output"]["o"]["value"] == given_facts


def test_secrets_at_any_depth_are_only_in_their_file():
    site = """
    $id = terraform::ref('t.b', 'id')
    terraform::resource { 't.b': ; 't.a': attributes => {
      deep  => [{ key => Sensitive('hunter1') }, Sensitive({ hunter2 => [Sensitive(2)] })],
      mixed => Sensitive({ hunter3 => "hunter4 ${id}" }),
      block => Sensitive(terraform::block({ key => 'hunter5' })),
      file  => terraform::file(Sensitive('hunter6')),
      open  => 'x',
    } }
    terraform::resource { 't.c': attributes => { copy => terraform::ref('t.a', 'deep[0]') } }
    file { '/a': content => Sensitive('hunter7'); '/b': content => 'hunter8', show_diff => false }
    terraform::output {
      'direct': value => [Sensitive('hunter9')];
      'copied': value => terraform::ref('t.c', 'copy');
      'whole':  value => terraform::ref('t.a');
      'marked': value => Sensitive($id);
      'asked':  value => $id, sensitive => true;
      'open':   value => terraform::ref('t.a', 'open');
    }"""
    for form in ("hcl", "json"):
        files = files_of(site, form)
        assert sorted(re.findall(rb"hunter(\d)", files.pop(SECRETS))) == [b"%d" % each for each in range(1, 10)]
        assert not any(b"hunter" in content for content in files.values())
    assert [name for name, body in document(site)["output"].items() if not body.get("sensitive")] == ["open"]
    assert "hunter" not in repr(rendered(site))


def test_a_plain_file_becomes_a_local_file():
    site = r"""file {
      'motd': path => '/etc/motd', ensure => file, content => 'hello', mode => '600';
      '/bytes': content => Binary('/w==');
      '/decomposed': content => "e\u0301";
    }"""
    bodies = {body.pop("filename"): body for body in document(site)["resource"]["local_file"].values()}
    assert bodies["/etc/motd"] == {"content": "hello", "file_permission": "0600", "directory_permission": "0755"}
    assert (bodies["/bytes"]["content_base64"], bodies["/bytes"]["file_permission"]) == ("/w==", "0644")
    assert base64.b64decode(bodies["/decomposed"]["content_base64"]).decode() == "e\u0301"


def test_what_has_no_form_is_refused_by_name_or_skipped():
    site = """
    package { 'vim': }
    file { '/owned': content => '', owner => 'me'; '/folder': ensure => directory; '/plain': content => '' }
    terraform::resource { 't.dry': noop => true }"""
    names = ["Package[vim]", "File[/owned]", "File[/folder]", "Terraform::Resource[t.dry]"]
    assert re.findall(r"(?m)^ +(\S+): ", fault(site).message) == names
    assert "'owner'" in fault(site).message
    assert re.findall(r"(?m)^ +(\S+): ", rendered(site, ["package", "File['/owned']"]).failure().message) == names[2:]
    assert list(map(str, rendered(site, True).unwrap().skipped)) == names
    assert len(document(site, skip=["Package", "File", names[-1]])["resource"]["local_file"]) == 1


def attributes(text):
    return f"terraform::resource {{ 't.a': attributes => {{ {text} }} }}"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (attributes("x => terraform::ref('t.other', 'id')"), "t.a refers to t.other, which is not declared"),
        (attributes("x => terraform::ref('t.a', 'id')"), "cycle: t.a -> t.a"),
        (attributes("x => terraform::ref('t.z', 'id')") + " -> Terraform::Resource['t.z']", "cycle"),
        ("class a { notice(1) } class b {} include a, b Class[a] -> Class[b] -> Class[a]", "cycle: Class["),
        (attributes("") + " terraform::provider { 't': attributes => { x => terraform::ref('t.a') } }", "cycle"),
        ("terraform::resource { 't.a': provider => 't.west' }", "provider.t.west, which is not declared"),
        ("terraform::resource { 'web': }", "must be TYPE.NAME"),
        ("class a { contain b } class b { contain a } include a", "cycle: Class["),
        ("terraform::resource { 't.1st': }", "'1st' is not a valid name"),
        ("terraform::resource { 'var.a': }", "a word of Terraform's own"),
        ("terraform::resource { 't.a': lifecycle => { ignore_changes => ['a]\\n'] } }", "not a path"),
        ("terraform::output { 'a b': value => 1 }", "not a valid name"),
        ("terraform::output { 'a': value => terraform::block({}) }", "cannot be the value"),
        ("terraform::output { 'a': value => 1, description => terraform::ref('t.z') }", "cannot hold a reference"),
        ("terraform::provider { 'my_cloud': }", "not a valid name for a provider"),
        ("terraform::resource { '_a.b': }", "not a valid name for a provider"),
        ("terraform::provider { 'p': attributes => { source => 'a/p' } }", "a parameter of its own"),
        ("terraform::provider { 'p': version => '1'; 'p.b': version => '2' }", "another version"),
        (attributes("'a = 1' => 1"), "not a valid name"),
        (attributes("locals => terraform::block({})"), "keeps that name"),
        ("terraform::provider { 'p.a': attributes => { for_each => {} } }", "keeps that name"),
        (attributes("count => 1, for_each => {}"), "not both"),
        (attributes("for_each => [a]"), "must be a hash"),
        (attributes("for_each => Sensitive({ a => 1 })"), "not Sensitive"),
        (attributes("depends_on => []"), "use a relationship"),
        (attributes("x => { y => terraform::block({}) }"), "a block can only be"),
        (attributes("x => \"${terraform::file('a')}\""), "cannot be in a string"),
        (attributes("x => terraform::file(terraform::ref('t.z'))"), "cannot hold a reference"),
        (attributes("x => terraform::file(Binary('/w=='))"), "base64"),
        (attributes("x => terraform::ref('t.z', 'id').upcase"), "capitals"),
        (attributes("x => Binary(terraform::ref('t.z', 'id'), '%s')"), "made Binary"),
        (attributes("x => String(Binary(terraform::ref('t.z', 'id'), '%s'))"), "base64"),
        (attributes('x => "e\\u0301"'), "NFC"),
        (attributes('x => Sensitive({ "e\\u0301" => 1 })'), "NFC"),
        (attributes("x => { 1 => a, '1' => b }"), "keys"),
        (attributes("x => { [] => a }"), "keys"),
        (attributes("x => Deferred('f', [])"), "no form"),
        (attributes("x => /a/"), "no form"),
    ],
)
def test_a_fault_is_placed_in_the_manifest(line, words):
    error = fault(f"\n\n{line}\nterraform::resource {{ 't.z': }}")
    assert words in error.message
    assert error.position.file.endswith("site.pp")
    assert error.position.line in ((3, 4) if "-> Terraform" in line else (3,))


def test_order_passes_through_stages_classes_defines_and_skipped_resources():
    site = """
    define pair { terraform::resource { "t.${title}1": } -> terraform::resource { "t.${title}2": } }
    class early { terraform::resource { 't.early': } }
    class inner { pair { 'inner': } }
    class loose { terraform::resource { 't.loose': } }
    class outer { contain inner include loose }
    class empty {}
    class last { notify { 'n': } ~> terraform::resource { 't.last': require => Terraform::Resource['t.inner1'] } }
    stage { 'first': before => Stage['main'] }
    class { 'early': stage => 'first' }
    include outer, empty, last
    Class['outer'] -> Class['empty'] -> Notify['n']"""
    assert depends_on(site, skip=True) == {
        "early": [],
        "inner1": ["early"],
        "inner2": ["inner1"],
        "loose": ["early"],
        "last": ["inner2"],
    }


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda pair: pair[0] < pair[1])))
def test_depends_on_is_the_least_that_keeps_the_order(arrows):
    site = "define w { terraform::resource { \"t.r${title}\": } } w { ['0', '1', '2', '3', '4', '5', '6', '7']: }"
    site += "".join(f"\nW['{first}'] -> W['{second}']" for first, second in arrows)
    before = {}
    for each in range(8):
        before[each] = {far for near, to in arrows if to == each for far in (near, *before[near])}
    least = {
        each: sorted(near for near in all_ if not any(near in before[o] for o in all_)) for each, all_ in before.items()
    }
    assert depends_on(site) == {f"r{each}": [f"r{near}" for near in nearest] for each, nearest in least.items()}


def test_many_wait_for_many_through_one_barrier():
    written = document("""
    define one { terraform::resource { "t.${title}": } }
    class a { 100.each |$n| { one { "a${n}": } } }
    class b { 100.each |$n| { one { "b${n}": } } terraform::output { 'o': value => 1 } }
    include a, b
    Class['a'] -> Class['b']""")
    ((name, barrier),) = written["resource"]["terraform_data"].items()
    assert set(barrier["depends_on"]) == {f"t.a{number}" for number in range(100)}
    waiting = [written["output"]["o"], *[written["resource"]["t"][f"b{number}"] for number in range(100)]]
    assert all(body["depends_on"] == [f"terraform_data.{name}"] for body in waiting)


def test_ten_times_the_resources_take_ten_times_the_steps_and_the_text():
    site = """
    define third { $size.each |$n| { terraform::resource { "t.${title}${n}": attributes => { k => Sensitive($n) } } } }
    third { 'a': } -> third { 'b': } -> third { 'c': }
    Integer[1, $size - 1].each |$n| { Terraform::Resource["t.c${$n - 1}"] -> Terraform::Resource["t.c${n}"] }"""

    def cost(size):
        compiled = run(site, SHIPPED, {"size": size}).result.unwrap()
        with cProfile.Profile() as profile:
            text = from_catalog(compiled).unwrap().target.finish()["main.tf"]
        return sum(each.callcount for each in profile.getstats()), len(text)

    assert [large / small for small, large in zip(cost(167), cost(1670))] == pytest.approx([10, 10], rel=0.15)
