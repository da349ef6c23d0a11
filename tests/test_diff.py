import json
import os
import re
import subprocess

import pytest
from helpers import command, run

from language_puppet.analysis.diff import Ignoring, Side, diff_catalogs
from language_puppet.cli.diff_view import change_lines
from language_puppet.testing import oracle


def changes(old, new, *rules, **options):
    return diff_catalogs(*(Side.of(run(site).result.unwrap()) for site in (old, new)), Ignoring(rules, **options))


def lines(*arguments, **options):
    return [" ".join(line.partition("  #")[0].split()) for line in change_lines(changes(*arguments, **options))]


def test_resources():
    assert lines(
        "user { 'a': uid => 1, shell => s } group { 'g': }", "user { 'a': uid => true } notify { 'n': name => x }"
    ) == [
        *("- Group[g]", "+ Notify[n]", "+ name => 'x'"),
        *("~ User[a]", "- shell => 's'", "- uid => 1", "+ uid => true"),
    ]


def test_content_with_its_whitespace():
    old, new = r'"same\na b\ntab\nend\n"', r'"same\na  b\r\n\ttab \nend\u{A0}"'
    assert changes(*(f"file {{ '/f': content => {each} }}" for each in (old, new)))[0].lines[1:] == (
        *(" same", "-a·b", "-tab", "-end", "+a··b␍", "+→tab·", "+end<U+00A0>", "\\ no newline at the end"),
    )


def test_places_tags_and_the_end_that_states_a_relationship_do_not_count():
    old = "file { 'f': path => '/f', before => Notify[n] } notify { 'n': }"
    new = "\nnotify { 'n': require => File['/f/'], tag => t } file { 'f': path => '/f' }"
    assert changes(old, new) == ()
    assert {each.attribute for each in changes(old, new, tags=False, lines=False)} == {"tag", "(tags)", "(place)"}


def test_ordering_and_exports():
    shared = "class c { } include c notify { [a, b]: } "
    old, new = (
        "Notify[a] -> Notify[b] @@notify { 'e': tag => x }",
        "Notify[a] ~> Notify[b] @@notify { 'e': tag => y } contain c",
    )
    assert [line for line in lines(shared + old, shared + new) if "tags" not in line] == [
        *("- ordering: Notify[a] -> Notify[b]", "+ ordering: Notify[a] ~> Notify[b]", "~ ordering: Class[C]"),
        *("- container => ['Stage[main]']", "+ container => ['Class[main]', 'Stage[main]']"),
        *("~ export: Notify[e]", "- tag => 'x'", "+ tag => 'y'"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Sensitive('hunter1')", "Sensitive('hunter2')"),
        ("'hunter2'", "Sensitive('hunter2')"),
        ("[Sensitive('hunter1')]", "['hunter1', 2]"),
        ("{a => 1, b => Sensitive('hunter1')}", "{a => 1, b => 'hunter2'}"),
        ("Deferred('f', [Sensitive('hunter1')])", "Deferred('f', [Sensitive('hunter2')])"),
    ],
)
def test_a_secret_changes_unseen(old, new):
    sites = [f"notify {{ 'n': message => {each} }}" for each in (old, new)]
    assert len(changes(*sites)) == 1 and "redacted" in str(lines(*sites))
    assert "hunter" not in repr([changes(*sites), lines(*sites)]) and changes(sites[0], sites[0]) == ()


def test_text_that_is_a_secret_elsewhere_is_hidden():
    site = "class db($password, $port) { notify { 'n': message => Sensitive($password) } } "
    old, new = (f"{site} class {{ db: password => hunter{n}, port => {n} }}" for n in (1, 2))
    assert "+ port => 2" in lines(old, new) and len(changes(old, new)) == 3
    assert "hunter" not in repr([changes(old, new), changes("", new), changes(old, "")])


def test_a_secret_within_plain_text_is_hidden():
    site = """class db($password, $port) {
      file { '/f': content => "a\\npassword=${password.unwrap}\\n" }
      exec { "/login -p${password.unwrap}": before => File['/f'] }
      notify { 'n': message => { "${password.unwrap}" => "db://u:${password.unwrap}@h:${port}" } } }"""
    old, new = (f"{site} class {{ db: password => Sensitive(hunter{n}), port => 1 }}" for n in (1, 2))
    assert {"- password=[redacted]", "+ password=[redacted]", "+ Exec[/login -p[redacted]]"} <= {*lines(old, new)}
    assert "~ message => {'[redacted]' => 'db://u:[redacted]@h:1'} (the secret has changed)" in lines(old, new)
    assert "hunter" not in repr([changes(old, new), changes("", new), changes(old, "")])


def test_secrets_that_overlap_in_plain_text_are_both_hidden():
    site = "$a = Sensitive(hunter2) notify { 'a': message => [$a, Sensitive('er2xyz')] }"
    assert "+ message => '<[redacted][redacted]>'" in lines(site, site + " notify { 'b': message => '<hunter2xyz>' }")


def test_a_parameter_that_reaches_the_node_only_within_a_secret_is_hidden():
    site = """class db($password, $user) {
      file { '/f': content => Sensitive("${user}:${password}"), owner => $user } }"""
    old, new = (f"{site} class {{ db: password => hunter{n}, user => admin{n} }}" for n in (1, 2))
    assert "+ user => 'admin2'" in lines(old, new) and len(changes(old, new)) == 4
    assert "hunter" not in repr([changes(old, new), changes("", new), changes(old, "")])


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_a_secret_that_is_only_in_a_variable_is_hidden(tmp_path, form):
    for n in (1, 2):
        site = f"$s = Sensitive({{ pw => hunter{n} }}) file {{ '/f': content => \"pw=${{s.unwrap['pw']}}\" }}"
        oracle.write_files(tmp_path / str(n), {"manifests/site.pp": site})
    text = command("diff", "1", "2", "--node", "a", "--format", form, cwd=tmp_path).stdout
    assert "pw=[redacted]" in text and "hunter" not in text


