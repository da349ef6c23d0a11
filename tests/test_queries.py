"""`puppetdb_query` on a local store, held against a real PuppetDB."""

import itertools
import json

import pytest
from helpers import error_of, notices, stored
from returns.result import Failure, Success

from language_puppet.puppetdb import MemoryStore

SITE = """
class role($port = 80) { }
define d($list, $number, $text, $table) { }
if $facts['role'] == 'web' { include role }
@@d { $trusted['certname']:
  list => ['a', 'b'], number => $facts['cores'], text => '5',
  table => {a => {b => undef}, c => [1e7, 0.00001, "\\u001f"]}, tag => 'Big' }
file { "/${facts['role']}": mode => '0644' }
"""
FACTS = {
    "web1": {"role": "web", "cores": 2, "os": {"family": "Debian", "release": {"major": "12"}}, "virtual": True},
    "web2": {"role": "web", "cores": 4.5, "os": {"family": "RedHat"}, "disks": ["sda", {"size": 1}], "a.b": "x\ny"},
    "db1": {"role": "db", "cores": 16, "trusted": {"extensions": {"pp_role": "db"}}, "virtual": "true", "big": 1e20},
    "odd": {"role": None, "cores": [1], "disks": "sda", "a": {"b": "x"}, "big": [1e7, 1e-7, 2.0], "os": {"0": "é"}},
    "two": {"role": "db", "cores": 2.0, "virtual": False, "disks": [], "trusted": None},
    "old": {"role": "web", "cores": 1},
}
PQL = r"""
nodes[certname, deactivated, facts_environment, catalog_environment, latest_report_status] {}
nodes[certname] { node_state = "any" }
nodes[certname] { node_state = "inactive" }
nodes[certname] { deactivated is null and expired is null and report_timestamp is null }
nodes[certname] { catalog_timestamp > "2001-01-01T00:00:00Z" and facts_timestamp < "2999-01-01T00:00:00.000Z" }
nodes[certname] { !(report_timestamp > "2001-01-01T00:00:00Z") }
nodes[certname] { certname ~ "^web\\d$" or certname = 'db1' and certname = "none" }
nodes[certname] { certname !~ '^w' }
nodes[certname] { certname ~ "(?i)^WEB" order by certname desc limit 1 }
nodes[certname] { certname in ["web1", "old"] }
nodes[certname] { resources { type = "Class" and title = "Role" } }
nodes[certname] { facts { name = "cores" and value >= 4.5 } }
nodes[certname] { certname in inventory[certname] { facts.role = "web" } }
nodes[certname] { !certname in facts[certname] { name = "disks" } }
nodes[certname] { node_state = "any" and certname in facts[certname] { name = "cores" and value < 3 } }
nodes[count()] {}
facts { name = "os" or name = "big" }
facts[certname, value] { name = "cores" order by certname limit 2 offset 1 }
facts[certname] { value = true }
facts[certname] { value = "true" }
facts[certname, name] { value ~ "eb" }
facts[certname, name] { !(value > 3) }
facts[certname] { value ~ "^x.y$" }
facts[value, count()] { name = "role" group by value }
facts[name] { value in ["db", "web"] }
facts[value] { name = "cores" and certname in resources[certname] { type = "File" and title = "/db" } }
inventory[certname, environment, facts, trusted] {}
inventory[certname, facts.os.release.major, trusted.extensions.pp_role] {}
inventory[certname] { facts.os.family = "Debian" }
inventory[certname] { facts.os.family != "Debian" }
inventory[certname] { facts.os.family !~ "Deb" }
inventory[certname] { facts.cores > 2 and facts.cores <= 16 }
inventory[certname] { !(facts.role > 2) }
inventory[certname] { facts.cores = 2.0 }
inventory[certname] { facts.disks[0] = "sda" }
inventory[certname] { facts.disks[1].size = 1 }
inventory[certname] { facts.disks[0] != "sda" }
inventory[certname] { facts.disks = "sda" }
inventory[certname] { facts."a.b" ~ "x" }
inventory[certname] { facts.os is not null }
inventory[certname] { facts.os is null }
inventory[certname] { trusted.extensions.pp_role = "db" }
inventory[certname] { facts.virtual = true }
inventory[certname] { resources { type = "Class" and title = "Role" } }
resources[certname, type, title, parameters, resource, file, line, exported, environment] {}
resources[certname] { type = "Class" and title = "Role" and parameters.port = 80 }
resources[title] { exported = true and tag = "BIG" }
resources[title] { tag ~ "^BI" }
resources[title] { file != "x" and line > 4 }
resources[title] { file is null }
resources[title, parameters.table.a] { parameters.table.a.b is null }
resources[title] { parameters.list = "a" or parameters.text = 5 }
resources[title] { parameters.number ~ "1" }
resources[type, count()] { group by type }
resources[title] { title in resources[title] { certname = "old" } }
resources[title] { [type, title] in resources[type, title] { certname = "db1" } }
resources[title] { nodes { certname = "db1" } and type = "d" }
nodes[certname] { report_environment !~ "x" }
nodes[certname] { !report_environment in facts[value] { name = "none" } }
facts[certname, value] { name = "big" }
facts[certname, name] { value !~ "e" }
facts[certname] { value ~ "^\\[10000000, 0.00000010, 2.0]" }
facts[count()] { name = "cores" group by value }
inventory[certname] { facts.cores > 100 or facts.virtual > 100 or facts.disks < 0 }
inventory[certname] { !(facts.os.family ~ "Deb" or facts.role = "none") }
inventory[certname] { facts.disks.0 != "x" }
inventory[certname] { facts.disks.0 ~ "sda" or facts.os.0 = "é" }
inventory[certname] { trusted is null }
resources[title] { tags = "BIG" or tags ~ "^BI" }
resources[title] { file !~ "x" }
resources[type, line] { certname = "web1" order by line desc, type }
""".strip().splitlines()
AST = [
    ["from", "nodes", ["extract", "certname", ["~", ["fact", "a.b"], "x"]]],
    ["from", "nodes", ["extract", "certname", [">", ["fact", "cores"], 100]]],
    ["from", "nodes", ["extract", "certname", ["=", ["fact", "role"], "web"]]],
    ["from", "nodes", ["extract", ["certname"], ["not", [">", ["fact", "cores"], 3]]]],
    ["from", "nodes", ["extract", ["certname"], ["=", ["node", "active"], False]]],
    ["from", "facts", ["extract", [["function", "count"], "name"], ["group_by", "name"]]],
    ["from", "facts", ["in", "certname", ["extract", "certname", ["select_resources", ["=", "title", "/db"]]]]],
    ["from", "resources", ["extract", "title", ["=", ["parameter", "list"], ["a", "b"]]]],
    ["from", "resources", ["extract", "title", ["not", ["=", ["parameter", "number"], 2.0]]]],
    ["from", "resources", ["extract", "title", ["~", "parameters.mode", "^064"]]],
    ["from", "resources", ["extract", "title", ["=", "type", "D"]], ["order_by", [["title", "desc"]]], ["limit", 2]],
]


