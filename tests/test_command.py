"""The `language-puppet` command, in a process of its own."""

import json
import re
import shlex

import pytest
from helpers import EXAMPLES, command

from language_puppet.testing.oracle import write_files

WEB = ["compile", EXAMPLES / "control-repo", "--node", "web01.example.com"]
WEB += ["--facts", EXAMPLES / "facts" / "web01.example.com.yaml"]


@pytest.fixture
def compiled(tmp_path):
    def run(site, *options, files=None, **variables):
        write_files(tmp_path, {"manifests/site.pp": site, **(files or {})})
        return command("compile", ".", "--node", "node.example.com", *options, cwd=tmp_path, **variables)

    return run


def test_the_readme_runs():
    readme = (EXAMPLES.parent / "README.md").read_text(encoding="utf-8")
    arguments = shlex.split(re.search(r"language-puppet (compile [^`]*?)\n```", readme)[1].replace("\\\n", ""))
    assert "package { 'nginx':" in command(*arguments, cwd=EXAMPLES.parent).stdout


def test_json_is_the_same_on_every_run():
    first, second = (command(*WEB, "--format", "json").stdout for _ in range(2))
    assert first == second and json.loads(first)["catalog_format"] == 2


def test_filters():
    shown = command(*WEB, "--type", "package", "--title", "^c").stdout
    assert re.findall(r"(?m)^\S+ \{ .*?:", shown) == ["package { 'curl':"]
    assert command(*WEB, "--content", "/etc/motd").stdout == "web01 runs Debian, and Puppet manages it.\n"
    assert command(*WEB, "--exported").stdout.startswith("@@file { '/etc/inventory/web01.example.com':")


def test_an_error_shows_its_line_and_how_it_was_reached(compiled):
    done = compiled("class a {\n  notice($nope)\n}\ninclude a\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert "site.pp:2:10\n  2 |   notice($nope)\n    |          ^\n  in Class[A] at " in done.stderr


def test_exit_statuses(compiled):
    assert compiled("notice($x)", "--setting", "strict_variables=false", "--setting", "strict=off").returncode == 0
    assert compiled("", "--setting", "strict=maybe").returncode == 2
    assert compiled("inline_template('x')", "--no-ruby").returncode == 3


def test_text_hides_secrets_and_control_characters(compiled):
    shown = compiled("notify { \"a\\u001b[2J\": message => Sensitive('hunter2') }").stdout
    assert "redacted" in shown and "hunter2" not in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("facter.json", '{"n": "é"}'),
        ("bom.json", '\ufeff{"n": "é"}\r\n'),
        ("puppet.json", '{"name": "node", "values": {"n": "é"}, "timestamp": "2020-01-01"}'),
        (
            "cache.yaml",
            "--- !ruby/object:Puppet::Node::Facts\nname: node\nvalues:\n  n: é\ntimestamp: 2020-01-01 00:00:00 Z\n",
        ),
    ],
)
def test_files_of_facts_in_any_locale(compiled, name, text):
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    options = ["--facts", name, "--content", "/a"]
    assert compiled("file { '/a': content => \"ü${facts[n]}\" }", *options, files={name: text}, **plain).stdout == "üé"


def test_an_unquoted_ipv6_address_among_facts(compiled):
    options, files = ["--facts", "facts.yaml", "--content", "/a"], {"facts.yaml": ":ip6: ::1\n"}
    assert compiled("file { '/a': content => $facts[ip6] }", *options, files=files).stdout == "::1"


def test_a_classifier_and_its_yaml(compiled, tmp_path):
    answer = "{classes: {a: {p: 1}}, parameters: {host: %s}}"
    write_files(tmp_path, {"enc": f'#!/bin/sh\necho ---; echo "{answer % "$1"}"', "enc.yaml": answer % "given"})
    (tmp_path / "enc").chmod(0o755)
    site = "class a($p) { file { '/a': content => \"${p} ${::host}\" } }"
    assert compiled(site, "--enc", "enc", "--content", "/a").stdout == "1 node.example.com"
    assert compiled(site, "--enc", "enc.yaml", "--content", "/a").stdout == "1 given"


def test_validate_reports_every_bad_file(tmp_path):
    bad = {"a.pp": "class {", "b.epp": "<% if %>", "data/c.yaml": "a: [", "hiera.yaml": "version: 5\nhierachy: []"}
    write_files(tmp_path, bad | {"good.pp": "notice(1)"})
    done = command("validate", tmp_path)
    assert (done.returncode, set(re.findall(rf"at {tmp_path}/([^:\s]+)", done.stderr))) == (1, set(bad))
    assert command("validate", EXAMPLES).returncode == 0
