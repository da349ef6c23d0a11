"""Scalars are plain Python values and `undef` is None. Arrays are tuples, or vectors once they have grown large."""

from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any
lazy import base64

from pyrsistent import pvector

from language_puppet import limits
from language_puppet.errors import PuppetError
from language_puppet.record import Record
from language_puppet.regexp import Regexp
from language_puppet.values.table import as_dict, extended

type Value = Any
type Array = Any

VECTOR: Any = type(pvector())
ARRAY: Any = (tuple, VECTOR)
NUMBER = frozenset((int, float))
ATOMS: frozenset[type] = frozenset((str, int, float, bool, type(None)))
_OWN_KEYS = frozenset((str, int, type(None)))
_SHARED_ABOVE = 128


class Keyword(Enum):
    DEFAULT = "default"
    ABSENT = "absent"  # not a value: what a search gives when even `undef` would be an answer

    def __str__(self) -> str:
        return self.value

    __repr__ = __str__


DEFAULT: Value = Keyword.DEFAULT
ABSENT: Value = Keyword.ABSENT


class Rich:
    """A value that is more than JSON can hold. Two are equal when they are of one class and have one identity."""

    __slots__ = ()

    def identity(self) -> object:
        raise NotImplementedError

    def __eq__(self, other: Any) -> bool:
        return self is other or (type(self) is type(other) and self.identity() == other.identity())

    def __hash__(self) -> int:
        return hash(self.identity())

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return f"{type(self).__name__} value"


class PuppetType(Rich):
    """A data type, which is a value too."""

    __slots__ = ()

    def accepts(self, value: Value) -> bool:
        raise NotImplementedError

    def covers(self, other: Any) -> bool:
        """Whether every instance of `other` is one of this type."""
        raise NotImplementedError


class _Key:
    """Stands for a key that Python would confuse with another, such as `true` with `1`, or could not hash."""

    __slots__ = ("identity", "value")

    def __init__(self, value: Value) -> None:
        self.value = value
        if isinstance(value, ARRAY):
            self.identity: object = (tuple, *map(key_of, value))
        elif type(value) is Hash:
            self.identity = frozenset([(key, key_of(item)) for key, item in value.entries.items()])
        else:
            self.identity = (type(value), value)

    def __eq__(self, other: object) -> bool:
        return type(other) is _Key and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)


def key_of(value: Value) -> Any:
    """Equal for exactly those values that are one hash key in Puppet: case counts, and 1 is not 1.0."""
    return value if type(value) in _OWN_KEYS or isinstance(value, (Rich, str)) else _Key(value)


if TYPE_CHECKING:

    class _Table(Record, Mapping[Any, Any], frozen=True): ...

else:
    _Table = Record  # it cannot inherit from Mapping, and is registered as one


