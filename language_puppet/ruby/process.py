"""The Ruby process: one JSON message a line, each way in turn."""

import contextlib
import os
import select
import subprocess
import time
import weakref
from collections.abc import Sequence

from language_puppet.errors import PuppetError

_PUPPETS_RUBY = "/opt/puppetlabs/puppet/bin/ruby"
_WATCHED_SECONDS = 0.0005  # most replies come sooner than a process that has gone to sleep would wake
_SHIM = os.path.join(os.path.dirname(__file__), "shim", "worker.rb")


class WorkerLost(PuppetError):
    """The process is gone, and the next request starts another."""


class Process:
    def __init__(self, ruby: str | None, load_path: Sequence[str], seconds: float, needed_by: str) -> None:
        self._seconds = seconds
        self.owner = os.getpid()
        for program in [ruby] if ruby else ["ruby", _PUPPETS_RUBY]:
            with contextlib.suppress(OSError):
                command = [program, "--disable-gems", "--disable-did_you_mean", "-W0", "-Eutf-8", _SHIM, *load_path]
                self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                break
        else:
            advice = "install Ruby 2.7 or later (on Debian: apt install ruby), or name one with --ruby"
            raise WorkerLost(
                f"{needed_by} needs Ruby, and {ruby or 'ruby'} cannot be run; {advice}", kind="unsupported"
            )
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        self.close = weakref.finalize(self, _end, self._child, self.owner)

    def post(self, line: bytes) -> None:
        """If the process is gone, the next exchange says so."""
        with contextlib.suppress(BrokenPipeError):
            self._input.write(line)
            self._input.flush()

    def exchange(self, line: bytes, subject: str) -> bytes:
        self.post(line)
        patience = time.perf_counter() + _WATCHED_SECONDS
        while not (is_ready := self._poll.poll(0)) and time.perf_counter() < patience:
            os.sched_yield()
        if not is_ready and not self._poll.poll(self._seconds * 1000):
            raise WorkerLost(
                f"{subject} ran for more than {self._seconds:g} seconds, which is the limit for Ruby", kind="limit"
            )
        if not (reply := self._output.readline()).endswith(b"\n"):
            self.close()
            raise WorkerLost(
                f"Ruby ended with status {self._child.returncode} while it ran {subject}", kind="unsupported"
            )
        return reply


def _end(child: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        child.kill()
        with contextlib.suppress(BrokenPipeError), child:
            pass
