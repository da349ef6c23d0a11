"""Everyday PQL, read into PuppetDB's AST."""

import json
import re
from typing import Any

import parsy
from parsy import forward_declaration, regex, seq

from language_puppet.errors import unsupported


def _token(pattern: str) -> Any:
    return regex(pattern, re.ASCII) << regex(r"\s*", re.ASCII)


def _joined(operator: str, operand: Any) -> Any:
    return operand.sep_by(_token(rf"(?<=\s){operator}\s"), min=1).map(
        lambda parts: [operator, *parts] if len(parts) > 1 else parts[0]
    )


def _listed(item: Any) -> Any:
    return _token(r"\[") >> item.sep_by(_token(",")) << _token(r"\]")


def _comparison(field: str, operator: str, value: Any) -> list[Any]:
    return ["not", [operator[1:], field, value]] if operator[0] == "!" else [operator, field, value]


def _from(entity: str, fields: Any, condition: Any, endings: list[Any]) -> list[Any]:
    parts = [condition] if condition else []
    if endings and endings[0][0] == "group_by":
        parts, endings = parts + endings, []
    return ["from", entity, *([["extract", fields, *parts]] if fields else parts), *endings]


_query = forward_declaration()
_condition = forward_declaration()
_negation = forward_declaration()
_entity = _token(r"[a-z_]+")
_field = _token(r"""[a-z_]+(?:\.(?:"[^"]*"(?=[.\s])|[^\s.",\[\]!<=>~]+(?:\[\d+\])?))*""")
_literal = _token(
    r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?|true|false'
).map(json.loads) | _token(r"'(?:[^'\\]|\\.)*'").map(lambda text: text[1:-1].replace("\\'", "'"))

_test = parsy.alt(
    _token(r"\(") >> _condition << _token(r"\)"),
    seq(parsy.success("subquery"), _entity << _token(r"\{"), _condition << _token(r"\}")),
    seq(_field, _token(r"<=|>=|!=|!~|[=~<>]"), _literal).combine(_comparison),
    seq(_field, _token(r"is (not )?null")).combine(lambda field, words: ["null?", field, "not" not in words]),
    seq(
        _field | _listed(_field), _token(r"in\b") >> (_listed(_literal).map(lambda all_: ["array", all_]) | _query)
    ).combine(lambda fields, among: ["in", fields, among]),
)
_negation.become((_token("!") >> _negation).map(lambda operand: ["not", operand]) | _test)
_condition.become(_joined("or", _joined("and", _negation)))

_ordering = seq(_field, _token(r"(asc|desc)\b").optional("asc")).sep_by(_token(","), min=1)
_paging = seq(_token(r"(limit|offset)(?=\s)"), _token(r"\d+").map(int)) | seq(
    _token(r"order by\s").result("order_by"), _ordering
)
_grouping = (_token(r"group by\s") >> _field.sep_by(_token(","), min=1)).map(lambda fields: [["group_by", *fields]])
_query.become(
    seq(
        _entity,
        _listed(_token(r"count\(\s*\)").result(["function", "count"]) | _field).optional(),
        _token(r"\{") >> _condition.optional(),
        (_grouping | _paging.many()) << _token(r"\}"),
    ).combine(_from)
)


def parse_pql(text: str) -> Any:
    try:
        return (_token("") >> _query).parse(text)
    except parsy.ParseError as fault:
        raise unsupported(f"without a real PuppetDB, the query '{text}' from character {fault.index + 1} on") from None
