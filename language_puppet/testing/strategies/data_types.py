"""Values of a data type."""

import math
import string
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import Any

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore import base, collections, objects, references, scalars, unions
from language_puppet.pcore.base import ANY, ANY_SIZE, DataType, Size
from language_puppet.pcore.names import built_type
from language_puppet.regexp import Regexp
from language_puppet.testing.strategies.patterns import matching
from language_puppet.testing.subject import resolved_type
from language_puppet.testing.values import to_python
from language_puppet.values.model import ABSENT, DEFAULT, Binary, Hash, Sensitive, from_python, key_of
from language_puppet.values.numbers import MAX_INTEGER, MIN_INTEGER
from language_puppet.values.times import SECOND, Timespan, Timestamp
from language_puppet.values.uri import Uri
from language_puppet.values.versions import Version, VersionRange

Values = st.SearchStrategy[Any]
_MORE_ITEMS = 4  # beyond the fewest that a collection may have
_MOST_RECURSIONS = 2
_CENTURY = 100 * 365 * 86400 * SECOND
_MADE_OF_OTHERS = {
    "Any": "Variant[Data, RichData]",
    "Scalar": "Variant[ScalarData, Regexp, Timespan, Timestamp, SemVer]",
    "ScalarData": "Variant[String, Integer, Boolean, Float]",
    "Object": "Variant[Deferred, Error]",
}
_SOME_TYPES = "String Integer Integer[0,1] Boolean Array[String] Hash Undef Any Notify Notify[a] File[a] Class[main]"
_SOME_URIS = ["https://example.com/", "http://user@example.com:8080/a?b=c#d", "file:///a", "ftp://example.com/a", "a/b"]
_WITHOUT_VALUES = (collections.CallableType, references.CatalogEntryType, references.RuntimeType, base.UnitType)


@lru_cache(256)
def from_type(data_type: str, compiler: Compiler | None = None) -> Values:
    """Values of a type written in Puppet's syntax, with lists and dicts. `compiler` knows the aliases."""
    return values_of(resolved_type(data_type, compiler))


def values_of(kind: DataType) -> Values:
    try:
        (values := _instances(kind)).validate()
    except InvalidArgument:
        raise unsupported(f"making values of the type {kind}") from None
    if values.is_empty:
        raise PuppetError(f"no value of the type {kind} can be written down")
    return values


def _instances(kind: DataType, within: tuple[str, ...] = ()) -> Values:
    """`within` are the named types that are being made, which bounds their recursion."""
    if isinstance(kind, unions.Named):
        within = (*within, kind.name)
        if len(within) - len(set(within)) > _MOST_RECURSIONS:
            return st.nothing()
    if kind.name in _MADE_OF_OTHERS and kind == built_type(kind.name):
        return _general(kind.name)
    if isinstance(kind, scalars.ScalarType):
        return _scalars(kind)
    if isinstance(kind, collections.Container):
        return _containers(kind, within)
    match kind:
        case unions.Alias() if kind.name == "RichData" and kind.is_builtin:
            rare = "Scalar, Undef, SemVerRange, Binary, Sensitive[String], Type, URI, Default, Array[Scalar]"
            return _instances(built_type(f"Variant[{rare}, Hash[Variant[String, Numeric], Scalar]]"))
        case unions.Alias():
            return _instances(kind.target, within)
        case unions.VariantType():
            return st.one_of([_instances(member, within) for member in kind.members])
        case unions.OptionalType():
            return st.none() | _instances(kind.inner or base.UNDEF, within)
        case unions.NotUndefType():
            return _instances(kind.inner or ANY, within).filter(lambda value: value is not None)
        case base.UndefType() | base.DefaultType():
            return st.just(None if kind == base.UNDEF else DEFAULT)
        case base.BinaryType():
            return st.binary().map(Binary)
        case references.SensitiveType():
            secrets = _instances(kind.inner, within).map(from_python)
            return secrets.filter(lambda value: type(value) is not Sensitive).map(Sensitive)  # Puppet never wraps twice
        case references.TypeType():
            return _among(kind, [*_types_under(kind.inner), *map(resolved_type, _SOME_TYPES.split())])
        case scalars.SemVerRangeType():
            return st.builds("{}{}".format, st.sampled_from([">=", "<", "~", "^", ""]), _versions()).map(
                VersionRange.parse
            )
        case scalars.UriType():
            return _uris(kind)
        case objects.ObjectType() | objects.ObjectExtension():
            return _objects(kind, within)
        case base.TypeReference():
            raise PuppetError(f"there is no type {kind.target}")
        case _ if isinstance(kind, _WITHOUT_VALUES) or kind.name == "Iterator":
            return st.nothing()
        case _ if kind.name in ("Iterable", "Init"):
            inner = next(iter(kind.arguments()), ANY)
            likely = [inner, collections.ArrayType(inner), built_type("Data")]
            return _accepted(kind, st.one_of([_instances(each, within) for each in likely]))
    raise unsupported(f"making values of the type {kind.name}")


