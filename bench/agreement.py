"""Holds the strategies and `fuzz` against real Puppet, and prints the last table of docs/testing.md."""

import argparse
import json
import math
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import hypothesis
from common import COMMAND, process

from language_puppet import Compiler
from language_puppet.pcore.names import BUILT_IN
from language_puppet.testing import RealPuppet, as_code, oracle
from language_puppet.testing.strategies import from_type, manifests

FUZZED = "apache apt chrony haproxy memcached ntp postfix redis systemd xinetd".split()
ALIASES = """
type Port = Integer[1, 65535]
type Tree = Variant[Integer, Array[Tree], Hash[String[1], Tree]]
type Link = Struct[{value => Port, next => Optional[Link]}]
type Ping = Variant[Boolean, Pong]
type Pong = Variant[Float, Array[Ping, 1]]
type Point = Object[attributes => {x => Integer, y => {type => Optional[String], value => undef}}]
"""
EMPTY = "Callable CatalogEntry Class Enum Iterator Resource Runtime Variant".split()
# Not Link and Ping: Puppet's own check of those goes astray.
TYPES = [each.name for each in BUILT_IN.values() if each.name not in (*EMPTY, "TypeReference")]
TYPES += r"""Port; Tree; Point; Deferred; Error; Error['a', /^b/]; Init[Integer]; Iterable[Integer]
    Hash[String[1], Integer[1, 65535]]; Hash[Boolean, Undef, 2]; Hash[Array[Integer], Float]; Hash[0, 0]; Array[0, 0]
    Integer[-3, 3]; Integer[default, -5]; Float[0.5, 0.75]; Boolean[false]; String[3, 3]; String[100]
    Enum[a, 'b c']; Enum['On', 'off', true]; Optional[a]; NotUndef[Optional[Port]]; Variant[Port, Undef, Callable]
    Array[Port, 2, 3]; Tuple[String, Port]; Tuple[String, Port, 1]; Tuple[String, Port, 0, 1]; Collection[1, 2]
    Struct[{a => Port, Optional[b] => String, NotUndef[c] => Optional[Port]}]; Sensitive[Array[String]]
    Type[Integer[1, 2]]; Type[Resource]; Type[Class]; Type[Package]; Regexp[/a.b/]; URI[{scheme => Enum[ldap, git]}]
    SemVer['>=1.2.3 <2.0.0']; SemVer['>3.0.0']; SemVer['<0.2.0']; Timespan[0, 60]; Timestamp['2020-01-01', '2020-01-02']
    Pattern[/\A\h{2}(:\h{2}){2}\z/]; Pattern[/^(?i:yes|no)$/, /\d/]; Pattern[/\A[[:alpha:]_][[:alnum:].]*\Z/]
    Pattern[/\A(?i)a(?<x>[b-d])\k<x>\z/]; Pattern[/\A(?!0)\p{Digit}++é\u{263A}\z/]; Pattern[/\A[^\/\0]+\n(?m:.)\z/]
    Pattern[/\A[a-c[x-z]]+\z/]; Pattern[/(?x) \A a \s b \z/]""".replace("\n    ", "; ").split("; ")


def examples(strategy, count, seed=0):
    """Fewer than `count` only if the strategy has no more."""
    drawn = []

    @hypothesis.seed(seed)
    @hypothesis.settings(max_examples=count, database=None, deadline=None, suppress_health_check=hypothesis.HealthCheck)
    @hypothesis.given(strategy)
    def keep(value):
        drawn.append(value)

    keep()
    return drawn


def scaled(count, options):
    return math.ceil(count * options.size)


def programs(options):
    """Each sweep gives its check, what it saw, and the disagreements."""
    count = scaled(5000, options)
    texts = list(dict.fromkeys(examples(manifests(), 2 * count + 10, options.seed)))[:count]
    refused, wrong = 0, []
    with RealPuppet(options.ruby) as real:
        for comparison in map(real.compare, texts):
            refused += bool(comparison.complaint)
            wrong += [str(comparison)] if comparison.differences else []
    lines = statistics.median_low(text.count("\n") for text in texts)
    check = f"{len(texts):,} different programs from `manifests()`, of {lines} lines at the median"
    return check, f"Puppet refuses {refused:,}", wrong


