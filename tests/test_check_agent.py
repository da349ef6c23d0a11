"""`check` and the graph, held against Puppet's own `apply`. All that it is given lies under a scratch folder."""

import json
import os
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import agent_cases
import pytest
from check import agent, as_puppets
from returns.pipeline import is_successful

from language_puppet import Compiler
from language_puppet.analysis.check import check
from language_puppet.analysis.graph import agent_graph
from language_puppet.testing.oracle import write_files

pytestmark = [pytest.mark.needs("$PUPPET", "$PUPPET_RUBY", "$PUPPET_MODULES"), pytest.mark.ruby]


class Site:
    """In a manifest, ROOT stands for the scratch folder."""

    def __init__(self, folder, manifest):
        self.folder, self.root = folder, folder / "root"
        self.modulepath = [str(folder / "modules"), os.environ["PUPPET_MODULES"]]
        self.manifest = folder / "manifests/site.pp"
        for path, text in {self.manifest: manifest, folder / "modules/app/files/real": "real\n"}.items():
            path.parent.mkdir(parents=True)
            path.write_text(text.replace("ROOT", str(self.root)))
        self.root.mkdir()

    def ours(self, question):
        with Compiler(self.folder, self.modulepath) as compiler:
            return question(compiler, "node.example.com").unwrap()

    def apply(self, *arguments):
        """The modules' facts are not loaded, since some of them run programs."""
        folders = [f"--{name}dir={self.folder}/puppet/{name}" for name in "conf var code log run ssl public".split()]
        (self.folder / "puppet").mkdir(exist_ok=True)
        line = [
            os.environ["PUPPET"],
            "apply",
            "--color=false",
            "--certname=node.example.com",
            "--facts_terminus=memory",
        ]
        line += [*folders, f"--modulepath={os.pathsep.join(self.modulepath)}", "--detailed-exitcodes", *arguments]
        done = subprocess.run(line, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stdout + done.stderr

    def puppets_edges(self):
        _, output = self.apply("--noop", "--graph", f"--graphdir={self.folder}/graphs", self.manifest)
        text = (self.folder / "graphs/expanded_relationships.dot").read_text().lower()
        return set(re.findall(r'(?m)^\s*"(.*)" -> "(.*)" \[', text)), output


TANGLED = """
stage { 'pre': before => Stage['main'] }
class early { file { 'ROOT': ensure => directory } }
class empty {}
class inner { file { 'ROOT/a/b/c/': ensure => directory, owner => 'lp-user', group => 'lp-group' } }
class outer { contain inner  include empty  Class['empty'] ~> Class['inner'] }
define thing { file { "ROOT/a/${title}": content => '' } }
class { 'early': stage => 'pre' }
include outer
thing { ['one', 'two']: require => Class['outer'] }
file { 'folder': path => 'ROOT//a/./', ensure => directory, alias => 'home' }
file { 'ROOT/link': ensure => 'ROOT/a/one' }
file { 'ROOT/other': target => 'ROOT/a/', owner => 0 }
file { 'ROOT/gone': ensure => absent }
file { 'ROOT/gone/child': ensure => absent, before => File['ROOT/gone'] }
file { ['ROOT/run', 'ROOT/my run', 'ROOT/test', 'ROOT/answers']: content => '' }
exec { 'ROOT/run now': cwd => 'ROOT/a', refreshonly => true, unless => [['ROOT/test', 'x']], require => File['home'] }
exec { 'quoted': command => '"ROOT/my run" now', refreshonly => true }
exec { 'secret': command => Sensitive("true\\nROOT/run"), provider => shell, refreshonly => true }
group { 'lp-group': gid => '59001' }
group { 'more': name => 'lp-more' }
user { 'someone': name => 'lp-user', gid => 59001, groups => ['lp-more'] }
package { 'lp-none': ensure => absent, provider => dpkg, responsefile => 'ROOT/answers', source => 'ROOT/run' }
concat_file { 'joined': path => 'ROOT/a/joined', owner => 'lp-user' }
concat_fragment { 'part': target => 'joined', content => 'x' }
file_line { 'line': path => 'ROOT/test', line => 'x' }
ini_setting { 'key': path => 'ROOT/a/b/c/ini', setting => 'key', value => 1 }
"""
LOOPS = """
file { 'ROOT/self': target => 'ROOT/self' }
notify { 'between': before => File['ROOT/x'] }
file { 'ROOT/x': ensure => directory }
file { 'ROOT/x/y': content => '', before => Notify['between'] }
class holder { notify { 'held': require => Class['holder'] } }
include holder
"""


@pytest.mark.parametrize("manifest, cycles", [(TANGLED, 0), (LOOPS, 3)])
def test_the_graph_is_puppets(tmp_path, manifest, cycles):
    site = Site(tmp_path, manifest)
    graph, (edges, output) = site.ours(agent_graph), site.puppets_edges()
    assert as_puppets(graph) == edges
    assert len(graph.cycles) == cycles == sum(map(int, re.findall(r"Found (\d+) dependency cycle", output)))
    assert len([each for each in site.ours(check) if each.level == "error"]) == cycles
    assert not graph.unknown
    assert not list(site.root.iterdir())


REFUSED = {  # by a few words of Puppet's error
    "fully qualified": ("value", "file { 'relative': }"),
    "mode specification": ("value", "file { 'ROOT/a': mode => 644 }"),
    "more than one of": ("value", "file { 'ROOT/a': content => '', source => 'puppet:///modules/app/real' }"),
    "not qualified": ("value", "exec { 'true': }"),
    "find schedule": ("value", "notify { 'a': schedule => 'nightly' }"),
    "Cannot alias": ("duplicate", "file { ['ROOT/a', 'ROOT//a']: }"),
    "dependency Notify[a]": ("relationship", "@notify { 'a': } notify { 'b': require => Notify['a'] }"),
    "dependency Package[lp-none]": (
        "relationship",
        "package { 'a': name => 'lp-none', ensure => absent } notify { 'b': require => Package['lp-none'] }",
    ),
    "retrieve information": ("source", "file { 'ROOT/a': ensure => absent, source => 'puppet:///modules/app/unreal' }"),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_check_refuses_puppet_refuses(tmp_path, words):
    kind, manifest = REFUSED[words]
    site = Site(tmp_path, manifest)
    assert [(each.level, each.kind) for each in site.ours(check)] == [("error", kind)]
    status, output = site.apply("--noop", site.manifest)
    assert status in (1, 4, 6) and words in output, output


@pytest.mark.parametrize("system", ["Linux", "windows"])
def test_check_refuses_nothing_that_the_agent_accepts(tmp_path, system):
    """SWEEP_SIZE is how many cases to draw from each family."""
    write_files(tmp_path, agent_cases.FILES)
    root, size = "C:/r" if system == "windows" else f"{tmp_path}/root", int(os.environ.get("SWEEP_SIZE", 120))
    families = [list(family()) for family in agent_cases.FAMILIES]
    drawn = [case for cases in families for case in random.Random(1).sample(cases, min(size, len(cases)))]
    verdicts = defaultdict(list)
    with agent(os.environ["PUPPET_RUBY"], windows=system == "windows") as ask:
        for manifest in drawn + agent_cases.NEAR_MISSES:
            files = {"manifests/site.pp": manifest.replace("ROOT", root), **agent_cases.FILES}
            with Compiler.from_files(files) as compiler:
                if is_successful(compiled := compiler.get_catalog("node", facts := {"kernel": system})):
                    answer = ask(compiled.unwrap(), [f"{tmp_path}/modules"], resolves=True)
                    has_error = any(each.level == "error" for each in check(compiler, "node", facts).unwrap())
                    verdicts[has_error, bool(answer.get("error") or answer["cycles"])].append(manifest)
    assert verdicts[True, False] == []
    assert set(agent_cases.NEAR_MISSES) <= set(verdicts[False, False])
    assert len(verdicts[True, True]) > 4 * len(verdicts[False, True])


def test_the_agent_applies_a_catalog_of_ours(tmp_path):
    site = Site(
        tmp_path,
        """
        file { 'ROOT/etc/secret': content => Sensitive('hunter2'), mode => 'u=rw,go=' }
        file { 'ROOT/etc/late': content => Deferred('join', [['a', 'b'], '-']), backup => '.old' }
        file { 'ROOT/etc/copy': source => 'ROOT/../modules/app/files/real' }
        file { 'ROOT/etc': ensure => directory }
        concat_file { 'ROOT/etc/joined': }
        ['2', '1'].each |$n| { concat_fragment { $n: target => 'ROOT/etc/joined', content => $n, order => $n } }
        exec { 'cp joined refreshed': cwd => 'ROOT/etc', provider => shell, refreshonly => true }
        Concat_file['ROOT/etc/joined'] ~> Exec['cp joined refreshed']
        """,
    )
    assert site.ours(check) == ()
    catalog = tmp_path / "catalog.json"
    catalog.write_text(json.dumps(site.ours(Compiler.get_catalog).to_data()))
    _, output = site.apply("--catalog", catalog)
    assert "Error" not in output and "hunter2" not in output, output
    made = {path.name: path.read_text() for path in Path(site.root, "etc").iterdir()}
    assert made == {"secret": "hunter2", "late": "a-b", "copy": "real\n", "joined": "12", "refreshed": "12"}
    assert "Stage[main]" not in site.apply("--catalog", catalog)[1]
