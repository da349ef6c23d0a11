"""The functions of puppetlabs-stdlib 9, in Python."""

import hashlib
from collections.abc import Callable, Sequence

from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.registry import legacy
from language_puppet.functions.stdlib import collections, conversions, encodings, nodes, resources, strings
from language_puppet.functions.stdlib.registry import NEWER, OLDER, LeftToRuby
from language_puppet.functions.stdlib.verified import VERIFIED
from language_puppet.interpreter.monad import Stepped
from language_puppet.interpreter.reader import Call, Function, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import DataType
from language_puppet.pcore.mismatch import described
from language_puppet.values.model import Value, encode

__all__ = [
    "NAMES",
    "collections",
    "conversions",
    "encodings",
    "nodes",
    "resources",
    "stand_in",
    "strings",
    "without_module",
]
NAMES = frozenset((*OLDER, *NEWER))
_ONLY_IN_RUBY = frozenset(
    """glob loadjson loadyaml parsehocon parsepson parseyaml pw_hash shuffle str2saltedsha512 to_toml to_yaml
    validate_augeas validate_cmd validate_domain_name validate_email_address validate_legacy validate_x509_rsa_key_pair
    str2resource""".split()
)


class _StandIn(Function):
    def __init__(self, name: str, original: Callable[[], Function] | None) -> None:
        self._is_older = name in OLDER
        self._ours = (OLDER if self._is_older else NEWER)[name]
        self._original = original

    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped:
        given = legacy(arguments) if self._is_older else arguments
        try:
            if overload := self._ours.choose(given, site.block):
                return overload.run(reader, state, site, given)
        except LeftToRuby:
            pass
        if self._original:
            return self._original().call(reader, state, site, arguments)
        raise unsupported(
            f"without the stdlib module, {self._ours.name}() on {', '.join(map(described, arguments)) or 'nothing'}"
        )

    def declared_result(
        self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]
    ) -> DataType | None:
        return self._original().declared_result(reader, state, arguments) if self._original else None


def source_digest(source: str) -> str:
    return hashlib.sha256(encode(source)).hexdigest()[:24]


def stand_in(name: str, source: str, original: Callable[[], Function]) -> Function | None:
    """Ours, if `source` is one that it was verified against."""
    return _StandIn(name, original) if name in VERIFIED and source_digest(source) in VERIFIED[name].split() else None


def without_module(name: str) -> Function | None:
    if name.removeprefix("stdlib::") in _ONLY_IN_RUBY:
        raise PuppetError(
            f"{name}() needs the stdlib module and Ruby; it is not among the built-in ones", kind="unsupported"
        )
    return _StandIn(name, None) if name in NAMES else None