def filled(store):
    store.replace_facts(FACTS.items()).unwrap()
    stored(store, SITE, *FACTS, facts=FACTS).unwrap()
    store.deactivate_node("old").bind(lambda _: store.commit()).unwrap()
    return store


@pytest.mark.needs("$PUPPETDB_FOLDER")
def test_the_same_rows_as_puppetdb(remote):
    def answer(store, query):
        rows = [
            json.dumps(sorted(row.items()))
            for row in store.query(query).lash(lambda error: Success([str(error)])).unwrap()
        ]
        return rows if "order" in str(query) else sorted(rows)

    local, _ = filled(MemoryStore()), filled(remote)
    answers = [(each, answer(local, each), answer(remote, each)) for each in PQL + AST]
    assert not (different := [each for each in answers if each[1] != each[2]]), str(different)


def comparisons():
    fields = {
        "nodes": ["certname", "deactivated", "report_timestamp", "latest_report_noop", "node_state", ["fact", "cores"]],
        "facts": ["value"],
        "inventory": ["trusted", "trusted.extensions", "facts.cores", "facts.disks[0]", "facts.disks.0", "facts.os.no"],
        "resources": ["type", "tag", "tags", "line", "exported", "parameters.list", ["parameter", "number"]],
    }
    for entity, names in fields.items():
        for name, literal in itertools.product(names, ["any", "sda", "BIG", "2001-01-01", 2, 4.5, True]):
            for test in [
                *([symbol, name, literal] for symbol in ("=", "~", ">", "null?")),
                ["in", name, ["array", [literal]]],
            ]:
                for condition in (test, ["not", test]):
                    yield ["from", entity, ["extract", "certname", condition]]


