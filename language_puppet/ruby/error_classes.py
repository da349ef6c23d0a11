"""The class under which one of our errors reaches a `rescue` in Ruby."""

from collections.abc import Sequence

from language_puppet.errors import PuppetError
from language_puppet.functions.lookup import MissingKey
from language_puppet.interpreter.reader import OLDER_API, Call, InterpreterReader
from language_puppet.values.model import Value

PAST_RESCUE = "Shim::Jump"
_AS_RAISED = "as raised"
_PARSE_ERROR = "Puppet::ParseError"
_OF_SERVICE = {"variable": "ArgumentError", "set_variable": _PARSE_ERROR, "parse_type": _PARSE_ERROR}
_OF_UNKNOWN_FUNCTION = {"call": ("", "ArgumentError"), "call_older": (OLDER_API, "NoMethodError")}
_WITH_ONLY_PARSE_ERRORS = ("fail", "file", "template", "inline_template")


class RaisedInRuby(PuppetError):
    """Ruby still has this error. It becomes a plain one when Puppet code gives it a place."""


def ruby_class(
    reader: InterpreterReader, call: Call, service: str, arguments: Sequence[Value], error: Exception
) -> str:
    """The narrowest class that Puppet's own error is sure to have. Rescuing a narrower one is unsupported."""
    if not isinstance(error, PuppetError) or error.kind not in ("evaluation", "syntax"):
        return PAST_RESCUE
    if isinstance(error, RaisedInRuby):
        return _AS_RAISED
    if isinstance(error, MissingKey):
        return "Puppet::DataBinding::LookupError"
    if service in _OF_UNKNOWN_FUNCTION:
        prefix, when_unknown = _OF_UNKNOWN_FUNCTION[service]
        name = arguments[0].lower().removeprefix("::")
        if reader.external_functions(prefix + name).value_or(True) is None:
            return when_unknown
        if name in _WITH_ONLY_PARSE_ERRORS:
            return _PARSE_ERROR
    is_from_puppet_code = error.kind == "evaluation" and error.position not in (None, call.position)
    return _OF_SERVICE.get(service) or (_PARSE_ERROR if is_from_puppet_code else "StandardError")