@lru_cache
def _general(name: str) -> Values:
    return _instances(built_type(_MADE_OF_OTHERS[name]))


def _accepted(kind: DataType, candidates: Values) -> Values:
    return candidates.filter(lambda value: kind.accepts(from_python(value)))


def _among(kind: DataType, candidates: Iterable[Any]) -> Values:
    accepted = list(filter(kind.accepts, candidates))
    return st.sampled_from(accepted) if accepted else st.nothing()


def _types_under(kind: DataType | None) -> list[DataType]:
    """A bare `Class` or `File` would not do as a reference."""
    if isinstance(kind, references.CatalogEntryType) and not kind.title:
        return [references.ResourceType(name, "a")] if (name := getattr(kind, "type_name", "")) else []
    return [kind] if kind else []


def _most(size: Size, more: int) -> int:
    return int(min(size.high, size.low + more))


def _strings(size: Size) -> Values:
    """Words come first, since they shrink to something readable."""
    low, high = max(0, int(size.low)), _most(size, 40)
    alphabets = [
        string.ascii_lowercase,
        st.characters(min_codepoint=32, max_codepoint=126),
        st.characters(codec="utf-8"),
    ]
    return st.one_of([st.text(alphabet, min_size=low, max_size=high) for alphabet in alphabets])  # type: ignore[arg-type]


def _versions() -> Values:
    numbers = st.tuples(*[st.integers(0, 20)] * 3)
    return st.builds(Version, numbers, st.sampled_from([None, None, "rc.1"]))


def _whole(kind: scalars.RangeType, least: int, most: int) -> Values:
    low = least if kind.low == -math.inf else math.ceil(kind.low)
    high = most if kind.high == math.inf else math.floor(kind.high)
    low, high = min(low, high) if kind.low == -math.inf else low, max(low, high) if kind.high == math.inf else high
    return st.integers(low, high) if low <= high else st.nothing()


def _scalars(kind: scalars.ScalarType) -> Values:
    match kind:
        case scalars.TextType() if kind.known:
            words = [*kind.known, *(word.upper() for word in kind.known)]
            return _among(kind, dict.fromkeys(words))
        case scalars.EnumType():
            return st.nothing()
        case scalars.PatternType() if kind.patterns:
            return st.one_of([matching(pattern) for pattern in kind.patterns])
        case scalars.TextType():
            return _strings(kind.size or ANY_SIZE)
        case scalars.BooleanType():
            return st.booleans() if kind.value is None else st.just(kind.value)
        case scalars.IntegerType():
            return _whole(kind, MIN_INTEGER + 1, MAX_INTEGER)  # Puppet cannot write the very lowest
        case scalars.NumericType():
            low, high = (float(end) if math.isfinite(end) else None for end in (kind.low, kind.high))
            floats = _accepted(kind, st.floats(low, high, allow_nan=False, allow_infinity=False, allow_subnormal=False))
            return floats if kind.name == "Float" else _whole(kind, MIN_INTEGER + 1, MAX_INTEGER) | floats
        case scalars.TimestampType():
            return _whole(kind, 0, _CENTURY).map(Timestamp)
        case scalars.TimespanType():
            return _whole(kind, -_CENTURY, _CENTURY).map(Timespan)
        case scalars.RegexpType():
            return _among(kind, [*kind.arguments(), *map(Regexp, ["a", r"^\d+$", "(a|b)/.*"])])
        case scalars.SemVerType() if kind.ranges:
            ends = [end for each in kind.intervals for end in (each.low, each.high) if math.isfinite(end.numbers[0])]
            steps = [(0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0), (0, 0, -1), (0, -1, 0), (-1, 0, 0)]
            near = [Version(max(0, a + b) for a, b in zip(end.numbers, step)) for end in ends for step in steps]
            return _among(kind, [*near, *(end for end in ends if end.prerelease)])
    return _versions()


