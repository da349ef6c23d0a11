import json
import os
import pty
import subprocess
import sys

import pytest
from helpers import command, messages

from language_puppet import Compiler, InterpreterState, RIdentifier
from language_puppet.research import Session, actions, check_order, event_data, events, state_changes, step_through

SITE = """
File { mode => '0600' }
define d { file { "/${title}": } }
class c($p = 1) { $own = $p  @d { 'v': } }
node default { $in_node = true  include c  notify { 'n': } }
D <| |>
File <| |> { mode => '0400' } -> Notify['n']
"""


def compiler_of(site=SITE, **options):
    return Compiler.from_files({"manifests/site.pp": site}, **options)


@pytest.fixture
def steps():
    return step_through(compiler_of(hiera={"c::p": 2}), "a")


def test_the_events_in_order(steps):
    rows = [event_data(each) for each in steps.events]
    assert " ".join(row.get("phase", row["event"]).replace(" ", "-") for row in rows) == (
        "top-scope main resource_declared looked_up class_evaluated resource_declared function_called "
        "resource_declared node node-classes collected collection_round define_evaluated default_applied "
        "resource_declared collected override_applied collection_round collection_round generators "
        "relationship_added relationships overrides"
    )
    (override,) = (row for row in rows if row["event"] == "override_applied")
    assert (override["resource"], override["value"], override["line"], override["replaced"]["line"]) == (
        "File[/v]",
        "0400",
        7,
        2,
    )


def test_a_trace_changes_nothing_and_is_off_by_default(steps):
    plain = compiler_of(hiera={"c::p": 2}).run("a")
    assert not plain.state.trace and plain.result.unwrap().to_data() == steps.run.result.unwrap().to_data()


def test_going_on_from_the_end_of_any_phase_gives_the_same_catalog(steps):
    ends = [each for each in steps.snapshots if type(each.event) is events.PhaseEnded]
    whole = steps.run.result.unwrap()
    assert len(ends) == 7 and all(steps.resume(each).result.unwrap() == whole for each in ends)


def test_going_on_with_other_code(steps):
    inside = steps.resume(steps.after("D[v]"), "define e { notify { 'n': } } e { \"e${own}\": }").result.unwrap()
    assert (RIdentifier("Class", "C"), RIdentifier("E", "e2")) in inside.catalog.containment
    assert "File[/late]" in steps.resume(steps.after("generators"), "d { 'late': }").result.unwrap().catalog
    assert "no more code" in steps.resume(steps.after("overrides"), "notice(1)").result.failure().message
    assert "File[/late]" not in steps.run.result.unwrap().catalog


def test_comparing_states(steps):
    changes = state_changes(steps.after("File['/v']").state, steps.after("generators").state)
    assert {str(rid): [each.get("mode") for each in pair] for rid, pair in changes.resources.items()} == {
        "File[/v]": ["0600", "0400"]
    }
    other = step_through(compiler_of(hiera={"c::p": 2.0}), "a")
    assert [name for _, name in state_changes(steps.run.state, other.run.state).variables] == ["p", "own"]


@pytest.mark.parametrize("secret", ["Sensitive(lookup(k))", "[{k => Sensitive(lookup(k))}]"])
def test_json_lines_hold_no_secret(tmp_path, secret):
    (tmp_path / "manifests").mkdir()
    site = f"notify {{ 'a': message => 'hunter2' }} Notify <| |> {{ message => {secret} }}"
    (tmp_path / "manifests/site.pp").write_text(site)
    (tmp_path / "hiera.yaml").write_text("version: 5\ndefaults: {datadir: ., data_hash: yaml_data}")
    (tmp_path / "common.yaml").write_text("k: hunter2")
    lines = command("trace", tmp_path, "--node", "a").stdout
    assert {"looked_up", "override_applied"} < {json.loads(line)["event"] for line in lines.splitlines()}
    assert "hunter2" not in lines


def test_a_compile_from_actions():
    @actions.do
    def program():
        yield from actions.run_phases(["top scope"])
        yield from actions.add_override("File['/a']", {"owner": "late"})
        waiting = yield from actions.resource_overrides("File[/a]")
        yield from actions.in_new_scope(actions.evaluate_code("$hidden = 1  File { group => 'inner' }"))
        yield from actions.add_resource("file", "/a", {"tag": ["x"]}, "@")
        yield from actions.evaluate_classes(["c"])
        found = yield from actions.add_collection(
            "file", (("tag", "==", "x"), "or", ("title", "==", "")), {"tag+": "y"}
        )
        yield from actions.add_relationship(found, "~>", "Class[C]")
        seen = len(waiting), (yield from actions.class_list), "hidden" in (yield from actions.top_scope).variables
        return (
            seen,
            (yield from actions.find_resource("File[/a/]")).virtual,
            (yield from actions.compile_catalog("node")),
        )

    compiler = compiler_of()
    seen, was_virtual, compiled = compiler.perform(program(), compiler.reader("a"), InterpreterState()).result.unwrap()
    assert (seen, was_virtual) == ((1, ("settings", "c"), False), True)
    assert compiled.catalog["File[/a]"].attributes == {"tag": ("x", "y"), "notify": ("Class[C]",), "owner": "late"}


