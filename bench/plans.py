"""A plan's time on 1, 10 and 100 targets, which are all one OpenSSH server on loopback."""

import contextlib
import getpass
import os
import shlex
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from language_puppet import Compiler
from language_puppet.executors import ScriptedExecutor, SshExecutor

PLANS = {
    "command": "run_command('true', all)",
    "task": "run_task('bench::echo', all, text => 'a')",
    "apply": "apply(all) { notify { 'a': } }",
}
FILES = {f"modules/bench/plans/{name}_all.pp": f"plan bench::{name}_all {{ {body} }}" for name, body in PLANS.items()}
FILES["modules/bench/tasks/echo.sh"] = "#!/bin/sh\ncat\n"
# On a virtual machine, Facter would ask the cloud's metadata service.
OFFLINE = "require 'net/http'\nNet::HTTP.prepend(Module.new { def connect; raise IOError; end })\n"


class Server(NamedTuple):
    """Programs in `folder/bin` come first on a session's PATH, and temporary files go to `folder/tmp`."""

    folder: Path
    port: int

    def inventory(self, names, **settings):
        ssh = {"host": "127.0.0.1", "port": self.port, "user": getpass.getuser(), "load-config": False}
        ssh |= {"private-key": f"{self.folder}/client", "tmpdir": f"{self.folder}/tmp"}
        return {"targets": [{"name": name} for name in names], "config": {"ssh": ssh | settings}}

    def executor(self, inventory, **options):
        return SshExecutor(inventory, **{"known_hosts": self.folder / "known_hosts"} | options)

    def provide(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)


@contextlib.contextmanager
def loopback_server(folder, settings=""):
    """It has keys of its own, and OpenSSH's default limits unless `settings` has others."""
    for name in ("bin", "home", "tmp"):
        (folder / name).mkdir()
    for name in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "offline.rb").write_text(OFFLINE)
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        "PidFile none\nStrictModes no\nPermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        f"SetEnv HOME={folder}/home PATH={folder}/bin:/usr/bin:/bin RUBYOPT=-r{folder}/offline.rb\n{settings}\n"
    )
    log = folder / "sshd.log"
    log.touch()
    line = ["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config", "-E", log]
    if os.geteuid() == 0 and not os.path.isdir("/run/sshd"):  # root's sshd needs it, and gets one that only it sees
        line = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec "$@"', "sh", *line]
    with subprocess.Popen(line) as sshd:
        try:
            while "listening" not in log.read_text():
                if sshd.poll() is not None:
                    raise RuntimeError(f"sshd did not start: {log.read_text()}")
                time.sleep(0.01)
            yield Server(folder, port)
        finally:
            sshd.terminate()


def plan_seconds(compiler, plan, executor):
    started = time.perf_counter()
    with executor:
        compiler.run_plan(f"bench::{plan}_all", {}, executor).unwrap()
    return time.perf_counter() - started


def openssh_seconds(server, count):
    """Eight logins at once, as we make them."""
    line = ["ssh", "-F", "none", "-o", f"UserKnownHostsFile={server.folder}/known_hosts", "-o", "BatchMode=yes"]
    line += ["-i", server.folder / "client", "-p", str(server.port), "127.0.0.1", "true"]
    started = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: subprocess.run(line, stdin=subprocess.DEVNULL, check=True), range(count)))
    return time.perf_counter() - started


def measure(options, counts=(1, 10, 100)):
    yield "| Targets | `ssh HOST true` | Command | Task | Apply block, scripted | Apply block |"
    yield "|--:|--:|--:|--:|--:|--:|"
    with (
        tempfile.TemporaryDirectory() as folder,
        loopback_server(Path(folder)) as server,
        Compiler.from_files(FILES) as compiler,
    ):
        puppet = "Puppet::Util::CommandLine.new('puppet', ARGV).execute"
        server.provide(
            "puppet", shlex.join([str(options.ruby), "-rpuppet/util/command_line", "-e", puppet, "--"]) + ' "$@"'
        )
        plan_seconds(compiler, "command", server.executor(server.inventory(["first"])))
        for count in counts:
            inventory = server.inventory(f"target{number}" for number in range(count))
            seconds = [
                openssh_seconds(server, count),
                plan_seconds(compiler, "command", server.executor(inventory)),
                plan_seconds(compiler, "task", server.executor(inventory)),
                plan_seconds(compiler, "apply", ScriptedExecutor(inventory)),
                # Here every target's Puppet runs on this one machine, and a hundred would not fit its memory.
                plan_seconds(compiler, "apply", server.executor(inventory, concurrency=8)),
            ]
            yield f"| {count} | " + " | ".join(f"{each:.3f} s" for each in seconds) + " |"
