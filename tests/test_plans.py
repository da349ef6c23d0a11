"""Plans under the scripted executor."""

# ruff: noqa: E501 (a case is a line)
import json
import os
import pickle
import subprocess
import sys

import pytest
from helpers import EXAMPLES, command, error_of, notices

from language_puppet import Compiler, PuppetError, Sensitive
from language_puppet.executors import ScriptedExecutor, read_inventory
from language_puppet.plans import Finished, Started, plain

INVENTORY = {
    "groups": [
        {
            "name": "web",
            "targets": ["web1", {"uri": "ssh://ann:pw@web2:2222", "name": "web2", "alias": "two", "vars": {"a": 0}}],
            "groups": [{"name": "inner", "targets": ["web1"], "vars": {"a": 1}, "facts": {"os": {"name": "x"}}}],
            "vars": {"a": 2, "b": 2},
            "facts": {"os": {"name": "y", "family": "z"}},
        },
        {"name": "db", "targets": ["db1", "two"], "vars": {"b": 3, "c": 3}, "features": ["fast"]},
    ],
    "config": {"ssh": {"user": "deploy"}},
}
TASK = {
    "parameters": {
        "size": {"type": "Integer[1]", "default": 5},
        "key": {"type": "Optional[String[4]]", "sensitive": True},
    },
    "files": ["m/files/"],
    "implementations": [
        {"name": "t.ps1", "requirements": ["powershell"]},
        {"name": "t.rb", "requirements": ["fast"], "input_method": "stdin"},
        {"name": "t.sh", "requirements": ["shell"]},
    ],
}
FILES = {
    "modules/m/tasks/t.json": json.dumps(TASK),
    **{f"modules/m/tasks/{name}": "" for name in ("t.ps1", "t.rb", "t.sh", "init.sh", "rare.sh")},
    "modules/m/tasks/rare.json": '{"implementations": [{"name": "rare.sh", "requirements": ["fast"]}]}',
    "modules/m/files/a.txt": "text",
    "modules/m/plans/sub/one.pp": "plan m::sub::one(TargetSpec $targets, $n = 1) { run_command(id, $targets) return $n }",
    "modules/m/plans/quiet.pp": "plan m::quiet { 1 }",
    "modules/m/plans/fails.pp": "plan m::fails { fail_plan('no', 'm/kind', {a => 1}) }",
    "modules/m/plans/both.pp": "plan m::both($nodes, Integer $targets) { return [$nodes, $targets] }",
    "modules/m/tasks/helped.rb": "",
    "modules/m/tasks/helped.json": '{"files": ["ruby_task_helper/files/task_helper.rb"]}',
    "modules/m/manifests/shared.pp": "class m::shared { @@notify { exported: } Notify <<| |>> }",
    "modules/other/hiera.yaml": "version: 5\nplan_hierarchy: [{name: b, path: b.yaml}]",
    "modules/other/data/b.yaml": "other::word: plan",
    "modules/terraform/manifests/init.pp": "",
    "modules/m/plans/older.yaml": "steps: []",
    "modules/m/functions/set_up.pp": "function m::set_up(M::Spec $t) { apply($t) { include m } }",
    "modules/m/types/spec.pp": "type M::Spec = Boltlib::TargetSpec",
    "modules/m/manifests/init.pp": "class m($word = none) { notify { $word: } }",
    "manifests/site.pp": "node default { fail('not for plans') }",
    "hiera.yaml": "version: 5\nhierarchy: [{name: a, path: a.yaml}]\nplan_hierarchy: [{name: b, path: b.yaml}]",
    "data/a.yaml": "m::word: node",
    "data/b.yaml": "m::word: plan",
}


def run(body, executor=None, parameters="", given=None, **options):
    files = FILES | {"modules/m/plans/init.pp": f"plan m({parameters}) {{ {body} }}"}
    with Compiler.from_files(files, **options) as compiler:
        return compiler.plan_run("m", given, executor or ScriptedExecutor(INVENTORY))


