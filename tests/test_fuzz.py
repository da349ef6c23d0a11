"""Whatever the text, the answer is a value or a placed error, and never a fault of our own."""

import os
import random
import re

import pytest
from case_files import recorded_cases
from hypothesis import given
from hypothesis import strategies as st
from returns.pipeline import is_successful
from shapes import HIERA

from language_puppet import Compiler, PuppetError
from language_puppet.syntax import parse_manifest, parse_template

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
CASES = [case for case in recorded_cases() if not case["id"].startswith("ruby")]
PIECE = re.compile(r"\w+|\s+|.")
PIECES = sorted({piece for case in CASES for text in case["files"].values() for piece in PIECE.findall(text)})
SYNTAX = st.lists(st.sampled_from([*PIECES, '"${', "@(E)", "<%", "%>", "/*", "\r\n", "\0"]), max_size=25).map("".join)
YAML = ["- ", ": ", "\n", "  ", "[", "]", "{", "}", ",", "&a ", "*a", "<<", "? ", "|", "'", '"', "%{", "---", "k", "1"]
YAML += [":s", "0o7", "1_", ".inf", "2020-13-01", "1:61", "!!int ", "!!float ", "!!binary ", "!!str ", "!x ", "~"]


def mutated(text, chance):
    pieces = PIECE.findall(text)
    for _ in range(chance.randint(1, 2)):
        place = chance.randrange(len(pieces) + 1)
        pieces[place : place + chance.randint(0, 1)] = [chance.choice(chance.choice((PIECES, pieces or PIECES)))]
    return "".join(pieces)


def assert_no_internal_fault(files, facts=None):
    result = Compiler.from_files(files, ruby=False).get_catalog("node.example.com", facts)
    if is_successful(result):
        result.unwrap().to_data()
    else:
        assert result.failure().kind != "internal", (result.failure(), files)


@pytest.mark.parametrize("parse", [parse_manifest, parse_template])
@given(text=SYNTAX | st.text())
def test_the_parsers(parse, text):
    try:
        assert parse(text).end <= len(text)
    except PuppetError as error:
        assert error.kind in ("syntax", "unsupported") and error.position.line


@given(st.lists(st.sampled_from(YAML), max_size=12).map("".join))
def test_yaml(text):
    files = {"manifests/site.pp": "notice(lookup(k))", "hiera.yaml": HIERA, "data/common.yaml": f"k: {text}"}
    assert_no_internal_fault(files)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_small_changes_to_working_code(case):
    chance = random.Random(case["id"])
    for _ in range(ROUNDS):
        name = chance.choice(list(case["files"]))
        assert_no_internal_fault(case["files"] | {name: mutated(case["files"][name], chance)}, case["facts"])
