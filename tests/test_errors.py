"""What an error tells, and where the limits are."""

import pytest
from helpers import error_of
from returns.pipeline import is_successful
from shapes import HIERA, SHAPES

from language_puppet import Compiler


@pytest.mark.parametrize(
    ("site", "told"),
    [
        ("$port = 1\nnotice($prot)", "did you mean '$port'"),
        ("file { '/a': ownre => root }", "did you mean 'owner'"),
        ("notice(flaten([]))", "did you mean 'flatten'"),
        ("class apache {}\ninclude apach", "did you mean 'apache'"),
        ("notice($facts['os']['family'])", "$facts['os'] is undef"),
        ("file { '/a' ensure => file }", "expected ':'"),
        ("notice(pick(1))", "--stdlib"),
        ("\ufeffnotice(1)", "byte order mark"),
        (b"notice('\xe9')", "0xE9 is not valid UTF-8"),
    ],
)
def test_an_error_names_its_cause(site, told):
    assert told in error_of(site).message


def test_a_wrong_hiera_value_names_its_file_line_and_key():
    error = error_of("class c(Integer $p) {}\ninclude c", {"hiera.yaml": HIERA, "data/common.yaml": "a: 1\nc::p: x\n"})
    assert "data/common.yaml:2, by the key c::p" in error.message


def test_a_duplicate_shows_both_places_and_how_each_was_reached():
    error = error_of("class a { file { '/x': } }\nclass b { file { '/x': } }\ninclude a\ninclude b")
    assert "site.pp:1:11" in error.message and "Class[A]" in error.message
    assert (error.position.line, error.stack[0].description, error.stack[0].position.line) == (2, "Class[B]", 4)


@pytest.mark.parametrize(
    "site",
    [
        "notice($settings::all_local)",
        "notify { 'a': message => Callable }",
        "type X = Variant[Data, Array[X]] notice([1] =~ X)",
        "notice('ab' =~ /(?<=(?<!x)a)b/)",
        "Integer.tree_each |$each| { }",
        "notify { 'a': } notify { 'b': require => Sensitive(Notify['a']) }",
        "type T = Tuple[String, 'a'] notice(T)",
        "notice(Callable['a'])",
    ],
)
def test_what_cannot_be_matched_is_unsupported(site):
    assert error_of(site).kind == "unsupported"


def test_a_class_that_init_defines_too_is_unsupported():
    files = {"modules/m/manifests/init.pp": "class m::a {}", "modules/m/manifests/a.pp": "class m::a {}"}
    assert error_of("include m::a", files).kind == "unsupported"


def test_a_broken_module_is_refused_whatever_was_compiled_before():
    files = {
        "manifests/site.pp": "node a { notice(1 =~ M::T) }\nnode b { notice(1 =~ M::U) }",
        "modules/m/manifests/init.pp": "class m(M::U $u, M::T $t, Nope $nope) {}",
        **{f"modules/m/types/{name}.pp": f"type M::{name.upper()} = Integer" for name in "tu"},
    }
    with Compiler.from_files(files) as compiler:
        assert all("'Nope'" in compiler.get_catalog(node).failure().message for node in "aba")


PUPPETS_DEPTHS = {
    **{"define-recursion": 1000, "hiera-chain": 159, "epp-recursion": 187, "function-recursion": 225},
    **{"include-chain": 226, "nested-lambdas": 234, "nested-yaml": 656, "nested-hashes": 716, "nested-strings": 716},
    **{"method-chain": 988, "nested-parameter": 1005, "nested-arrays": 1123, "inherit-chain": 1545},
    **{"elsif-chain": 1880, "nested-ifs": 1881, "nested-value": 1885, "nested-parentheses": 1976},
    **{"arrow-chain": 1976, "plus-chain": 1977},
}
RUNAWAYS = {
    **dict.fromkeys(["define-recursion", "define-fork", "function-recursion", "epp-recursion"], 0),
    **dict.fromkeys(["hiera-cycle", "yaml-cycle", "inherit-cycle"], 2),
    **dict.fromkeys(["hiera-chain", "include-chain", "inherit-chain", "nested-lambdas", "nested-strings"], 5000),
    **dict.fromkeys(["nested-yaml", "nested-arrays", "nested-value", "nested-parameter", "method-chain"], 50_000),
    "yaml-aliases": 40,
}


@pytest.mark.parametrize(("shape", "depth"), PUPPETS_DEPTHS.items())
def test_goes_as_deep_as_puppet(shape, depth):
    assert is_successful(Compiler.from_files(SHAPES[shape](depth)).get_catalog("node"))


@pytest.mark.parametrize(("shape", "size"), RUNAWAYS.items())
def test_a_runaway_ends_in_a_placed_error(shape, size):
    error = Compiler.from_files(SHAPES[shape](size)).get_catalog("node").failure()
    assert error.kind in ("limit", "evaluation") and error.position.line


@pytest.mark.parametrize(
    "site",
    [
        "notice(Array(Integer[1, 10000000000]))",
        "Integer[1, 60].reduce('x') |$text, $n| { \"${text}${text}\" }",
        "Integer[1, 60].reduce([1]) |$list, $n| { $list + $list }",
    ],
)
def test_a_huge_value_is_refused(site):
    assert error_of(site).kind == "limit"
