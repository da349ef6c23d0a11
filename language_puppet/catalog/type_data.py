"""A data type as the value of an attribute: the JSON holds the fields of Puppet's own object for it."""

import math
from typing import Any

from language_puppet.errors import unsupported
from language_puppet.pcore.base import ANY, UNIT, Size
from language_puppet.pcore.collections import ArrayType, HashType
from language_puppet.pcore.scalars import EnumType, FloatType, IntegerType, PatternType, StringType
from language_puppet.pcore.unions import Alias, NotUndefType, OptionalType, VariantType

_WITHOUT_FIELDS = frozenset(
    "Any Undef Boolean Integer Float Numeric String Scalar ScalarData Array Hash Optional".split()
)


def type_data(kind: Any, aliases: tuple[Alias, ...] = ()) -> dict[str, Any]:
    """`aliases` are those that it stands within."""
    if isinstance(kind, Alias) and not kind.is_builtin and kind not in aliases:
        resolved = type_data(kind.target, (*aliases, kind))
        return {"__ptype": "Pcore::TypeAliasType", "name": kind.name, "type_expr": None, "resolved_type": resolved}
    has_parts = any(getattr(kind, part, None) for part in ("size", "known", "inner"))
    is_bare = not isinstance(kind, Alias) and not has_parts and str(kind) in _WITHOUT_FIELDS
    return {"__ptype": f"Pcore::{kind.name}Type", **({} if is_bare else _fields(kind, aliases))}


def _fields(kind: Any, aliases: tuple[Alias, ...]) -> dict[str, Any]:
    match kind:
        case IntegerType() | FloatType():
            return _bounds(kind.low, kind.high)
        case StringType():
            return {"size_type_or_value": _size(kind.size) if kind.size else kind.known[0]}
        case EnumType():
            return {"values": list(kind.known)} | ({"case_insensitive": True} if kind.ignores_case else {})
        case PatternType():
            return {"patterns": [{"__ptype": "Pcore::RegexpType", "pattern": each.pattern} for each in kind.patterns]}
        case OptionalType() | NotUndefType() if kind.inner:
            return {"type": type_data(kind.inner, aliases)}
        case VariantType():
            return {"types": [type_data(each, aliases) for each in kind.members]}
        case ArrayType() if kind.element != UNIT:
            return {"element_type": type_data(kind.element, aliases), **_sized(kind.size)}
        case HashType() if kind.key != UNIT and not kind.size and kind.value == ANY:
            return {"key_type": type_data(kind.key, aliases)}
        case HashType() if kind.key != UNIT:
            sides = {"key_type": type_data(kind.key, aliases), "value_type": type_data(kind.value, aliases)}
            return sides | _sized(kind.size)
    raise unsupported(f"the data type {kind} as the value of an attribute in a catalog")


def _bounds(low: float, high: float) -> dict[str, Any]:
    return {"from": None if low == -math.inf else low} | ({} if high == math.inf else {"to": high})


def _size(size: Size) -> dict[str, Any]:
    return {"__ptype": "Pcore::IntegerType", **_bounds(*size)}


def _sized(size: Size | None) -> dict[str, Any]:
    return {"size_type": _size(size)} if size else {}
