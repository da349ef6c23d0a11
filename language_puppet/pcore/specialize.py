"""`Type[arguments]`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore import scalars
from language_puppet.pcore.base import ANY, UNDEF, UNIT, DataType, Size
from language_puppet.pcore.collections import (
    ArrayType,
    CallableType,
    CollectionType,
    HashType,
    StructMember,
    StructType,
    TupleType,
)
from language_puppet.pcore.inference import IterableType, IteratorType
from language_puppet.pcore.mismatch import asserted, described
from language_puppet.pcore.objects import ObjectExtension, ObjectType, TypeSet
from language_puppet.pcore.references import RuntimeType, SensitiveType, TypeType
from language_puppet.pcore.scalars import EnumType, IntegerType, PatternType, RegexpType, StringType
from language_puppet.pcore.unions import NotUndefType, OptionalType, VariantType, variant
from language_puppet.regexp import Regexp
from language_puppet.values.model import ARRAY, DEFAULT, Hash, Value, flatten
from language_puppet.values.uri import PARTS, Uri
from language_puppet.values.versions import VersionRange
lazy from language_puppet.pcore.conversion import InitType, new
lazy from language_puppet.pcore.object_definitions import anonymous_object

Keys = Sequence[Value]


class _Misfit(Exception):
    """The arguments are not what the type takes."""


def _checked(keys: Keys, kinds: Any, low: int = 1, high: float = math.inf) -> Keys:
    if not low <= len(keys) <= high or not all(isinstance(key, kinds) for key in keys):
        raise _Misfit
    return keys


def _ends(keys: Keys, convert: Callable[[Value], Any]) -> tuple[Any, Any]:
    _checked(keys, object, 1, 2)
    low, high = (*keys, DEFAULT)[:2]
    return -math.inf if low is DEFAULT else convert(low), math.inf if high is DEFAULT else convert(high)


def _integer(key: Value) -> int:
    if type(key) is not int:
        raise _Misfit
    return key


def _float(key: Value) -> float:
    return key if type(key) is float else float(_integer(key))


def _size(keys: Keys) -> Size | None:
    if not keys:
        return None
    limits = keys[0] if len(keys) == 1 and isinstance(keys[0], IntegerType) else IntegerType(*_ends(keys, _integer))
    return Size(max(limits.low, 0), max(limits.high, 0))


def split_size(keys: Keys) -> tuple[Keys, Keys]:
    """The keys before a least and a greatest size, and those."""
    count = len(keys)
    while count > max(len(keys) - 2, 0) and (type(keys[count - 1]) is int or keys[count - 1] is DEFAULT):
        count -= 1
    return keys[:count], keys[count:]


def _array(keys: Keys) -> DataType:
    if keys and isinstance(keys[0], DataType):
        return ArrayType(keys[0], _size(keys[1:]))
    return ArrayType(ANY, _size(_checked(keys, object, 2, 2)))


def _hash(keys: Keys) -> DataType:
    if len(keys) == 2 and not isinstance(keys[0], DataType):
        return HashType(size=_size(_checked(keys, int)))
    key, value = _checked(keys[:2], DataType, 2)
    return HashType(key, value, _size(keys[2:]))


def _tuple(keys: Keys) -> DataType:
    types, bounds = split_size(keys)
    return TupleType(_checked(types, DataType), _size(bounds))


def _struct(keys: Keys) -> DataType:
    members = {}
    for key, value in _checked(keys, Hash, 1, 1)[0].items():
        _checked([value], DataType)
        if isinstance(key, str) and key:
            members[key] = StructMember(value, value.covers(UNDEF))
        else:
            named = key.inner if isinstance(key, (OptionalType, NotUndefType)) else key
            if not isinstance(named, scalars.TextType) or len(named.known) != 1:
                raise _Misfit
            members[named.known[0]] = StructMember(value, isinstance(key, OptionalType))
    return StructType(members)


def _is_callable(key: Value) -> bool:
    key = key.resolved() if isinstance(key, DataType) else key
    if isinstance(key, (VariantType, OptionalType)):
        return all(map(_is_callable, key.arguments() or [None]))
    return isinstance(key, CallableType)


def _callable(keys: Keys) -> DataType:
    returns, block = ANY, None
    if isinstance(keys[0], ARRAY):
        _checked(keys, object, 1, 2)
        keys, returns = keys[0], keys[-1]
    if keys and _is_callable(keys[-1]):
        *keys, block = keys
    types, bounds = split_size(keys)
    if not all(isinstance(each, DataType) for each in (*types, returns)):
        raise unsupported("a value in the place of a type, among the parameters of a Callable,")
    size = _size(bounds)
    return CallableType(TupleType(types or ([UNIT] if size and size.high else []), size), block, returns)


def _enum(keys: Keys) -> DataType:
    has_flag = bool(keys) and type(keys[-1]) is bool
    return EnumType(_checked(keys[: len(keys) - has_flag], str), has_flag and keys[-1])


def _regexps(keys: Keys) -> list[Regexp]:
    given = flatten(key.arguments() if isinstance(key, DataType) else key for key in keys)
    return [Regexp(each) if isinstance(each, str) else each for each in given]


def _time(kind: type[scalars.TimespanType], keys: Keys) -> DataType:
    return kind(*_ends([DEFAULT if key is None else key for key in keys], lambda key: new(kind(), [key]).nanoseconds))


def _uri(keys: Keys) -> DataType:
    (key,) = _checked(keys, str | Hash, 1, 1)
    if isinstance(key, str):
        return scalars.UriType.of(Uri.parse(key))
    for name, part in key.items():
        if name not in PARTS or not isinstance(part, DataType | None | (int if name == "port" else str | Regexp)):
            raise _Misfit
    return scalars.UriType(key)


def _inner(keys: Keys) -> Any:
    return _checked(keys, DataType, 1, 1)[0]


def _inner_or_text(keys: Keys) -> Any:
    return _inner([StringType(value=key) if isinstance(key, str) else key for key in keys])


def _init(keys: Keys) -> DataType:
    return InitType(_inner(keys[:1]), tuple(keys[1:]))


def _object(base: ObjectType, keys: Keys) -> DataType:
    if base.name == "Object":
        return anonymous_object(*_checked(keys, Hash, 1, 1))
    parameters = base.members("type_parameters")
    by_name = (
        len(keys) == 1 and type(keys[0]) is Hash and not any(each.type.accepts(keys[0]) for each in parameters.values())
    )
    given = {name: key for name, key in (keys[0].items() if by_name else zip(parameters, keys)) if key is not DEFAULT}
    if not given or not given.keys() <= parameters.keys():
        raise PuppetError(f"{base.name} takes {' or '.join(parameters) or 'no parameters'} in its brackets")
    for name, key in given.items():
        asserted(f"the parameter '{name}' of {base.name}", parameters[name].type, key)
    return ObjectExtension(base, Hash(given))


_SIZES = "a least and a greatest size"
_RULES: dict[str, tuple[str, Callable[[Keys], DataType]]] = {
    "Array": (f"a type, then {_SIZES}", _array),
    "Boolean": ("true or false", lambda keys: scalars.BooleanType(*_checked(keys, bool, 1, 1))),
    "Callable": (f"types, then {_SIZES}", _callable),
    "Collection": (_SIZES, lambda keys: CollectionType(_size(_checked(keys, object)))),
    "Enum": ("strings", _enum),
    "Float": ("one or two numbers", lambda keys: scalars.FloatType(*_ends(keys, _float))),
    "Hash": (f"two types, then {_SIZES}", _hash),
    "Init": ("a type, then arguments for its new()", _init),
    "Integer": ("one or two integers", lambda keys: IntegerType(*_ends(keys, _integer))),
    "Iterable": ("one type", lambda keys: IterableType(_inner(keys))),
    "Iterator": ("one type", lambda keys: IteratorType(_inner(keys))),
    "NotUndef": ("one type or string", lambda keys: NotUndefType(_inner_or_text(keys))),
    "Optional": ("one type or string", lambda keys: OptionalType(_inner_or_text(keys))),
    "Pattern": (
        "regular expressions",
        lambda keys: PatternType(_regexps(_checked(keys, str | Regexp | PatternType | RegexpType))),
    ),
    "Regexp": ("one regular expression", lambda keys: RegexpType(*_regexps(_checked(keys, str | Regexp, 1, 1)))),
    "Runtime": ("two strings", lambda keys: RuntimeType(*_checked(keys, str, 2, 2))),
    "SemVer": (
        "ranges of versions",
        lambda keys: scalars.SemVerType(
            VersionRange.parse(key) if isinstance(key, str) else key for key in _checked(keys, str | VersionRange)
        ),
    ),
    "Sensitive": ("one type", lambda keys: SensitiveType(_inner(keys))),
    "String": (_SIZES, lambda keys: StringType(_size(_checked(keys, object)))),
    "Struct": ("one hash from names to types", _struct),
    "Timespan": ("one or two bounds", lambda keys: _time(scalars.TimespanType, keys)),
    "Timestamp": ("one or two bounds", lambda keys: _time(scalars.TimestampType, keys)),
    "Tuple": (f"types, then {_SIZES}", _tuple),
    "Type": ("one type", lambda keys: TypeType(_inner(keys))),
    "URI": ("a URI, or a hash of its parts", _uri),
    "Variant": ("types", lambda keys: variant(_checked(keys, DataType))),
}


def specialize(base: DataType, keys: Keys) -> DataType:
    try:
        if isinstance(base, ObjectType):
            wanted = "one hash"
            return _object(base, flatten(keys))
        if isinstance(base, TypeSet):
            raise unsupported("a TypeSet outside a 'type' definition")
        if base.name not in _RULES:
            raise PuppetError(f"the type {base.name} takes no parameters")
        wanted, build = _RULES[base.name]
        return build(keys if base.name in ("Callable", "Struct", "Init") else flatten(keys))
    except _Misfit:
        raise PuppetError(f"{base.name}[] takes {wanted}, but got {', '.join(map(described, keys))}") from None