def test_deferred_and_a_new_secret():
    assert lines("", "notify { 'n': message => Deferred('f', [1, Sensitive(x)]) }")[1:] == [
        "+ message => Deferred('f', [1, Sensitive [value redacted]])"
    ]


def test_ignore_rules():
    new = "file { '/tmp/[a]': ; '/b': mode => '1', owner => o } File['/tmp/[a]'] -> File['/b']"
    assert [each.subject for each in changes("file { '/b': }", new, "file[/tmp/[*]", "*[*].mo*")] == [
        ("resource", "File[/b]", "owner")
    ]


@pytest.fixture
def repo(tmp_path):
    """A commit, and a working tree that differs from it. The module `installed` is not in git."""
    site = """include installed
    file { '/motd': content => "${trusted['certname']}\\n${lookup(k)}\\n${settings::environmentpath =~ String}" }
    notify { 'path': message => module_directory(own) }"""
    files = {"manifests/site.pp": site, "hiera.yaml": "version: 5", "data/common.yaml": "k: old", "modules/own/x": ""}
    oracle.write_files(tmp_path / "env", files | {f"facts/{name}.json": "{}" for name in "abc"})
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "old"],
    ):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True)
    installed = "class installed { }"
    oracle.write_files(
        tmp_path / "env", {"data/common.yaml": "k: '``` <b>'", "modules/installed/manifests/init.pp": installed}
    )
    return tmp_path / "env"


@pytest.mark.needs("git")
def test_a_revision_against_the_working_tree(repo):
    before = [subprocess.check_output(["git", "status", "-s", "."], cwd=repo), (repo / "../.git/index").read_bytes()]
    done = command("diff", "HEAD", ".", "--facts-dir", "facts", "--format", "json", "--modulepath", "modules", cwd=repo)
    ((nodes, (change,)),) = (each.values() for each in json.loads(done.stdout)["groups"])
    assert (done.returncode, nodes, change["lines"][2:4]) == (1, ["a", "b", "c"], ["-old", "+``` <b>"])
    assert (repo / "../.git/index").read_bytes() == before[1]
    assert subprocess.check_output(["git", "status", "-s", "."], cwd=repo) == before[0]
    assert command("diff", "HEAD", "HEAD", "--node", "a", "--repo", repo).stdout == "0 changes on 0 of 1 node\n"
    assert command("diff", "nope", ".", "--node", "a", cwd=repo).returncode == 2


@pytest.mark.needs("git")
def test_a_revision_has_the_data_in_a_submodule(repo):
    for arguments in (
        "rm -r --cached -f data",
        f"update-index --add --cacheinfo 160000,{'1' * 40},env/data",
        "commit -m sub",
    ):
        line = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments.split()]
        subprocess.run(line, cwd=repo, check=True, capture_output=True)
    assert command("diff", "HEAD", ".", "--node", "a", cwd=repo).stdout.endswith("0 changes on 0 of 1 node\n")
    assert (repo / "data/common.yaml").exists()


@pytest.mark.needs("git")
def test_markdown_keeps_text_in_its_fence(repo):
    text = command("diff", "HEAD", ".", "--facts-dir", "facts", "--format", "markdown", cwd=repo).stdout
    assert "<b>" in text and "<b>" not in re.sub(r"(?ms)^````diff$.*?^````$", "", text)


@pytest.mark.needs("git")
def test_a_side_that_fails_and_other_pins(repo):
    (repo / "manifests/site.pp").write_text("if $trusted['certname'] == 'b' { fail(broken) }")
    (repo / "Puppetfile").write_text("")
    subprocess.run(["git", "add", "Puppetfile"], cwd=repo, check=True)
    done = command("diff", "HEAD", ".", "--facts-dir", "facts", cwd=repo)
    assert all(each in done.stdout for each in ("new side does not compile", "broken", "pins other", "on 2 of 2 nodes"))


@pytest.mark.needs("git")
def test_catalogs_and_folders_of_them(repo):
    command("fleet", ".", "--facts-dir", "facts", "--out", "out", cwd=repo)
    for sides in (["out", ".", "--facts-dir", "facts"], [".", "out/a.json"], ["out", "out"]):
        assert command("diff", *sides, cwd=repo).returncode == 0
    assert "-       a\n+       b" in command("diff", "out/a.json", "out/b.json", cwd=repo).stdout
    assert "not a catalog" in command("diff", "facts/a.json", ".", cwd=repo).stderr


@pytest.mark.needs("$PUPPET_RUBY")
def test_puppets_own_catalog():
    site = "class c { file { '/a/': content => Sensitive(x) } } contain c notify { 'n': message => /x/ } -> File['/a']"
    with (
        oracle.laid_out({"files": {"manifests/site.pp": site}}) as request,
        oracle.Puppet(os.environ["PUPPET_RUBY"]) as puppet,
    ):
        puppets = Side.from_data(puppet.timed(request)[0]["catalog"])
    assert diff_catalogs(puppets, Side.of(run(site).result.unwrap())) == ()
    assert len(diff_catalogs(puppets, Side.of(run(site.replace("(x)", "(y)")).result.unwrap()))) == 1
