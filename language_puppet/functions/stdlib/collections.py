"""Arrays and hashes."""

import re
from functools import reduce
from itertools import chain

from language_puppet.binary_text import joined
from language_puppet.errors import PuppetError
from language_puppet.functions.iteration import elements, has_keys
from language_puppet.functions.stdlib.conversions import to_boolean
from language_puppet.functions.stdlib.registry import NEWER, OLDER, LeftToRuby
from language_puppet.interpreter.monad import Break, Stepped, action
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.scopes import resume
from language_puppet.interpreter.state import InterpreterState
from language_puppet.regexp import Regexp
from language_puppet.values.comparison import identical
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Value, distinct, flatten, key_of
from language_puppet.values.text import ruby_text

older = OLDER.pure
_INDEX = r"Variant[Integer[0], Pattern[/\A\d+\z/]]"


def _listed(value: Value) -> Value:
    return value if isinstance(value, ARRAY) else (value,)


def _among(items: Value, others: Value, wanted: bool = True) -> tuple[Value, ...]:
    keys = set(map(key_of, others))
    return tuple(item for item in items if (key_of(item) in keys) == wanted)


@older("any2array", "Any*")
def _any2array(*values: Value) -> Value:
    if len(values) != 1:
        return values
    return (
        () if values[0] == "" else tuple(chain(*values[0].items())) if type(values[0]) is Hash else _listed(values[0])
    )


older("concat", "Array", "Any+")(lambda *parts: tuple(chain(*map(_listed, parts))))
older("union", "Array", "Array+")(lambda *arrays: distinct(chain(*arrays)))
older("intersection", "Array", "Array")(lambda items, others: distinct(_among(items, others)))
older("difference", "Array", "Array")(lambda items, others: _among(items, others, False))
older("member", "Array", "Variant[String, Integer, Array[Any, 1]]")(
    lambda items, wanted: not _among(_listed(wanted), items, False)
)
older("reverse", "Variant[Array, String]")(lambda items: items[::-1])
older("count", "Array")(lambda items: sum(item is not None and item != "" for item in items))
older("count", "Array", "Variant[String, Numeric, Collection, Boolean[true]]")(
    lambda items, wanted: sum(identical(item, wanted) for item in items)
)
older("delete_values", "Hash", "Any")(
    lambda entries, unwanted: Hash.of(pair for pair in entries.items() if not identical(unwanted, pair[1]))
)
older("delete_undef_values", "Array")(lambda items: tuple(item for item in items if item is not None))
older("delete_undef_values", "Hash")(lambda entries: Hash.of(pair for pair in entries.items() if pair[1] is not None))
older("delete", "Hash", "Variant[Scalar, Array]")(lambda entries, keys: entries.without(_listed(keys)))
older("delete", "String", "Variant[String, Array[String]]")(
    lambda text, parts: reduce(lambda rest, part: rest.replace(part, ""), _listed(parts), text)
)
older("delete", "Array", "Variant[Scalar, Array]")(
    lambda items, unwanted: tuple(
        item for item in items if not any(identical(item, each) for each in _listed(unwanted))
    )
)


def _matching(items: Value, pattern: str, wanted: bool) -> tuple[Value, ...]:
    regexp = Regexp(pattern)
    return tuple(item for item in items if (isinstance(item, str) and bool(regexp.search(item))) == wanted)


older("grep", "Array[Data]", "String")(lambda items, pattern: _matching(items, pattern, True))
older("reject", "Array[Data]", "String")(lambda items, pattern: _matching(items, pattern, False))


@older("delete_regex", "Variant[Array[String], Hash[String, Any]]", "Variant[String, Array[String]]")
def _delete_regex(collection: Value, patterns: Value) -> Value:
    kept = reduce(lambda rest, pattern: _matching(rest, rf"\b{pattern}\b", False), _listed(patterns), tuple(collection))
    return Hash({key: collection[key] for key in kept}) if type(collection) is Hash else kept


@older("delete_at", "Array", f"Variant[Integer, {_INDEX}]")
def _delete_at(items: Value, index: Value) -> Value:
    if (place := int(index)) >= len(items):
        raise PuppetError(f"delete_at() cannot delete element {place} of an array of {len(items)}")
    return tuple(item for each, item in enumerate(items) if place not in (each, each - len(items)))


@older("values_at", "Array", "Variant[Integer, String, Array[Variant[Integer, String], 1]]")
def _values_at(items: Value, selection: Value) -> Value:
    chosen: list[Value] = []
    for text in map(str, _listed(selection)):
        found = re.fullmatch(r"([0-9]+)(?:(\.\.\.?|-)([0-9]+))?", text)
        if not found or not int(found[1]) <= int(found[3] or found[1]) < len(items):
            raise (
                LeftToRuby
                if "\n" in text
                else PuppetError(f"values_at() cannot take '{text}' from an array of {len(items)}")
            )
        chosen += items[int(found[1]) : int(found[3] or found[1]) + (found[2] != "...")]
    return tuple(item for item in chosen if item is not None)


