"""The one table of core functions."""

from __future__ import annotations

from language_puppet.interpreter.dispatch import Registry
from language_puppet.interpreter.resources import as_attribute
from language_puppet.regexp import Regexp
from language_puppet.values.model import ARRAY, Binary, Hash, Value, mapped_hash
from language_puppet.values.times import TimeData
from language_puppet.values.versions import Version, VersionRange

CORE = Registry()
pure = CORE.pure
monadic = CORE.monadic


def legacy(arguments: Value) -> tuple[Value, ...]:
    """Arguments as a function of Puppet's older Ruby API sees them: undef is '', and several rich values are text."""
    return tuple(["" if argument is None else _plain(argument) for argument in arguments])


def _plain(value: Value) -> Value:
    if type(value) is str or type(value) is bool:
        return value
    if isinstance(value, ARRAY):
        return tuple([_plain(item) for item in value])
    if type(value) is Hash:
        return mapped_hash(_plain, value.items())
    return str(value) if isinstance(value, (Regexp, Version, VersionRange, Binary, TimeData)) else as_attribute(value)
