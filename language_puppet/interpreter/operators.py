"""The binary operators, on values."""

import math
import operator
from collections.abc import Callable
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.pcore.base import DataType
from language_puppet.pcore.mismatch import described
from language_puppet.regexp import Regexp
from language_puppet.values.comparison import Matched, compare, equal, identical
from language_puppet.values.model import ARRAY, NUMBER, Binary, Hash, Value, concatenated
from language_puppet.values.numbers import MAX_INTEGER, MIN_INTEGER, whole
from language_puppet.values.times import SECOND, TimeData, Timespan, Timestamp
from language_puppet.values.uri import Uri
from language_puppet.values.versions import VersionRange


def equals(left: Value, right: Value) -> bool:
    if isinstance(left, DataType):
        return isinstance(right, DataType) and (left == right or (left.covers(right) and right.covers(left)))
    return equal(left, right)


def _ordering(holds: Callable[[int, int], bool]) -> Callable[[Value, Value], bool]:
    """A type is less than one that covers it."""

    def ordered(left: Value, right: Value) -> bool:
        if not isinstance(left, DataType):
            return holds(compare(left, right), 0)
        if not isinstance(right, DataType):
            return False
        wider, narrower = left.covers(right), right.covers(left)
        return (wider or narrower) and holds(wider - narrower, 0)

    return ordered


def match(value: Value, pattern: Value) -> Matched:
    if isinstance(pattern, DataType):
        return pattern.accepts(value)
    if type(pattern) is VersionRange:
        return pattern.holds(value)
    if not isinstance(pattern, (str, Regexp)):
        raise PuppetError(
            f"=~ needs a regular expression, a string or a type on its right, but got {described(pattern)}"
        )
    pattern = Regexp(pattern) if isinstance(pattern, str) else pattern
    if not isinstance(value, str):
        raise PuppetError(f"a regular expression can only match a String, but got {described(value)}")
    return pattern.search(value) or False


COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "==": equals,
    "!=": lambda left, right: not equals(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
}


def is_numeric(value: Value) -> bool:
    return type(value) in NUMBER or isinstance(value, TimeData)


def works_on_collection(symbol: str, left: Value) -> bool:
    return (symbol in ("+", "-", "<<") and (isinstance(left, ARRAY) or type(left) is Hash)) or (
        symbol == "+" and isinstance(left, (Uri, Binary))
    )


def combine(symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, ARRAY):
        items: Value = (right,)
        if symbol != "<<" and (type(right) is Hash or isinstance(right, ARRAY)):
            items = tuple(right.items()) if type(right) is Hash else right
        return _difference(left, items) if symbol == "-" else concatenated(left, items)
    if type(left) is Hash and symbol == "-":
        return left.without(right if isinstance(right, ARRAY) or type(right) is Hash else (right,))
    if type(left) is Hash and symbol == "+" and (isinstance(right, ARRAY) or type(right) is Hash):
        return left.merged(right if type(right) is Hash else _entries(right))
    if type(left) is Uri and isinstance(right, (str, Uri)):
        return left.joined(Uri.parse(right) if isinstance(right, str) else right)
    if type(left) is Binary and type(right) is Binary:
        return Binary(left.data + right.data)
    raise _inapplicable(symbol, left, right)


def _difference(left: Value, right: Value) -> Value:
    strings = {item for item in right if isinstance(item, str)}
    others = [item for item in right if not isinstance(item, str)]
    return tuple(
        [
            item
            for item in left
            if not (item in strings if isinstance(item, str) else any(identical(item, other) for other in others))
        ]
    )


def _entries(items: Value) -> Hash:
    are_pairs = all(isinstance(item, ARRAY) for item in items)
    if any(len(item) != 2 for item in items) if are_pairs else len(items) % 2:
        raise PuppetError("an array that is added to a hash must hold pairs, or keys and values in turn")
    return Hash.of(items if are_pairs else zip(items[::2], items[1::2]))


def _inapplicable(symbol: str, left: Value, right: Value) -> PuppetError:
    return PuppetError(f"'{symbol}' does not apply to {described(left)} and {described(right)}")


def _shift(number: int, places: int) -> int:
    return number >> -places if places < 0 else number << min(places, 64)


_ON_FLOATS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_ON_INTEGERS = _ON_FLOATS | {
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": _shift,
    ">>": lambda number, places: _shift(number, -places),
}


def calculate(symbol: str, left: Value, right: Value) -> Value:
    try:
        if type(left) is int and (type(right) is int or (type(right) is float and symbol in ("<<", ">>"))):
            result = _ON_INTEGERS[symbol](left, whole(right))
            if not MIN_INTEGER <= result <= MAX_INTEGER:
                raise PuppetError(f"the result of {left} {symbol} {right} does not fit in a 64-bit Integer")
            return result
        if isinstance(left, TimeData) or isinstance(right, TimeData):
            return _calculate_time(symbol, left, right)
        if symbol not in _ON_FLOATS:
            raise _inapplicable(symbol, left, right)
        result = math.nan if symbol == "/" and left == right == 0 else _ON_FLOATS[symbol](left, right)
    except ZeroDivisionError:
        raise PuppetError("division by zero") from None
    if math.isinf(result):
        raise PuppetError(f"the result of '{symbol}' is too large for a Float")
    return result


def _calculate_time(symbol: str, left: Value, right: Value) -> Value:
    if type(left) in NUMBER and symbol in ("+", "*"):
        left, right = right, left
    elif type(left) in NUMBER and symbol == "-" and type(right) is Timespan:
        left = Timespan.from_seconds(left)
    kinds = type(left), type(right)
    if symbol in ("+", "-") and isinstance(left, TimeData):
        result = _ON_FLOATS[symbol](
            left.nanoseconds, right.nanoseconds if isinstance(right, TimeData) else whole(right * SECOND)
        )
        if type(right) is not Timestamp:
            return type(left)(result)
        if (symbol, type(left)) in (("+", Timespan), ("-", Timestamp)):
            return (Timestamp if symbol == "+" else Timespan)(result)
    elif kinds == (Timespan, Timespan) and symbol == "/":
        return left.nanoseconds / right.nanoseconds
    elif type(left) is Timespan and type(right) in NUMBER and symbol in ("*", "/"):
        return Timespan(whole(_ON_INTEGERS[symbol](left.nanoseconds, right)))
    elif kinds == (Timespan, int) and symbol == "%":
        return int(left) % right
    raise _inapplicable(symbol, left, right)


def negate(value: Value) -> Value:
    if type(value) is Timestamp:
        raise PuppetError("a Timestamp cannot be negated")
    return Timespan(-value.nanoseconds) if type(value) is Timespan else -value