def test_a_session():
    _, first = Session.blank(compiler_of(), "a").start(in_node=True)
    run, second = first.evaluate("function twice($n) { $n * 2 } $x = twice($c::own) notice($in_node)")
    assert messages(run) == ["true"] and second.evaluate("twice($x)")[0].result.unwrap() == 4
    failed, same = second.evaluate("notify { 'lost': } fail(no)")
    assert failed.result.failure().message == "no" and "Notify[lost]" not in same.finish().result.unwrap().catalog
    assert "unknown function" in first.evaluate("twice(1)")[0].result.failure().message


def test_eval_and_repl():
    assert command("eval", '[1, 2].map |$n| { "${n}" }').stdout == "['1', '2']\n"
    assert command("eval", "[Sensitive(hunter2)]", "--format", "json").stdout == '["#<Sensitive [value redacted]>"]\n'
    assert command("eval", "$nope").returncode == 1
    typed = "$a = [1,\n 2]\n$a = 3\nnotify { 'x': }\n:undo\nnotify { 'y': }\n:catalog\n$a[1]"
    done = subprocess.run(
        [sys.executable, "-m", "language_puppet", "repl"], input=typed, text=True, capture_output=True
    )
    assert (
        "already assigned" in done.stderr and done.stdout.startswith("=> [1, 2]\n") and done.stdout.endswith("=> 2\n")
    )
    assert "notify { 'y'" in done.stdout and "notify { 'x'" not in done.stdout


def test_an_infinite_float_is_text_in_json():
    assert command("eval", "{a => [Float('-1e400')]}", "--format", "json").stdout == '{"a": ["-Infinity"]}\n'
    site = "Notify { message => Float('1e400') } notify { a: } Notify <| |> { message => 1 }"
    rows = json.dumps([event_data(each) for each in step_through(compiler_of(site), "a").events], allow_nan=False)
    assert rows.count('"Infinity"') == 2


def test_a_value_that_is_too_deep_to_print():
    deep = "20000.reduce([]) |$inner, $_| { [$inner] }"
    for form in ("text", "json"):
        done = command("eval", deep, "--format", form)
        assert done.returncode == 1 and "nested too deeply" in done.stderr
    line = [sys.executable, "-m", "language_puppet", "repl"]
    done = subprocess.run(line, input=f"{deep}\n6 * 7", text=True, capture_output=True)
    assert "nested too deeply" in done.stderr and done.stdout == "=> 42\n"


def test_the_repl_keeps_its_history(tmp_path):
    def typed(keys):
        ours, its = pty.openpty()
        variables = os.environ | {"XDG_STATE_HOME": str(tmp_path), "TERM": "dumb"}
        with subprocess.Popen([sys.executable, "-m", "language_puppet", "repl"], stdin=its, stdout=its, env=variables):
            shown = b""
            for line, prompt in [(keys, b">>> "), (b":quit\n", b"\n>>> ")]:
                start = len(shown)
                while prompt not in shown[start:]:
                    shown += os.read(ours, 1000)
                os.write(ours, line)
        return shown

    assert b"=> 42" in typed(b"6 * 7\n") and b"=> 42" in typed(b"\x10\x10\n")
    (tmp_path / "language-puppet/history").write_text("5 * 5\n:quit\n")
    assert b"=> 25" in typed(b"\x10\x10\n")


ORDERS = {
    "defined(Package['p']) does not find it": """class a { package { 'p': } }
        class b { if !defined(Package['p']) { notify { 'x': } } }""",
    "the default for 'mode' reaches File[/f]": """class a { include c }
        class b { File { mode => '1' } include c } class c { file { '/f': } }""",
    "$a::v is not set yet": "class a { $v = 1 } class b { notice($a::v) }",
    "getvar('a::v') does not find it": "class a { $v = 1 } class b { notify { 'n': message => getvar('a::v', 0) } }",
    "declared with parameters before": "class a { class { 'c': } } class b { include c } class c { }",
    "this replaces 'mode' of File[/f]": """file { '/f': } class a { File <| |> { mode => '1' } }
        class b { File <| |> { mode => '2' } }""",
}


@pytest.mark.parametrize("cause", ORDERS)
def test_order_names_the_cause(cause):
    site = f"{ORDERS[cause]} class x {{ }} class y {{ }} node default {{ include x include a contain y include b }}"
    (found,) = check_order(compiler_of(site), "n").unwrap().dependences
    assert found.order == ("include x", "include a", "contain y", "include b") and (found.error or found.changes)
    assert found.other_order == ("include x", "include b", "include a", "contain y")
    assert any(cause in each.description and each.position.line for each in found.causes), found.causes


def test_an_order_that_is_only_unsupported_has_that_status(tmp_path):
    (tmp_path / "manifests").mkdir()
    site = "class a { $v = 1 } class b { unless defined('$a::v') { notice($settings::all_local) } } include a include b"
    (tmp_path / "manifests/site.pp").write_text(site)
    assert command("order", tmp_path, "--node", "n").returncode == 3


def test_order_passes_over_tags_and_what_changes_on_every_compile():
    count = iter(range(100))
    site = "class a { include c } class b { include c } class c { notify { 'n': message => tick() } } include a, b"
    assert check_order(compiler_of(site, functions={"tick": lambda: next(count)}), "n").unwrap().dependences == ()


def test_order_keeps_to_its_budget_and_tries_the_reverse_first():
    site = (
        "".join(f"class c{n} {{ $v = 1 }} include c{n}\n" for n in range(30)) + "class z { notice($c0::v) } include z"
    )
    report = check_order(compiler_of(site), "n", most=5).unwrap()
    assert (len(report.dependences), report.compiles, report.untried) == (1, 5, 29)
