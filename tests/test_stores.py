"""One contract for the three stores, and what each does when things go wrong."""

import http.server
import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import command, error_of, stored

from language_puppet import Sensitive
from language_puppet import puppetdb as db

SAMPLE = Path(__file__).parent / "stores" / "format-1.sqlite"
SITE = """
@@notify { "from ${trusted['certname']}": message => { 'long key' => 1.5, 'b' => [true, undef] }, tag => 'Shared' }
file { '/own': mode => '0644', before => Notify['last'] }
notify { 'last': }
"""
FACTS = {
    "a": {"cores": 2, "role": "web", "os": {"family": "Debian"}},
    "b": {"cores": 8, "role": "db", "os": {"family": "RedHat"}},
}
needs_puppetdb = pytest.mark.needs("$PUPPETDB_FOLDER")


def filled(store):
    store.replace_facts(FACTS.items()).unwrap()
    stored(store, SITE, "b", "a").unwrap()
    return store


def names(result):
    return [each.nodename for each in result.unwrap()]


def titles(result):
    return [(each.node, each.rid.iname) for each in result.unwrap()]


def test_facts(store):
    facts = filled(store).get_facts
    assert facts(db.QAnd([db.QEqual(db.FName, "os"), db.QEqual(db.FCertname, "b")])).unwrap() == (
        db.PFactInfo("b", "os", {"family": "RedHat"}),
    )
    assert names(facts(db.QG(db.FValue, 2))) == ["b"] and names(facts(db.QMatch(db.FValue, "^we"))) == ["a"]
    store.replace_facts([("a", {"only": 1})]).bind(lambda _: store.commit()).unwrap()
    assert [each.factname for each in facts(db.QEqual(db.FCertname, "a")).unwrap()] == ["only"]


def test_nodes(store):
    nodes, cores = filled(store).get_nodes, db.NFact("cores")
    first, _ = nodes().unwrap()
    assert abs(first.catalog_t.timestamp() - time.time()) < 60 and first.facts_t and not first.report_t
    queries = [db.QL(cores, 8), db.QLE(cores, 8), db.QGE(cores, 8), db.QNot(db.QEqual(db.NName, "a")), db.QOr([])]
    assert [names(nodes(each)) for each in queries] == [["a"], ["a", "b"], ["b"], ["b"], []]


def test_resources(store):
    resources = filled(store).get_resources
    assert titles(resources(db.QEqual(db.RTag, "SHARED"))) == [("a", "from a"), ("b", "from b")]
    assert titles(store.get_resources_of_node("b", db.QEqual(db.RParameter("mode"), "0644"))) == [("b", "/own")]
    assert titles(resources(db.QAnd([db.QEqual(db.RLine, 4), db.QMatch(db.RFile, "pp$")]))) == [
        ("a", "last"),
        ("b", "last"),
    ]
    assert titles(resources(db.QMatch(db.RParameter("mode"), "^06"))) == [("a", "/own"), ("b", "/own")]
    export = resources(db.QEqual(db.RExported, True)).unwrap()[0]
    assert list(export.get("message").items()) == [("b", (True, None)), ("long key", 1.5)]
    stored(store, "", "a")
    assert titles(resources(db.QEqual(db.RType, "File"))) == [("b", "/own")]


def test_changes_wait_for_the_commit(store):
    store.replace_facts(FACTS.items()).unwrap()
    assert names(store.get_nodes()) == []
    store.commit().unwrap()
    assert names(store.get_nodes()) == ["a", "b"]


def test_a_deactivated_node_is_hidden_until_it_changes(store):
    filled(store).deactivate_node("a").bind(lambda _: store.commit()).unwrap()
    assert {*names(store.get_nodes()), *names(store.get_facts())} == {"b"}
    assert {each.node for each in store.get_resources().unwrap()} == {"b"}
    assert [each.deactivated for each in store.get_nodes(deactivated=True).unwrap()] == [True, False]
    store.replace_facts([("a", {})]).bind(lambda _: store.commit()).unwrap()
    assert ("a", "/own") in titles(store.get_resources())


def test_secrets_stay_out(store):
    site = """define d($p, $q) {}
    @@d { 'x': p => Sensitive('hunter2'), q => [Sensitive('hunter2'), Deferred('unwrap', [Sensitive('hunter2')])] }
    file { 'f': path => Sensitive('/hunter2') }"""
    store.replace_facts([("a", {"f": Sensitive("hunter2")})]).unwrap()
    stored(store, site, "a").unwrap()
    assert "hunter2" not in json.dumps([store.query(f"{each} {{}}").unwrap() for each in ("resources", "facts")])
    assert list(store.get_resources(db.QEqual(db.RType, "D")).unwrap()[0].attributes) == ["q"]


def test_text_stays_text(store):
    odd = "a'\"; drop table nodes; -- é\\u0000"
    store.replace_facts([(odd, {odd: odd + "\0"})]).bind(lambda _: store.commit()).unwrap()
    assert store.get_facts(db.QEqual(db.FCertname, odd)).unwrap() == ((odd, odd, odd + "\ufffd"),)