def value(*arguments, **options):
    return plain(run(*arguments, **options).result.unwrap())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return get_targets(all)", ["web1", "web2", "db1"]),
        ("return get_targets(['db, new', 'WEB*', '[^w]b[0-9]'])", ["db1", "web2", "new", "web1"]),
        ("get_target(new) return get_targets(all)[-1]", "new"),
        ("return get_targets(all).map |$t| { $t.vars }", [{"a": 1, "b": 2}, {"a": 0, "b": 2, "c": 3}, {"b": 3, "c": 3}]),
        ("return get_target(web1).facts", {"os": {"name": "x", "family": "z"}}),
        ("$t = get_target(two) return [$t.host, $t.port, $t.user, $t.features]", ["web2", 2222, "ann", ["fast"]]),
        ("$t = get_target('a:b@c') return [$t.safe_name, \"${t}\", $t.password]", ["a@c", "a@c", "b"]),
        ("return get_targets('localhost,[::1]:22').map |$t| { [$t.transport, $t.host] }[1]", ["ssh", "::1"]),
        ("return get_target(localhost).transport", "local"),
        ("$t = get_target(web1) add_facts($t, {os => {name => n}}) return facts($t)['os']", {"name": "n", "family": "z"}),
        ("$t = get_target(db1) $t.set_var(b, [1]) return get_target(db1).vars['b']", [1]),
        ("Target.new(name => n, uri => 'u:23') return get_target(n).then |$t| { [$t.port, $t.user] }", [23, "deploy"]),
        ("return [Target(a) =~ TargetSpec, [[a]] =~ TargetSpec, 1 =~ TargetSpec]", [True, True, False]),
        ("return [Target(a) == get_target(a), Integer('3'), Sensitive(1).unwrap]", [True, 3, 1]),
        ("$r = run_command(id, web) return [$r.count, $r.names, $r[1].target, $r.ok]", [2, ["web1", "web2"], "web2", True]),
        ("return run_command(id, web).map |$r| { $r['exit_code'] }", [0, 0]),
        ("return run_command(id, web).filter_set |$r| { $r.target.name == web2 }.names", ["web2"]),
        ("$r = run_command(id, web) return [$r.find(web2).status, $r.find(x), ResultSet([$r[0]]).count]", ["success", None, 1]),
        ("return run_command(id, []).empty", True),
        ("return run_task(m::rare, all, _catch_errors => true).error_set.first.error.kind", "bolt/no-implementation"),
        ("return [run_plan(m::sub::one, web, n => 2), run_plan(m::sub::one, targets => db, n => undef)]", [2, 1]),
        ("return run_plan(m::quiet)", None),
        ("$e = run_plan(m::fails, _catch_errors => true) return [$e.msg, $e.kind, $e.details]", ["no", "m/kind", {"a": 1}]),
        ("$x = 1 $e = catch_errors([k]) || { $x = 2 fail_plan(Error(m, k)) } return [$x, $e =~ Error['k']]", [1, True]),
        ("return catch_errors() || { run_task(m::rare, web1) }.details['result_set'].names", ["web1"]),
        ("return parallelize([1, 2]) |$n| { if $n == 1 { return 5 } $n }", [5, 2]),
        ("parallelize([x, y]) |$n| { get_target(db1).set_var($n, 1) } return get_target(db1).vars.keys", list("bcxy")),
        ("return catch_errors() || { parallelize([1, 2]) |$n| { if $n == 2 { fail_plan(a) } } }.details['failed_indices']", [1]),
        ("return ctrl::do_until(limit => 3) || { false }", False),
        ("return [file::read('m/a.txt'), file::exists('m/files/a.txt'), file::readable('m/b')]", ["text", True, False]),
        ("return file::join('a/', '/b', c)", "a/b/c"),
        ("return lookup(m::word)", "plan"),
        ("return get_target('ann@Web.Example:22').host", "Web.Example"),
        ("Target.new(uri => n, target_alias => o) return get_target(o)", "n"),
        ("return get_target(db1).set_feature(a).set_feature(fast, false).features", ["fast", "a"]),
        ("return get_target(db1).set_feature(a).set_feature(a, false).features", ["fast"]),
        ("return get_targets('[dw]*')", ["web1", "web2", "db1"]),
        ("return get_target('ssh://a?b').name", "ssh://a?b"),
        ("return Target.new(name => db1, vars => {c => 4}).vars", {"b": 3, "c": 4}),
        ("return [{name => web}, {uri => n, alias => two}].map |$h| { catch_errors() || { Target.new($h) }.kind }.unique", ["bolt.inventory/validation-error"]),
        ("return get_target(two).transport_config.then |$c| { [$c['user'], $c['connect-timeout'], $c['host']] }", ["deploy", 10, None]),
        ("return catch_errors() || { download_file(a, '/b', web) }.kind", "bolt/validation-error"),
        ("return file::read('m/plans/quiet.pp')", "plan m::quiet { 1 }"),
        ("return [ctrl::do_until(limit => -1) || { false }, ctrl::do_until(limit => undef, interval => undef) || { 1 }]", [False, 1]),
        ("return [wait_until_available(a), apply(a) { 1 }].map |$r| { $r.to_data[0].then |$d| { [$d['action'], $d['object']] } }", [["wait_until_available", "wait until available"], ["apply", None]]),
        ("return run_script('m/a.txt', a).to_data[0]['object'] =~ /.modules.m.files.a.txt$/", True),
        ("return apply(a, _required_modules => [absent]) { 1 }.ok", True),
        ("return run_plan(m::both, web, targets => 1)", ["web", 1]),
        ("return ['$facts', '$trusted', '$server_facts', '$environment', '$name', '$settings::strict'].filter |$v| { defined($v) }", []),
        ("return lookup(other::word)", "plan"),
        ("return ['x*', web].map |$t| { catch_errors() || { get_target($t) }.kind }", ["bolt.inventory/wildcard-error", "bolt.inventory/validation-error"]),
        ("return [run_task(m::nope, []).count, run_task('M::T', db1).first.object]", [0, "m::t"]),
        ("$t = Timestamp() ctrl::sleep(600) return [Integer(Timestamp() - $t) / 60, (Integer(strftime('%s')) - Integer($t)) / 60]", [10, 10]),
        ("return apply(db1) { unless $facts['bolt'] { fail(no) } }.ok", True),
        ("return m::set_up(web1).first =~ ApplyResult", True),
    ],
)  # fmt: skip
def test_value(body, expected):
    assert value(body) == expected


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("include m", "evaluation", "inside an apply block"),
        ("notify { a: }", "syntax", "inside an apply block"),
        ("apply(web1) { run_command(id, web1) }", "evaluation", "cannot be called inside an apply block"),
        ("run_plan(m::older)", "unsupported", "YAML plan"),
        ("background() || { 1 }", "unsupported", "background()"),
        ("run_plan(facts, web)", "unsupported", "comes with Bolt"),
        ("run_task(m::helped, web)", "unsupported", "'ruby_task_helper', which comes with Bolt"),
        ("run_plan(terraform::apply)", "unsupported", "comes with Bolt"),
        ("run_task(terraform::apply, web)", "unsupported", "comes with Bolt"),
        ("apply(web) { cron { a: } }", "unsupported", "'cron', which comes with Bolt"),
        ("apply(web) { ctrl::sleep(1) }", "unsupported", "inside an apply block"),
        ("apply(web) { get_targets(web) }", "evaluation", "cannot be called inside an apply block"),
        ("apply(web) { 1 }.first.catalog", "unsupported", "'catalog'"),
        ("return $facts['os']", "evaluation", "unknown variable $facts"),
        ("run_script('m/files', web)", "evaluation", "is a folder"),
        ("run_script('m/a.txt', web, arguments => [[1]])", "unsupported", "one argument"),
        ("notice(Target())", "evaluation", "Target.new"),
        ('fail("bad ${Sensitive(word).unwrap}")', "evaluation", "bad [redacted]"),
        ("notice(Future)", "unsupported", "future"),
        ("run_command(id, web, _tty => true)", "unsupported", "_tty"),
        ("run_plan(m::quite)", "evaluation", "did you mean 'm::quiet'"),
        ("run_plan(absent::a)", "evaluation", "'name' in bolt-project.yaml"),
        ("run_plan(m::sub::one)", "evaluation", "needs a value for its parameter 'targets'"),
        ("run_plan(m::sub::one, targets => 1)", "evaluation", "TargetSpec"),
        ("run_plan(m::quiet, web)", "evaluation", "$targets or $nodes"),
        ("run_task(m::nope, web)", "evaluation", "unknown task"),
        ("run_task(m::t, web, size => 0)", "evaluation", "'size' expects Integer[1]"),
        ("run_task(m::t, web, sise => 1)", "evaluation", "did you mean 'size'"),
        ("run_task(m::t, web, key => abc)", "evaluation", "got a Sensitive value"),
        ("run_task(m::t, web, _noop => true)", "evaluation", "supports_noop"),
        ("run_task(m, web, 'a;b' => 1)", "evaluation", "not a valid name"),
        ("run_task(m, web, a => /b/)", "evaluation", "plain data"),
        ("run_script('m/a.txt', web, arguments => [Sensitive(a)])", "evaluation", "process list"),
        ("download_file(a, '../b', web)", "evaluation", "without '..'"),
        ("get_target(web)", "evaluation", "exactly one"),
        ("get_targets('x*')", "evaluation", "no target matches"),
        ("catch_errors() || { fail(boom) }", "evaluation", "boom"),
        ("catch_errors([other]) || { fail_plan(boom) }", "evaluation", "boom"),
        (
            "$t = Target(a) apply($t) { notify { a: message => {b => [$t]} } }",
            "unsupported",
            "a Target as an attribute",
        ),
        ("Target.new(uri => n, alias => web)", "evaluation", "already the name"),
        ("Target.new(a, {})", "evaluation", "does not take these arguments"),
        ("return String", "evaluation", "not data"),
        ("ctrl::do_until() || { false }", "limit", "scripted answers"),
    ],
)
def test_error(body, kind, words):
    error = run(body).result.failure()
    assert (error.kind, words in error.message) == (kind, True), error


