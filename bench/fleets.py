"""Fleets on one core and on two, and a fleet's `diff` beside Puppet compiling both sides."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from common import COMMAND, HERE, process, site_nodes, site_options, write_facts

from language_puppet.testing import oracle


def spare_nodes(options, count):
    """Copies of the site's plainest node, in three tiers. Each collects the host names and keys of its tier."""
    base = json.dumps(next(site_nodes(options.facts))["facts"])
    tiers = ["prod", "stage", "test"]
    names = [f"spare{number:04}.{tiers[number % 3]}.example.com" for number in range(count)]
    return {
        name: json.loads(base.replace("spare01.test.example.com", name).replace("spare01", name[:9])) for name in names
    }


def watched(command):
    """Seconds, and the peak MB of the process itself and of the largest of its workers."""
    started, peaks = time.perf_counter(), {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            try:
                workers = [
                    pid
                    for path in Path(f"/proc/{child.pid}/task").glob("*/children")
                    for pid in path.read_text().split()
                ]
                for pid in [child.pid, *workers]:
                    peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
            except OSError, TypeError:  # it has just ended
                pass
            time.sleep(0.1)
    assert child.returncode == 0, command
    return time.perf_counter() - started, peaks.pop(child.pid), max(peaks.values())


def scaling(options, scratch):
    yield "| Nodes | One core | Two cores | Gain | Peak of the main process, MB | Of a worker | Both with `--apart` |"
    yield "|--:" * 7 + "|"
    for count in (100, 1000):
        facts = write_facts(scratch / f"facts{count}", spare_nodes(options, count))
        fleet = [
            COMMAND,
            "fleet",
            HERE / "site",
            *site_options(options),
            "--facts-dir",
            facts,
            "--out",
            scratch / "out",
        ]
        one, _, _ = watched(["taskset", "-c", "0", *fleet, "--jobs", "1"])
        two, own, worker = watched(["taskset", "-c", "0,1", *fleet, "--jobs", "2"])
        apart = " and ".join(f"{peak:.0f}" for peak in watched([*fleet, "--jobs", "2", "--apart"])[1:])
        yield f"| {count:,} | {one:.1f} | {two:.1f} | {one / two:.2f} | {own:.0f} | {worker:.0f} | {apart} |"


def diffing(options, scratch):
    cases = list(site_nodes(options.facts))
    facts = write_facts(scratch / "site-facts", {case["node"]: case["facts"] for case in cases})
    data = shutil.copytree(HERE / "site", changed := scratch / "changed") / "data/common/base.yaml"
    data.write_text(data.read_text().replace("ops@", "oncall@"))
    started = time.perf_counter()
    with oracle.Puppet(options.ruby) as puppet:
        for case in [each | {"directory": side} for side in (HERE / "site", changed) for each in cases]:
            with oracle.laid_out(case, [options.modules]) as request:
                assert "error" not in puppet.timed(request)[0]
    theirs = time.perf_counter() - started
    diff = [COMMAND, "diff", HERE / "site", changed, *site_options(options), "--facts-dir", facts]
    cold, cached, apart = (process(diff + more, cache=scratch, statuses=[1])[0] for more in ([], [], ["--apart"]))
    yield (
        f"One Puppet process compiles both sides of the site's 20 nodes once in {theirs:.1f} s. `diff`, which goes "
        f"on until the exports settle, takes {cached:.1f} s ({theirs / cached:.1f}x), or {cold:.1f} s with an empty "
        f"cache. With `--apart` it takes {apart:.1f} s ({theirs / apart:.1f}x)."
    )


def measure(options):
    with tempfile.TemporaryDirectory() as scratch:
        yield from scaling(options, Path(scratch))
        yield ""
        yield from diffing(options, Path(scratch))
