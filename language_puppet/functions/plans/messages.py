"""`out::*`, `log::*`, and Puppet's own logging functions, whose entries a plan shows as they come."""

import json
from collections.abc import Callable
from functools import partial

from language_puppet.functions.plans.registry import monadic
from language_puppet.functions.plans.state import say
from language_puppet.functions.plans.values import Target, plain
from language_puppet.interpreter.monad import InterpreterMonad
from language_puppet.interpreter.reader import Call
from language_puppet.interpreter.state import LOG_LEVELS, LogEntry
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.model import ARRAY, Hash, Value
from language_puppet.values.text import interpolated

_LEVELS = {
    "out::message": "message",
    "out::verbose": "verbose",
    "log::trace": "trace",
    "log::debug": "debug",
    "log::info": "info",
    "log::warn": "warning",
    "log::error": "err",
    "log::fatal": "crit",
}


def message_text(value: Value) -> str:
    if isinstance(value, (Hash, *ARRAY, ObjectValue)) and not isinstance(value, Target):
        return json.dumps(plain(value), ensure_ascii=False, indent=2)
    return interpolated(value)


def _log(level: str, text_of: Callable[[Value], str], call: Call, *values: Value) -> InterpreterMonad[None]:
    return say(LogEntry(level, " ".join(map(text_of, values)), call.position, "manifest"))


for _level in LOG_LEVELS:
    monadic(_level, "Any*")(partial(_log, _level, interpolated))
for _name, _level in _LEVELS.items():
    monadic(_name, "Any")(partial(_log, _level, message_text))