def test_results_as_json():
    text = value("return stdlib::to_json({all => run_task(m, web1)})", stdlib=True)
    assert json.loads(text) == {
        "all": [{"target": "web1", "action": "task", "object": "m", "status": "success", "value": {}}]
    }


def test_a_task_gets_its_defaults_and_the_implementation_that_fits():
    executor = ScriptedExecutor(INVENTORY)
    value("run_task(m::t, 'web1,db1', 'Described', key => abcd)", executor)
    assert [(job.program, job.input_method) for job in executor.calls] == [
        ("m/tasks/t.sh", "both"),
        ("m/tasks/t.rb", "stdin"),
    ]
    assert executor.calls[0].parameters == {"key": Sensitive("abcd"), "size": 5}
    assert list(executor.calls[0].files) == ["m/tasks/t.sh", "m/files"]


def test_run_as_reaches_an_inner_plan_and_no_further():
    executor = ScriptedExecutor().on("command", times=1, exit_code=1)
    value("run_plan(m::sub::one, a, _run_as => root, _catch_errors => true) run_command(id, a)", executor)
    assert [job.run_as for job in executor.calls] == ["root", None]


def test_an_undefined_run_as_sets_that_of_the_plan_aside():
    files = {
        "modules/m/plans/init.pp": "plan m { run_plan(m::inner, _run_as => root) }",
        "modules/m/plans/inner.pp": "plan m::inner { run_command(id, a, _run_as => undef) run_command(id, a) }",
    }
    with Compiler.from_files(files) as compiler:
        compiler.run_plan("m", {}, executor := ScriptedExecutor()).unwrap()
    assert [job.run_as for job in executor.calls] == [None, "root"]