@Mapping.register
class Hash(_Table, frozen=True):
    """Puppet's Hash: ordered and read-only. The constructor takes over a dict with string or integer keys."""

    entries: Mapping[Any, Value]
    wraps_keys: bool = False

    @staticmethod
    def of(pairs: Iterable[Any]) -> Hash:
        entries = {key if type(key) is str else key_of(key): value for key, value in pairs}
        return Hash(entries, _Key in map(type, entries))

    def __getitem__(self, key: Value) -> Value:
        return self.entries[key_of(key)]

    def get(self, key: Value, default: Value = None) -> Value:
        return self.entries.get(key if type(key) is str else key_of(key), default)

    def __contains__(self, key: Value) -> bool:
        return key_of(key) in self.entries

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Value]:
        if not self.wraps_keys:
            return iter(self.entries)
        return (key.value if type(key) is _Key else key for key in self.entries)

    def keys(self) -> Any:
        return KeysView(self)

    def items(self) -> Any:
        return list(zip(self, self.entries.values())) if self.wraps_keys else self.entries.items()

    def values(self) -> Any:
        return self.entries.values()

    def merged(self, other: Hash) -> Hash:
        return Hash(extended(self.entries, as_dict(other.entries)), self.wraps_keys or other.wraps_keys)

    def without(self, keys: Iterable[Value]) -> Hash:
        dropped = set(map(key_of, keys))
        return Hash({key: value for key, value in self.entries.items() if key not in dropped}, self.wraps_keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and key_of(self) == key_of(
            other if type(other) is Hash else from_python(other)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(key_of(self))

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{key!r}: {value!r}" for key, value in self.items()) + "}"


class Sensitive(Rich):
    """A value that no text shows."""

    __slots__ = ("_value",)

    def __init__(self, value: Value) -> None:
        self._value = value

    def unwrap(self) -> Value:
        return self._value

    def identity(self) -> object:
        return key_of(self._value)

    def __str__(self) -> str:
        return "Sensitive [value redacted]"


class Binary(Rich):
    __slots__ = ("data",)

    def __init__(self, data: bytes) -> None:
        self.data = data

    def identity(self) -> object:
        return self.data

    def __str__(self) -> str:
        return base64.b64encode(self.data).decode()


class Symbol(Rich):
    """A Ruby symbol, from a function or from YAML's `:name`."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def identity(self) -> object:
        return self.name

    def __str__(self) -> str:
        return self.name


class ResourceReference(Record, Rich, frozen=True):
    """What `File['/a']` becomes as the value of an attribute or a parameter: it prints without quotes."""

    type: str
    title: str

    def identity(self) -> object:
        return self.type, self.title

    def __str__(self) -> str:
        return f"{self.type}[{self.title}]"

    __repr__ = __str__


class _EmptyArray(tuple[Value, ...]):
    __slots__ = ()


EMPTY_HASH = Hash({})


def new_array(items: Iterable[Value]) -> Array:
    """An array that is no other one, even if empty: Ruby code can change an array for all that hold it."""
    return tuple(items) or _EmptyArray()


def mapped_hash(change: Callable[[Value], Value], pairs: Iterable[Any]) -> Hash:
    """A new hash with `change` applied to its keys and values. It must leave a string or a Boolean as it is."""
    entries = {}
    wraps_keys = False
    for key, item in pairs:
        if type(key) is not str:
            key = key_of(change(key))
            wraps_keys = wraps_keys or type(key) is _Key
        entries[key] = item if type(item) is str or type(item) is bool else change(item)
    return Hash(entries, wraps_keys)


def holds_secret(value: Value) -> bool:
    value = getattr(value, "given", value)  # the attributes of an object, such as a Deferred
    if type(value) is Hash or isinstance(value, ARRAY):
        return any(map(holds_secret, value.items() if type(value) is Hash else value))
    return type(value) is Sensitive


def is_true(value: Value) -> bool:
    return value is not None and value is not False


def first_true(*values: Value) -> Value:
    """Ruby's `||`, to which '', 0 and [] are true."""
    for value in values:
        if value is not None and value is not False:
            break
    return value


def decode(data: bytes) -> str:
    """Text in which bytes that are not UTF-8 survive."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def concatenated(left: Array, right: Array) -> Array:
    size = len(left) + len(right)
    if size > limits.MAX_ELEMENTS:
        raise limits.exceeded("elements in an array", limits.MAX_ELEMENTS)
    if size <= _SHARED_ABOVE:
        return (*left, *right)
    return (left if type(left) is VECTOR else pvector(left)).extend(right)


def flatten(values: Iterable[Value]) -> list[Value]:
    flat: list[Value] = []
    for value in values:
        if isinstance(value, ARRAY):
            flat += flatten(value)
            if len(flat) > limits.MAX_ELEMENTS:
                raise limits.exceeded("elements in an array", limits.MAX_ELEMENTS)
        else:
            flat.append(value)
    return flat


def distinct(values: Iterable[Value]) -> tuple[Value, ...]:
    firsts: dict[Any, Value] = {}
    for value in values:
        firsts.setdefault(value if type(value) is str else key_of(value), value)
    return tuple(firsts.values())


def from_python(data: Any) -> Value:
    """A value made of dicts, lists and scalars, as Puppet's."""
    if type(data) in ATOMS:
        return data
    if isinstance(data, Mapping):
        return mapped_hash(from_python, data.items())
    if isinstance(data, (list, tuple, VECTOR)):
        return tuple([from_python(item) for item in data])
    if isinstance(data, (Rich, Keyword, str, Regexp)):
        return data
    raise PuppetError(f"a Python {type(data).__name__} is not a value that Puppet has")