def misfits(real, drawn):
    """What real Puppet has against these pairs of a type and a value."""
    checks = [f"({as_code(value, reveal=True)}) =~ {text}" for text, value in drawn]
    comparison = real.compare("\n".join(f"notice({check})" for check in checks))
    if comparison.complaint:
        return [f"Puppet refuses the values: {comparison.complaint}"]
    answers = zip(checks, comparison.puppets["logs"], strict=True)
    untrue = [f"Puppet finds this false: {check}" for check, (_, answer) in answers if answer != "true"]
    return untrue or comparison.differences


def aliases_in(modules):
    for path in sorted(modules.glob("*/types/**/*.pp")):
        module, _, *rest = path.relative_to(modules).with_suffix("").parts
        yield "::".join(part.capitalize() for part in (module, *rest))


def is_sound(alias, real):
    """Some public modules name types that stdlib has dropped."""
    answer = real.compare(f"notice(String({alias}, '%#p'))").puppets
    return "error" not in answer and "TypeReference" not in answer["logs"][0][1]


def values(options):
    most, fewer = scaled(100, options), scaled(30, options)
    with tempfile.TemporaryDirectory() as repo:
        oracle.write_files(Path(repo), {"manifests/site.pp": ALIASES})
        with Compiler(repo, [options.modules]) as compiler, RealPuppet(options.ruby, compiler) as real:
            aliases = [each for each in aliases_in(options.modules) if is_sound(each, real)]
            drawn = [
                (text, value)
                for text, count in (dict.fromkeys(TYPES, most) | dict.fromkeys(aliases, fewer)).items()
                for value in examples(from_type(text, compiler), count, options.seed)
            ]
            wrong = misfits(real, drawn)
    check = f"`from_type`: up to {most} values of each of {len(TYPES)} types, and up to {fewer} of each of"
    return f"{check} {len(aliases)} aliases of public modules", f"Puppet checks {len(drawn):,} values", wrong


def findings(options):
    kinds, wrong = Counter(), []
    for name in FUZZED:
        line = [COMMAND, "fuzz", options.modules / name, name, "--modulepath", options.modules, "--format=json"]
        line += ["--facts", options.facts / "debian-11.json", "--confirm", options.ruby]
        line += [f"--examples={scaled(500, options)}", f"--seed={options.seed}"]
        for finding in json.loads(process(line, statuses=(0, 1, 3))[1])["findings"]:
            kinds[finding["kind"]] += 1
            wrong += [] if finding["confirmed"] else [json.dumps(finding, indent=2)]
    check = f"`fuzz --confirm` on the main classes of {', '.join(FUZZED[:-1])} and {FUZZED[-1]}, on Debian 11"
    return check, f"Puppet is asked about {kinds['fault']} faults and {kinds['deliberate']} calls of `fail()`", wrong


def main():
    sweeps = {sweep.__name__: sweep for sweep in (programs, values, findings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ruby", required=True, help="a Ruby that can require 'puppet'")
    parser.add_argument("--modules", required=True, type=Path, help=f"{', '.join(FUZZED)}, and what they need")
    parser.add_argument("--facts", required=True, type=Path, help="a folder with debian-11.json")
    parser.add_argument("--size", type=float, default=1, help="0.1 draws a tenth as many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=sweeps, action="append")
    options = parser.parse_args()
    options.modules, disagreements = options.modules.absolute(), []
    for name in options.only or sweeps:
        check, seen, wrong = sweeps[name](options)
        print(f"| {check} | {seen} | {len(wrong)} |", flush=True)
        disagreements += wrong
    sys.exit("\n\n".join(sorted(disagreements, key=len)) or 0)


if __name__ == "__main__":
    main()