@pytest.mark.parametrize(
    ("printed", "kind"),
    [('{"_error": null}', "bolt/invalid-task-error"), ('{"_error": {"msg": "a", "kind": null}}', "bolt/error")],
)
def test_an_error_that_a_task_reports(printed, kind):
    executor = ScriptedExecutor().on("task", stdout=printed)
    assert value("return run_task(m, a, _catch_errors => true).first.error.kind", executor) == kind


def test_an_apply_block_collects_no_exported_resources():
    value("apply(a) { include m::shared }", executor := ScriptedExecutor())
    assert "Notify[exported]" not in executor.calls[0].compiled.catalog


def test_apply_prep_takes_no_modules_for_all_and_apply_for_none():
    value(
        "apply_prep(a, _required_modules => []) apply(a, _required_modules => []) { 1 }", executor := ScriptedExecutor()
    )
    assert [list(job.files) for job in executor.calls] == [["modules/m/functions", "modules/m/types"], []]


def test_a_failure_keeps_every_result_and_no_secret():
    events = []
    executor = ScriptedExecutor(INVENTORY, progress=events.append)
    executor.on("command", targets="web2", stderr="bad hunter2", exit_code=3).on("command", stdout="fine")
    body = 'run_command("login ${key.unwrap}", web)'
    error = run(body, executor, "Sensitive[String] $key", {"key": "hunter2"}).result.failure()
    first, second = pickle.loads(pickle.dumps(error)).data["details"]["result_set"]
    assert (first.value["stdout"], second.value["exit_code"]) == ("fine", 3)
    assert executor.calls[0].object == "login hunter2"
    assert "hunter2" not in repr((error, error.data, events))


