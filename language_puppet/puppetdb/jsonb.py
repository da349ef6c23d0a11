"""What becomes of JSON in PuppetDB, where Java writes it anew and PostgreSQL keeps it as `jsonb`."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
lazy from decimal import Decimal

from language_puppet.values.comparison import sign

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|(?P<float>-?\d+[.e][\de+-]+)|\d+')
_ESCAPE = re.compile(r"\\u....|\\.")
_MAYBE_A_FLOAT = re.compile(rb"[:,\[]-?\d+[.e]")
_sorted_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


def loaded(text: bytes) -> Any:
    """As it comes back: shorter keys first, and a large whole Float as an Integer."""
    return json.loads(text, object_pairs_hook=_shorter_keys_first, parse_float=_number)


def text_of(value: Any) -> str:
    """What a regular expression is matched against."""
    return value if isinstance(value, str) else _with_floats(_in_postgres, json.dumps(value, ensure_ascii=False))


def resources(text: bytes, title: str | None) -> Iterator[dict[str, Any]]:
    """Those of that title, or all. `resource` is PuppetDB's digest, which is of the numbers as they were sent."""
    stored, has_floats = loaded(text), _MAYBE_A_FLOAT.search(text)
    for each, sent in zip(stored, json.loads(text) if has_floats else stored):
        if title in (None, each["title"]):
            identity = _sorted_json([sent["type"], sent["title"], sent["parameters"]])
            if has_floats:
                identity = _with_floats(_in_java, identity)
            if "\\u00" in identity:
                identity = _ESCAPE.sub(lambda found: found[0][:2] + found[0][2:].upper(), identity)
            each["resource"] = hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest()
            yield each


def order_against(value: Any, number: float) -> int:
    """-1, 0 or 1. Values of different types are ordered by their types."""
    if type(value) in (int, float):
        return sign(value, number)
    return -1 if value is None or value == [] or isinstance(value, str) else 1


def _shorter_keys_first(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return dict(sorted(pairs, key=lambda pair: (len(pair[0].encode()), pair[0])))


def _with_floats(written: Callable[[float], str], text: str) -> str:
    return _TOKEN.sub(lambda found: written(float(found[0])) if found["float"] else found[0], text)


def _number(text: str) -> float:
    return json.loads(_in_postgres(float(text)))  # type: ignore[no-any-return]


def _in_java(number: float) -> str:
    if not number or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, exponent = f"{Decimal(repr(number)).normalize():E}".split("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def _in_postgres(number: float) -> str:
    """It has no exponents, and no negative zero."""
    if "E" not in (text := _in_java(number or 0.0)):
        return text
    return f"{Decimal(text):f}"
