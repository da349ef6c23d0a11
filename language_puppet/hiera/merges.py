"""How the values that several levels have for one key become one."""

from collections.abc import Callable
from functools import cmp_to_key

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore.mismatch import asserted, described, type_name_of
from language_puppet.pcore.names import built_type
from language_puppet.record import Record
from language_puppet.regexp import Regexp
from language_puppet.values.comparison import identical, ruby_order
from language_puppet.values.model import ABSENT, ARRAY, EMPTY_HASH, Hash, Value, distinct, flatten, is_true
from language_puppet.values.patterns import substitute

_DEEP_OPTIONS = """Struct[{strategy => String, knockout_prefix => Optional[String], merge_debug => Optional[Boolean],
    merge_hash_arrays => Optional[Boolean], sort_merged_arrays => Optional[Boolean]}]"""


class Strategy(Record, frozen=True):
    """`merge` takes the value so far, which wins, and the next one; without it the first value is the answer."""

    merge: Callable[[Value, Value], Value] | None = None
    start: Callable[[Value], Value] = lambda value: value
    only: Callable[[Value], Value] = lambda value: value  # where there is just one place to look

    def combined(self, so_far: Value, value: Value, places: int) -> Value:
        """Either value may be ABSENT."""
        if value is ABSENT:
            return so_far
        if so_far is ABSENT or not self.merge:
            return self.only(value) if places == 1 else self.start(value)
        return self.merge(so_far, value)


def _check(name: str, expected: str, *values: Value) -> None:
    """An error does not show the value, which may be a secret that is not yet wrapped."""
    for value in values:
        if not built_type(expected).accepts(value):
            raise PuppetError(f"a {name} merge takes {expected}, but one level's {type_name_of(value)} is not that")


def _unique(higher: Value, lower: Value) -> Value:
    _check("unique", "Variant[Scalar, Array[Data]]", higher, lower)
    return distinct(flatten([higher, lower]))


def _hash(higher: Value, lower: Value) -> Value:
    _check("hash", "Hash[String, Data]", higher, lower)
    return lower.merged(higher)


FIRST = Strategy()
HASH = Strategy(_hash)
_UNIQUE = Strategy(
    _unique, lambda value: tuple(flatten([value])), lambda value: distinct(value) if isinstance(value, ARRAY) else value
)


def strategy(merge: Value) -> Strategy:
    if not is_true(merge):
        return FIRST
    name, options = (merge.get("strategy"), merge) if type(merge) is Hash else (merge, EMPTY_HASH)
    if name == "deep":
        return Strategy(_Deep(options and asserted("a deep merge", built_type(_DEEP_OPTIONS), options)).merge)
    if name in ("unconstrained_deep", "reverse_deep"):
        raise unsupported(f"Puppet's internal merge '{name}'")
    if name not in ("first", "default", "unique", "hash"):
        raise PuppetError(
            f"a merge is 'first', 'unique', 'hash' or 'deep', or a hash with one as its 'strategy', "
            f"but got {described(merge)}"
        )
    if len(options) > 1:
        raise PuppetError(f"the merge '{name}' takes no options")
    return {"unique": _UNIQUE, "hash": HASH}.get(name, FIRST)


class _Deep:
    def __init__(self, options: Hash) -> None:
        self.prefix = options.get("knockout_prefix")
        self.knockout = Regexp(f"^{self.prefix}") if self.prefix else None
        self.merges_hash_arrays = options.get("merge_hash_arrays")
        self.sorts = options.get("sort_merged_arrays")

    def merge(self, higher: Value, lower: Value) -> Value:
        if self.prefix == "":
            raise PuppetError("the knockout_prefix of a deep merge cannot be empty")
        if higher is None or not is_true(lower):
            return lower if higher is None else higher
        if type(higher) is Hash:
            if type(lower) is not Hash:
                return higher if higher else lower
            # A value with nothing under it is merged with itself, which uses up its knockouts.
            pairs = [
                (key, self.merge(item, lower[key] if is_true(lower.get(key)) else item)) for key, item in higher.items()
            ]
            return lower.merged(Hash.of(pairs))
        if isinstance(higher, ARRAY):
            return self._arrays(higher, lower)
        return "" if self._knocked_out(higher) is not None else higher

    def _knocked_out(self, item: Value) -> str | None:
        if self.knockout and isinstance(item, str) and self.knockout.search(item):
            return substitute(item, self.knockout, "", everywhere=True)
        return None

    def _arrays(self, higher: Value, lower: Value) -> Value:
        kept = tuple(item for item in higher if self._knocked_out(item) is None)
        if not isinstance(lower, ARRAY):
            return kept
        removed = [each for item in higher if (plain := self._knocked_out(item)) is not None for each in (item, plain)]
        lower = (
            ()
            if self.prefix and self.prefix in higher
            else [item for item in lower if not any(identical(item, each) for each in removed)]
        )
        if self.merges_hash_arrays and all(type(item) is Hash for item in (*kept, *lower)):
            merged = (*map(self.merge, kept, lower), *lower[len(kept) :], *kept[len(lower) :])
        else:
            merged = distinct((*lower, *kept))
        return tuple(sorted(merged, key=cmp_to_key(ruby_order))) if self.sorts else merged
