"""JSON, Base64, source code, checksums and addresses."""

import base64
import hashlib
import json
import math
import re
import zlib
from collections.abc import Callable
from typing import Any
lazy import ipaddress
lazy import uuid

from language_puppet.binary_text import BinaryText
from language_puppet.errors import PuppetError
from language_puppet.functions.stdlib.registry import NEWER, OLDER, LeftToRuby
from language_puppet.hiera.formats import read_json
from language_puppet.values.model import ARRAY, Hash, Sensitive, Value, distinct, encode, flatten, is_true
from language_puppet.values.text import float_text, inspected, ruby_text
lazy from language_puppet.pcore.conversion import binary

older, newer = OLDER.pure, NEWER.pure
_DEEPEST_JSON = 100  # Ruby refuses more


def _json(value: Value, indent: str | None, depth: int = 0) -> str:
    if depth >= _DEEPEST_JSON or (type(value) is float and not math.isfinite(value)) or type(value) is BinaryText:
        raise LeftToRuby
    if type(value) is Hash:
        colon = ":" if indent is None else ": "
        brackets = "{}"
        items = [_json(key, None) + colon + _json(item, indent, depth + 1) for key, item in value.items()]
    elif isinstance(value, ARRAY):
        brackets, items = "[]", [_json(item, indent, depth + 1) for item in value]
    else:
        return float_text(value) if type(value) is float else json.dumps(value, ensure_ascii=False)
    if indent is None:
        return brackets[0] + ",".join(items) + brackets[1]
    if not items:  # how these are laid out depends on the version of Ruby
        raise LeftToRuby
    return (
        brackets[0] + ",".join(f"\n{indent * (depth + 1)}{item}" for item in items) + f"\n{indent * depth}{brackets[1]}"
    )


newer("stdlib::to_json", "Data")(lambda value: _json(value, None))


@newer("stdlib::to_json_pretty", "Variant[Array[Data], Hash[String, Data]]", "Optional[Boolean]?")
def _to_json_pretty(value: Value, skips_undef: bool | None = False) -> str:
    if skips_undef:
        is_hash = type(value) is Hash
        value = (
            Hash.of(pair for pair in value.items() if pair[1] is not None)
            if is_hash
            else tuple(item for item in value if item is not None)
        )
    return _json(value, "  ") + "\n"


@older("parsejson", "String", "Any?")
def _parsejson(text: str, default: Value = None) -> Value:
    try:
        if text.count("[") + text.count("{") >= _DEEPEST_JSON or re.search(
            r"\\u[dD]|/[*/]|\\[^\"\\/bfnrtu]", text.replace("://", "")
        ):
            raise LeftToRuby
        return value if is_true(value := read_json(text, "")) else default
    except PuppetError:
        raise LeftToRuby from None


def _source(scalar: Callable[[Value], str], arrow: str) -> Callable[[Value], str]:
    def written(value: Value) -> str:
        if type(value) is Hash:
            if "__ptype" in value:
                raise LeftToRuby
            return "{" + ", ".join(written(key) + arrow + written(item) for key, item in value.items()) + "}"
        return f"[{', '.join(map(written, value))}]" if isinstance(value, ARRAY) else scalar(value)

    return written


newer("stdlib::to_ruby", "Data")(_source(inspected, " => "))
newer("stdlib::to_python", "Data")(
    _source(lambda value: repr(value) if value is None or type(value) is bool else inspected(value), ": ")
)


@older("base64", "Enum[encode, decode]", "String", "Enum['default', strict, urlsafe]?")
def _base64(direction: str, text: str, method: str = "default") -> str:
    if direction == "decode":
        return BinaryText.of(binary(text, {"default": "%b", "strict": "%B", "urlsafe": "%u"}[method]).data)
    letters = (base64.urlsafe_b64encode if method == "urlsafe" else base64.b64encode)(encode(text)).decode()
    return "".join(f"{line}\n" for line in re.findall(".{1,60}", letters)) if method == "default" else letters


def _bytes(value: Value) -> bytes:
    return encode(ruby_text(value.unwrap() if type(value) is Sensitive else value))


_HASHABLE = "Variant[ScalarData, Sensitive[ScalarData], Binary, Sensitive[Binary]]"
newer("stdlib::sha256", _HASHABLE)(lambda value: hashlib.sha256(_bytes(value)).hexdigest())
newer("stdlib::crc32", _HASHABLE)(lambda value: format(zlib.crc32(_bytes(value)), "x"))


@older("fqdn_uuid", "String")
def _fqdn_uuid(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))


@older("str2saltedpbkdf2", "Variant[String, Sensitive[String]]", "String[8]", "Integer[40001, 69999]")
def _salted_pbkdf2(password: Value, salt: str, rounds: int) -> Hash:
    key = hashlib.pbkdf2_hmac("sha512", _bytes(password), encode(salt), rounds, 128)
    return Hash({"password_hex": key.hex(), "salt_hex": encode(salt).hex(), "iterations": rounds})


def _network(text: str) -> Any:
    """Only the forms on which Python and Ruby agree."""
    try:
        if re.fullmatch(r"(?:[0-9.]+|(?!::[0-9a-f]+:|::ffff)[0-9a-f:]+)(?:/[1-9][0-9]*|/0)?", text.lower()):
            return ipaddress.ip_network(text, strict=False)
    except ValueError:
        pass
    raise LeftToRuby


@newer("stdlib::ip_in_range", "String", "Variant[String, Array[String]]")
def _ip_in_range(address: str, ranges: Value) -> bool:
    inner, outers = _network(address), list(map(_network, flatten([ranges])))
    if "/" in address:
        raise LeftToRuby
    return any(inner.version == outer.version and inner.subnet_of(outer) for outer in outers)


@older("enclose_ipv6", "Variant[String, Array[String]]")
def _enclose_ipv6(addresses: Value) -> Value:
    networks = [(text, text != "*" and _network(text)) for text in flatten([addresses])]
    return distinct(
        f"[{network.network_address}]" if network and network.version == 6 else text for text, network in networks
    )
