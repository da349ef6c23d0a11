"""The data files of Hiera's own backends."""

import contextlib
import json
import re
from typing import Any, NamedTuple

from language_puppet.errors import Position, PuppetError
from language_puppet.hiera.hocon import read_hocon
from language_puppet.hiera.interpolation import has_interpolation
from language_puppet.pcore.inference import RICH_DATA
from language_puppet.values.model import Hash, Value, from_python
lazy from language_puppet.hiera.yaml_reader import read_yaml

FORMATS = {"yaml_data": "yaml", "json_data": "json", "hocon_data": "hocon", "eyaml_lookup_key": "yaml"}


def faulty_value(key: object) -> str:
    return f"the value of '{key}' is not one that Puppet has; in YAML, quote a word that starts with ':'"


class DataFile(NamedTuple):
    value: Value
    lines: dict[Any, int]
    had_bom: bool = False
    faulty: frozenset[Any] = frozenset()  # the keys whose values Puppet does not have, such as symbols
    plain: frozenset[Any] = frozenset()  # the keys whose values have nothing to interpolate


def read_data(text: str, file: str, form: str) -> DataFile:
    clean = text.removeprefix("\ufeff")
    if form == "yaml":
        value, lines = read_yaml(clean, file)
    else:
        value = read_json(clean, file) if form == "json" else read_hocon(clean, file)
        lines = {}
    entries = value.entries.items() if type(value) is Hash else ()
    faulty = frozenset(key for key, item in entries if not RICH_DATA.accepts(item))
    plain = frozenset(key for key, item in entries if not has_interpolation(item))
    return DataFile(value, lines, clean != text, faulty, plain)


def read_json(text: str, file: str) -> Value:
    return from_python(json_data(text, file))


def json_data(text: str, file: str) -> Any:
    """As dicts and lists. Ruby's parser lets comments and unknown escapes pass."""

    def refuse(word: str) -> None:
        raise PuppetError(f"this is not valid JSON: it holds {word}", Position(file), "syntax")

    with contextlib.suppress(json.JSONDecodeError):
        return json.loads(text, parse_constant=refuse)
    pieces = re.compile(r'"(?:[^"\\]|\\.)*"|/\*.*?\*/|//[^\n]*\n', re.DOTALL)
    text = pieces.sub(lambda found: found[0] if found[0][0] == '"' else re.sub(".", " ", found[0]), text)
    text = re.sub(r"\\(.)", lambda found: found[0] if found[1] in '"\\/bfnrtu' else found[1], text)
    try:
        return json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as fault:
        position = Position(file, fault.lineno, fault.colno)
        raise PuppetError(f"this is not valid JSON: {fault.msg}", position, "syntax") from None
