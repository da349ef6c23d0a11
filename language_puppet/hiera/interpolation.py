"""`%{...}` in Hiera's data and paths."""

import re
from functools import lru_cache

from language_puppet import limits
from language_puppet.errors import PuppetError
from language_puppet.hiera.keys import dig, split_key
from language_puppet.interpreter import scopes
from language_puppet.interpreter.monad import Stepped
from language_puppet.interpreter.reader import InterpreterReader, Request, objected
from language_puppet.interpreter.state import InterpreterState
from language_puppet.record import Record
from language_puppet.values.model import ABSENT, ARRAY, ATOMS, Hash, Value, new_array
from language_puppet.values.text import bounded, ruby_text

_EXPRESSION = re.compile(r"%\{([^}]*)\}")
_METHOD = re.compile(r"""(\w+)\((?:"([^"]+)"|'([^']+)')\)""")
_EMPTY = ("", "::", '""', "''", '"::"', "'::'")


def entering(request: Request, name: str) -> Request:
    if name in request.under_way:
        raise PuppetError(f"Hiera keys refer to each other in a circle: {' -> '.join([*request.under_way, name])}")
    if len(request.under_way) >= limits.MAX_CALL_DEPTH:
        raise limits.exceeded("Hiera interpolations inside each other", limits.MAX_CALL_DEPTH)
    return request._replace(merge=None, under_way=(*request.under_way, name))


def has_interpolation(value: Value) -> bool:
    if type(value) is Hash:
        return any(map(has_interpolation, value.items()))
    return any(map(has_interpolation, value)) if isinstance(value, ARRAY) else isinstance(value, str) and "%{" in value


def copied(value: Value) -> Value:
    """What interpolating gives for a value that has nothing to interpolate."""
    if type(value) is Hash:
        entries = {**value.entries}
        for key, item in entries.items():
            if type(item) not in ATOMS:
                entries[key] = copied(item)
        return Hash(entries, value.wraps_keys)
    if isinstance(value, ARRAY):
        return new_array([item if type(item) in ATOMS else copied(item) for item in value])
    return value


@lru_cache(maxsize=4096)
def _parse(expression: str, allows_functions: bool) -> tuple[str, str]:
    if (expression := expression.strip()) in _EMPTY:
        return "literal", ""
    if not (found := _METHOD.fullmatch(expression)):
        return "scope", expression
    if not allows_functions:
        raise PuppetError(f"hiera.yaml cannot call a function, as %{{{expression}}} does")
    return found[1], found[2] or found[3]


class Interpolator(Record, frozen=True):
    """In hiera.yaml no functions can be called, and in its paths an unknown variable is only empty."""

    reader: InterpreterReader
    request: Request = Request()
    allows_functions: bool = True
    is_lenient: bool = False

    def value(self, state: InterpreterState, value: Value) -> Stepped:
        """A copy of `value`, with every string in it interpolated."""
        if type(value) is str:
            return self._text(state, value) if "%{" in value else (value, state)
        if not isinstance(value, ARRAY) and type(value) is not Hash:
            return value, state
        items = []
        for item in value.entries.values() if type(value) is Hash else value:
            if "%{" in item if type(item) is str else type(item) not in ATOMS:
                item, state = self.value(state, item)
            items.append(item)
        if type(value) is not Hash:
            return new_array(items), state
        if not value.wraps_keys and "%{" not in "".join(map(str, value.entries)):
            return Hash(dict(zip(value.entries, items))), state
        keys, state = self.value(state, tuple(value))
        return Hash.of(zip(keys, items)), state

    def _text(self, state: InterpreterState, text: str) -> Stepped:
        pieces = _EXPRESSION.split(text)
        for place in range(1, len(pieces), 2):
            method, key = _parse(pieces[place], self.allows_functions)
            if method == "alias" and (len(pieces) > 3 or pieces[0] or pieces[2]):
                raise PuppetError(f"alias() must be the whole string, but stands in '{text}'")
            value, state = self._evaluate(state, method, key)
            if method == "alias":
                return value, state
            if value is not None and (type(value) is not str or "%{" in value):
                inner = entering(self.request, f"${key}" if method == "scope" else key)
                value, state = self._replace(request=inner).value(state, value)
            pieces[place] = ruby_text(value)
        return bounded("".join(pieces)), state

    def _evaluate(self, state: InterpreterState, method: str, key: str) -> Stepped:
        if method == "scope":
            return self.variable(state, key)
        if method == "literal":
            return key, state
        if method not in ("lookup", "hiera", "alias"):
            raise PuppetError(
                f"Hiera has no interpolation function '{method}'; it has lookup, hiera, alias, literal and scope"
            )
        if key in self.request.overrides:
            return self.request.overrides[key], state
        value, state = self.reader.hiera_query.search(self.reader, state, key, self.request)
        return self.request.defaults.get(key, "") if value is ABSENT else value, state

    def variable(self, state: InterpreterState, key: str) -> Stepped:
        name, *segments = split_key(key)
        if (value := self.request.overrides.get(name, ABSENT)) is ABSENT:
            value = scopes.lookup(state, str(name))
        if value is ABSENT and (value := self.request.defaults.get(name, ABSENT)) is ABSENT:
            return None, state if self.is_lenient else objected(
                self.reader, state, f"%{{{key}}} uses the unknown variable ${name}", None
            )
        value = dig(value, segments, key)
        return None if value is ABSENT else value, state