def test_an_apply_block_is_compiled_for_each_target():
    executor = ScriptedExecutor(INVENTORY).on("facts", value={"kernel": "Linux"})
    body = """apply_prep(web) $b = plan_b $name = n $r = run_command(id, db1)
        return apply(all, _noop => true, _catch_errors => true) {
          include m
          notify { "${trusted['certname']} ${facts['kernel']} ${os['family']} $a $b $name ${r[0]['exit_code']}": }
        }.map |$each| { $each.ok }"""
    assert value(body, executor) == [True, True, False]
    applied = [job for job in executor.calls if job.action == "apply" and job.noop]
    assert [[rid.iname for rid in job.compiled.catalog if rid.itype == "Notify"] for job in applied] == [
        ["node", "web1 Linux z 1 plan_b n 0"],
        ["node", "web2 Linux z 0 plan_b n 0"],
    ]


def test_polling_and_logs():
    executor = ScriptedExecutor().on("command", times=2, exit_code=1)
    body = "ctrl::do_until(interval => 5) || { run_command(up, a, _catch_errors => true).ok }"
    logs = run(
        f"{body} out::message(Sensitive(1)) log::debug(a) parallelize([1]) |$n| {{ log::warn($n) }}", executor
    ).logs
    assert (len(executor.calls), executor.slept) == (3, 10)
    assert [entry[:2] for entry in logs] == [("message", "Sensitive [value redacted]"), ("warning", "1")]


