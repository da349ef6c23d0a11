"""Equality, order, `in`, and the matching of `case`."""

from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.regexp import Captures, Regexp
from language_puppet.values.model import ARRAY, ATOMS, DEFAULT, NUMBER, Binary, Hash, PuppetType, Value, encode
from language_puppet.values.text import downcase, fold_case, shown
from language_puppet.values.times import TimeData
from language_puppet.values.versions import Version, VersionRange

Matched = bool | Captures  # what a regular expression captured counts as true


def equal(left: Value, right: Value) -> bool:
    """Puppet's `==`: strings are equal whatever their case, and 1 equals 1.0."""
    if isinstance(left, str):
        return isinstance(right, str) and (left == right or (len(left) == len(right) and _alike(left, right)))
    if isinstance(left, ARRAY):
        return isinstance(right, ARRAY) and len(left) == len(right) and all(map(equal, left, right))
    if type(left) is Hash:
        if type(right) is not Hash or len(left) != len(right):
            return False
        return all(equal(right.entries.get(key), item) for key, item in left.entries.items())
    if type(left) in ATOMS and type(right) in ATOMS:
        return left is right or (left == right and type(left) is not bool and type(right) is not bool)
    return left is right or (left is not None and identical(left, right))


def _alike(left: str, right: str) -> bool:
    return fold_case(left) == fold_case(right)


def identical(left: Value, right: Value) -> bool:
    """Ruby's `==`: the case of strings counts, and 1 equals 1.0."""
    if isinstance(left, ARRAY):
        return isinstance(right, ARRAY) and len(left) == len(right) and all(map(identical, left, right))
    if type(left) is Hash:
        if type(right) is not Hash or len(left) != len(right):
            return False
        return all(key in right.entries and identical(item, right.entries[key]) for key, item in left.entries.items())
    if (type(left) is bool) != (type(right) is bool) or type(right) is Hash:
        return False
    if isinstance(left, TimeData) != isinstance(right, TimeData) and NUMBER & {type(left), type(right)}:
        return compare(left, right) == 0
    return bool(left == right)


def sign(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def compare(left: Value, right: Value, ignore_case: bool = True) -> int:
    if isinstance(left, str) and isinstance(right, str):
        return sign(fold_case(left), fold_case(right)) if ignore_case else sign(left, right)
    if type(left) in NUMBER and type(right) in NUMBER:
        return sign(left, right)
    if type(left) in NUMBER and isinstance(right, TimeData):
        return sign(left, type(left)(right))
    if isinstance(left, TimeData) and type(right) in NUMBER:
        return sign(type(right)(left), right)
    if isinstance(left, TimeData) and type(left) is type(right):
        return sign(left.nanoseconds, right.nanoseconds)
    if type(left) is Version and type(right) is Version:
        return sign(left.rank, right.rank)
    if left is DEFAULT and right is DEFAULT:
        return 0
    raise PuppetError(f"{shown(left)} and {shown(right)} cannot be put in order")


def ruby_order(left: Value, right: Value) -> int:
    """Ruby's `<=>`, by which `sort` goes: case counts, and arrays are compared element by element."""
    if isinstance(left, ARRAY) and isinstance(right, ARRAY):
        return next(filter(None, map(ruby_order, left, right)), sign(len(left), len(right)))
    return 0 if identical(left, right) else compare(left, right, ignore_case=False)


def matches(value: Value, pattern: Value) -> Matched:
    if type(pattern) is str:
        return equal(value, pattern)
    if type(pattern) is Regexp:
        return isinstance(value, str) and (pattern.search(value) or False)
    if isinstance(pattern, PuppetType):
        return pattern.accepts(value)
    if isinstance(pattern, ARRAY):
        return isinstance(value, ARRAY) and len(value) == len(pattern) and _all_match(zip(value, pattern))
    if type(pattern) is Hash:
        return type(value) is Hash and _all_match((value.get(key), item) for key, item in pattern.items())
    if type(pattern) is Version:
        return pattern == Version.read(value)
    if type(pattern) is VersionRange:
        return pattern.holds(value)
    return pattern is DEFAULT or equal(value, pattern)


def _all_match(pairs: Any) -> Matched:
    result: Matched = True
    for value, pattern in pairs:
        if not (matched := matches(value, pattern)):
            return False
        result = result if matched is True else matched
    return result


def contains(container: Value, wanted: Value) -> Matched:
    if isinstance(container, ARRAY) or type(container) is Hash:
        if isinstance(wanted, (str, Version)):
            found = (matches(wanted, item) for item in container)
        elif isinstance(wanted, (Regexp, PuppetType)):
            found = (matches(item, wanted) for item in container)
        else:
            found = (equal(item, wanted) for item in container)
        return next(filter(None, found), False)
    if isinstance(container, str):
        if isinstance(wanted, str):
            return downcase(wanted) in downcase(container)
        return type(wanted) is Regexp and matches(container, wanted)
    if type(container) is Binary:
        if isinstance(wanted, (str, Binary)):
            return (encode(wanted) if isinstance(wanted, str) else wanted.data) in container.data
        return type(wanted) in NUMBER and wanted in list(container.data)
    return type(container) is VersionRange and container.holds(wanted)
