"""Collecting from a store, held against real Puppet with its own client and a real PuppetDB."""

import json
import os
import time
from pathlib import Path

import pytest
from common import site_nodes
from helpers import stored

from language_puppet.fleet import compile_fleet
from language_puppet.puppetdb import MemoryStore, SQLiteStore, WireCatalog
from language_puppet.testing import oracle

with_puppet = pytest.mark.needs("$PUPPETDB_FOLDER", "$PUPPETDB_TERMINUS", "$PUPPET_RUBY")

# Each is the code of an exporter, and that of a collector.
SCENES = {
    "attributes and tags": (
        """class c {
        @@file { 'name': path => '/p', alias => [z, b], tag => [t2, 'T::One'], owner => undef, mode => '0644' }
        @@file { '/dir/': } @@exec { 'e': command => '/bin/true' } @@package { 'p': name => 'other' } } include c""",
        """File <<| tag == 't::ONE' or title == '/dir/' |>> Exec <<| |>> Package <<| |>>
        notify { 'n': require => [File['/p'], File[z]] }""",
    ),
    "values": (
        """@@notify { 'n': message => [1.0, 1e20, 1e7, 12345678.5, 1e-5, undef,
          {long_key => 1, b => {zz => 1, 'é' => 2, a => 3}}, {1 => 2, [a] => 3},
          {true => 1, undef => 2, '__ptype' => 3},
          /x/, default, Binary('YQ=='), Integer[1], SemVer('1.2.3'), Timestamp('2020-01-01'),
          Timespan(5), URI('http://a/b'), Deferred('join', [[1]])] }
        @@notify { 'secret': message => Sensitive('x') }""",
        "Notify <<| |>>",
    ),
    "queries": (
        """define d($v = undef) {}
        @@d { 'text': v => 'A'; 'number': v => 5; 'list': v => ['A']; 'none': ; 'true': v => true }""",
        """define d($v = undef, $by = undef) {} $list = ['A']
        D <<| v == 'a' or v == '5' or v == 5.0 or v == 'true' or title == 'TEXT' |>> { by => 0 }
        D <<| v == 'A' |>> { by => 1 } D <<| v == $list |>> { by => 2 } D <<| v == 5 |>> { by => 3 }
        D <<| v == undef |>> { by => 4 } D <<| v != true and tag != 'nope' |>> { by => 5 }""",
    ),
    "defines, defaults and overrides": (
        """define d($p, $q = 'own') {} D { q => 'exporter' }
        class c { @@d { 'x': p => [1], name => 'other' } } include c
        @@file { '/a': mode => '0600', require => File['/b'] } @@file { '/b': }""",
        """define d($p, $q = 'own', $r = 'r') { notify { "${title} ${name} ${p} ${q} ${r}": }
          File <<| |>> { owner => 'inner' } }
        class c { D <<| |>> { p +> 2 } D { r => 'default', q => 'unused' } File { group => 'g' }
          tag('outer') } include c
        File <| title == '/a' |> { mode => '0400' }""",
    ),
    "arrows": (
        "@@notify { 'a': } @@notify { 'b': }",
        """exec { '/bin/x': } Notify <<| title == 'a' |>> ~> Exec['/bin/x']
        Notify <<| |>> -> Exec['/bin/x'] @@notify { 'own': }""",
    ),
    "a later override": ("@@file { '/a': mode => '0600' }", "File <<| |>> File['/a'] { owner => 'x' }"),
    "refused: a later override of what is set": (
        "@@file { '/a': mode => '0600' }",
        "File <<| |>> File['/a'] { mode => '0' }",
    ),
    "refused: declared here": ("@@notify { 'a': }", "notify { 'a': } Notify <<| |>>"),
    "refused: virtual here": ("@@notify { 'a': }", "@notify { 'a': } Notify <<| |>>"),
    "refused: the same path": ("@@file { 'a': path => '/p' }", "file { '/p': } File <<| |>>"),
    "refused: an unknown parameter": ("define d($p) {} @@d { 'a': p => 1 }", "define d() {} D <<| |>>"),
    "refused: a secret is missing": ("define d($p) {} @@d { 'a': p => Sensitive(1) }", "define d($p) {} D <<| |>>"),
    "refused: tags in an array": ("@@notify { 'a': }", "$tags = [a] Notify <<| tag == $tags |>>"),
}