@pytest.mark.needs("$PUPPETDB_FOLDER")
def test_every_comparison_is_puppetdbs_or_unsupported(remote):
    local, _, answered = filled(MemoryStore()), filled(remote), 0
    for query in comparisons():
        if (rows := local.query(query).value_or(None)) is None:
            assert local.query(query).failure().kind == "unsupported"
        else:
            assert sorted(map(str, rows)) == sorted(map(str, remote.query(query).unwrap())), query
            answered += 1
    assert answered > 300


REFUSED = [
    *r"""
    nodes { deactivated > "2001-01-01" }
    nodes { certname = "a"or certname = "b" }
    nodes { certname = "\u0000" }
    nodes { deactivated is  null }
    nodes { facts {} }
    nodes { limit 1 limit 2 }
    nodes { certname ~ "a{256}" }
    nodes { certname ~ "[a-c-e]" }
    nodes { certname ~ "(?=w)*w" }
    nodes[certname] { order by facts_timestamp }
    nodes[certname] { group by certname limit 1 }
    nodes { certname in facts[certname] { group by certname } }
    inventory[facts.disks[0]] {}
    inventory[count()] { group by facts.role }
    resources[tag] {}
    resources { facts { name = "role" } }
    resources { tag in ["big"] }
    """.strip().split("\n    "),
    ["from", "nodes", ["extract", "certname"], ["=", "certname", "a"]],
    ["from", "nodes", ["and", ["=", "node_state", "any"]]],
    ["from", "facts", ["extract", [["function", "count"], "name"], ["group_by", "name"]], ["order_by", ["count"]]],
]


@pytest.mark.needs("$PUPPETDB_FOLDER")
def test_what_puppetdb_refuses_gets_no_answer(remote):
    local, _ = filled(MemoryStore()), filled(remote)
    kinds = {
        str(each): [store.query(each).alt(lambda error: error.kind) for store in (local, remote)] for each in REFUSED
    }
    assert kinds == {query: [Failure("unsupported"), Failure("evaluation")] for query in kinds}


def test_letters_beyond_ascii_are_left_to_the_databases_locale():
    store = filled(MemoryStore())
    assert store.query('inventory[certname] { facts.os ~ "é" }').unwrap() == [{"certname": "odd"}]
    assert store.query(["from", "inventory", ["~", "facts.os.0", r"^\w$"]]).failure().kind == "unsupported"


def test_from_a_manifest(store):
    site = """notice(puppetdb_query('inventory[certname] { facts.role = "web" order by certname }'))
    notice(puppetdb_query(['from', 'facts', ['and', ['=', 'name', 'cores'], ['>', 'value', 8]]])[0]['value'])"""
    assert notices(site, store=filled(store)) == ["[{certname => web1}, {certname => web2}]", "16"]


@pytest.mark.parametrize(
    "query",
    [
        "'reports {}'",
        "'nodes { nonsense'",
        "'nodes { certname < \"b\" }'",
        "'nodes { colour = \"red\" }'",
        "'facts[max(value)] {}'",
        "'inventory { facts.match(\"o.*\") = 1 }'",
        "'nodes { certname ~ \"[[:<:]]a\" }'",
        "['from', 'nodes', ['~>', 'path', []]]",
        "['from', 'nodes', ['extract', [1]], ['limit', 'x']]",
        "'nodes { certname ~ \"a{,2}\" }'",
        "['from', 'resources', ['=', ['parameter', 'a'], 1e7]]",
        "['nodes']",
    ],
)
def test_what_only_puppetdb_can_answer_is_unsupported(query):
    assert error_of(f"puppetdb_query({query})").kind == "unsupported"


@pytest.mark.needs("$PUPPETDB_FOLDER")
def test_a_real_puppetdb_answers_or_refuses_anything(remote):
    assert notices("notice(puppetdb_query('environments { name = \"production\" }'))", store=filled(remote)) == [
        "[{name => production}]"
    ]
    assert error_of("puppetdb_query('nodes { nonsense')", store=remote).kind == "evaluation"
