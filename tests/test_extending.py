import pytest
from helpers import error_of, messages, notices, run
from returns.result import Failure, Success

from language_puppet import Compiler, MapFacts, PuppetError, PuppetTypeMethods, facter_facts, puppet_function


@puppet_function("String $text, Integer $times = $text.length, Boolean *$rest", returns="String[1]")
def repeat(text, times, *rest):
    return text * times + "!" * len(rest)


def test_a_signature_binds_and_checks():
    options = {"functions": {"my::repeat": repeat}}
    assert notices("notice(my::repeat(ab), my::repeat(a, 1, true, false))", **options) == ["abab a!!"]
    faults = {
        "my::repeat(1, 1)": "the parameter 'text' expects",
        "my::repeat()": "at least 1 argument",
        "my::repeat(a, 0)": "the result of my::repeat()",
        "my::repeat(a) |$x| { }": "takes no lambda",
    }
    for code, message in faults.items():
        assert message in (error := error_of(code, **options)).message and error.position.line == 1
    with pytest.raises(PuppetError, match="signature"):
        puppet_function("String text")(len)


def test_a_block_and_a_context():
    def walk(items, *, block, context):
        context.log("warning", f"{block.arity} {context.lookup('k')} {context.lookup('none', 0)}")
        results = [block(*(index, item)[-block.arity :]) for index, item in enumerate(items)]
        return [results, context.variables["local"], context.variable("c::v"), "Notify[b]" in context.catalog]

    site = "class c { $v = 7 } include c\n[1].each |$local| { notice(walk([a, b]) |$i, $x| { notify { $x: } $i }) }"
    assert notices(site, functions={"walk": walk}, hiera={"k": "v"}) == ["2 v 0", "[[0, 1], 1, 7, true]"]
    assert "needs a lambda" in error_of("walk([])", functions={"walk": walk}).message


def test_the_annotations_of_a_function_need_not_be_defined():
    def twice(number: OnlyForTypeCheckers):  # noqa: F821
        return number * 2

    assert notices("notice(twice(2))", functions={"twice": twice}) == ["4"]


def test_a_mock_wins_for_one_compile():
    files = {"manifests/site.pp": "notice(m::f(), upcase(a))", "modules/m/functions/f.pp": "function m::f() { real }"}
    compiler, mocks = Compiler.from_files(files), {"m::f": lambda: "mock", "upcase": str}
    assert [messages(compiler.run("n", functions=each)) for each in (None, mocks, None)] == [
        ["real A"],
        ["mock a"],
        ["real A"],
    ]


def test_a_native_type():
    def validate(resource):
        return Success(resource) if resource.get("size") else Failure(PuppetError("a size is needed"))

    options = {"types": [PuppetTypeMethods("disk", {"size"}, ("device",), puppet_validate=validate)]}
    site = "disk { 'a': device => sda, size => 1 } notify { 'n': require => Disk[sda] }"
    assert [str(each) for each in run(site, **options).result.unwrap().edges] == ["Disk[a]"]
    assert str(error_of("\ndisk { 'a': }", **options)).endswith(":2:1: a size is needed")
    assert "no parameter 'colour'" in error_of("disk { 'a': colour => 1 }", **options).message


def test_templates_and_an_erb_renderer():
    templates = {"m/a.epp": "<%= $x %>", "m/b.erb": "{x}"}
    site = "$x = 1 notice(epp('m/a', {x => 2}), template('m/b.erb'), epp('m/real.epp'))"
    options = {"templates": templates, "erb": lambda text, variables: text.format(**variables), "ruby": False}
    assert notices(site, {"modules/m/templates/real.epp": "real"}, **options) == ["2 1 real"]


def test_given_data_is_the_highest_level():
    files = {"hiera.yaml": "version: 5", "data/common.yaml": "a: [1]\nb: low\nlookup_options: {a: {merge: unique}}"}
    site = "class c($p) { notice($p, lookup(a), lookup(b)) } include c"
    assert notices(site, files, hiera={"a": [2], "c::p": "%{lookup('b')}"}) == ["low [2, 1] low"]


def test_a_hiera_of_ones_own():
    class Echo:
        def search(self, reader, state, key, request):
            return key.upper(), state

        def search_all(self, reader, state, keys):
            return {key: key for key in keys}, state

    assert notices("class c($p) { notice($p, lookup(k)) } include c", hiera=Echo()) == ["c::p K"]


def test_a_statement_loader_and_definitions():
    def stubs(kind, name):
        return f"class {name} {{ notice($title) }}" if kind == "class" else None

    assert notices("include a::b notice(f())", statements=stubs, definitions="function f() { 1 }") == ["a::b", "1"]
    assert "does not define" in error_of("include a", statements=lambda kind, name: "").message


def test_dotted_facts():
    facts = MapFacts({"os": {"family": "Debian", "name": "Debian"}, "disks": ["a"]}, {"os.name": "Ubuntu", '"a.b"': 1})
    assert (facts.fact("os.family"), facts.fact("disks.0"), facts.fact("os.none", 5)) == ("Debian", "a", 5)
    assert notices("notice($facts['os'], $facts['a.b'])", facts=facts) == ["{family => Debian, name => Ubuntu} 1"]


def test_facter_is_run_only_when_asked(tmp_path):
    (program := tmp_path / "facter").write_text('#!/bin/sh\necho "{\\"asked\\": \\"$*\\"}"')
    program.chmod(0o755)
    assert facter_facts(str(program)) == {"asked": "--json --show-legacy"}
    with pytest.raises(PuppetError, match="not installed"):
        facter_facts(str(tmp_path / "none"))


def test_stats():
    site = "define d { } class a { include b d { [x, y]: } } class b { inline_epp('x') } include a"
    compiler = Compiler.from_files({"manifests/site.pp": site})
    for node in "pq":
        compiler.get_catalog(node).unwrap()
    stats = compiler.stats
    groups = [stats.parsing, stats.catalogs, stats.templates, stats.classes, stats.defines]
    assert [each.total.times for each in groups] == [1, 2, 2, 4, 4] and stats.classes["b"].times == 2
    assert 0 < sum(each.total.seconds for each in groups if each is not groups[1]) < stats.catalogs.total.seconds
