import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.connection import Connection
from xml.etree import ElementTree

import pytest
from helpers import command, stored

from language_puppet import Compiler
from language_puppet.catalog.query import QEqual, RTitle
from language_puppet.fleet import FactsFolder, compile_fleet
from language_puppet.puppetdb import MemoryStore

NAMES = ["a", "b", "c", "d"]
NODES = {name: {"n": number} for number, name in enumerate(NAMES)}
EVERYONE = "@@notify { $trusted['certname']: }\nNotify <<| |>>"
RELAY = """
define baton(Integer $to) {
  if $to < 3 { @@baton { "to ${$to + 1}": to => $to + 1 } }
}
if $n == 0 { baton { 'start': to => 0 } }
Baton <<| to == $n |>>
"""


def fleet(site, out, nodes=NODES, store=None, functions=None, **options):
    compiler = Compiler.from_files({"manifests/site.pp": site}, store=store, functions=functions)
    return compile_fleet(compiler, nodes, out=out, **{"jobs": 2} | options).unwrap()


def titles(out, type_name="Notify"):
    catalogs = {path.stem: json.loads(path.read_text()) for path in out.glob("*.json")}
    return {
        node: [each["title"] for each in data["resources"] if each["type"] == type_name]
        for node, data in catalogs.items()
    }


def test_exports_settle_along_a_chain(tmp_path):
    report = fleet(RELAY, tmp_path)
    assert titles(tmp_path, "Baton") == {"a": ["start"], "b": ["to 1"], "c": ["to 2"], "d": ["to 3"]}
    assert (report.is_fine, report.rounds, report.compiles) == (True, 4, 7)
    assert (tmp_path / "a.json").stat().st_mode & 0o077 == 0


def test_exports_that_never_settle_are_reported_and_not_stored(tmp_path):
    site = 'define x($to = -1) { @@x { "${title}${n}": to => 1 - $n } }\n'
    site += "if $n == 0 { x { 's': } }\nX <<| to == $n |>>"
    report = fleet(site, tmp_path, {"a": {"n": 0}, "b": {"n": 1}}, store := MemoryStore(), commit=True, max_rounds=5)
    assert report.unsettled and not report.is_fine and store.get_nodes().unwrap() == ()


def test_results_depend_on_neither_jobs_nor_order_nor_executor(tmp_path):
    site = RELAY + EVERYONE + """ notify { 'seen': message => puppetdb_query('resources[title] { type = "Baton" }') }"""
    with ThreadPoolExecutor(3) as threads:
        ways = [{"jobs": 1}, {"jobs": 3, "nodes": dict(reversed(NODES.items()))}, {"executor": threads}]
        for number, options in enumerate(ways):
            assert fleet(site, tmp_path / str(number), **options).is_fine
    first, *others = ([path.read_text() for path in sorted(folder.iterdir())] for folder in tmp_path.iterdir())
    assert others == [first, first] and "to 3" in first[0]


def test_the_store_is_read_and_only_a_commit_changes_it(store, tmp_path):
    stored(store, '@@notify { "old ${trusted[certname]}": }', "a", "outsider")
    before = store.get_resources()
    fleet(EVERYONE, tmp_path, store=store)
    assert titles(tmp_path)["b"] == ["b", "a", "c", "d", "old outsider"] and store.get_resources() == before
    fleet(EVERYONE, tmp_path, store=store, commit=True)
    assert [each.rid.iname for each in stored(store, "Notify <<| |>>", "z").unwrap().catalog.values()][3:] == [
        *NAMES,
        "old outsider",
    ]
    fleet("notify { \"${n} ${trusted['certname']} ${facts['trusted']}\": }", tmp_path, None, store)
    assert titles(tmp_path)["d"] == ["3 d "]


def test_queries_see_all_facts_from_the_first_compile_on(store, tmp_path):
    site = """$next = puppetdb_query("inventory[certname] { facts.n = ${($n + 1) % 4} }")[0]['certname']
    notify { String(puppetdb_query("facts[value] { certname = '${next}' and name = 'n' }")[0]['value']): }"""
    assert fleet(site, tmp_path, store=store).is_fine
    assert titles(tmp_path) == {"a": ["1"], "b": ["2"], "c": ["3"], "d": ["0"]}


def test_a_failed_node_keeps_its_stored_catalog_and_loses_its_old_file(tmp_path):
    fleet(EVERYONE, tmp_path, store=(store := MemoryStore()), commit=True)
    report = fleet(
        f"if $n < 2 {{ fail(\"no ${{trusted['certname']}}\") }}\n{EVERYONE}", tmp_path, store=store, commit=True
    )
    assert [(error.message, nodes) for error, nodes in report.errors()] == [("no <node>", ["a", "b"])]
    assert titles(tmp_path) == {"c": ["c", "a", "b", "d"], "d": ["d", "a", "b", "c"]}


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("is_given", [False, True])
def test_a_dead_worker_costs_only_the_node_that_killed_it(tmp_path, is_given):
    executor = ProcessPoolExecutor(2) if is_given else None
    report = fleet(f"if $n == 1 {{ die() }}\n{EVERYONE}", tmp_path, functions={"die": die}, executor=executor)
    assert [(error.message, nodes) for error, nodes in report.errors()] == [
        ("the worker that compiled this node died", ["b"])
    ]
    assert titles(tmp_path)["d"] == ["d", "a", "c"]


