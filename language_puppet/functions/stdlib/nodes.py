"""Facts, modules, and random numbers that are the same for a node every time."""

import re
import string
from functools import partial

from language_puppet.errors import PuppetError
from language_puppet.functions.collections import dig, join
from language_puppet.functions.digests import digest, fqdn_rand, seeded_numbers
from language_puppet.functions.numbers import versioncmp
from language_puppet.functions.stdlib.registry import NEWER, OLDER, LeftToRuby
from language_puppet.hiera.formats import read_json
from language_puppet.interpreter import scopes
from language_puppet.interpreter.monad import Do, InterpreterMonad, answer, ask, do, get
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Value, decode, is_true
from language_puppet.values.times import SECOND


def _fact(kind: type, *path: str) -> InterpreterMonad[Value]:
    def read(reader: InterpreterReader) -> Value:
        value: Value = reader.node.facts
        for key in path:
            value = value.get(key) if type(value) is Hash else None
        if type(value) is not kind:
            raise LeftToRuby
        return value

    return ask.map(read)


@NEWER.monadic("fact", r"Pattern[/\A[^\"]*\z/]")
@do
def _dotted_fact(_: Call, name: str) -> Do[Value]:
    value = (yield from ask).node.facts
    for key in filter(None, name.split(".")):
        if not (
            value is None or type(value) is Hash or (isinstance(value, ARRAY) and re.fullmatch("0|-?[1-9][0-9]*", key))
        ):
            raise LeftToRuby
        value = dig(value, int(key) if isinstance(value, ARRAY) else key)
    return value


@NEWER.monadic("stdlib::os_version_gte", "String[1]", "String[1]")
@do
def _os_version_gte(_: Call, name: str, version: str) -> Do[bool]:
    return (yield from _fact(str, "os", "name")) == name and versioncmp(
        (yield from _fact(str, "os", "release", "major")), version
    ) >= 0


NEWER.monadic("stdlib::has_interface_with", "String[1]")(
    lambda _, name: _fact(Hash, "networking", "interfaces").map(lambda found: name in found)
)


@NEWER.monadic("stdlib::has_interface_with", "Enum[macaddress, netmask, ipaddress, network, ip, mac]", "String[1]")
def _has_interface_with(_: Call, kind: str, value: str) -> InterpreterMonad[bool]:
    interfaces = _fact(Hash, "networking", "interfaces")
    return interfaces.map(
        lambda found: any(dig(each, kind.removesuffix("address")) == value for each in found.values())
    )


@do
def _has_address(kind: str, _: Call, value: str) -> Do[bool]:
    """By the flat facts of Facter 3."""
    state = yield from get
    if not isinstance(names := scopes.lookup(state, "interfaces"), str):
        raise LeftToRuby
    return any(
        scopes.lookup(state, name) == value for name in (kind, *(f"{kind}_{each.lower()}" for each in names.split(",")))
    )


OLDER.monadic("has_ip_address", "String")(partial(_has_address, "ipaddress"))
OLDER.monadic("has_ip_network", "String")(partial(_has_address, "network"))


@NEWER.monadic("stdlib::fqdn_rotate", "Variant[String, Array]", "Variant[Integer, String]*")
@do
def _fqdn_rotate(_: Call, items: Value, *seeds: Value) -> Do[Value]:
    if len(items) <= 1:
        return items
    seed = digest("md5", join(((yield from _fact(str, "networking", "fqdn")), seeds), ":"))
    offset = next(seeded_numbers(int(seed, 16), len(items)))
    return items[offset:] + items[:offset]


@NEWER.monadic("stdlib::fqdn_rand_string", "Integer[1, 100000]", "Optional[String]?", "Any*")
@do
def _fqdn_rand_string(call: Call, length: int, alphabet: str | None = None, *seeds: Value) -> Do[str]:
    alphabet = alphabet or string.digits + string.ascii_uppercase + string.ascii_lowercase
    text = ""
    for place in range(1, length + 1):
        text += alphabet[(yield from fqdn_rand(call, len(alphabet), join((*seeds, place), ":")))]
    return text


NEWER.pure("stdlib::seeded_rand", "Integer[1]", "String")(
    lambda limit, seed: next(seeded_numbers(int(digest("md5", seed), 16), limit))
)


@NEWER.pure("stdlib::seeded_rand_string", "Integer[1, 100000]", "String", "String[2]?")
def _seeded_rand_string(length: int, seed: str, alphabet: str = string.digits + string.ascii_letters) -> str:
    numbers = seeded_numbers(int(digest("sha256", seed), 16), len(alphabet))
    return "".join(alphabet[next(numbers)] for _ in range(length))


OLDER.monadic("time", "String?")(lambda *_: ask.map(lambda reader: reader.now // SECOND))
NEWER.monadic("stdlib::has_function", "String[1]")(
    lambda _, name: ask.map(lambda reader: bool(answer(reader.external_functions(name.lower()))))
)


@OLDER.monadic("get_module_path", "String")
@do
def _module_path(_: Call, name: str) -> Do[str]:
    if path := (yield from ask).module_path(name):
        return path
    raise PuppetError(f"there is no module '{name}'")


@OLDER.monadic("load_module_metadata", "String", "Any?")
@do
def _module_metadata(call: Call, name: str, may_lack: Value = False) -> Do[Value]:
    path = f"{(yield from _module_path(call, name))}/metadata.json"
    if (data := (yield from ask).files.read(path)) is not None:
        return read_json(decode(data), path)
    if not is_true(may_lack):
        raise PuppetError(f"the module {name} has no metadata.json")
    return EMPTY_HASH