def _like(wanted: Any) -> Values:
    """What a parameter of a type asks for: an instance, a match, or the very value."""
    if isinstance(wanted, DataType):
        return _instances(wanted)
    return matching(wanted) if isinstance(wanted, Regexp) else st.just(wanted)


def _uris(kind: scalars.UriType) -> Values:
    def changed(uri: str, parts: dict[str, Any]) -> Uri | None:
        try:
            return Uri.parse(str(Uri(Uri.parse(uri).parts | parts)))
        except PuppetError:
            return None

    parts = st.fixed_dictionaries({name: _like(wanted) for name, wanted in kind.parts.items()})
    return _accepted(kind, st.builds(changed, st.sampled_from(_SOME_URIS[: 1 if kind.parts else None]), parts))


def _lists(items: Values, size: Size, **more: Any) -> Values:
    if items.is_empty or not size.high:
        return st.nothing() if size.low > 0 else st.builds(list)
    return st.lists(items, min_size=max(0, int(size.low)), max_size=_most(size, _MORE_ITEMS), **more)


def _record(members: dict[str, tuple[Values, bool]]) -> Values:
    """Each member has its values, and whether it may be left out."""
    needed = {name: values for name, (values, is_optional) in members.items() if not is_optional}
    others = {name: values for name, (values, _) in members.items() if name not in needed and not values.is_empty}
    return st.fixed_dictionaries(needed, optional=others)


def _containers(kind: collections.Container, within: tuple[str, ...]) -> Values:
    size = kind.counts
    match kind:
        case collections.ArrayType():
            return _lists(_instances(kind.element, within), size)
        case collections.HashType():
            keys = _strings(ANY_SIZE) | st.integers(0, 9) if kind.key == ANY else _instances(kind.key, within)
            pairs = st.tuples(keys, _instances(kind.value, within))
            unique = _lists(pairs, size, unique_by=lambda pair: key_of(from_python(pair[0])))
            return unique.map(lambda each: to_python(Hash.of(from_python(each))))
        case collections.StructType():
            return _record({key: (_instances(each.type, within), each[1]) for key, each in kind.members.items()})
        case collections.TupleType():
            most = _most(size, len(kind.members) + _MORE_ITEMS)
            places = [_instances(each, within) for each in islice(kind.places(), most)]
            return st.one_of([st.tuples(*places[:count]).map(list) for count in range(int(size.low), most + 1)])
    return _instances(collections.ArrayType(size=size)) | _instances(collections.HashType(size=size))


def _objects(kind: objects.ObjectType | objects.ObjectExtension, within: tuple[str, ...]) -> Values:
    whole = kind if isinstance(kind, objects.ObjectType) else kind.base
    if whole.name == "Deferred":  # a parameter takes only a call of a function that exists
        return _strings(ANY_SIZE).map(lambda text: objects.ObjectValue(whole, {"name": "strip", "arguments": (text,)}))
    members = {
        name: (_instances(each.type, within), each.value is not ABSENT) for name, each in whole.initializers.items()
    }
    members |= {name: (_like(wanted), False) for name, wanted in getattr(kind, "parameters", {}).items()}
    return _record(members).map(lambda given: objects.ObjectValue(whole, dict(from_python(given).items())))