def test_no_progress_without_default_logging():
    events = []
    body = """without_default_logging() || { run_command(a, t) out::message(said) }
        catch_errors() || { without_default_logging() || { fail_plan(no) } }
        run_command(b, t)
        [1].each |$n| { without_default_logging() || { break() } }
        run_command(c, t)
        return without_default_logging() || { run_command(d, t).count }"""
    assert value(body, ScriptedExecutor(progress=events.append)) == 1
    assert [event.job.object for event in events if isinstance(event, Finished)] == ["b", "c"]
    assert [event.description for event in events if isinstance(event, Started)] == ["command b", "command c"]
    assert events[0].message == "said"


@pytest.mark.ruby
@pytest.mark.parametrize("code", ["Bolt::ResultSet.new([])", "@t.to_yaml"])
def test_ruby_that_needs_bolts_objects_is_unsupported(code):
    error = run(f"$t = Target(a) apply($t) {{ inline_template('<%= {code} %>') }}").result.failure()
    assert error.kind == "unsupported"


@pytest.mark.parametrize(
    ("inventory", "words"),
    [
        ({"groups": [{"name": "a", "targets": ["a"]}]}, "more than one"),
        ({"targets": [{"_plugin": "puppetdb"}]}, "plugin 'puppetdb' is not supported"),
        ({"targets": [{"name": "a"}, {"name": "b", "alias": "a"}]}, "more than one"),
        ({"config": {"user": "ann"}}, "under its transport"),
        ({"config": {"locale": {}}}, "did you mean 'local'"),
        ({"config": {"ssh": "ann"}}, "must be a hash"),
        ({"config": {"transport": "telnet"}}, "must be a transport"),
        ({"groups": [{"name": "a", "alias": "b"}]}, "a group has no 'alias'"),
        ({"groups": [{"name": "web servers"}]}, "separates names"),
        ({"targets": [{"name": "a", "alias": "b,c"}]}, "separates names"),
        ({"plugin_hooks": {}}, "not supported"),
        ({"nodes": []}, "no 'nodes'"),
        ({"targets": "a"}, "must be a list"),
        ({"targets": [{"config": {}}]}, "'name' or a 'uri'"),
    ],
)
def test_bad_inventory(inventory, words):
    with pytest.raises(PuppetError, match=words):
        read_inventory(inventory)


def test_a_target_that_is_described_more_than_once():
    def said(**variables):
        return {"name": "t", "vars": variables}

    groups = [{"name": "first", "targets": [said(a=1), said(z=1)]}, {"name": "second", "targets": [said(a=2, b=2)]}]
    inventory = read_inventory({"targets": [said(a=3, b=3, c=3)], "groups": groups})
    assert inventory.targets["t"].vars == {"a": 1, "b": 2, "c": 3}


def test_settings_of_an_inventory(tmp_path):
    (tmp_path / "inventory.yaml").write_text("""
        targets: [{name: t, config: {ssh: {user: null}}, vars: {private-key: word}}]
        config: {ssh: {user: ann, private-key: key}}""")
    target = read_inventory(tmp_path / "inventory.yaml").targets["t"]
    assert (target.options["user"], target.options["private-key"]) == ("ann", f"{tmp_path}/key")
    assert target.vars == {"private-key": "word"}


@pytest.mark.parametrize("text", ["name: My-Project", "modulepath: {_plugin: a}", "concurrency: many", "- a"])
def test_a_bad_project_file(text):
    with Compiler.from_files({"bolt-project.yaml": text}) as compiler:
        error = compiler.run_plan("m", {}, ScriptedExecutor()).failure()
    assert error.position.file.endswith("bolt-project.yaml")


def test_ordinary_compiles_know_nothing_of_plans():
    assert notices("notice(plan, apply)") == ["plan apply"]
    assert "unknown function" in error_of("run_command(a, b)").message
    code = "import sys, language_puppet as p; p.compile_source('notice(1)').unwrap(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in modules if "plan" in name or "executors" in name] == []


