"""Booleans, numbers and types."""

import re
import string

from language_puppet.errors import PuppetError
from language_puppet.functions.stdlib.registry import NEWER, OLDER, LeftToRuby
from language_puppet.pcore.inference import detailed_type
from language_puppet.values.model import NUMBER, Value, flatten
from language_puppet.values.numbers import leading_float, strict_float, whole

older = OLDER.pure
_DIGITS = r"Pattern[/\A\d+\z/]"


@older("str2bool", "Variant[Boolean, String]")
def to_boolean(value: Value) -> bool:
    if type(value) is bool:
        return value
    if "\n" in value or not value.isascii():
        raise LeftToRuby
    if value.lower() in ("1", "t", "y", "true", "yes"):
        return True
    if value.lower() in ("", "0", "f", "n", "false", "no") or value in ("undef", "undefined"):
        return False
    raise PuppetError(f"'{value}' is not a word for true or false")


@older("num2bool", "Variant[Numeric, String]")
def _is_positive(number: Value) -> bool:
    return whole(strict_float(number) if isinstance(number, str) else number) > 0


@older("any2bool", "Variant[ScalarData, Collection]")
def _any2bool(value: Value) -> bool:
    if type(value) is bool or not isinstance(value, str):
        return _is_positive(value) if type(value) in NUMBER else value is not False
    try:
        number = strict_float(value)
    except PuppetError:
        return to_boolean(value)
    return _is_positive(number)


older("bool2num", "Variant[Boolean, String]")(lambda value: int(to_boolean(value)))
older("bool2str", "Boolean")(lambda value: "true" if value else "false")
older("bool2str", "Boolean", "String", "String")(lambda value, yes, no: yes if value else no)


@older("clamp", f"Variant[Numeric, {_DIGITS}, Array[Variant[Numeric, {_DIGITS}]]]+")
def _clamp(*given: Value) -> int:
    if len(numbers := flatten(given)) != 3:
        raise PuppetError(f"clamp() needs three numbers, but got {len(numbers)}")
    return sorted(int(each) if isinstance(each, str) else whole(each) for each in numbers)[1]


@older("convert_base", *[f"Variant[Integer, {_DIGITS}]"] * 2)
def _convert_base(number: Value, base: Value) -> str:
    rest, base, digits = abs(int(number)), int(base), ""
    if not 2 <= base <= 36:
        raise PuppetError(f"convert_base() needs a base from 2 to 36, but got {base}")
    while rest or not digits:
        rest, digit = divmod(rest, base)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return "-" * (int(number) < 0) + digits


older("to_bytes", "Numeric")(lambda number: number)


@older("to_bytes", r"Pattern[/\A[-+]?[0-9.]+(e[-+]?\d+)? ?[kMGTPE]?[bB]?\z/]")
def _to_bytes(text: str) -> int:
    unit = re.findall("[kMGTPE]", text)
    return whole(leading_float(text) * 1024 ** ("kMGTPE".index(unit[0]) + 1 if unit else 0))


NEWER.pure("is_a", "Any", "Type")(lambda value, kind: kind.accepts(value) if hasattr(kind, "accepts") else False)
NEWER.pure("stdlib::type_of", "Any")(detailed_type)