def test_a_script_needs_no_guard_around_its_code(tmp_path):
    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests/site.pp").write_text(EVERYONE)
    (tmp_path / "script.py").write_text(
        "from language_puppet import Compiler\n"
        "from language_puppet.fleet import compile_fleet\n"
        f"print(len(compile_fleet(Compiler('.'), {NODES}, jobs=2).unwrap().errors()))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("0\n", "")


def process_id(compiler, reader, run):
    return os.getpid()


def test_a_death_leaves_the_other_workers_as_they_are():
    seen, nodes = {}, {f"n{number:02}": {"n": number} for number in range(40)}
    before = set()

    def note(*_):
        before.update(before or {each.pid for each in multiprocessing.active_children()})

    options = {"examine": process_id, "consume": seen.__setitem__, "progress": note, "jobs": 3}
    fleet("if $n == 20 { die() }", None, nodes, functions={"die": die}, **options)
    assert len(seen) == 39 and len(set(seen.values()) - before) <= 1


def die_once(path):
    if not os.path.exists(path):
        open(path, "w").close()
        die()


def test_a_lone_worker_that_dies_by_chance_costs_nothing(tmp_path):
    assert fleet(f"once('{tmp_path}/died')", None, functions={"once": die_once}, jobs=1).is_fine


def test_a_failed_run_withdraws_its_tasks_from_an_executor_that_was_given():
    started, is_over = [], threading.Event()

    def hold(compiler, reader, run):
        started.append(reader.node.name)
        assert reader.node.name == "a" or is_over.wait(30)

    with ThreadPoolExecutor(1) as threads:
        with pytest.raises(ZeroDivisionError):
            fleet("", None, executor=threads, examine=hold, progress=lambda *_: 1 / 0)
        is_over.set()
    assert started in (["a"], ["a", "b"])


def test_a_deactivated_node_that_fails_stays_out_whatever_is_asked(tmp_path):
    stored(store := MemoryStore(), "@@notify { 'old': }", "a")
    store.deactivate_node("a").bind(lambda _: store.commit()).unwrap()
    fleet(f"puppetdb_query('nodes {{}}') if $n == 0 {{ fail() }}\n{EVERYONE}", tmp_path, store=store)
    assert titles(tmp_path)["b"] == ["b", "c", "d"]


@pytest.mark.needs("$PUPPETDB_FOLDER")
def test_a_query_that_fails_in_postgresql_costs_only_its_node(remote):
    report = fleet("""if $n == 1 { puppetdb_query('resources { line in [1] }') }""", None, store=remote)
    assert [(error.kind, nodes) for error, nodes in report.errors()] == [("evaluation", ["b"])]


def die_while_sending(compiler, reader, run):
    def half(pipe, data):
        os.write(pipe.fileno(), len(data).to_bytes(4) + bytes(data[:10]))
        die()

    if reader.node.name == "b":
        Connection._send_bytes = half


def test_a_worker_that_dies_while_it_sends_its_result():
    report = fleet(EVERYONE, None, examine=die_while_sending)
    assert [each.node for each in report.nodes if each.error] == ["b"]


def parses(compiler, reader, run):
    return compiler.stats.parsing.total.times, compiler.stats.catalogs.total.times


def test_a_worker_keeps_its_loaded_code():
    seen = {}
    fleet("", None, jobs=1, examine=parses, consume=seen.__setitem__)
    assert seen == {name: (1, number) for number, name in enumerate(NAMES, 1)}


@pytest.fixture
def repo(tmp_path):
    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests/site.pp").write_text(f"if $n > 1 {{ fail('<big> \\u0001') }}\n{EVERYONE}")
    (tmp_path / "facts").mkdir()
    files = {"a.json": '\ufeff{"n": 0}', "b.yaml": "n: 1\r\n", "c.yml": "n: 2", "d.JSON": '{"n": 3}', "e.json": "{"}
    for name, text in (files | {"._a.json": "\0", "README.md": ""}).items():
        (tmp_path / "facts" / name).write_text(text)
    return tmp_path


def test_the_command(repo):
    def run(*options):
        return command("fleet", ".", "--facts-dir", "facts", *options, cwd=repo)

    done = run("--out", "out")
    assert done.returncode == 1 and titles(repo / "out") == {"a": ["a", "b"], "b": ["b", "a"]}
    assert (
        "on 2 nodes: c, d" in done.stdout
        and "5 nodes: 2 compiled, 3 failed" in done.stdout
        and "round 2" in done.stderr
    )
    assert [each["nodes"] for each in json.loads(run("--format", "json").stdout)["errors"]] == [["c", "d"], ["e"]]
    suite = ElementTree.fromstring(run("--format", "junit").stdout)
    assert (suite.get("tests"), suite.get("failures")) == ("5", "3") and "<big>" in suite[2][0].text
    assert run("--out", "facts").returncode == run("--commit").returncode == run("--store", "typo").returncode == 2


def test_two_files_for_one_node_are_refused(repo):
    (repo / "facts/a.yaml").write_text("n: 0")
    with pytest.raises(Exception, match=r"a\.json too"):
        FactsFolder(repo / "facts")


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    result = compile_fleet(Compiler.from_files({}), {"../x": {}}, out=tmp_path / "out")
    assert "cannot be that of a file" in result.failure().message and not list(tmp_path.iterdir())


def dask_cluster(workers, threads):
    from distributed import LocalCluster

    return LocalCluster(n_workers=workers, threads_per_worker=threads, host="127.0.0.1", dashboard_address=None)


def test_on_dask(repo):
    with dask_cluster(2, 1) as cluster:
        done = command(
            "fleet", ".", "--facts-dir", "facts", "--out", "out", "--scheduler", cluster.scheduler_address, cwd=repo
        )
        assert "2 compiled, 3 failed" in done.stdout and titles(repo / "out") == {"a": ["a", "b"], "b": ["b", "a"]}
        with cluster.get_client() as client:
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 7


def test_on_dask_with_threads_and_pure_tasks_a_death_costs_only_its_node(tmp_path):
    import dask

    def kill():  # local, so that it is sent whole
        os.kill(os.getpid(), 9)

    site = f"if $n == 0 {{ die() }}\n{EVERYONE}"
    at_first_death = dask.config.set({"distributed.scheduler.allowed-failures": 0})
    with at_first_death, dask_cluster(1, 2) as cluster, cluster.get_client() as client:
        report = fleet(site, tmp_path, functions={"die": kill}, executor=client.get_executor())
    assert [(error.message, nodes) for error, nodes in report.errors()] == [
        ("the worker that compiled this node died", ["a"])
    ]
    assert titles(tmp_path)["d"] == ["d", "b", "c"]


def test_a_run_outlives_its_dask_client(tmp_path):
    with dask_cluster(1, 1) as cluster, cluster.get_client() as client:
        report = fleet(RELAY, tmp_path, executor=client.get_executor(), progress=lambda *_: client.close())
    assert report.is_fine and titles(tmp_path, "Baton")["d"] == ["to 3"]


def test_an_executor_that_closes_and_never_ends_its_futures():
    """Dask's does, when its scheduler dies while results are on their way."""

    class Forgetful(Executor):
        taken = 0

        def submit(self, *_):
            self.taken += 1
            if self.taken > len(NODES):
                raise RuntimeError("closed")
            return Future()

    assert fleet(EVERYONE, None, executor=Forgetful()).is_fine


def test_a_worker_that_lacks_the_environment_says_so(tmp_path):
    (tmp_path / "here").mkdir()
    compiler = Compiler(tmp_path / "here")
    (tmp_path / "here").rmdir()
    [(error, nodes)] = compile_fleet(compiler, NODES).unwrap().errors()
    assert str(error) == f"{tmp_path}/here: there is no such folder" and nodes == NAMES


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("tag == 'For-7'", [7]),
        ("title == 'from 33'", [33]),
        ("message == 'Hello 40'", [40]),
        ("message == 'hello 40'", []),
        ("withpath == true", [0, 25]),
        ("tag == 'for-3' or message == 'Hello 48'", [3, 48]),
        ("withpath == true and title != 'from 0'", [25]),
        ("tag == 'for-3' and (title == 'from 3' or title == 'from 44')", [3]),
        ("tag == 'for-30' or withpath != false", [0, 25, 30]),
    ],
)
def test_a_collector_finds_the_few_among_many(query, wanted, tmp_path):
    site = """Integer[0, 49].each |$i| {
      if $i % 3 + 1 == $n { @@notify { "from $i": tag => "for-$i", message => "Hello $i", withpath => $i % 25 == 0 } }
    }"""
    fleet(f"{site}\nif $n == 0 {{ Notify <<| {query} |>> }}", tmp_path)
    assert sorted(titles(tmp_path)["a"]) == sorted(f"from {number}" for number in wanted)


def exporters_of_b(_compiler, reader, _run):
    return [each.node for each in reader.pdb_api.get_resources(QEqual(RTitle, "b")).unwrap() if each.exported]


def test_examine_can_ask_for_resources_of_any_type(tmp_path):
    found = {}
    fleet("@@notify { $trusted['certname']: }", tmp_path, examine=exporters_of_b, consume=found.__setitem__)
    assert found["a"] == ["b"]
