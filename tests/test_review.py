"""`explain`, `lookup` and `unused`."""

import json
import os
import re
import subprocess

import pytest
from helpers import command

from language_puppet import Compiler
from language_puppet.analysis.check import check
from language_puppet.analysis.explain import explain
from language_puppet.analysis.graph import agent_graph, render
from language_puppet.analysis.lookup import lookup
from language_puppet.analysis.unused import find_unused
from language_puppet.testing.oracle import write_files

HIERA = "version: 5\nhierarchy: [{name: Tier, path: '%{::tier}.yaml'}, {name: Common, path: common.yaml}]"
FILES = {
    "hiera.yaml": HIERA,
    "data/prod.yaml": "base::mode: '0400'\nlist: [b, --a]\ntable: {x: {p: [2, 1]}}\nbase::pw: hunter2",
    "data/common.yaml": """base::mode: '0444'
list: [a, c]
table: {x: {p: [3], q: "%{::tier}"}, y: ~}
base::pw: hunter1
lookup_options: {list: {merge: unique}, base::pw: {convert_to: Sensitive}}""",
    "manifests/site.pp": """File { owner => 'top', group => 'top' }
class base($mode = '0644', $pw = 'hunter0') {
  $copy = $mode
  file { '/d/f': mode => $copy, owner => 'base', source => lookup(list), content => $pw }
  file { '/d': }
}
class child inherits base { File['/d/f'] { owner => 'child' } }
node default { include child }
File <| title == '/d/f' |> { owner => $facts['tier'] }
class late { notify { 'n': } } include late
Class['base'] ~> Class['late']
""",
}


def explained(*arguments, **options):
    return explain(Compiler.from_files(FILES), *arguments, "a", {"tier": "prod"}, **options)


def outline(origins):
    places = [each.position and f"{os.path.basename(each.position.file)}:{each.position.line}" for each in origins]
    return [(each.kind, each.value, place, *outline(each.uses)) for each, place in zip(origins, places)]


def test_what_set_an_attribute_and_what_that_replaced():
    found = explained("file['/d/f']").unwrap()
    assert [(text, at.line) for text, at in found.chain] == [
        ("File[/d/f]", 4),
        ("collected", 9),
        ("Class[Base]", 8),
        ("Node[default]", 8),
    ]
    assert outline(found.attributes["group"]) == [("default", "top", "site.pp:1")]
    assert outline(found.attributes["owner"]) == [
        ("collector", "prod", "site.pp:9", ("fact", "prod", None)),
        ("override", "child", "site.pp:7"),
        ("declaration", "base", "site.pp:4"),
        ("default", "top", "site.pp:1"),
    ]


def test_a_value_is_followed_to_hiera():
    attributes = explained("File[/d/f]").unwrap().attributes
    parameter = ("variable", "0400", None, ("Hiera", "0400", "prod.yaml:1"))
    assert outline(attributes["mode"]) == [
        ("declaration", "0400", "site.pp:4", ("variable", "0400", "site.pp:3", parameter))
    ]
    assert outline(attributes["source"][0].uses[0].uses) == [
        ("Hiera", ("b", "--a"), "prod.yaml:2"),
        ("Hiera", ("a", "c"), "common.yaml:2"),
    ]
    assert outline(explained("Class[base]", attribute="mode").unwrap().attributes["mode"]) == [
        *(
            ("Hiera", "0400", "prod.yaml:1"),
            ("Hiera", "0444", "common.yaml:1"),
            ("parameter default", "0644", "site.pp:2"),
        ),
    ]


def test_a_secret_and_what_it_replaced_stay_hidden():
    assert "hunter" not in repr([explained(each).unwrap() for each in ("Class[Base]", "File[/d/f]")])


def test_no_answer_shows_a_secret_that_stands_plain():
    site = """$token = Sensitive('hunter2')
    class db($password = 'hunter3', $user = 'admin') {
      file { '/secret': content => Sensitive("${user}:${password}"), owner => $user }
      file { '/f': source => "ftp://u:${token.unwrap}@h/f", mode => [Deferred('f', ["-${token.unwrap}"])] } }
    include db"""
    with Compiler.from_files({"manifests/site.pp": site}) as compiler:
        explanations = [explain(compiler, each, "a").unwrap().to_data() for each in ("Class[Db]", "File[/f]")]
        answers = [explanations, check(compiler, "a").unwrap(), render(agent_graph(compiler, "a").unwrap(), "html")]
    assert all("ftp://u:[redacted]@h/f" in str(each) and not re.search(r"hunter\d", str(each)) for each in answers)
    assert explanations[0]["attributes"]["user"][0]["value"] == "admin"


def test_a_lookup_that_finds_nothing_within_a_secret_hides_it():
    data = "db: {pw: hunter2}\nopen: {a: b}\nlookup_options: {db: {convert_to: Sensitive}}"
    with Compiler.from_files({"hiera.yaml": "version: 5", "data/common.yaml": data}) as compiler:
        secret, plain = (lookup(compiler, key, "a", explains=True).unwrap() for key in ("db.x", "open.x"))
        assert "needs a key" in lookup(compiler, [], "a").failure().message
    assert "hunter" not in repr(secret.to_data()) and plain.to_data()["places"][0]["value"] == {"a": "b"}


