"""Which rows a query selects, for the stores that have no server."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from language_puppet.puppetdb.commands import storable
from language_puppet.puppetdb.conditions import Test, comparison, field_of, parameter_comparison
from language_puppet.puppetdb.entities import ANY_STATE, KEYS, Row, beyond, is_active
from language_puppet.puppetdb.statement import Statement, statement_of
lazy from language_puppet.puppetdb.pql import parse_pql

Source = Callable[[str, Mapping[str, Any]], Iterable[Row]]  # as `PuppetDBAPI.rows`


def select(query: Any, source: Source) -> list[Row]:
    if isinstance(query, str):
        query = parse_pql(query)
    if storable(text := json.dumps(query, ensure_ascii=False)) != text:
        raise beyond(query)
    return _Selection(source).rows(statement_of(query), only_active=not _asks_for_a_state(query))


def _asks_for_a_state(query: Any) -> bool:
    if not isinstance(query, list):
        return False
    return query[:2] in (["=", "node_state"], ["=", ["node", "active"]]) or any(map(_asks_for_a_state, query))


def _equalities(entity: str, condition: Any) -> dict[str, Any]:
    """What a source can narrow its rows by."""
    match condition:
        case ["and", *parts]:
            return {name: value for part in parts for name, value in _equalities(entity, part).items()}
        case ["=", name, value] if name in KEYS[entity] or name == "exported":
            return {name: value}
    return {}


class _Selection:
    def __init__(self, source: Source) -> None:
        self._source = source

    def rows(self, statement: Statement, only_active: bool = False) -> list[Row]:
        entity, condition = statement.entity, statement.condition
        test = None if condition in (None, ANY_STATE) else self._test(entity, condition)
        equalities = _equalities(entity, condition)
        rows = list(filter(test, self._source(entity, equalities)))
        if only_active and rows:
            rows = list(filter(self._in_state(True, equalities.get("certname")), rows))
        return statement.shaped(rows)

    def _in_state(self, active: bool, certname: str | None = None) -> Test:
        nodes = self._source("nodes", {"certname": certname} if certname else {})
        names = {each["certname"] for each in nodes if is_active(each) == active}
        return lambda row: row["certname"] in names

    def _test(self, entity: str, condition: Any) -> Test:
        match condition:
            # PuppetDB drops "any state" from a query, which keeps the sense only beside another part of an `and`.
            case ["and", *parts] if parts := [part for part in parts if part != ANY_STATE]:
                return _logical([self._test(entity, part) for part in parts], decisive=False)
            case ["or", *parts] if parts:
                return _logical([self._test(entity, part) for part in parts], decisive=True)
            case ["not", ["not", part]]:
                return self._test(entity, part)
            case ["not", [str(symbol), str(name), value]] if "." in name:
                return comparison(entity, symbol, name, value, negate=True)
            case ["not", part]:
                inner = self._test(entity, part)
                return lambda row: None if (verdict := inner(row)) is None else not verdict
            case ["=", "node_state", "active" | "inactive" as state] | ["=", ["node", "active"], bool(state)]:
                return self._in_state(state in ("active", True))
            case ["subquery", other, part] if entity != "resources" or other == "nodes":
                return self._membership(entity, ["certname"], ["from", other, ["extract", "certname", part]])
            case ["in", str(name), ["array", list(values)]] if values:
                if field_of(entity, name).kind in ("text", "json"):
                    return _logical([self._test(entity, ["=", name, value]) for value in values], decisive=True)
            case ["in", str() | list() as names, among]:
                return self._membership(entity, [names] if isinstance(names, str) else names, _as_from(among))
            case [str(symbol), ["fact", str(name)], value] if entity == "nodes" and symbol != "null?":
                return self._test(entity, ["subquery", "inventory", [symbol, f"facts.{name}", value]])
            case ["=", ["parameter", str(name)], value] if entity == "resources":
                return parameter_comparison(name, value)
            case [str(symbol), str(name), value]:
                return comparison(entity, symbol, name, value)
        raise beyond(condition)

    def _membership(self, entity: str, names: list[Any], among: Any) -> Test:
        inner = statement_of(among)
        if not (
            len(names) == len(inner.fields) > 0
            and not inner.is_counted
            and all(field_of(entity, name).kind == "text" for name in names)
            and all(field_of(inner.entity, name).kind in ("text", "json") for name in inner.fields)
            and all(name in inner.fields for name, _ in inner.orderings)
        ):
            raise beyond(["in", names, among])
        found = [tuple(row.values()) for row in self.rows(inner)]
        if not all(type(value) is str for values in found for value in values):
            raise beyond(["in", names, among])
        known = set(found)

        def test(row: Row) -> bool | None:
            own = tuple(row[name] for name in names)
            if None not in own:
                return own in known
            might_be = any(all(mine in (None, other) for mine, other in zip(own, values)) for values in known)
            return None if might_be else False

        return test


def _as_from(among: Any) -> Any:
    """The older form of a subquery. PuppetDB answers one for the value of one fact from the inventory."""
    match among:
        case [
            "extract",
            "certname" | "environment" as field,
            ["select_facts", ["and", ["=", "name", str(name)], [symbol, "value", value]]],
        ] if not isinstance(value, list):
            return ["from", "inventory", ["extract", field, [symbol, f"facts.{name}", value]]]
        case ["extract", fields, [str(selector), condition]] if selector.startswith("select_"):
            return ["from", selector.removeprefix("select_"), ["extract", fields, condition]]
    return among


def _logical(tests: list[Test], decisive: bool) -> Test:
    def test(row: Row) -> bool | None:
        outcome: bool | None = not decisive
        for each in tests:
            if (verdict := each(row)) is decisive:
                return decisive
            if verdict is None:
                outcome = None
        return outcome

    return test