@older("zip", "Array", "Array", "Variant[Boolean, String]?")
def _zip(items: Value, others: Value, flat: Value = False) -> Value:
    pairs = tuple(zip(items, chain(others, [None] * len(items))))
    return tuple(flatten(pairs)) if to_boolean(flat) else pairs


@older("range", _INDEX, _INDEX, f"Variant[Integer, {_INDEX}]?")
def _range(first: Value, last: Value, step: Value = 1) -> Value:
    if not int(step):
        raise PuppetError("the step of range() cannot be 0")
    return tuple(range(int(first), int(last) + 1, abs(int(step)))[:1_000_000])


older("range", r"Pattern[/\A\d+(\.\.|-)\d+\z/]")(lambda text: _range(*re.findall("[0-9]+", text)))


@older("range", r"Pattern[/\A[A-Za-z][-.\w]*\z/]", r"Pattern[/\A[A-Za-z][-.\w]*\z/]")
def _range_of_names(first: str, last: str) -> Value:
    """Single letters, or names that differ only in a number of one length at their end."""
    if len(first) == len(last) == 1:
        return tuple(map(chr, range(ord(first), ord(last) + 1)))
    prefix = first.rstrip("0123456789")
    if prefix == first or prefix != last.rstrip("0123456789") or len(first) != len(last):
        raise LeftToRuby
    return tuple(
        f"{prefix}{number:0{len(first) - len(prefix)}}" for number in _range(first[len(prefix) :], last[len(prefix) :])
    )


def _first_set(values: Value, otherwise: Value) -> Value:
    return next((value for value in values if value != "" or not isinstance(value, str)), otherwise)


older("pick_default", "Any+")(lambda *values: _first_set(values[:-1], values[-1]))


@older("pick", "Any*")
def _pick(*values: Value) -> Value:
    if (value := _first_set(values, None)) is None:
        raise PuppetError("pick() needs at least one value that is neither undef nor ''")
    return value


def _affixed(collection: Value, before: str, after: str) -> Value:
    def affixed(item: Value) -> str:
        return joined((before, ruby_text(item)) if before else (ruby_text(item), after))

    if type(collection) is Hash:
        return Hash({affixed(key): item for key, item in collection.items()})
    return tuple(map(affixed, collection))


older("prefix", "Variant[Array, Hash]", "String?")(lambda collection, text="": _affixed(collection, text, ""))
older("suffix", "Variant[Array, Hash]", "String?")(lambda collection, text="": _affixed(collection, "", text))


@older("join_keys_to_values", "Hash", "String")
def _join_keys_to_values(entries: Hash, separator: str) -> Value:
    return tuple(
        ruby_text(key) + ("" if ruby_text(value) == "undef" else separator + ruby_text(item))
        for key, value in entries.items()
        for item in _listed(value)
    )


def _deeply_merged(lower: Hash, higher: Hash) -> Hash:
    both = [(key, item) for key, item in higher.items() if type(item) is Hash and type(lower.get(key)) is Hash]
    return lower.merged(higher).merged(Hash.of((key, _deeply_merged(lower[key], item)) for key, item in both))


older("deep_merge", "Variant[Hash, String[0, 0]]", "Variant[Hash, String[0, 0]]+")(
    lambda *hashes: reduce(_deeply_merged, filter(None, hashes), Hash({}))
)
NEWER.pure("stdlib::merge", "Variant[Hash[Scalar, Any], Undef, String[0, 0]]*")(
    lambda *hashes: reduce(Hash.merged, filter(None, hashes), Hash({}))
)


@NEWER.monadic("stdlib::merge", "Iterable", block="3 2")
@action
def _merge_results(reader: InterpreterReader, state: InterpreterState, call: Call, iterable: Value) -> Stepped:
    assert call.block
    merged, takes_three = EMPTY_HASH, call.block.fewest <= 3 <= call.block.most
    try:
        for place, item in enumerate(elements(iterable)):
            arguments = (item,) if not takes_three else item if has_keys(iterable) else (place, item)
            result, state = call.block.run(reader, state, (merged, *arguments))
            merged = merged.merged(result) if type(result) is Hash else merged
    except Break as jump:
        if has_keys(iterable) or not takes_three:
            raise
        state = resume(jump.state, state.scope)
    return merged, state


@NEWER.pure("stdlib::nested_values", "Hash")
def _nested_values(entries: Hash) -> Value:
    return tuple(chain(*(_nested_values(item) if type(item) is Hash else (item,) for item in entries.values())))