@pytest.mark.needs("$PUPPET_MODULES")
def test_the_example(scripted_executor):
    executor = scripted_executor
    executor.inventory = read_inventory(EXAMPLES / "plans/inventory.yaml")
    executor.on("command", "uname -s", stdout="Linux\n").on("facts", value={"kernel": "Linux"}).on("apply")
    executor.on("task", targets="cache02.example.com", error="refused").on("task", value={"status": "PONG"})
    with Compiler(EXAMPLES / "plans", [os.environ["PUPPET_MODULES"]]) as compiler:
        result = compiler.run_plan("cache::tune", {"targets": "caches"}, executor)
        assert result.unwrap() == {"tuned": ["cache01.example.com"], "kernel": "Linux"}
        assert (
            "no answer"
            in compiler.run_plan("cache::tune", {"targets": "a"}, ScriptedExecutor(strict=True)).failure().message
        )
    content = executor.calls[-1].compiled.catalog["File[/etc/redis/conf.d/memory.conf]"].get("content")
    assert content == "# For cache01.example.com, on Linux\nmaxmemory 256mb\n"


def test_a_dry_run_touches_nothing(tmp_path):
    project = tmp_path / "project"
    (project / "plans").mkdir(parents=True)
    (project / "bolt-project.yaml").write_text("name: p")
    (project / "plans/init.pp").write_text("""plan p(TargetSpec $targets, Integer $n, String $s, Sensitive $key) {
        run_command('touch a', $targets) file::write(b, b) download_file('/c', c, $targets) ctrl::sleep(600)
        return [$n, $s, $key, $targets] }""")
    before = sorted(project.rglob("*"))
    done = command("plan", "p", "-t", "localhost", "n=1", "s=1", "key=x", "--dry-run", "--format", "json", cwd=project)
    answer = json.loads(done.stdout)
    assert answer["value"] == [1, "1", "Sensitive [value redacted]", "localhost"]
    assert [each["job"] for each in answer["jobs"]] == ["command touch a", "write b", "download /c"]
    assert sorted(project.rglob("*")) == before


def test_parameters_from_a_file_and_a_query_with_no_store(tmp_path):
    (tmp_path / "plans").mkdir()
    (tmp_path / "bolt-project.yaml").write_text("name: p\npuppetdb: {server_urls: []}")
    (tmp_path / "plans/query.pp").write_text("plan p::query { return puppetdb_query('nodes {}') }")
    (tmp_path / "plans/init.pp").write_text("plan p(Sensitive[String] $key, $n, $s) { return [$key.unwrap, $n, $s] }")

    def plan(text, encoding="utf-8"):
        (tmp_path / "given").write_text(text, encoding)
        return command("plan", "p", "n=2", "--params", "given", "--dry-run", cwd=tmp_path)

    for encoding in ("utf-8-sig", "utf-16"):
        assert json.loads(plan('{"key": "é", "n": 1, "s": "1"}', encoding).stdout) == ["é", 2, "1"]
    for text, status in [("[]", 2), ('{"key": "hunter2"', 2), ('{"key": ["hunter2"], "s": 1}', 1)]:
        done = plan(text)
        assert (done.returncode, "hunter2" in done.stderr) == (status, False)
    done = command("plan", "p::query", cwd=tmp_path)
    assert (done.returncode, "without --store" in done.stderr) == (3, True)


def test_validate_checks_plans(tmp_path):
    files = {"plans/a.pp": "plan m::a { apply(a) {} }", "manifests/plans/b.pp": "class m::plans::b {}"}
    files |= {"plans/repo/examples/c.pp": "notify { a: }", "plans/deep/d.pp": "# A plan.\nplan m::deep::d {}"}
    for name, text in (files | {"functions/f.pp": "function m::f() { apply(a) { include b } }"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert command("validate", tmp_path).returncode == 0
    (tmp_path / "plans/a.pp").write_text("plan m::a { notify { a: } }")
    done = command("validate", tmp_path)
    assert (done.returncode, "inside an apply block" in done.stderr) == (1, True)
