"""The parameters of a class or a define."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from hypothesis import strategies as st

from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError
from language_puppet.interpreter.containers import find_class
from language_puppet.interpreter.monad import InterpreterMonad, answer
from language_puppet.interpreter.phases import run_phases
from language_puppet.interpreter.reader import Container
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import ANY
from language_puppet.testing import project, systems
from language_puppet.testing.strategies.data_types import Values, values_of
from language_puppet.testing.strategies.hints import compared_values
from language_puppet.values.model import from_python


class Signature(NamedTuple):
    """`required` have neither a default nor data. `unvaried` has the reason for each that has no strategy."""

    kind: str
    values: dict[str, Values]
    required: frozenset[str]
    unvaried: dict[str, str]

    def parameters(self, given: Mapping[str, Any] = {}) -> st.SearchStrategy[dict[str, Any]]:
        for name in sorted((self.required & self.unvaried.keys()) - given.keys()):
            raise PuppetError(f"the parameter '{name}' needs a value to be given: {self.unvaried[name]}")
        fixed = {name: each for name, each in self.values.items() if name in self.required}
        fixed |= {name: each if isinstance(each, st.SearchStrategy) else st.just(each) for name, each in given.items()}
        others = [name for name in self.values if name not in fixed]
        if not others:
            return st.fixed_dictionaries(fixed)
        pair = st.one_of([st.tuples(st.just(name), self.values[name]) for name in others])
        more = st.lists(pair, max_size=len(others))
        return st.tuples(st.fixed_dictionaries(fixed), more).map(lambda both: both[0] | dict(both[1]))


def class_parameters(
    compiler: Compiler, name: str, facts: Mapping[str, Any] | None = None, given: Mapping[str, Any] = {}
) -> st.SearchStrategy[dict[str, Any]]:
    """Parameters that the signature of a class or a define allows. They shrink to the fewest and the simplest.

    `facts` decide which have data in Hiera. `given` has a value or a strategy for those that are always to be set.
    """
    return signature_of(compiler, name, facts).parameters(given)


def signature_of(compiler: Compiler, name: str, facts: Mapping[str, Any] | None = None) -> Signature:
    return _signature(compiler, name.lower().removeprefix("::"), None if facts is None else from_python(facts))


@lru_cache(64)
def _signature(compiler: Compiler, name: str, facts: Mapping[str, Any] | None) -> Signature:
    facts = systems.facts_for(project.system_for(name, compiler.layout)) if facts is None else facts
    reader = compiler.reader(systems.NODE, facts)

    def perform(step: Any) -> Any:
        whole: Any = run_phases(["top scope"]).bind(lambda _: InterpreterMonad(step))
        return answer(compiler.perform(whole, reader, InterpreterState()).result)

    definition = answer(reader.get_statement("define", name)) or find_class(reader, name)
    values, unvaried = _values(definition, perform, compared_values(reader, definition))
    keys = {f"{name}::{each.name}": each.name for each in definition.get_parameters().values() if not each.default}
    found = ()
    if keys and definition.kind == "class":
        found = perform(lambda _, state: reader.hiera_query.search_all(reader, state, list(keys)))
    return Signature(definition.kind, values, frozenset(keys[key] for key in keys if key not in found), unvaried)


def _values(definition: Container, perform: Any, hints: Mapping[str, Any]) -> tuple[dict[str, Values], dict[str, str]]:
    values, unvaried = {}, {}
    for name, parameter in definition.get_parameters().items():
        try:
            kind = perform(parameter.type) if parameter.type else ANY
            strategy = values_of(kind)
            likely = list(filter(kind.accepts, hints.get(name, ())))
            values[name] = strategy | st.sampled_from(likely) if likely else strategy
        except PuppetError as error:
            unvaried[name] = error.message
    return values, unvaried
