"""Each command and each library call on a generated repo at two sizes, beside Puppet where it does the same job."""

import json
import os
import tempfile
import time
from pathlib import Path
from unittest import mock

from common import COMMAND, process
from plans import OFFLINE

from language_puppet import Compiler, puppetdb, research
from language_puppet.analysis import check, diff, explain, graph, lookup
from language_puppet.syntax import data, parse_manifest, printer
from language_puppet.testing import oracle

SIZES = (100, 1000)
PART = """class app::partN (Integer $port, Array[String] $users = ['a', 'b'], String $mode = '0644') {
  file { "/srv/partN": ensure => directory }
  file { "/srv/partN/conf": mode => $mode, content => epp('app/conf.epp', { port => $port, users => $users }) }
  ~> service { 'partN': ensure => running }
  $users.each |$user| { app::key { "${user}-N": folder => '/srv/partN' } }
  @@notify { "${trusted['certname']} N": tag => 'partN' }
}
"""


def repo(size, port=0):
    """`size` classes of eight resources, in groups of ten, and one file that holds them all again."""
    parts = {number: PART.replace("N", str(number)) for number in range(size)}
    files = {f"modules/app/manifests/part{number}.pp": text for number, text in parts.items()}
    for group in range(size // 10):
        names = ", ".join(f"app::part{group * 10 + place}" for place in range(10))
        files[f"modules/app/manifests/group{group}.pp"] = f"class app::group{group} {{ contain {names} }}"
    groups = [f"app::group{group}" for group in range(size // 10)]
    return files | {
        "all.pp": "".join(parts.values()),
        "manifests/site.pp": f"include {', '.join(groups)}\nClass['{groups[0]}'] -> Class['{groups[-1]}']",
        "modules/app/manifests/key.pp": 'define app::key (String $folder) { file { "${folder}/${title}": } }',
        "modules/app/templates/conf.epp": "port <%= $port %>\n<% $users.each |$user| { %>user <%= $user %>\n<% } %>",
        "modules/app/manifests/init.pp": "class app {}",
        "hiera.yaml": "version: 5",
        "data/common.yaml": "".join(f"app::part{number}::port: {number + port}\n" for number in parts),
        "facts/n.json": json.dumps({"kernel": "Linux"}),
    }


def command_lines(old, new):
    """By name: our arguments, and Puppet's for the same job."""
    node, key, store = ["--node", "n", "--facts", old / "facts/n.json"], "app::part1::port", ["--store", old / "db"]
    return {
        "compile": (["compile", old, *node, "--format", "json"], None),
        "compile --commit": (["compile", old, *node, *store, "--commit"], None),
        "db resources": (["db", "resources", *store], None),
        "db snapshot": (["db", "snapshot", old / "copy", "--force", *store], None),
        "fleet, of one node": (["fleet", old, "--facts-dir", old / "facts"], None),
        "validate": (["validate", old / "all.pp"], ["parser", "validate", old / "all.pp"]),
        "parse": (["parse", old / "all.pp"], ["parser", "dump", "--format", "json", old / "all.pp"]),
        "lookup": (["lookup", old, key, *node], ["lookup", key, *node]),
        "lookup --compile": (["lookup", old, key, *node, "--compile"], ["lookup", key, *node, "--compile"]),
        "eval": (["eval", f"lookup('{key}')", "-d", old], None),
        "repl": (["repl", "-d", old], None),
        "fuzz": (["fuzz", old / "modules/app", "app::part1"], None),
        "check": (["check", old, *node], None),
        "graph": (["graph", old, *node, "--format", "html"], None),
        "diff": (["diff", old, new, *node], None),
        "explain": (["explain", old, "File[/srv/part1/conf]", *node], None),
        "unused": (["unused", old, *node], None),
        "trace": (["trace", old, *node], None),
        "order --most 12": (["order", old, *node, "--most", "12"], None),
    }


def command_seconds(options, scratch, old, new):
    puppet = [options.ruby, "-rpuppet/util/command_line", "-e", "Puppet::Util::CommandLine.new('puppet').execute", "--"]
    settings = [f"--{name}dir={scratch}/puppet" for name in ("conf", "var", "code", "ssl")]
    (scratch / "offline.rb").write_text(OFFLINE)
    for name, (ours, theirs) in command_lines(old, new).items():
        seconds = min(process([COMMAND, *ours], cache=scratch, statuses=[0, 1])[0] for _ in range(options.rounds))
        with mock.patch.dict(os.environ, RUBYOPT=f"-r{scratch}/offline.rb"):
            yield (
                f"`{name}`",
                seconds,
                theirs and process([*puppet, *theirs, *settings, f"--environmentpath={old.parent}"])[0],
            )


def calls(old, new):
    compiler, text = Compiler(old, cache=False), (old / "all.pp").read_text()
    compiled, other = (each.get_catalog("n").unwrap() for each in (compiler, Compiler(new, cache=False)))
    steps, tree, store = research.step_through(compiler, "n"), parse_manifest(text), puppetdb.MemoryStore()
    wire, pql = puppetdb.WireCatalog.of(compiled), 'resources[title] { type = "File" and parameters.mode = "0644" }'
    return {
        "get_catalog": lambda: compiler.get_catalog("n").unwrap(),
        "to_data": compiled.to_data,
        "replace_catalog, commit": lambda: store.replace_catalog(wire).bind(lambda _: store.commit()).unwrap(),
        "get_resources": lambda: store.get_resources().unwrap(),
        "query": lambda: store.query(pql).unwrap(),
        "check": lambda: check.check(compiler, "n").unwrap(),
        "agent_graph": lambda: graph.agent_graph(compiler, "n").unwrap(),
        "diff_catalogs": lambda: diff.diff_catalogs(diff.Side.of(compiled), diff.Side.of(other)),
        "explain": lambda: explain.explain(compiler, "File[/srv/part1/conf]", "n").unwrap(),
        "lookup": lambda: lookup.lookup(compiler, "app::part1::port", "n").unwrap(),
        "step_through": lambda: research.step_through(compiler, "n"),
        "resume": lambda: steps.resume(steps.after("main"), "File <| |> { owner => a }").result.unwrap(),
        "state_changes": lambda: research.state_changes(steps.after("main").state, steps.run.state),
        "parse_manifest": lambda: parse_manifest(text),
        "to_source": lambda: printer.to_source(tree),
        "tree_data": lambda: data.tree_data(tree),
    }


def call_seconds(options, old, new):
    for name, call in calls(old, new).items():
        times = []
        for _ in range(options.rounds):
            started = time.perf_counter()
            call()
            times.append(time.perf_counter() - started)
        yield f"`{name}()`".replace(", commit", "`, `commit"), min(times), None


def measure(options):
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            old, new = Path(folder, "old/production"), Path(folder, "new/production")
            oracle.write_files(old, repo(size))
            oracle.write_files(new, repo(size, port=1))
            columns.append([*command_seconds(options, Path(folder), old, new), *call_seconds(options, old, new)])
    yield f"| Command or call | {SIZES[0]:,} classes | {SIZES[1]:,} classes | Growth | Puppet, small | Puppet, large |"
    yield "|---" + "|--:" * 5 + "|"
    for (name, small, puppet_small), (_, large, puppet_large) in zip(*columns):
        puppets = " | ".join(f"{each:.2f}" if each else "" for each in (puppet_small, puppet_large))
        yield f"| {name} | {small:.4f} | {large:.4f} | {large / small:.1f} | {puppets} |"
