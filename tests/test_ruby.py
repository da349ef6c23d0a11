"""The Ruby worker, and Ruby code that misbehaves."""

import gc
import os

import pytest
from helpers import error_of, messages

from language_puppet import Compiler

FROM_FACTS = {"manifests/site.pp": "notice(inline_template($facts[template]))"}


def test_missing_ruby_names_the_file_and_the_cure():
    error = error_of("template('m/t.erb')", {"modules/m/templates/t.erb": "x"}, ruby="no-such-ruby")
    assert error.kind == "unsupported" and "t.erb needs Ruby" in error.message and "apt install ruby" in error.message


@pytest.mark.parametrize("site", ["inline_template('x')", "generate('/bin/echo')"])
def test_ruby_and_programs_can_be_forbidden(site):
    error = error_of(site, ruby=False)
    assert error.kind == "unsupported" and "forbidden" in error.message


@pytest.mark.ruby
def test_an_erb_error_gives_the_templates_line():
    error = error_of("template('m/t.erb')", {"modules/m/templates/t.erb": "one\ntwo\n<%= @none.size %>"})
    assert (os.path.basename(error.position.file), error.position.line) == ("t.erb", 3)


@pytest.mark.ruby
@pytest.mark.parametrize(
    ("code", "kind", "told"),
    [
        ("exit 3", "evaluation", "called exit"),
        ("exit!(3)", "unsupported", "status 3"),
        ("sleep", "limit", "more than 1 seconds"),
        ("def down() down end; down", "limit", "too deep"),
        ("begin; scope.call_function('upcase', []); rescue TypeError; end", "unsupported", "TypeError"),
        ("Facter.value(:kernel)", "unsupported", "Facter.value"),
        ("Puppet::Network::HttpPool", "unsupported", "Puppet::Network"),
    ],
)
def test_the_next_compile_works_after_a_failure(code, kind, told):
    with Compiler.from_files(FROM_FACTS, ruby_timeout=1) as compiler:
        error = compiler.get_catalog("a", {"template": f"<% {code} %>"}).failure()
        assert error.kind == kind and told in error.message
        assert messages(compiler.run("b", {"template": "<%= 6 * 7 %>"})) == ["42"]


@pytest.mark.ruby
def test_what_ruby_prints_goes_to_standard_error(capfd):
    with Compiler.from_files(FROM_FACTS) as compiler:
        assert messages(compiler.run("a", {"template": "<% STDOUT.puts 'noise'; STDOUT.flush %>text"})) == ["text"]
    assert capfd.readouterr() == ("", "noise\n")


@pytest.mark.ruby
def test_the_worker_ends_with_its_compiler():
    with Compiler.from_files(FROM_FACTS) as compiler:
        (process,) = messages(compiler.run("a", {"template": "<%= Process.pid %>"}))
    with pytest.raises(ProcessLookupError):
        os.kill(int(process), 0)


@pytest.mark.ruby
def test_nothing_that_ruby_changed_or_read_reaches_the_next_node():
    site = "class c($list = [1]) { notice(inline_template('<%= @list << @facts[\"n\"] %>')) }\ninclude c"
    with Compiler.from_files({"manifests/site.pp": site}) as compiler:
        assert [messages(compiler.run("a", {"n": n})) for n in (2, 3)] == [["[1, 2]"], ["[1, 3]"]]


@pytest.mark.ruby
def test_ruby_has_each_nodes_own_frozen_facts_whatever_came_before():
    site = "notice(if $facts[template] { inline_template($facts[template]) } else { 'no Ruby' })"
    reads, changes, ends = "<%= @facts['n'].join %>", "<% @facts['n'] << 1 %>", "<% exit!(3) %>"
    templates = [reads, reads, False, reads, changes, reads, ends, reads, reads]
    with Compiler.from_files({"manifests/site.pp": site}) as compiler:
        runs = [compiler.run("a", {"n": [n, "\0"], "template": each}) for n, each in enumerate(templates)]
    shown = [[entry.message for entry in run.logs] for run in runs]
    assert shown == [["0\0"], ["1\0"], ["no Ruby"], ["3\0"], [], ["5\0"], [], ["7\0"], ["8\0"]]
    assert "frozen" in runs[4].result.failure().message


@pytest.mark.ruby
@pytest.mark.parametrize("code", ["<% @a << 2 %><%= @b %>", "<% @c[0] << 2 %><%= @c[1] %>"])
def test_changing_a_value_that_ruby_has_twice_is_unsupported(code):
    error = error_of(f"$a = [1] $b = $a $c = [$a, $a] notice(inline_template('{code}'))")
    assert error.kind == "unsupported" and "two names" in error.message


@pytest.mark.ruby
def test_a_compile_leaves_nothing_for_the_cycle_collector():
    with Compiler.from_files(FROM_FACTS) as compiler:
        for _ in range(3):
            gc.collect()
            compiler.get_catalog("a", {"template": "<%= @facts.size %>"}).unwrap()
        assert gc.collect() == 0


@pytest.mark.ruby
def test_a_type_that_needs_more_than_our_stand_ins_is_unsupported():
    text = "Puppet::Type.newtype(:wall) do\n  newparam(:name) { Facter.value(:networking)['ip'] }\nend"
    error = error_of("wall { a: }", {"modules/m/lib/puppet/type/wall.rb": text})
    assert error.kind == "unsupported" and "wall.rb:2" in error.message
