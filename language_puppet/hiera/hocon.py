"""HOCON data as Ruby's library reads it: where objects are merged, the later one's keys come first."""

import re
from typing import Any

from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.values.model import Hash, Value

_JOINED = "joined"  # in an outline: objects that are merged through a substitution


def read_hocon(text: str, file: str) -> Value:
    try:
        import hocon
        from hocon._internal.lexer.lexer import tokenize
        from hocon._internal.parser.parser import parse_tokens
    except ImportError:
        raise unsupported("HOCON data without the extra 'hocon'", Position(file)) from None
    if re.search(r"(?m)^\s*include\b", text):
        raise unsupported("'include' in HOCON data", Position(file))
    try:
        data, tree = hocon.parse(text).to_object(), parse_tokens(tokenize(text))
    except Exception as fault:  # the library's errors share no base class
        raise PuppetError(f"this is not valid HOCON: {fault}", Position(file), "syntax") from None
    outline = _outline(tree)

    def arranged(item: Any, order: Any) -> Value:
        while type(order) is tuple:
            path, order = order, outline
            for key in path:
                order = order.get(key, _JOINED) if type(order) is dict else _JOINED
        if type(item) is dict:
            if type(order) is not dict and (
                len(item) > 1 or any(isinstance(each, (dict, list)) for each in item.values())
            ):
                raise unsupported("a HOCON object that is merged through a substitution", Position(file))
            order = order if type(order) is dict else dict.fromkeys(item)
            return Hash({key: arranged(item[key], order[key]) for key in order if key in item})
        if type(item) is list:
            fits = type(order) is list and len(order) == len(item)
            return tuple(map(arranged, item, order if fits else [_JOINED] * len(item)))
        return int(item) if type(item) is float and item.is_integer() else item

    return arranged(data, outline)


def _outline(node: Any) -> Any:
    """The order of keys: a dict for an object, a list for an array, and a tuple for a substitution's path."""
    if node.kind == "object":
        outline: Any = {}
        for field in node.fields:
            inner = _JOINED if field.append else _outline(field.value)
            for key in reversed(field.key[1:]):
                inner = {key: inner}
            first = field.key[0]
            outline[first] = _merged(inner, outline[first]) if first in outline else inner
        return outline
    if node.kind == "array":
        return list(map(_outline, node.items))
    if node.kind == "subst":
        return tuple(segment.text for segment in node.segments)
    return _JOINED if node.kind == "concat" else None


def _merged(later: Any, earlier: Any) -> Any:
    if type(later) is dict and type(earlier) is dict:
        return later | {key: _merged(later[key], each) if key in later else each for key, each in earlier.items()}
    is_substituted = type(later) is tuple or (type(later) is dict and isinstance(earlier, (tuple, str)))
    return _JOINED if is_substituted else later