def test_why_one_comes_before_another():
    found = explained("Notify[n]", other="File[/d]").unwrap()
    assert (found.order, [(each.kind, each.position.line) for each in found.edges]) == (
        *("after", [("inside", 5), ("notify", 11), ("contains", 10)]),
    )
    assert [each.kind for each in explained("File[/d]", other="File[/d/f]").unwrap().edges] == ["autorequire"]
    assert explained("Class[Child]", other="Notify[n]").unwrap().order == "unrelated"


def test_a_misspelt_resource_or_attribute():
    assert "did you mean 'File[/d/f]'" in explained("File[/d/g]").failure().message
    assert "did you mean 'mode'" in explained("File[/d]", attribute="mod").failure().message


@pytest.fixture
def repo(tmp_path):
    facts = {f"facts/{node}.json": json.dumps({"tier": tier}) for node, tier in zip("abc", ["prod", "prod", "test"])}
    write_files(tmp_path / "production", FILES | facts)
    return tmp_path / "production"


def test_the_commands_group_a_fleet(repo):
    for arguments in (["explain", ".", "File[/d/f]", "mode"], ["lookup", ".", "base::mode", "--explain"]):
        done = command(*arguments, "--facts-dir", "facts", "--format", "json", cwd=repo)
        assert [each["nodes"] for each in json.loads(done.stdout)] == [["a", "b"], ["c"]]
        assert "prod.yaml:1" in command(*arguments, "--node", "a", "--facts", "facts/a.json", cwd=repo).stdout
    assert "hunter" not in command("lookup", ".", "base::pw", "--explain", "--facts-dir", "facts", cwd=repo).stdout


@pytest.mark.needs("$PUPPET")
@pytest.mark.parametrize(
    "arguments",
    [
        "none base::mode",
        "list",
        "list --merge deep --knock-out-prefix=-- --sort-merged-arrays",
        "table.x --merge deep",
        "table --merge hash",
        "base::pw",
        "none --default 5",
        "none",
        "list --type String",
        "base::mode --compile --facts facts/none.json",
        "base::mode --facts facts/none.json",
    ],
)
def test_the_value_that_puppet_lookup_gives(repo, arguments):
    if "none.json" in arguments:
        write_files(repo, {"facts/none.json": '{"n": 1}', "manifests/site.pp": "$tier = 'prod'"})
    given = ["--node", "a", *([] if "--facts" in arguments else ["--facts", "facts/a.json"]), *arguments.split()]
    folders = [f"--{name}={repo.parent / name}" for name in ("confdir", "vardir", "ssldir", "codedir")]
    line = [os.environ["PUPPET"], "lookup", *given, *folders, "--environmentpath", repo.parent, "--render-as", "json"]
    puppets, ours = (
        subprocess.run(line, cwd=repo, capture_output=True, text=True),
        command("lookup", ".", *given, "--format", "json", cwd=repo),
    )
    assert ours.returncode == puppets.returncode, puppets.stderr
    assert json.loads(ours.stdout or "0") == json.loads(puppets.stdout or "0")


def test_unused():
    module = {
        "manifests/init.pp": """class m($p = 0) inherits m::parent {
          if $on { m::used { 'a': } } notice(m::f(), epp('m/a.epp'), lookup('deep.x'))
          notify { 'n': message => Deferred('m::late') } }
          class m::parent { } define m::used { } define m::spare { } class m::dead { }""",
        "functions/f.pp": "function m::f() { }",
        "functions/g.pp": "function m::g() { }",
        "lib/puppet/functions/m/late.rb": "",
        "lib/puppet/parser/functions/old.rb": "",
        "templates/a.epp": "",
        "templates/sub/b.erb": "",
    }
    data = {
        "data/common.yaml": "m::p: 1\ndeep: {x: \"%{lookup('inner')}\"}\ninner: 1\nstale: 1",
        "data/gone.yaml": "m::p: 2",
    }
    others = {"Puppetfile": "", "modules/theirs/manifests/init.pp": "class theirs { }", "data/prod.yaml": "m::p: 3"}
    files = {"hiera.yaml": HIERA, "manifests/site.pp": "include m", **data, **others}
    files |= {f"site/m/{name}": text for name, text in module.items()} | {
        "environment.conf": "modulepath = site:modules"
    }
    found = find_unused(Compiler.from_files(files), {"a": {"on": True, "tier": "prod"}, "b": {"on": False}}).unwrap()
    assert found.report.is_fine and [f"{each.kind} {each.name}" for each in found.unused] == [
        *(
            "class m::dead",
            "define m::spare",
            "function m::g",
            "function old",
            "key stale",
            "key m::p",
            "template m/sub/b.erb",
        ),
    ]
