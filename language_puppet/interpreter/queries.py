"""Which resources a collector's query finds."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from language_puppet.catalog.resource import Resource
from language_puppet.errors import PuppetError
from language_puppet.interpreter.resources import container_of
from language_puppet.interpreter.state import (
    MAIN_CLASS,
    MAIN_STAGE,
    InterpreterState,
    ResourceModifier,
    RSearchExpression,
)
from language_puppet.values.comparison import contains, equal
from language_puppet.values.model import ARRAY, NUMBER, Value
from language_puppet.values.text import downcase, fold_case, ruby_text

_SCANS_BEFORE_A_TABLE = 3  # which cost as much as making one


def comparison(operator: str, attribute: Value, value: Value) -> RSearchExpression:
    if attribute != "tag" or operator != "==":
        return RSearchExpression(operator, attribute, value)
    tags = value if isinstance(value, ARRAY) else (value,)
    if any(type(tag) in NUMBER for tag in tags):
        raise PuppetError("a tag in a collector's query cannot be a number")
    return RSearchExpression(operator, attribute, value, frozenset(downcase(ruby_text(tag)) for tag in tags))


def _attribute(resource: Resource, name: Value) -> Value:
    if not isinstance(name, str):
        raise PuppetError("the left side of a comparison in a collector's query must name an attribute")
    return resource.rid.iname if name == "title" else resource.get(name)


class Index:
    """Finds resources without looking at each of them for each collector. It is private to one run of the rounds."""

    def __init__(self) -> None:
        self._seen = MAIN_STAGE + 1  # no collector finds that one
        self._of_type: dict[str, list[int]] = defaultdict(list)
        self._tables: dict[Any, dict[str, dict[Any, list[int]]]] = defaultdict(dict)
        self._asked: dict[Any, dict[str, int]] = defaultdict(dict)
        self._inherited_tags: dict[int, frozenset[str]] = {}

    def catch_up(self, state: InterpreterState) -> None:
        """After other code has run."""
        for number in range(self._seen, len(state.resources)):
            self._of_type[state.resources[number].rid.itype].append(number)
        self._seen = len(state.resources)
        self.forget([*self._asked, "tag"])

    def forget(self, attributes: Iterable[str]) -> None:
        """After these attributes have changed."""
        for attribute in attributes:
            self._tables.pop(attribute, None)
            self._asked.pop(attribute, None)
            if attribute == "tag":
                self._inherited_tags.clear()

    def search(self, state: InterpreterState, collector: ResourceModifier) -> list[int]:
        """What it has not collected yet."""
        type_name, query = collector.type_name, collector.search
        candidates = self._candidates(state, type_name, query) if query else self._of_type[type_name]
        new = sorted(set(candidates).difference(collector.collected))
        return [number for number in new if self._satisfies(state, state.resources[number], query)] if query else new

    def _satisfies(self, state: InterpreterState, resource: Resource, query: RSearchExpression) -> bool:
        operator, left, right, tags = query
        if operator in ("and", "or"):
            holds = self._satisfies(state, resource, left)
            return self._satisfies(state, resource, right) if holds == (operator == "and") else holds
        if tags is not None:
            return not (tags.isdisjoint(resource.tags) and tags.isdisjoint(self._tags_around(state, resource)))
        value = _attribute(resource, left)
        if operator == "!=":
            return not equal(value, right)
        return bool(contains(value, right)) if isinstance(value, ARRAY) else equal(value, right)

    def _tags_around(self, state: InterpreterState, resource: Resource) -> frozenset[str]:
        if resource.scope not in self._inherited_tags:
            container = state.resources[number := container_of(state, resource)]
            further = () if number == MAIN_CLASS else self._tags_around(state, container)
            self._inherited_tags[resource.scope] = container.tags.union(further)
        return self._inherited_tags[resource.scope]

    def _candidates(self, state: InterpreterState, type_name: str, query: RSearchExpression) -> Collection[int]:
        operator, left, right, tags = query
        if operator in ("and", "or"):
            sides = [self._candidates(state, type_name, side) for side in (left, right)]
            return min(sides, key=len) if operator == "and" else [*sides[0], *sides[1]]
        keys: Iterable[Any]
        if tags is not None:
            keys = tags
        elif operator == "==" and isinstance(left, str) and _index_key(right) is not None:
            keys = (_index_key(right), None)
        else:
            return self._of_type[type_name]
        asked = self._asked[left]
        asked[type_name] = asked.get(type_name, 0) + 1
        if asked[type_name] <= _SCANS_BEFORE_A_TABLE:
            return self._of_type[type_name]
        table = self._table(state, type_name, left)
        return [number for key in keys for number in table.get(key, ())]

    def _table(self, state: InterpreterState, type_name: str, attribute: str) -> dict[Any, list[int]]:
        if type_name not in self._tables[attribute]:
            table = self._tables[attribute][type_name] = defaultdict(list)
            for number in self._of_type[type_name]:
                resource = state.resources[number]
                if attribute == "tag":
                    keys: Iterable[Any] = resource.tags | self._tags_around(state, resource)
                elif isinstance(value := _attribute(resource, attribute), ARRAY):
                    keys = map(_index_key, value)
                else:
                    keys = () if value is None else (_index_key(value),)
                for key in keys:
                    table[key].append(number)
        return self._tables[attribute][type_name]


def _index_key(value: Value) -> Any:
    """Equal values have equal keys. None is for those that might match anything."""
    return fold_case(value) if isinstance(value, str) else value if isinstance(value, (int, float)) else None
