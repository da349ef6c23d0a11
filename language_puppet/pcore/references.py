"""Types whose instances are types, and the types that name classes and resources."""

from language_puppet.pcore.base import ANY, Assumed, DataType, Word
from language_puppet.pcore.scalars import EnumType, IntegerType
from language_puppet.pcore.unions import Wrapper
from language_puppet.values.model import ResourceReference, Sensitive, Symbol, Value
from language_puppet.values.text import capitalize_segments


class TypeType(Wrapper):
    name = "Type"

    def accepts(self, value: Value) -> bool:
        if type(value) is ResourceReference:
            value = ResourceType(value.type, value.title)
        return isinstance(value, DataType) and (self.inner is None or self.inner.covers(value))

    def iterated(self) -> DataType | None:
        is_finite = isinstance(self.inner, IntegerType) and self.inner.is_finite
        return self.inner if is_finite or isinstance(self.inner, EnumType) else None


class SensitiveType(Wrapper):
    """Its parameter is made general, so that a failed check tells nothing of the value."""

    name = "Sensitive"
    inner: DataType

    def __init__(self, inner: DataType | None = None) -> None:
        super().__init__(inner.generalized() if inner else ANY)

    def accepts(self, value: Value) -> bool:
        return type(value) is Sensitive and self.inner.accepts(value.unwrap())

    def arguments(self) -> tuple[Value, ...]:
        return () if self.inner == ANY else (self.inner,)


class RuntimeType(DataType):
    name = "Runtime"

    def __init__(self, *names: str) -> None:
        self.names = names

    def accepts(self, value: Value) -> bool:
        return type(value) is Symbol and self.names in ((), ("ruby", "Symbol"), ("ruby", "Object"))

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, RuntimeType) and self.names in ((), other.names)

    def arguments(self) -> tuple[Value, ...]:
        return (Word(self.names[0]), *self.names[1:]) if self.names else ()


class CatalogEntryType(DataType):
    """No value is an instance: `File['/a']` is itself the type."""

    name = "CatalogEntry"
    title: str | None = None

    def accepts(self, value: Value) -> bool:
        return False


class ClassType(CatalogEntryType):
    name = "Class"

    def __init__(self, title: str | None = None) -> None:
        self.title = title

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, ClassType) and self.title in (None, other.title)

    def arguments(self) -> tuple[Value, ...]:
        return () if self.title is None else (Word(self.title),)


class ResourceType(CatalogEntryType):
    def __init__(self, type_name: str = "", title: str | None = None) -> None:
        self.type_name = type_name if type_name[:1].isupper() else capitalize_segments(type_name)
        self.name = self.type_name or "Resource"
        self.title = title

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, ResourceType) or not self.type_name:
            return isinstance(other, ResourceType)
        return self.type_name.lower() == other.type_name.lower() and self.title in (None, other.title)

    def arguments(self) -> tuple[Value, ...]:
        return () if self.title is None else (self.title,)

    def identity(self) -> object:
        return self.type_name.lower(), self.title
