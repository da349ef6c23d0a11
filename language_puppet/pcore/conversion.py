"""`new`: an instance of a type from other values. `Init[T]` is the type of what `T.new` takes."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.pcore.base import Assumed, DataType, Size
from language_puppet.pcore.collections import StructMember, StructType, TupleType
from language_puppet.pcore.inference import RICH_DATA, array_of, detailed_type, items_of
from language_puppet.pcore.mismatch import asserted, described
from language_puppet.pcore.objects import ObjectExtension, ObjectType, ObjectValue
from language_puppet.pcore.signature import Signature, misfit
from language_puppet.pcore.string_formats import formatted
from language_puppet.pcore.unions import NotUndefType, OptionalType, VariantType, Wrapper, variant
from language_puppet.regexp import Regexp, escape
from language_puppet.values import numbers
from language_puppet.values.model import ABSENT, ARRAY, DEFAULT, Binary, Hash, Sensitive, Value, encode
from language_puppet.values.times import SECOND, TIMESPAN_FORMATS, Timespan, Timestamp
from language_puppet.values.uri import Uri
from language_puppet.values.versions import HIGHEST, LOWEST, QUALIFIER, Version, VersionRange
lazy from language_puppet.values.calendar import parse_time

_WAYS: dict[str, list[tuple[tuple[str, ...], Callable[..., Value]]]] = {}


def _makes[F: Callable[..., Value]](type_name: str, *parameters: str, **named: str) -> Callable[[F], F]:
    """A way to make a type. With `named` parameters, they can be given in order or as one hash."""

    def register(make: F) -> F:
        ways = _WAYS.setdefault(type_name, [])
        ways.append((parameters or tuple(named.values()), make))
        if named:
            keys = [
                f"Optional[{key.strip('_')}]" if shape[-1] == "?" else f"'{key.strip('_')}'"
                for key, shape in named.items()
            ]
            struct = ", ".join(f"{key} => {shape.rstrip('?')}" for key, shape in zip(keys, named.values()))
            ways.append(
                (
                    (f"Struct[{{{struct}}}]",),
                    lambda given: make(**{key: given[key.strip("_")] for key in named if key.strip("_") in given}),
                )
            )
        return make

    return register


@cache
def _ways(type_name: str) -> list[tuple[Signature, Callable[..., Value]]]:
    name = {"Tuple": "Array", "Struct": "Hash"}.get(type_name, type_name)
    if name not in _WAYS:
        raise PuppetError(f"there is no way to make a new {type_name}")
    return [(Signature(parameters), make) for parameters, make in _WAYS[name]]


def new(wanted: DataType, arguments: Sequence[Value]) -> Value:
    if isinstance(wanted, InitType):
        return wanted.create(arguments)
    if len(arguments) == 1 and wanted.accepts(arguments[0]):
        return arguments[0]
    return asserted(f"the new {wanted.name}", wanted, _create(wanted.resolved(), arguments))


def _create(wanted: DataType, arguments: Sequence[Value]) -> Value:
    if isinstance(wanted, (OptionalType, NotUndefType)) and wanted.inner:
        return _create(wanted.inner.resolved(), arguments)
    if isinstance(wanted, NotUndefType) and len(arguments) == 1:
        return arguments[0]
    if isinstance(wanted, InitType):
        return wanted.create(arguments)
    if isinstance(wanted, (ObjectType, ObjectExtension)):
        return _object(wanted.base if isinstance(wanted, ObjectExtension) else wanted, arguments)
    for signature, make in _ways(wanted.name):
        if signature.takes(arguments):
            return make(*arguments)
    if len(arguments) == 1:
        raise PuppetError(f"{described(arguments[0])} cannot be made into {wanted.name}")
    raise PuppetError(f"{wanted.name}.new {misfit([signature for signature, _ in _ways(wanted.name)], arguments)}")


def _object_struct(wanted: ObjectType) -> StructType:
    return StructType(
        {
            name: StructMember(each.type, each.value is not ABSENT or each.type.accepts(None))
            for name, each in wanted.initializers.items()
        }
    )


def _object(wanted: ObjectType, arguments: Sequence[Value]) -> ObjectValue:
    struct = _object_struct(wanted)
    names = sorted(struct.members, key=lambda name: name not in struct.required)
    named = arguments[0] if len(arguments) == 1 else None
    if type(named) is Hash and (struct.accepts(named) or not names or not struct.members[names[0]].type.accepts(named)):
        return ObjectValue(wanted, dict(asserted(f"{wanted.name}.new", struct, named).items()))
    if len(arguments) > len(names):
        raise PuppetError(f"{wanted.name}.new takes at most {len(names)} arguments, but got {len(arguments)}")
    given = dict(zip(names, arguments))
    asserted(f"{wanted.name}.new", struct, Hash(given))
    return ObjectValue(wanted, given)


class InitType(Wrapper):
    name = "Init"

    def __init__(self, inner: DataType | None = None, extra: tuple[Value, ...] = ()) -> None:
        super().__init__(inner)
        self.extra = extra

    @cached_property
    def _takes(self) -> tuple[DataType, list[TupleType]]:
        """What can be the only argument, and the longer lists of arguments."""
        assert self.inner
        made = self.inner.resolved()
        if isinstance(made, ObjectType):
            vars(self)["_takes"] = made, []  # for an attribute whose type leads back here
            struct = _object_struct(made)
            types = [each.type for each in sorted(struct.members.values(), key=lambda each: each.is_optional)]
            ways = [TupleType([struct]), TupleType(types, Size(len(struct.required), len(types)))]
        else:
            ways = [signature.as_tuple() for signature, _ in _ways(made.name)]
        if self.extra:
            rest = list(map(detailed_type, self.extra))
            ways = [TupleType(way.members[:1]) for way in ways if way.covers(TupleType([*way.members[:1], *rest]))]
            if not ways:
                raise PuppetError(f"{self} has arguments that no {made.name}.new takes")
        singles = [way.members[0] for way in ways if way.counts == (1, 1) and way.members]
        single = variant([self.inner, *singles])
        members = single.members if isinstance(single, VariantType) else [single]
        return variant(each for each in members if each != self), [way for way in ways if way.counts != (1, 1)]

    def accepts(self, value: Value) -> bool:
        if not self.inner:
            return RICH_DATA.accepts(value)
        single, longer = self._takes
        return single.accepts(value) or any(way.accepts(value) or way.accepts((value,)) for way in longer)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if isinstance(other, InitType):
            return super().covers_single(other, assumed)
        if not self.inner:
            return RICH_DATA.covers(other)
        single, longer = self._takes
        return single.covers(other) or any(way.covers(other) or way.covers(TupleType([other])) for way in longer)

    def create(self, arguments: Sequence[Value]) -> Value:
        if not self.inner or len(arguments) != 1:
            raise PuppetError("Init[T].new needs a type T and one argument")
        single, _ = self._takes
        is_list = isinstance(arguments[0], ARRAY) and not self.extra and not single.accepts(arguments[0])
        return new(self.inner, arguments[0] if is_list else (*arguments, *self.extra))

    def arguments(self) -> tuple[Value, ...]:
        return (*super().arguments(), *self.extra)

    def identity(self) -> object:
        return self.inner, self.extra

    def generalized(self) -> DataType:
        return self

    def normalized(self) -> DataType:
        return self


_RADIXES = r"0[xX][0-9A-Fa-f]+|0[bB][01]+"
_WHOLE = rf"Variant[Numeric, Boolean, Timespan, Timestamp, Pattern[/\A[+-]?\s*(?:\d+|{_RADIXES})\z/]]"
_REAL = rf"""Variant[Numeric, Boolean, Timespan, Timestamp,
    Pattern[/\A[+-]?\s*(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE]-?\d+)?|0[0-7]+|{_RADIXES})\z/]]"""
_RADIX = "Variant[Default, Integer[2, 2], Integer[8, 8], Integer[10, 10], Integer[16, 16]]?"


def _signed(number: Any, absolute: bool) -> Any:
    return abs(number) if absolute else number


@_makes("Integer", from_=_WHOLE, radix=_RADIX, abs_="Boolean?")
def _integer(from_: Value, radix: Value = DEFAULT, abs_: bool = False) -> Value:
    if isinstance(from_, str):
        from_ = numbers.strict_integer("".join(from_.split()), None if radix is DEFAULT else radix)
    return _signed(numbers.whole(from_), abs_)


@_makes("Float", from_=_REAL, abs_="Boolean?")
def _float(from_: Value, abs_: bool = False) -> Value:
    if from_ == "0":
        raise PuppetError("Puppet 8.10 fails to make a Float from '0'; use '0.0'")
    if isinstance(from_, str):
        from_ = (numbers.strict_integer if from_[:2].lower() == "0b" else numbers.strict_float)("".join(from_.split()))
    return _signed(float(from_), abs_)


@_makes("Numeric", from_=_REAL, abs_="Boolean?")
def _numeric(from_: Value, abs_: bool = False) -> Value:
    if isinstance(from_, str):
        number = numbers.strict_integer(from_) if from_[:2].lower() == "0b" else numbers.puppet_number(from_)
        return number and _signed(number, abs_)
    return _signed(int(from_) if isinstance(from_, int) else float(from_), abs_)


@_makes("Boolean", "Variant[Integer, Float, Boolean, Enum['false', 'true', yes, no, y, n, true]]")
def _boolean(value: Value) -> bool:
    return value.lower() in ("true", "yes", "y") if isinstance(value, str) else bool(value)


_FORMAT = r"Pattern[/^%[\s\[+#0{<(|-]*([1-9][0-9]*)?(\.[0-9]+)?[a-zA-Z]$/]"
_makes(
    "String",
    "Any",
    f"""Variant[Default, String[1], Hash[Type, Variant[{_FORMAT}, Struct[{{Optional[format] => {_FORMAT},
        Optional[separator] => String, Optional[separator2] => String,
        Optional[string_formats] => Hash[Type, {_FORMAT}]}}]]]]?""",
)(formatted)
_makes("Regexp", "String", "Boolean?")(lambda source, quote=False: Regexp(escape(source) if quote else source))
_makes("Sensitive", "Any")(lambda value: value if type(value) is Sensitive else Sensitive(value))
_makes("Array", "Variant[Binary, Iterable]", "Boolean[false]?")(
    lambda value, _=False: tuple(value.data) if type(value) is Binary else array_of(items_of(value) or ())
)
_makes("Array", "Any", "Boolean[true]")(lambda value, _: value if isinstance(value, ARRAY) else (value,))


@_makes("Hash", "Array[Tuple[Array, Any], 1]", "Enum[tree, hash_tree]?")
def _hash_from_tree(entries: Value, shape: str | None = None) -> Value:
    def indexed(value: Value) -> Value:
        return Hash(dict(enumerate(map(indexed, value)))) if isinstance(value, ARRAY) else value

    def put(tree: Value, path: Sequence[Value], value: Value) -> Value:
        if not path:
            return value
        if type(tree) is Hash:
            return tree.merged(Hash.of([(path[0], put(tree.get(path[0], Hash({})), path[1:], value))]))
        if not isinstance(tree, ARRAY) or type(path[0]) is not int or not 0 <= path[0] <= len(tree):
            raise PuppetError(f"the path {described(path)} leads nowhere in {described(tree)}")
        return (*tree[: path[0]], put((*tree, None)[path[0]], path[1:], value), *tree[path[0] + 1 :])

    tree = Hash({})
    for path, value in entries if shape else ():
        if path:
            tree = put(tree, path, indexed(value) if shape == "hash_tree" else value)
        else:
            tree = tree.merged(Hash(dict(enumerate(value))) if isinstance(value, ARRAY) else _hash(value))
    return tree if shape else Hash.of(entries)


_makes("Hash", "Array[Tuple[Any, Any], 1]")(Hash.of)


@_makes("Hash", "Any")
def _hash(value: Value) -> Hash:
    if type(value) is Hash:
        return value
    items = items_of(value)
    if items is None or len(items := array_of(items)) % 2:
        raise PuppetError(f"{described(value)} cannot be made into Hash: it needs pairs, or keys and values in turn")
    return Hash.of(zip(items[::2], items[1::2]))


_BYTE_FORMAT = "Enum['%b', '%u', '%B', '%s', '%r']"


@_makes("Binary", "String", f"{_BYTE_FORMAT}?")
@_makes("Binary", "Array[Integer[0, 255]]")
def binary(value: Value, form: str | None = None) -> Binary:
    if not isinstance(value, str):
        return Binary(bytes(value))
    if form in ("%s", "%r"):
        return Binary(encode(value))
    if form == "%b":
        return Binary(lenient_base64(value))
    if form == "%u":
        value = value.translate(str.maketrans("-_", "+/")) + ("" if value.endswith("=") else "=" * (-len(value) % 4))
    if base64.b64encode(data := lenient_base64(value)).decode() != value:
        raise PuppetError("this text is not valid Base64")
    return Binary(data)


def lenient_base64(text: str) -> bytes:
    """As Ruby reads it: other characters are skipped, and padding ends the text."""
    letters = ""
    for run in re.sub(r"[^A-Za-z0-9+/=]", "", text).split("="):
        letters += run
        if len(letters) % 4 > 1:
            break
    return base64.b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + "==")


_makes(
    "Binary",
    f"Variant[Struct[{{value => String, format => Optional[{_BYTE_FORMAT}]}}], "
    "Struct[{value => Array[Integer[0, 255]]}]]",
)(lambda given: binary(given["value"], given.get("format")))

_FORMATS = "Variant[String[2], Array[String[2], 1]]?"
_SPAN_FIELDS = {"days": 86400 * SECOND, "hours": 3600 * SECOND, "minutes": 60 * SECOND, "seconds": SECOND}
_SPAN_FIELDS |= {"milliseconds": 10**6, "microseconds": 1000, "nanoseconds": 1}
_makes("Timespan", "Variant[Integer, Float]")(Timespan.from_seconds)
_makes("Timespan", string="String[1]", format=_FORMATS)(
    lambda string, format=TIMESPAN_FORMATS: Timespan.parse(string, [format] if isinstance(format, str) else format)
)


@_makes("Timespan", *["Integer"] * 4, *["Integer?"] * 3)
def _timespan_of_counts(*counts: int) -> Value:
    return _timespan(dict(zip(_SPAN_FIELDS, counts)))


@_makes(
    "Timespan",
    f"Struct[{{Optional[negative] => Boolean, {', '.join(f'Optional[{name}] => Integer' for name in _SPAN_FIELDS)}}}]",
)
def _timespan(fields: Value) -> Timespan:
    total = sum(fields.get(name, 0) * size for name, size in _SPAN_FIELDS.items())
    return Timespan(-total if fields.get("negative") else total)


_makes("Timestamp", "Variant[Integer, Float]")(Timestamp.from_seconds)


@_makes("Timestamp", string="String[1]", format=_FORMATS, timezone="String[1]?")
def _timestamp(string: str, format: Value = None, timezone: str | None = None) -> Timestamp:
    return Timestamp(parse_time(string, [format] if isinstance(format, str) else format, timezone))


_PART, _LABEL = "Integer[0]", rf"Pattern[/\A{QUALIFIER}\Z/]?"
_makes("SemVer", r"Pattern[/\A(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}([-+]|\Z)/]")(Version.read)
_makes("SemVer", major=_PART, minor=_PART, patch=_PART, prerelease=_LABEL, build=_LABEL)(
    lambda major, minor, patch, prerelease=None, build=None: Version((major, minor, patch), prerelease, build)
)
_makes("SemVerRange", "String[1]")(VersionRange.parse)


@_makes("SemVerRange", min="Variant[Default, SemVer]", max="Variant[Default, SemVer]?", exclude_max="Boolean?")
def _version_range(min: Value, max: Value = DEFAULT, exclude_max: bool = False) -> VersionRange:
    return VersionRange.between(LOWEST if min is DEFAULT else min, HIGHEST if max is DEFAULT else max, exclude_max)


_makes("URI", "String[1]")(Uri.parse)
_makes(
    "URI",
    """Struct[{Optional[scheme] => String[1], Optional[userinfo] => String[1], Optional[host] => String[1],
        Optional[port] => Integer[0], Optional[path] => String[1], Optional[query] => String[1],
        Optional[fragment] => String[1], Optional[opaque] => String[1]}]""",
)(Uri)
