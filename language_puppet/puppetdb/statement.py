"""The clauses of a query's `from`, and the shape that they give to its rows."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

from language_puppet.puppetdb.conditions import MISSING, field_of
from language_puppet.puppetdb.entities import FIELDS, Row, beyond

_COUNT = ["function", "count"]
_LONGEST_NAME = 63  # of a column in PostgreSQL, in bytes
_MOST_KEPT_IN_ORDER = 8  # fields; more come in the order of a whole row


class Statement(NamedTuple):
    """Without `fields`, rows are whole. `orderings` pairs a field with 'asc' or 'desc'."""

    entity: str
    condition: Any
    fields: list[Any]
    groups: list[Any]
    orderings: list[Any]
    window: slice

    @property
    def is_counted(self) -> bool:
        return bool(self.groups) or _COUNT in self.fields

    def shaped(self, rows: list[Row]) -> list[Row]:
        """They are grouped, ordered, cut and projected, in that order."""
        counted = self._grouped(rows) if self.is_counted else [(row, 1) for row in rows]
        for name, direction in reversed(self.orderings):
            counted.sort(key=lambda pair: (pair[0][name] is None, pair[0][name]), reverse=direction == "desc")
        if not self.fields:
            return [row for row, _ in counted[self.window]]
        names = [name for name in self.fields if name != _COUNT]
        if len(names) > _MOST_KEPT_IN_ORDER and set(names) <= set(FIELDS[self.entity]):
            names.sort(key=FIELDS[self.entity].index)
        fields = {name: field_of(self.entity, name) for name in names}
        return [
            ({"count": count} if _COUNT in self.fields else {})
            | {name: None if (value := field.read(row)) is MISSING else value for name, field in fields.items()}
            for row, count in counted[self.window]
        ]

    def _grouped(self, rows: list[Row]) -> list[tuple[Row, int]]:
        if not self.groups:
            return [({}, len(rows))]
        fields = [field_of(self.entity, name) for name in self.groups]
        groups = defaultdict(list)
        for row in rows:
            groups[tuple(_group_key(field.read(row)) for field in fields)].append(row)
        return [(members[0], len(members)) for members in groups.values()]


def _group_key(value: Any) -> str | None:
    """1 and 1.0 are in one group."""
    if value is MISSING:
        return None
    return json.dumps(json.loads(json.dumps(value), parse_float=lambda text: json.loads(text.removesuffix(".0"))))


def statement_of(query: Any) -> Statement:
    match query:
        case ["from", str(entity), *clauses] if entity in FIELDS:
            pass
        case _:
            raise beyond(query[:2] if isinstance(query, list) else query)
    paging: dict[str, Any] = {}
    while clauses and (name := _paging_name(clauses[-1])) and name not in paging:
        paging[name] = clauses.pop()[1]
    fields: list[Any] = []
    groups: list[Any] = []
    match clauses:
        case [["extract", str() | [_, *_] as given, *clauses]]:
            fields = [given] if isinstance(given, str) else given
            match clauses:
                case [*clauses, ["group_by", first, *more]]:
                    groups = [first, *more]
    if len(clauses) > 1 or None in clauses:
        raise beyond(clauses[-1])
    orderings = [[each, "asc"] if isinstance(each, str) else each for each in paging.get("order_by", ())]
    start = paging.get("offset", 0)
    window = slice(start, start + paging["limit"] if "limit" in paging else None)
    return _checked(Statement(entity, clauses[0] if clauses else None, fields, groups, orderings, window))


def _paging_name(clause: Any) -> str | None:
    match clause:
        case ["order_by", list()]:
            return "order_by"
        case ["limit" | "offset" as name, number] if type(number) is int and (name == "limit") <= number < 2**31:
            return str(name)
    return None


def _checked(statement: Statement) -> Statement:
    entity, _, fields, groups, orderings, _ = statement
    for name in fields:
        if fields.count(name) > 1 or (name != _COUNT and not _can_be_given(statement, name)):
            raise beyond(["extract", fields])
    for name in groups:
        if not _can_arrange(statement, name) or (field_of(entity, name).path and {*name} & {*'-"'}):
            raise beyond(["group_by", *groups])
    for ordering in orderings:
        match ordering:
            case [name, "asc" | "desc"] if _can_be_given(statement, name) and _can_arrange(statement, name):
                if field_of(entity, name).kind not in ("json", "object", "tags"):
                    continue
        raise beyond(["order_by", ordering])
    return statement


def _can_be_given(statement: Statement, name: Any) -> bool:
    is_plain = not field_of(statement.entity, name).is_indexed and len(name.encode()) <= _LONGEST_NAME
    return is_plain and (name in statement.groups or not statement.is_counted)


def _can_arrange(statement: Statement, name: Any) -> bool:
    """PuppetDB fails to group or order by a field that it has not fetched: a dotted one, or one of another table."""
    if name in statement.fields or not statement.fields:
        return True
    is_joined = {"nodes": name != "certname", "resources": False}.get(statement.entity, name == "environment")
    return not (is_joined or field_of(statement.entity, name).path)
