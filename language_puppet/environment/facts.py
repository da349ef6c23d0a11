"""Files of facts, and what an external node classifier says."""

import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from language_puppet.environment.files import DiskFiles
from language_puppet.environment.programs import run_program
from language_puppet.errors import Position, PuppetError
from language_puppet.hiera.formats import read_json
from language_puppet.values.model import ARRAY, EMPTY_HASH, VECTOR, Hash, Value, from_python, mapped_hash
from language_puppet.values.text import ruby_text
lazy from language_puppet.hiera.yaml_reader import read_yaml


class Classification(NamedTuple):
    """`classes` leads from each name to its parameters, or to None."""

    classes: Hash = EMPTY_HASH
    parameters: Hash = EMPTY_HASH


class FactsFile(NamedTuple):
    """It travels as text, so that the workers share the work of reading it."""

    path: str
    text: str | None


class NodeData(NamedTuple):
    """The arguments of `Compiler.run` for one node."""

    facts: Mapping[str, Any] | FactsFile
    trusted: Mapping[str, Any] | None = None
    classes: Any = None
    parameters: Mapping[str, Any] | None = None

    def read(self) -> dict[str, Any]:
        facts = parse_facts(self.facts.text, self.facts.path) if isinstance(self.facts, FactsFile) else self.facts
        return self._asdict() | {"facts": facts}

    def facts_to_store(self, node: str) -> dict[str, Any]:
        return {**self.read()["facts"], "trusted": trusted_facts(node, self.trusted)}


def _parsed(text: str | None, path: str, use: Literal["facts", "classifier"]) -> Value:
    if text is None:
        raise PuppetError("there is no such file", Position(path))
    text = text.removeprefix("\ufeff")
    if path.lower().endswith(".json") or (
        text.lstrip().startswith("{") and not path.lower().endswith((".yaml", ".yml"))
    ):
        return read_json(text, path)
    return read_yaml(text, path, use).value


def read_facts(path: str | os.PathLike[str]) -> Hash:
    """JSON or YAML, as `facter`, `puppet facts` or Puppet Server's cache writes it."""
    return parse_facts(DiskFiles().text(os.fspath(path)), os.fspath(path))


def parse_facts(text: str | None, path: str) -> Hash:
    facts = _parsed(text, path, "facts")
    if type(facts) is not Hash:
        raise PuppetError("a file of facts must hold a hash", Position(path))
    is_wrapped = type(facts.get("values")) is Hash and set(facts) <= {"name", "values", "timestamp", "expiration"}
    return facts["values"] if is_wrapped else facts


def trusted_facts(node: str, given: Mapping[str, Any] | None = None) -> Hash:
    """Those of a remote, authenticated node, with `given` on top."""
    hostname, _, domain = node.partition(".")
    usual: dict[str, Any] = {"authenticated": "remote", "certname": node, "extensions": {}, "hostname": hostname}
    return from_python(usual | {"domain": domain or None, "external": {}} | dict(given or {}))  # type: ignore[no-any-return]


def as_facts(value: Value) -> Value:
    """Puppet turns a fact that is not plain data into text, so undef becomes ''."""
    if isinstance(value, (str, int, float)):
        return value
    if type(value) is dict or isinstance(value, Mapping):
        return mapped_hash(as_facts, value.items())
    return tuple([as_facts(item) for item in value]) if isinstance(value, (list, tuple, VECTOR)) else ruby_text(value)


def classify(path: str | os.PathLike[str], node: str) -> Classification:
    """`path` is a classifier, which is run with the node's name, or a YAML or JSON file of what one printed."""
    path = os.path.abspath(path)
    is_program = not path.lower().endswith((".yaml", ".yml", ".json"))
    text = run_program([path, node], with_errors=False) if is_program else DiskFiles().text(path)
    answer = _parsed(text, path, "classifier") or EMPTY_HASH
    if type(answer) is not Hash or type(answer.get("parameters") or EMPTY_HASH) is not Hash:
        raise PuppetError("a classifier must give a hash, with 'classes' and a hash of 'parameters'", Position(path))
    return Classification(as_classes(answer.get("classes")), answer.get("parameters") or EMPTY_HASH)


def as_classes(classes: Value) -> Hash:
    table = from_python(classes or ())
    if type(table) is not Hash:
        table = Hash.of((name, None) for name in (table if isinstance(table, ARRAY) else [table]))
    if not all(isinstance(name, str) and isinstance(parameters, Hash | None) for name, parameters in table.items()):
        raise PuppetError("a node's classes must be a list of names, or a hash from names to hashes of parameters")
    return table
