"""`check` beside the same work in Puppet: making the agent's resources of a catalog, its graph, and its cycles."""

import contextlib
import json
import subprocess
import timeit
from functools import partial

from common import HERE, site_nodes
from plans import OFFLINE

from language_puppet.analysis.check import findings_of
from language_puppet.analysis.graph import graph_of
from language_puppet.analysis.graph.cycles import expanded
from language_puppet.testing import oracle


@contextlib.contextmanager
def agent(ruby, windows=False):
    """A function from a catalog and a module path to Puppet's expanded graph, its error, or both."""
    line = [ruby, "-e", f"{OFFLINE}load ARGV.shift", HERE / "agent.rb", *["windows"] * windows]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def ask(compiled, modulepath, resolves=False):
            """`resolves` has Deferred functions run, on this machine."""
            request = {"catalog": compiled.to_data(), "modulepath": modulepath, "resolves": resolves}
            print(json.dumps(request), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield ask


def as_puppets(graph):
    """The edges, with the start and the end of a container named as Puppet names them."""

    def name(rid, is_end):
        return f"Whit[{'Completed' if is_end else 'Admissible'}_{rid}]" if rid in graph.containers else str(rid)

    steps = expanded(graph.edges, graph.containers)
    return {(name(*point).lower(), name(*after).lower()) for point in steps for after in steps[point]}


def measure(options):
    yield "| Node | Resources | Edges | Puppet's edges that we lack | Ours that it lacks | Puppet | Ours | Ratio |"
    yield "|---" + "|--:" * 7 + "|"
    with agent(options.ruby) as ask:
        for case in site_nodes(options.facts):
            with oracle.laid_out(case, [options.modules]) as request, oracle.open_compiler(request) as compiler:
                reader = compiler.reader(request["node"], request["facts"])
                graph = graph_of(compiler, reader, run := compiler.compile(reader))
                seconds = min(
                    timeit.repeat(
                        partial(findings_of, compiler, reader, run), "gc.enable()", number=1, repeat=options.rounds
                    )
                )
                answers = [ask(run.result.unwrap(), request["modulepath"]) for _ in range(options.rounds)]
                answer = min(answers, key=lambda each: each.get("seconds", 0))
            cells = f"Puppet refuses it on this machine | | | {seconds:.3f} |"
            if "edges" in answer:
                ours, theirs = as_puppets(graph), {(one.lower(), other.lower()) for one, other in answer["edges"]}
                cells = f"{len(theirs - ours)} | {len(ours - theirs)} | {answer['seconds']:.3f} | {seconds:.3f}"
                cells += f" | {answer['seconds'] / seconds:.1f}"
            yield f"| {case['id'].removeprefix('site/')} | {len(graph.resources):,} | {len(graph.edges):,} | {cells} |"