def test_the_package_inventory_is_no_fact(store):
    store.replace_facts([("a", {"_puppet_inventory_1": {"packages": []}, "f": 1})]).bind(lambda _: store.commit())
    assert store.get_facts().unwrap() == (("a", "f", 1),)


def test_threads(store):
    def work(node):
        store.replace_facts([(node, {"n": node})]).bind(lambda _: store.commit()).unwrap()
        return names(store.get_facts(db.QEqual(db.FValue, node)))

    nodes = [f"n{number}" for number in range(16)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, nodes)) == [[node] for node in nodes]


def test_an_edge_to_nothing_is_refused(store):
    edge = db.PuppetEdge(("File", "/a"), ("File", "/b"), "before")
    assert "no such resource" in store.replace_catalog(db.WireCatalog("a", edges=(edge,))).failure().message


def test_a_snapshot_answers_as_its_source(store, tmp_path):
    filled(store).deactivate_node("b").bind(lambda _: store.commit()).unwrap()
    assert db.snapshot(store, tmp_path / "copy") == 2
    with db.open_store(tmp_path / "copy") as copy:
        assert copy.get_nodes(deactivated=True) == store.get_nodes(deactivated=True)
        assert (copy.get_facts(), copy.get_resources()) == (store.get_facts(), store.get_resources())


def test_the_sample_of_format_1(tmp_path):
    with db.open_store(shutil.copy(SAMPLE, tmp_path)) as old, db.MemoryStore() as new:
        assert (old.get_facts(), old.get_resources()) == (filled(new).get_facts(), new.get_resources())
        assert [each[:2] for each in old.get_nodes(deactivated=True).unwrap()] == [
            ("a", False),
            ("b", False),
            ("gone", True),
        ]


def flip_a_byte_of_each_blob(path):
    with sqlite3.connect(path) as connection:
        for number, data in connection.execute("select rowid, members from resources").fetchall():
            changed = data[:-6] + bytes([data[-6] ^ 1]) + data[-5:]
            connection.execute("update resources set members = ? where rowid = ?", [changed, number])


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (Path.unlink, "no such file"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_bytes(b"text\n" * 100), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "malformed"),
        (flip_a_byte_of_each_blob, "damaged"),
        (lambda path: sqlite3.connect(path).execute("pragma user_version = 2"), "upgrade"),
        (lambda path: sqlite3.connect(path).execute("pragma application_id = 0"), "not a store"),
    ],
)
def test_a_bad_file_is_never_an_empty_collection(tmp_path, harm, cause):
    harm(path := Path(shutil.copy(SAMPLE, tmp_path)))
    error = error_of("Notify <<| |>>", store=db.open_store(path))
    assert error.kind == "store" and cause in error.message and str(path) in error.message


def test_another_programs_database_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "other").execute("create table theirs (x)").connection.close()
    before = (tmp_path / "other").read_bytes()
    with db.open_store(tmp_path / "other", create=True) as store:
        assert store.deactivate_node("a").bind(lambda _: store.commit()).failure().kind == "store"
    assert (tmp_path / "other").read_bytes() == before


WRITER = """
import os, sys
from language_puppet.puppetdb import open_store
from language_puppet.puppetdb.commands import facts_command

path, name, count = sys.argv[1:]
store = open_store(path, create=True)
for number in range(int(count)):
    store.replace_facts([(f"{name}{number}", {})]).bind(lambda _: store.commit()).unwrap()

def more_than_the_page_cache_holds():
    yield from (facts_command(node, {"junk": os.urandom(10**6).hex()}, "production") for node in ["a", *"uvwxyz"])
    os.kill(os.getpid(), 9)

if name == "killed":
    store.apply(more_than_the_page_cache_holds())
"""


def test_a_writer_killed_in_mid_commit_loses_nothing(tmp_path):
    path = shutil.copy(SAMPLE, tmp_path)
    assert subprocess.run([sys.executable, "-c", WRITER, path, "killed", "1"]).returncode == -9
    assert Path(path).stat().st_size > 10**6
    with db.open_store(path) as store:
        assert names(store.get_nodes()) == ["a", "b", "killed0"] and names(store.get_facts(db.QEqual(db.FValue, "web")))


def test_a_snapshot_over_a_killed_writers_file_is_whole(tmp_path):
    subprocess.run([sys.executable, "-c", WRITER, path := shutil.copy(SAMPLE, tmp_path), "killed", "1"])
    db.snapshot(source := filled(db.MemoryStore()), path)
    with db.open_store(path) as copy:
        assert copy.get_nodes(deactivated=True) == source.get_nodes(deactivated=True)


def test_two_writers_at_once_lose_nothing(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "new", name, "60"]) for name in "xy"]
    assert [each.wait() for each in writers] == [0, 0]
    with db.open_store(tmp_path / "new") as store:
        assert len(names(store.get_nodes())) == 120
    assert (tmp_path / "new").stat().st_mode & 0o077 == 0