@pytest.fixture(scope="module")
def puppet():
    with oracle.Puppet(os.environ["PUPPET_RUBY"], Path(__file__).with_name("puppets_client.rb")) as process:
        yield process


def unordered_differences(puppets, ours):
    """PuppetDB gives its rows in no particular order."""
    return [each for each in oracle.differences(puppets, ours) if not each.startswith("the order of the catalog")]


@with_puppet
@pytest.mark.parametrize("name", SCENES)
def test_as_puppet_stores_and_collects(name, puppet, remote):
    local, rows = MemoryStore(), "resources[type, title, exported, parameters, line, resource] { order by type, title }"
    exporter, collector = (
        {"files": {"manifests/site.pp": code}, "node": node} for code, node in zip(SCENES[name], "ab")
    )
    with oracle.laid_out(exporter) as request:
        assert "error" not in puppet.timed(request | {"commit": True})[0]
        local.replace_catalog(WireCatalog.of(oracle.open_compiler(request).get_catalog("a").unwrap()))
        local.commit().unwrap()
    deadline = time.monotonic() + 30
    while not remote.get_nodes().unwrap() and time.monotonic() < deadline:
        time.sleep(0.05)
    for ours, puppets in zip(local.query(rows).unwrap(), remote.query(rows).unwrap(), strict=True):
        assert json.dumps(ours) == json.dumps(puppets)
    with oracle.laid_out(collector) as request:
        puppets = puppet.timed(request)[0]
        assert ("error" in puppets) == name.startswith("refused")
        for store in (local, remote):
            assert (
                unordered_differences(puppets, oracle.our_answer(oracle.open_compiler(request, store=store), request))
                == []
            )


def test_never_its_own_stored_exports_nor_a_deactivated_nodes(store):
    stored(store, '@@notify { "old ${trusted[certname]}": }', "a", "b", "c")
    store.deactivate_node("c").bind(lambda _: store.commit()).unwrap()
    catalog = stored(store, "Notify <<| |>>", "a").unwrap().catalog
    assert [(each.rid.iname, each.node) for each in catalog.values()][3:] == [("old b", "b")]


def test_a_duplicate_names_both_nodes(store):
    stored(store, "@@notify { 'same': }", "one", "two")
    assert "by one and Notify[same] is exported by two" in stored(store, "Notify <<| |>>", "three").failure().message
    message = stored(store, "notify { 'same': } Notify <<| |>>", "one").failure().message
    assert "declared on one" in message and "exported by two" in message


@with_puppet
@pytest.mark.needs("$PUPPET_MODULES", "$PUPPET_FACTS")
def test_the_site_as_a_fleet(puppet, remote, tmp_path):
    """The three stores give the same catalogs, and real Puppet gets those from that PuppetDB."""
    cases = {case["node"]: case for case in site_nodes(Path(os.environ["PUPPET_FACTS"]))}
    nodes, modules, outcomes = {name: case["facts"] for name, case in cases.items()}, [os.environ["PUPPET_MODULES"]], []
    for number, store in enumerate([MemoryStore(), SQLiteStore(tmp_path / "file", create=True), remote]):
        with oracle.laid_out(next(iter(cases.values())), modules) as request:
            compiler, out = oracle.open_compiler(request, store=store), tmp_path / str(number)
            assert not compile_fleet(compiler, nodes, commit=True).unwrap().unsettled
            report = compile_fleet(compiler, nodes, out=out).unwrap()
            outcomes.append((report.errors(), {path.stem: path.read_text() for path in out.iterdir()}))
    assert outcomes[0] == outcomes[1] == outcomes[2] and len(outcomes[0][1]) == 19
    for name in (
        "mon01.prod.example.com",
        "bastion01.prod.example.com",
        "pg01.prod.example.com",
        "lb01.prod.example.com",
    ):
        with oracle.laid_out(cases[name], modules) as request, oracle.open_compiler(request, store=remote) as compiler:
            assert unordered_differences(puppet.timed(request)[0], oracle.our_answer(compiler, request)) == []
            if name in outcomes[0][1]:
                compiled = compiler.get_catalog(name, nodes[name]).unwrap()
                assert compiled.to_data() == json.loads(outcomes[0][1][name])
                assert any(each.node for each in compiled.catalog.values())
