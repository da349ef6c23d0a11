"""How many examples of a small class a property gets through in a second."""

import time
from pathlib import Path

import agreement

from language_puppet.testing import Subject, declaration, oracle
from language_puppet.testing.strategies import class_parameters

MODULE = Path(__file__).resolve().parent.parent / "examples" / "module"
COUNT = 1000


def drawn(subject, count):
    """Parameters with which the class compiles, and the seconds that Hypothesis took for each."""
    strategy, started = class_parameters(subject.compiler, "balancer"), time.perf_counter()
    found = agreement.examples(strategy, count)
    seconds = (time.perf_counter() - started) / len(found)
    return [each for each in found if each.get("port") != 443 and any(each.get("backends", {0: 1}).values())], seconds


def our_seconds(subject, examples):
    started = time.perf_counter()
    for parameters in examples:
        subject.compile_class("balancer", parameters)
    return (time.perf_counter() - started) / len(examples)


def puppet_seconds(ruby, subject, examples):
    """A fact chooses the example, so Puppet parses the code once, as it would on a server."""
    options = "\n".join(
        f"{number}: {{ {declaration('class', 'balancer', each)} }}" for number, each in enumerate(examples)
    )
    files = {
        f"modules/balancer/{path.relative_to(MODULE)}": path.read_bytes()
        for path in MODULE.rglob("*.*")
        if path.is_file()
    }
    files["manifests/site.pp"] = f"case $facts['example'] {{ {options} }}"
    with oracle.Puppet(ruby) as puppet, oracle.laid_out({"files": files}) as request:
        requests = [request | {"facts": subject.facts() | {"example": number}} for number in range(len(examples))]
        answers = [puppet.timed(each) for each in requests * 2][len(examples) :]
    assert not any("error" in answer for answer, _ in answers)
    return sum(seconds for _, seconds in answers) / len(answers)


def measure(options, count=COUNT):
    with Subject(MODULE) as subject:
        examples, drawing = drawn(subject, count)
        ours = min(our_seconds(subject, examples) for _ in range(3))
        theirs = puppet_seconds(options.ruby, subject, examples[:: max(1, len(examples) // 20)])
    yield (
        f"The class in `examples/module` compiles {1 / ours:,.0f} examples a second, and Puppet {1 / theirs:,.0f}: "
        f"{theirs / ours:.1f}x. With the time that Hypothesis takes to draw them, a property runs "
        f"{1 / (ours + drawing):,.0f} a second."
    )