@pytest.fixture
def server():
    """Gives the replies that a test puts in `replies`, in turn."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = mock.replies.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        mock.url = f"http://user:hunter2@127.0.0.1:{mock.server_port}"
        yield mock
        mock.shutdown()


def test_retries_are_bounded(server):
    server.replies = [(503, b""), (200, b"[]"), (503, b""), (503, b"busy"), (200, b"[]")]
    with db.RemoteStore(server.url, retries=1) as store:
        assert store.get_nodes().unwrap() == ()
        message = store.get_nodes().failure().message
    assert "503: busy" in message and "hunter2" not in message and len(server.replies) == 1


@pytest.mark.parametrize(
    ("receipt", "cause"),
    [({"processed": True, "error": "too long"}, "too long"), ({"processed": False, "timed_out": True}, "in the queue")],
)
def test_a_command_that_was_taken_is_not_sent_again(server, receipt, cause):
    server.replies = [(503, json.dumps(receipt).encode())]
    with db.RemoteStore(server.url) as store:
        assert cause in store.deactivate_node("a").bind(lambda _: store.commit()).failure().message


def test_a_server_that_fails_every_query_is_at_fault_itself(server):
    server.replies = [(500, b"no database")] * 2
    assert error_of("Notify <<| |>>", store=db.RemoteStore(server.url)).kind == "store"


def test_pages_are_read_again_if_rows_move_between_them(server):
    pages = [["a", "b"], ["c"], ["b", "c"], ["c"]]  # a goes away after the first
    rows = [[{"certname": name, "name": "f", "value": 1} for name in page] for page in pages]
    server.replies = [(200, json.dumps(page).encode()) for page in rows]
    with db.RemoteStore(server.url, page_size=2) as store:
        assert names(store.get_facts()) == ["b", "c"] and not server.replies


@pytest.mark.parametrize("reply", [(200, b"<html>"), (200, b"{}"), (200, b"[1]"), (404, b""), (302, b"")])
def test_a_server_that_is_no_puppetdb(server, reply):
    server.replies = [reply]
    assert error_of("Notify <<| |>>", store=db.RemoteStore(server.url)).kind == "store"


def test_a_server_that_is_silent_or_gone():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        store = db.RemoteStore(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.1, retries=0)
        assert "timed out" in error_of("Notify <<| |>>", store=store).message
    assert "cannot be reached" in error_of("Notify <<| |>>", store=store).message


@needs_puppetdb
def test_paging_over_plain_http(remote, puppetdb):
    with db.RemoteStore((puppetdb / "url").read_text().strip(), page_size=2) as paged:
        assert len(whole := filled(remote).get_resources().unwrap()) == 12 and paged.get_resources().unwrap() == whole


@needs_puppetdb
def test_certificates_are_verified(puppetdb):
    url, own = (
        (puppetdb / "tls-url").read_text().strip(),
        {"cert": puppetdb / "client.pem", "key": puppetdb / "client.key"},
    )
    for address, ca in [(url, None), (url, "other-ca.pem"), (url.replace("localhost", "127.0.0.1"), "ca.pem")]:
        store = db.RemoteStore(address, ca=ca and puppetdb / ca, retries=0, **own)
        assert "CERTIFICATE_VERIFY_FAILED" in store.get_nodes().failure().message
    assert db.RemoteStore(url, ca=puppetdb / "ca.pem", retries=0).get_nodes().failure().kind == "store"


def test_the_commands(tmp_path):
    def run(*arguments, store="s.db"):
        return command(*arguments, "--store", store, cwd=tmp_path)

    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests/site.pp").write_text("@@notify { $facts['role']: }\nNotify <<| |>>")
    for node, facts in FACTS.items():
        (tmp_path / f"{node}.json").write_text(json.dumps(facts))
    assert run("compile", ".", "--node", "a").returncode == 2 and not (tmp_path / "s.db").exists()
    assert run("db", "add-facts", "a.json", "b.json").returncode == 0
    assert run("compile", ".", "--node", "a").returncode == 0 and run("db", "resources").stdout == ""
    run("compile", ".", "--node", "a", "--commit")
    assert "notify { 'web'" in run("compile", ".", "--node", "b").stdout
    assert json.loads(run("db", "resources", "--type", "notify", "--format", "json").stdout)[0]["node"] == "a"
    assert run("db", "snapshot", "copy.db").returncode == 0 and run("db", "snapshot", "a.json").returncode == 2
    assert run("db", "deactivate", "a").returncode == 0 and run("db", "deactivate", "typo").returncode == 2
    assert "notify { 'web'" not in run("compile", ".", "--node", "b").stdout
    assert run("db", "nodes").stdout.startswith("b  facts 2")
    assert run("db", "facts", "--name", "role", store="copy.db").stdout == "a  role = 'web'\nb  role = 'db'\n"
