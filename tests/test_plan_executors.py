"""Plans on this machine, and on an OpenSSH server on loopback."""

import asyncio
import getpass
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import asyncssh
import pytest
from helpers import EXAMPLES, command
from plans import loopback_server

from language_puppet import Compiler
from language_puppet.executors import LocalExecutor
from language_puppet.executors.ssh import SshExecutor
from language_puppet.plans import plain

pytestmark = pytest.mark.needs("/usr/sbin/sshd", "ps")
AWKWARD = "a 'b' \"c\" $(echo d) `echo e`; \\n %s * é\n-f\n"
FILES = {
    "modules/m/tasks/env.sh": '#!/bin/sh\nprintf %s "$PT_text"; cat',
    "modules/m/tasks/env.json": '{"input_method": "environment"}',
    "modules/m/tasks/stdin.sh": '#!/bin/sh\nprintf %s "$PT_text"; cat',
    "modules/m/tasks/stdin.json": '{"input_method": "stdin", "supports_noop": true}',
    "modules/m/tasks/extra.sh": '#!/bin/sh\ncat "$PT__installdir/other/files/deep/a" "${0%/*}/../../other/lib/b"',
    "modules/m/tasks/extra.json": '{"files": ["other/files/", "other/lib/b"]}',
    "modules/m/tasks/secret.sh": '#!/bin/sh\nps ww -s $(ps -o sid= $$) >"$PT_to"; echo "no $PT_key" >&2; exit 4',
    "modules/m/tasks/secret.json": '{"parameters": {"key": {"sensitive": true}, "to": {}}}',
    "modules/m/tasks/slow.sh": '#!/bin/sh\ntrap "" $PT_ignore USR1; echo $$ >>"$PT_to"; exec sleep 60',
    "modules/m/scripts/args.sh": '#!/bin/sh\nprintf "<%s>" "$@" "$V"',
    "modules/other/files/deep/a": "A",
    "modules/other/lib/b": "B",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with loopback_server(tmp_path_factory.mktemp("sshd")) as started:
        started.provide("puppet", f'exec {shlex.quote(os.environ.get("PUPPET", "false"))} "$@"')
        yield started


@pytest.fixture(autouse=True)
def tidy(server, monkeypatch):
    monkeypatch.setenv("HOME", str(server.folder / "home"))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    yield
    assert list((server.folder / "tmp").iterdir()) == []


@pytest.fixture(params=["local", "ssh"])
def inventory(request, server):
    """One target, named t."""
    local = {"transport": "local", "local": {"tmpdir": f"{server.folder}/tmp"}}
    return server.inventory("t") if request.param == "ssh" else {"targets": ["t"], "config": local}


def attempt(body, executor, files=None, ruby=True, **given):
    plan = f"plan m({', '.join('$' + name for name in given)}) {{ {body} }}"
    with (
        executor,
        Compiler.from_files(FILES | {"modules/m/plans/init.pp": plan} | (files or {}), ruby=ruby) as compiler,
    ):
        return compiler.run_plan("m", given, executor)


def value(*arguments, **given):
    return plain(attempt(*arguments, **given).unwrap())


def write_project(folder, body, inventory):
    files = FILES | {"modules/m/plans/init.pp": f"plan m {{ {body} }}", "inventory.yaml": json.dumps(inventory)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(pid):
    try:
        return " Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def test_text_stays_text(server, inventory):
    body = """return [
        run_task(m::env, t, text => $text).first.message,
        run_task(m::stdin, t, text => $text, _noop => true).first.value,
        run_script('m/scripts/args.sh', t, arguments => [$text, undef, 1], _env_vars => {'V' => $text}).first['stdout'],
        run_command('printf %s "$V"; echo e >&2; exit 3', t, _env_vars => {'V' => $text}, _catch_errors => true)
            .first.then |$r| { [$r['stdout'], $r['stderr'], $r['exit_code'], $r.error.kind] },
        run_task(m::extra, t).first.message]"""
    assert value(body, server.executor(inventory), text=AWKWARD) == [
        AWKWARD,
        {"text": AWKWARD, "_task": "m::stdin", "_noop": True},
        f"<{AWKWARD}><><1><{AWKWARD}>",
        [AWKWARD, "e\n", 3, "puppetlabs.tasks/command-error"],
        "AB",
    ]


def test_a_secret_is_in_no_process_list_and_no_error(server, inventory, tmp_path):
    key = os.urandom(8).hex()
    error = attempt(
        "run_task(m::secret, t, key => $key, to => $to)", server.executor(inventory), key=key, to=f"{tmp_path}/ps"
    ).failure()
    assert "no [redacted]" in error.message
    assert key not in repr(error.data)
    processes = (tmp_path / "ps").read_bytes()
    assert (b"secret.sh" in processes, key.encode() in processes) == (True, False)


def test_files_go_both_ways(server, inventory, tmp_path):
    data, there = os.urandom(3_000_000), tmp_path / "it's $here; -x"
    (tmp_path / "source/deep").mkdir(parents=True)
    (tmp_path / "source/deep/data").write_bytes(data)
    (tmp_path / "source/deep/data").chmod(0o750)
    body = f"""$there = file::read('{tmp_path}/name') upload_file('{tmp_path}/source', $there, t)
        download_file($there, back, t) $path = download_file($there, back, t).first['path']
        file::write("${{path}}/note", written) file::delete('{tmp_path}/name')
        return [$path, download_file('{tmp_path}/absent', back, t, _catch_errors => true).ok]"""
    (tmp_path / "name").write_text(str(there))
    write_project(tmp_path, body, {})
    with server.executor(inventory) as executor, Compiler(tmp_path) as compiler:
        back = tmp_path / "downloads/back/t" / there.name
        assert compiler.run_plan("m", {}, executor).unwrap() == (str(back), False)
    assert (there / "deep/data").stat().st_mode & 0o777 == 0o750
    assert ((back / "deep/data").read_bytes(), (back / "note").read_text()) == (data, "written")
    assert (list(back.parent.iterdir()), (tmp_path / "name").exists()) == ([back], False)


@pytest.mark.parametrize("ignore", ["USR2", "TERM"])
def test_a_time_out_stops_the_job(server, inventory, tmp_path, ignore):
    body = "return run_task(m::slow, t, to => $to, ignore => $ignore, _catch_errors => true).first.error.kind"
    assert value(body, server.executor(inventory, timeout=1.5), to=f"{tmp_path}/pid", ignore=ignore) == "bolt/timeout"
    assert soon(lambda: has_ended(int((tmp_path / "pid").read_text())))


@pytest.mark.parametrize(
    ("form", "stop"), [("%s", "SIGINT"), ("parallelize([1, 2]) |$n| { %s }", "SIGTERM"), ("%s", "SIGKILL")]
)
def test_an_interrupted_plan_cleans_up(server, inventory, tmp_path, form, stop):
    pids = tmp_path / "pids"
    write_project(tmp_path, form % f"run_task(m::slow, t, to => '{pids}')", inventory)
    line = [sys.executable, "-m", "language_puppet", "plan", "m", "--project", tmp_path]
    line += ["--known-hosts", server.folder / "known_hosts"]
    with subprocess.Popen(line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert soon(lambda: pids.exists() and len(pids.read_text().split()) == 1 + ("parallelize" in form))
        assert list((server.folder / "tmp").iterdir())
        process.send_signal(getattr(signal, stop))
        assert process.wait(20) == (-9 if stop == "SIGKILL" else 130)
    assert soon(lambda: all(map(has_ended, pids.read_text().split())))
    assert stop != "SIGKILL" or soon(lambda: not list((server.folder / "tmp").iterdir()))


def test_a_daemon_outlives_its_job(server, inventory, tmp_path):
    body = f"return run_command('(sleep 0.3; touch {tmp_path}/done) >/dev/null 2>&1 &', t).ok"
    assert value(body, server.executor(inventory)) is True
    assert soon((tmp_path / "done").exists)


def test_blocks_run_side_by_side(server, inventory, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    body = """return parallelize(["cat $pipe", "echo met >$pipe"] + 14.map |$n| { 'sleep 0.2' }) |$line| {
        run_command($line, t).first['stdout'] }[0]"""
    assert value(body, server.executor(inventory, timeout=30), pipe=str(pipe)) == "met\n"


@pytest.mark.parametrize("seconds", [["1", "1", "0"], ["0"] * 16])
def test_a_job_waits_for_a_free_session_and_harms_no_other(tmp_path, seconds):
    body = """return parallelize($seconds) |$n| { run_command("sleep $n; printf $n", t).first['stdout'] }"""
    with loopback_server(tmp_path, "MaxSessions 1") as server:
        assert value(body, server.executor(server.inventory("t"), timeout=30), seconds=seconds) == seconds


def test_a_server_that_allows_no_session_fails_the_job(tmp_path):
    with loopback_server(tmp_path, "MaxSessions 0") as server:
        failure = attempt("run_command('true', t)", server.executor(server.inventory("t"), timeout=30)).failure()
    assert "cannot start a session" in str(failure)


@pytest.mark.needs("ruby")
def test_ruby_functions_in_blocks_take_turns(server):
    ruby = """Puppet::Functions.create_function(:'m::say') do
      def say(word, target)
        call_function('run_command', "sleep 0.#{word}; printf #{word}", target.name)
      end
    end"""
    body = "return parallelize([1, 3, 2]) |$n| { m::say($n, get_target(localhost)).first['stdout'] }"
    assert value(body, LocalExecutor(), {"modules/m/lib/puppet/functions/m/say.rb": ruby}) == ["1", "3", "2"]


def test_concurrency_is_bounded(tmp_path):
    body = (
        f"return run_command('mkdir {tmp_path}/lock && sleep 0.1 && rmdir {tmp_path}/lock', 'local://a,local://b').ok"
    )
    assert value(body, LocalExecutor(concurrency=1)) is True


def test_the_command_keeps_to_the_projects_concurrency(tmp_path):
    write_project(tmp_path, "run_command('mkdir lock && sleep 0.2 && rmdir lock', 'local://a,local://b')", {})
    (tmp_path / "bolt-project.yaml").write_text("concurrency: 1")
    assert command("plan", "m", cwd=tmp_path).returncode == 0


def test_each_target_has_its_own_fate(server, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "stranger"], check=True)
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        settings = {
            "closed": {"port": closed.getsockname()[1]},
            "silent": {"port": silent.getsockname()[1], "connect-timeout": 0.3},
            "stranger": {"private-key": f"{tmp_path}/stranger"},
            "odd": {"host": "-oProxyCommand=true"},
            "full": {"tmpdir": f"{tmp_path}/absent"},
            "$(fine); -x": {},
        }
        targets = [{"name": name, "config": {"ssh": each}} for name, each in settings.items()]
        body = """return run_task(m::env, all, _catch_errors => true).map |$r| { $r.error.then |$e| { $e.issue_code } }
            + wait_until_available([closed, '$(fine); -x'], wait_time => 2, _catch_errors => true).ok_set.names"""
        codes = value(body, server.executor(server.inventory([]) | {"targets": targets}))
    assert codes == [
        *("CONNECT_ERROR", "CONNECT_ERROR", "AUTH_ERROR", "CONNECT_ERROR", "TMPDIR_ERROR"),
        *(None, "$(fine); -x"),
    ]


def test_a_lost_connection_is_a_failure_and_is_made_again(server):
    body = """$port = run_command('echo $SSH_CLIENT', t).first['stdout']
        $end = 'p=$$; until grep -q ^sshd /proc/$p/comm; do p=$(cut -d" " -f4 /proc/$p/stat); done; kill $p; sleep 9'
        $lost = run_command($end, t, _catch_errors => true).first.error.kind
        return [$lost, run_command('echo $SSH_CLIENT', t).first['stdout'] != $port]"""
    assert value(body, server.executor(server.inventory("t"))) == ["puppetlabs.tasks/connect-error", True]


@pytest.fixture
def password_port():
    """OpenSSH could only check the password of a real account."""

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, user, password):
            return (user, password) == ("ann", "p@ss")

    async def serve(session):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        child = await asyncio.create_subprocess_shell(session.command, start_new_session=True, **pipes)
        child.stdin.write(await session.stdin.readline())
        stdout, stderr = await asyncio.gather(child.stdout.read(), child.stderr.read())
        session.stdout.write(stdout)
        session.stderr.write(stderr)
        session.exit(await child.wait())
        child.stdin.close()

    async def listen():
        options = {"server_host_keys": [asyncssh.generate_private_key("ssh-ed25519")], "encoding": None}
        return await asyncssh.listen("127.0.0.1", 0, server_factory=Server, process_factory=serve, **options)

    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(listen())
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield listener.get_port()
    loop.call_soon_threadsafe(listener.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_login_with_a_password(password_port):
    settings = {"host": "127.0.0.1", "port": password_port, "user": "ann", "host-key-check": False}
    targets = [
        {"name": "set", "config": {"ssh": {"password": "p@ss"}}},
        "ann:p%40ss@127.0.0.1",
        "ann:hunter2@127.0.0.1",
    ]
    executor = SshExecutor({"targets": targets, "config": {"ssh": settings}})
    results = value("return run_command('echo in', all, _catch_errors => true)", executor)
    assert [each["value"].get("stdout") for each in results] == ["in\n", "in\n", None]
    assert results[2]["value"]["_error"]["issue_code"] == "AUTH_ERROR" and "hunter2" not in str(results)


def test_a_task_must_print_text(server, inventory):
    files = {"modules/m/tasks/bytes.sh": "#!/bin/sh\nprintf '\\377'"}
    assert "not UTF-8" in attempt("run_task(m::bytes, t)", server.executor(inventory), files).failure().message


def test_host_keys_are_checked_by_default(server, tmp_path):
    body = "return run_command('true', t, _catch_errors => true).first.error.then |$e| { $e.issue_code }"
    (tmp_path / "wrong").write_text(f"[127.0.0.1]:{server.port} {(server.folder / 'client.pub').read_text()}")
    for known in (None, tmp_path / "wrong"):
        assert value(body, server.executor(server.inventory("t"), known_hosts=known)) == "HOST_KEY_ERROR"
    assert value(body, server.executor(server.inventory("t", **{"host-key-check": False}), known_hosts=None)) is None


def test_a_hundred_targets_on_one_server(server):
    inventory = server.inventory(f"t{number}" for number in range(100))
    assert value("return run_command('true', all).count", server.executor(inventory)) == 100


@pytest.mark.parametrize(("password", "answer"), [("right", "ann"), ("wrong", "BAD_PASSWORD"), (None, "NO_PASSWORD")])
def test_run_as(server, password, answer):
    asking = 'until printf %s "$6" >&2 && read -r word || exit; [ "$word" = right ]; do :; done'
    server.provide("sudo", f'{asking}; export WHO="$4"; shift 6; exec "$@"')
    body = """$r = run_command('printf $WHO', t, _run_as => ann, _catch_errors => true).first
        return $r['stdout'].lest || { $r.error.issue_code }"""
    assert value(body, server.executor(server.inventory("t", **{"sudo-password": password}))) == answer


def test_sudo_is_not_asked_for_the_login_itself_or_for_a_wait(server):
    server.provide("sudo", "echo not in the sudoers file >&2; exit 1")
    body = """return [run_command('true', t, _run_as => $me).ok, wait_until_available(t, wait_time => 0).ok,
        run_command('true', t, _catch_errors => true).first.error.issue_code]"""
    executor = server.executor(server.inventory("t", user=None, **{"run-as": "ann"}))
    assert value(body, executor, me=getpass.getuser()) == [True, True, "SUDO_DENIED"]


def test_run_as_starts_at_home_only_over_ssh(server, inventory, monkeypatch, tmp_path):
    server.provide("sudo", f'export HOME={tmp_path}; shift 6; exec "$@"')
    monkeypatch.setenv("PATH", f"{server.folder}/bin:{os.environ['PATH']}")
    folder = value("return run_command('pwd', t, _run_as => ann).first['stdout'].chomp", server.executor(inventory))
    assert folder == (str(tmp_path) if "ssh" in inventory["config"] else os.getcwd())


def test_environment_variables(server, inventory):
    body = """return run_command('echo "<$A><$shell>"', t, _env_vars => {'A' => undef, shell => 1}).first['stdout']"""
    assert value(body, server.executor(inventory)) == "<><1>\n"


@pytest.mark.parametrize(("future", "printed"), [("{}", "<>"), ("{script_interpreter: true}", "interpreted")])
def test_interpreters_are_for_scripts_only_if_the_project_says_so(future, printed):
    executor = LocalExecutor({"config": {"local": {"interpreters": {"sh": ["printf", "interpreted%.0s"]}}}})
    body = """return [run_task(m::env, localhost).first.message,
        run_script('m/scripts/args.sh', localhost).first['stdout']]"""
    assert value(body, executor, {"bolt-project.yaml": f"future: {future}"}) == ["interpreted", printed]


@pytest.mark.parametrize("setting", [{"user": "ann"}, {"bundled-ruby": True}, {"cleanup": False}])
def test_no_setting_is_passed_over(setting):
    error = attempt("run_command('true', localhost)", LocalExecutor({"config": {"local": setting}})).failure()
    assert (error.kind, f"'{next(iter(setting))}'" in error.message) == ("unsupported", True)


@pytest.mark.needs("ssh-agent")
@pytest.mark.parametrize(("loads", "code"), [(True, None), (False, "AUTH_ERROR")])
def test_the_agent_is_part_of_the_users_configuration(server, monkeypatch, tmp_path, loads, code):
    monkeypatch.setenv("SSH_AUTH_SOCK", path := f"{tmp_path}/agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", server.folder / "client"], check=True)
            executor = server.executor(server.inventory("t", **{"private-key": None, "load-config": loads}))
            body = "return run_command('true', t, _catch_errors => true).first.error.then |$e| { $e.issue_code }"
            assert value(body, executor) == code
        finally:
            agent.terminate()


def test_a_file_that_cannot_be_written_ends_the_plan(tmp_path):
    body = f"catch_errors() || {{ file::write('{tmp_path}/absent/a', a) }}"
    assert "absent/a" in attempt(body, LocalExecutor({"config": {"local": {"cleanup": False}}})).failure().message


def test_what_is_refused_before_anything_runs(tmp_path):
    for body, ruby in [
        (f"run_command('touch {tmp_path}/a', localhost)", False),
        (f"file::write('{tmp_path}/a', a)", False),
        (f"run_command('touch {tmp_path}/a', 'localhost,winrm://b')", True),
    ]:
        assert attempt(body, LocalExecutor(), ruby=ruby).failure().kind == "unsupported"
    assert "only targets whose" in attempt(f"run_command('touch {tmp_path}/a', b)", LocalExecutor()).failure().message
    assert not (tmp_path / "a").exists()


def test_apply_prep_says_when_there_is_no_puppet(tmp_path, monkeypatch):
    for name in "sh mkdir head gzip tar rm".split():
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "has no Puppet" in attempt("apply_prep(localhost)", LocalExecutor()).failure().message


@pytest.mark.needs("$PUPPET", "ruby")
def test_the_targets_puppet_gets_the_modules_code(server, tmp_path):
    files = {
        "modules/m/lib/puppet_x/word.rb": "WORD = 'custom'",
        "modules/m/lib/facter/word.rb": "Facter.add(:word) { setcode { require 'puppet_x/word'; WORD } }",
        "modules/m/lib/puppet/functions/m/later.rb": "Puppet::Functions.create_function(:'m::later') do\n"
        "def later\nrequire 'puppet_x/word'\nWORD\nend\nend",
        "modules/m/lib/puppet/type/mark.rb": "Puppet::Type.newtype(:mark) do\n"
        "ensurable\nnewparam(:name)\nnewparam(:text)\nend",
        "modules/m/lib/puppet/provider/mark/ruby.rb": "Puppet::Type.type(:mark).provide(:ruby) do\n"
        "def exists?\nfalse\nend\ndef create\nFile.write(resource[:name], resource[:text])\nend\nend",
    }
    body = """apply_prep(t)
        $tried = apply(t, _noop => true) { file { "$to/noop": content => a } }
        $done = apply(t, _catch_errors => true) {
          mark { "$to/mark": ensure => present, text => $facts['word'] }
          file { "$to/later": content => Deferred(m::later) }
          file { "$to/script": source => 'puppet:///scripts/m/args.sh' }
          file { "$to/no/such": content => Sensitive(hunter2) }
        }
        return [$tried.first.message, $done.first.message, $done.first.error.kind, "$done" =~ /hunter2/]"""
    assert value(body, server.executor(server.inventory("t")), files, to=str(tmp_path)) == [
        "changed: 0, failed: 0, unchanged: 1 skipped: 0, noop: 1",
        "changed: 3, failed: 1, unchanged: 0 skipped: 0, noop: 0",
        "bolt/resource-failure",
        False,
    ]
    written = {each.name: each.read_text() for each in tmp_path.iterdir()}
    assert written == {"mark": "custom", "later": "custom", "script": FILES["modules/m/scripts/args.sh"]}


@pytest.mark.needs("$PUPPET", "$PUPPET_RUBY", "$PUPPET_MODULES")
def test_the_example(server, tmp_path):
    server.provide("redis-cli", '[ "$1" = ping ] && echo PONG')
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/redis").symlink_to(f"{os.environ['PUPPET_MODULES']}/redis")
    inventory = server.inventory(["one"], interpreters={".rb": os.environ["PUPPET_RUBY"]}) | {
        "vars": {"max_memory": "1gb"}
    }
    (tmp_path / "inventory.yaml").write_text(json.dumps(inventory))
    done = command(
        *("plan", "cache::tune", "--project", EXAMPLES / "plans", "--targets", "all", f"folder={tmp_path}"),
        *("--modulepath", tmp_path / "modules", "--inventory", tmp_path / "inventory.yaml", "--format", "json"),
        *("--known-hosts", server.folder / "known_hosts"),
    )
    assert json.loads(done.stdout) == {"status": "success", "value": {"tuned": ["one"], "kernel": "Linux"}}, done.stderr
    assert "one: ok: changed: 2, failed: 0" in done.stderr
    assert (tmp_path / "memory.conf").read_text() == "# For one, on Linux\nmaxmemory 1gb\n"
    assert (tmp_path / "limits.conf").read_text() == "maxclients 1000\n"
