"""What one comparison in a query means. As in SQL, its answer can be unknown, which is None."""

import json
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from language_puppet.puppetdb import jsonb
from language_puppet.puppetdb.entities import FIELDS, Row, beyond
from language_puppet.puppetdb.patterns import matcher

Test = Callable[[Any], bool | None]
MISSING: Any = sentinel("MISSING")  # SQL's NULL in a field of JSON, where None is JSON's null
_ORDERINGS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_STEP = re.compile(r'\.(?:"([^"\[\\]+)"|(?!match\()([^."\[]+)(?:\[([0-9]{1,9})\])?)')
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d{1,3})?(Z|[+-]\d\d:\d\d)?| \d\d:\d\d:\d\d)?")
_KINDS = {
    **dict.fromkeys(["expired", "timestamp", "catalog_timestamp", "facts_timestamp", "report_timestamp"], "time"),
    **dict.fromkeys(["exported", "latest_report_noop", "latest_report_noop_pending"], "boolean"),
    **dict.fromkeys(["facts", "trusted", "parameters"], "object"),
    "deactivated": "mark",  # a time, but PuppetDB can only tell whether it is there
    "latest_report_corrective_change": "boolean",
    "line": "number",
    "tags": "tags",
    "value": "json",
}


class Field(NamedTuple):
    """`path` leads into the JSON of `column`, by keys and by indexes."""

    column: str
    kind: str
    path: tuple[str | int, ...] = ()

    @property
    def is_indexed(self) -> bool:
        return int in map(type, self.path)

    def read(self, row: Row, digits_are_indexes: bool = False) -> Any:
        value = row[self.column]
        for step in self.path:
            if isinstance(step, int) or (digits_are_indexes and isinstance(value, list) and _is_digits(step)):
                items = value if isinstance(value, list) else [] if isinstance(value, dict) else [value]
                value = items[int(step)] if int(step) < len(items) else MISSING
            else:
                value = value.get(step, MISSING) if isinstance(value, dict) else MISSING
        return value


def field_of(entity: str, name: Any) -> Field:
    column, dot, rest = name.partition(".") if isinstance(name, str) else ("", "", "")
    kind = _KINDS.get(column, "text")
    if column not in FIELDS[entity] or (dot and (kind != "object" or _STEP.sub("", dot + rest))):
        raise beyond(name)
    path: list[str | int] = []
    for quoted, plain, index in _STEP.findall(dot + rest):
        path += [quoted or plain, int(index)] if index else [quoted or plain]
    return Field("facts", kind, (column, *path)) if column == "trusted" else Field(column, kind, tuple(path))


def comparison(entity: str, symbol: str, name: str, literal: Any, negate: bool = False) -> Test:
    """A test of a row."""
    if name == "tag" and isinstance(literal, str):
        name, literal = "tags", literal.lower()
    field = field_of(entity, name)
    if symbol == "null?" and type(literal) is bool and field.kind != "json" and not field.is_indexed:
        test: Test | None = lambda value: (value is None) == literal  # noqa: E731
    elif "." in name and symbol in _ORDERINGS and _is_number(literal):
        test = lambda value: _ORDERINGS[symbol](jsonb.order_against(value, literal), 0)  # noqa: E731
    else:
        test = _on_value(symbol, "json" if "." in name else field.kind, literal)
    if not test or [symbol, name, literal] == ["=", "type", "any"]:  # PuppetDB drops that one from a query
        raise beyond([symbol, name, literal])

    # PuppetDB has three ways to follow a path, which differ where it leads nowhere.
    is_lookup = symbol == "=" and not field.is_indexed
    missing = False if is_lookup and not any(map(_is_digits, field.path)) else None
    needs_first_key = bool(field.path) and not is_lookup and symbol != "null?"

    def of_row(row: Row) -> bool | None:
        if needs_first_key and field.path[0] not in row[field.column]:
            return False  # when negated too, as before PuppetDB 8.4.1
        value = field.read(row, digits_are_indexes=is_lookup)
        verdict = missing if value is MISSING else test(value)
        return None if verdict is None else verdict != negate

    return of_row


def parameter_comparison(name: str, literal: Any) -> Test:
    """For ["=", ["parameter", NAME], ...], which compares the text of the JSON, so that 1 is not 1.0."""
    wanted = json.dumps(literal, sort_keys=True)
    if json.dumps(jsonb.loaded(wanted.encode()), sort_keys=True) != wanted:  # a row no longer shows such a Float
        raise beyond(literal)
    return lambda row: name in row["parameters"] and json.dumps(row["parameters"][name], sort_keys=True) == wanted


def _on_value(symbol: str, kind: str, literal: Any) -> Test | None:
    compare = operator.eq if symbol == "=" else _ORDERINGS.get(symbol)
    match kind, symbol, literal:
        case ("text", "=", str()) | ("boolean", "=", bool()):
            return lambda value: None if value is None else value == literal
        case "text", "~", str():
            matches = matcher(literal)
            return lambda text: text is not None and matches(text)
        case "tags", "=", str():
            return lambda tags: literal in tags
        case "tags", "~", str():
            matches = matcher(literal)
            return lambda tags: any(map(matches, tags))
        case "number", _, _ if compare and _is_number(literal):
            return lambda number: None if number is None else compare(number, literal)
        case "time", _, str() if compare:
            moment = _moment(literal)
            return lambda text: text and compare(_moment(text), moment)
        case "json", "=", str() | int() | float():
            return lambda value: _is_same(value, literal)
        case "json", "~", str():
            matches = matcher(literal)
            return lambda value: None if value is None else matches(jsonb.text_of(value))
        case "json", _, _ if compare and _is_number(literal):
            return lambda value: _is_number(value) and compare(value, literal)
    return None


def _is_digits(step: str | int) -> bool:
    return isinstance(step, str) and step.isascii() and step.isdigit()


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_same(value: Any, literal: Any) -> bool:
    return bool(value == literal) and (type(value) is bool) == (type(literal) is bool)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text if _MOMENT.fullmatch(text) else "")
    except ValueError:
        raise beyond(text) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
