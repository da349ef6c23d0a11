"""Measures language_puppet beside real Puppet, turn about, and writes the tables of docs/performance.md."""

import argparse
import compileall
import json
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import check
import commands
import fleets
import plans
import properties
import terraform
from common import COMMAND, HERE, best, process, site_nodes
from shapes import SHAPES

from language_puppet.testing import oracle

PAGE = HERE.parent / "docs" / "performance.md"


def insist(request, puppets, ours):
    for difference in oracle.differences(puppets, ours):
        sys.exit(f"{request['node']} does not get Puppet's catalog: {difference[:300]}")


def compile_seconds(compiler, request):
    started = time.perf_counter()
    json.dumps(compiler.get_catalog(request["node"], request["facts"]).unwrap().to_data())
    return time.perf_counter() - started


def warm(options, request, puppet):
    with oracle.open_compiler(request) as compiler:
        insist(request, puppet.timed(request)[0], oracle.our_answer(compiler, request))
        return best(options.rounds, lambda: puppet.timed(request)[1], lambda: compile_seconds(compiler, request))


def new_process(options, request):
    """Puppet, we with an empty cache, and we with a filled one."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "facts.json").write_text(json.dumps(request["facts"]))
        ours = [COMMAND, "compile", request["directory"], "--node", request["node"], "--format", "json"]
        ours += ["--facts", f"{scratch}/facts.json", "--modulepath", os.pathsep.join(request["modulepath"])]
        ours += [f"--server-fact={name}={value}" for name, value in oracle.SERVER_FACTS.items()]
        cold, _ = process(ours, cache=scratch)
        return process([options.ruby, oracle.DRIVER], json.dumps(request))[0], cold, process(ours, cache=scratch)[0]


def catalogs(options, puppet):
    yield "| Node | Puppet, warm | Ours | Ratio | Puppet, new process | Ours, cold | Ratio | Ours, cached | Ratio |"
    yield "|---" + "|--:" * 8 + "|"
    ratios = []
    for case in site_nodes(options.facts):
        with oracle.laid_out(case, [options.modules]) as request:
            (theirs, ours), (new, cold, cached) = warm(options, request, puppet), new_process(options, request)
        ratios.append((theirs / ours, new / cold, new / cached))
        cells = f"{theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} | {new:.2f} | {cold:.2f} | {new / cold:.1f}"
        yield f"| {case['id'].removeprefix('site/')} | {cells} | {cached:.2f} | {new / cached:.1f} |"
    means = [f"**{statistics.geometric_mean(column):.1f}**" for column in zip(*ratios)]
    yield "| Geometric mean | | | {} | | | {} | | {} |".format(*means)


def parsing(options, _):
    files = sorted(options.modules.glob("*/manifests/**/*.pp"))
    puppet = [options.ruby, "-rpuppet/util/command_line", "-e", "Puppet::Util::CommandLine.new('puppet').execute"]
    theirs, ours = process([*puppet, "parser", "validate", *files])[0], process([COMMAND, "validate", *files])[0]
    yield f"Validating {len(files):,} manifests takes Puppet {theirs:.1f} s and us {ours:.1f} s: {theirs / ours:.1f}x."
    imported, helped = best(
        5, lambda: process([sys.executable, "-c", "import language_puppet"])[0], lambda: process([COMMAND, "-h"])[0]
    )
    yield f"A process that imports the package takes {imported:.3f} s, and `--help` {helped:.3f} s."
    libraries = "import click, msgspec, onigurumacffi, parsy, pyrsistent, returns.result, yaml, hashlib, json, pickle"
    lookup = [COMMAND, "lookup", HERE.parent / "examples/control-repo", "absent", "--node", "n"]
    floor, whole = best(
        9, lambda: process([sys.executable, "-c", libraries])[0], lambda: process(lookup, statuses=[1])[0]
    )
    yield f"Python with our libraries alone takes {floor:.3f} s, and a whole `lookup` in the example {whole:.3f} s."


def in_new_process(request, compiles):
    return json.loads(process([sys.executable, HERE / "footprint.py", str(compiles)], json.dumps(request))[1])


def growth(options, puppet):
    yield "| Shape | Size | Puppet, first | Ours | Puppet, again | Ours | Our peak, MB | Our growth |"
    yield "|---" + "|--:" * 7 + "|"
    for name in list(SHAPES)[:7]:
        small = []
        for size in (1000, 10_000):
            with oracle.laid_out({"files": SHAPES[name](size)}) as request:
                first = again = "not run"
                if options.slow or size == 1000 or name not in ("collectors", "big-manifest"):
                    answer, seconds = puppet.timed(request)
                    insist(request, answer, oracle.our_answer(oracle.open_compiler(request, cache=False), request))
                    first, again = f"{seconds:.3f}", f"{puppet.timed(request)[1]:.3f}"
                runs = [in_new_process(request, 4) for _ in range(options.rounds)]
            ours = [min(each[part] for each in runs) for part in ("first", "again")]
            cells = f"{first} | {ours[0]:.3f} | {again} | {ours[1]:.4f} | {runs[0]['peaks'][0]:.0f}"
            ratios = " and ".join(f"{large / little:.1f}" for large, little in zip(ours, small))
            yield f"| {name} | {size:,} | {cells} | {ratios} |"
            small = ours


def memory(options, _):
    nodes = {case["id"]: case for case in site_nodes(options.facts)}
    for name, compiles in (("controller", 10), ("base", 1000)):
        with oracle.laid_out(nodes[f"site/{name}"], [options.modules]) as request:
            peaks = in_new_process(request, compiles)["peaks"]
        later = f"{peaks[compiles // 10]:.0f} MB after {compiles // 10 + 1}, and {peaks[-1]:.0f} MB after {compiles:,}"
        yield f"- {name}: {peaks[0]:.0f} MB after one compile, {later}."


def main():
    sections = {"catalogs": catalogs, "parsing": parsing, "growth": growth, "memory": memory}
    for module in (fleets, commands, check, properties, plans, terraform):
        sections[module.__name__] = lambda options, _, measure=module.measure: measure(options)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ruby", required=True, help="a Ruby that can require 'puppet'")
    parser.add_argument("--modules", required=True, type=Path, help="the modules that bench/site uses")
    parser.add_argument("--facts", required=True, type=Path, help="facts for each `os` of bench/site.jsonl, as OS.json")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--slow", action="store_true", help="also the two shapes that take Puppet minutes")
    parser.add_argument("--only", choices=sections, action="append")
    options = parser.parse_args()
    options.modules = options.modules.absolute()
    compileall.compile_dir(HERE.parent / "language_puppet", quiet=1)  # as pip does, but not for an editable install
    versions = process([options.ruby, "-rpuppet", "-e", 'print "Puppet #{Puppet.version} on Ruby #{RUBY_VERSION}"'])[1]
    page = PAGE.read_text(encoding="utf-8")
    tables = {
        "machine": f"{versions}; Python {platform.python_version()}; {os.cpu_count()} {platform.machine()} cores."
    }
    with oracle.Puppet(options.ruby) as puppet:
        tables |= {name: "\n".join(sections[name](options, puppet)) for name in options.only or sections}
    for name, table in tables.items():
        page = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{table}\n\2", page)
        print(table, end="\n\n")
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
