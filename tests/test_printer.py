"""What is printed parses to the tree that it was printed from."""

import contextlib
import json
import os
from pathlib import Path

import pytest
from case_files import HERE, recorded_cases
from helpers import command
from hypothesis import example, given, reject
from hypothesis import strategies as st

from language_puppet import PuppetError
from language_puppet.syntax import parse_manifest, parse_template
from language_puppet.syntax.data import tree_data
from language_puppet.syntax.printer import to_source
from language_puppet.testing.oracle import read_cases


def survives(name, text):
    """Gives whether there was a tree to try."""
    parse = parse_template if name.endswith(".epp") else parse_manifest
    try:
        tree = parse(text, strict=False)
    except PuppetError:
        return False
    printed, again = to_source(tree), None
    with contextlib.suppress(PuppetError):
        again = tree_data(parse(printed, strict=False))
    assert json.dumps(again) == json.dumps(tree_data(tree)), f"{name}: {text[:300]!r} as {printed[:300]!r}"
    return True


def test_the_language_tests():
    cases = [*recorded_cases(), *(case for path in HERE.glob("corpus/*.gz") for case in read_cases(path))]
    files = [pair for case in cases for pair in case["files"].items() if pair[0].endswith((".pp", ".epp"))]
    assert sum(survives(*pair) for pair in files) > 800


@pytest.mark.needs("$PUPPET_MODULES")
def test_every_reference_module():
    paths = [path for path in Path(os.environ["PUPPET_MODULES"]).glob("*/**/*pp") if path.suffix in (".pp", ".epp")]
    assert sum(survives(str(path), path.read_text(encoding="utf-8")) for path in paths) > 2000


awkward = st.lists(st.sampled_from([*"\\'\"$ \n\r\t\0é%<>-/", "END", "${", "%%>", "<%%", "\\u{41}"])).map("".join)
leaves = st.sampled_from(
    ["$x", "$::a::b", "1", "0x1F", "1e300", "2.5e-9", "undef", "default", "a", "a-b", "A::B", "/a\\/\n/"]
)
leaves |= awkward.map(lambda text: "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'")
leaves |= awkward.map(lambda text: f'@("T"/$)\n{text}\n|- T\n')
FORMS = """(_); -_; !_; [*_]; _ + _; _ - _ * _; _ / _; _ in _; _ =~ _ and _; _[_]; [_, _ => _]; {_ => _}
f(_, _); _.f; _.f(_); unless _ { $y = _ _ }; (@a { _: b => _, * => _ ; _: })
_.f |A $a, *$b| >> B { _ }; "a${_}${_}"; "${_}"; _ ? { _ => _ }; if _ { _ } elsif _ { } else { _ }
case _ { _, _: { _ } }; with() || { f() ; _ }; (A[_] { b +> _ } -> A <| a == 1 |> { b => _ })"""
forms = st.sampled_from([form for line in FORMS.replace(" ; ", " \0 ").splitlines() for form in line.split("; ")])


def filled(form, parts):
    return form.replace("\0", ";").replace("{", "{{").replace("}", "}}").replace("_", "{}").format(*parts)


expressions = st.recursive(leaves, lambda inner: st.builds(filled, forms, st.lists(inner, min_size=4, max_size=4)))


@example("@(T)\ntext\nT\n * /a\n/", None)
@given(expressions, st.none() | awkward)
def test_any_expression_in_a_manifest_or_a_template(code, text):
    source = (
        ("a.pp", f"$z = {code}")
        if text is None
        else ("a.epp", f"{text}<%= {code} -%>{text}<% if 1 {{ %>{text}<% }} %>")
    )
    if not survives(*source):
        reject()


def test_the_command(tmp_path):
    tree = json.loads(command("parse", "-e", "$a =\n 1").stdout)
    assert tree["body"][0]["value"] == {"node": "Literal", "value": 1, "start": [2, 2], "end": [2, 3]}
    assert command("parse", "-e", "include a,b", "--format", "source").stdout == "include(a, b)\n"
    (tmp_path / "a.epp").write_text("a <%= $b %>\n")
    assert command("parse", tmp_path / "a.epp", "--format", "source").stdout == "a <%= $b %>\n"
    plan = "plan a ($t) {\n  apply($t) {\n    include(b)\n  }\n}\n"
    assert command("parse", "--plan", "-e", plan, "--format", "source").stdout == plan
    assert command("parse", "-e", "class {").returncode == 1
