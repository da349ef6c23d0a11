"""Object types, their instances, and sets of types."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore.base import Assumed, DataType, Style, Word, written
from language_puppet.pcore.scalars import parameters_cover
from language_puppet.pcore.unions import Named
from language_puppet.values.comparison import identical, matches
from language_puppet.values.model import ABSENT, DEFAULT, EMPTY_HASH, Hash, Rich, Value, key_of


class Member(NamedTuple):
    """An attribute, a function or a type parameter. `value` is the default, or ABSENT."""

    type: DataType
    kind: str | None = None
    value: Value = ABSENT
    is_final: bool = False
    overrides: bool = False


class ObjectDefinition(NamedTuple):
    name: str | None = None
    parent: DataType | None = None
    type_parameters: dict[str, Member] = {}  # noqa: RUF012
    attributes: dict[str, Member] = {}  # noqa: RUF012
    functions: dict[str, Member] = {}  # noqa: RUF012
    equality: tuple[str, ...] | None = None
    as_written: Hash = EMPTY_HASH


class ObjectType(Named):
    implementation: Callable[[str], Any] | None = None  # gives the function behind a computed member

    def __init__(self, name: str | None = None, define: Callable[[], ObjectDefinition] | None = None) -> None:
        self.name = name or "Object"
        self.definition = ObjectDefinition()
        self._define = define

    def _take(self, definition: ObjectDefinition) -> None:
        self.definition = definition
        if self.name == "Object":
            self.name = definition.name or "Object"
        ancestor = self.parent
        while ancestor and ancestor is not self:
            ancestor = ancestor.parent
        if ancestor:
            self.definition = ObjectDefinition()
            raise PuppetError(f"the type {self.name} inherits from itself")

    @property
    def parent(self) -> ObjectType | None:
        parent = self.definition.parent and self.definition.parent.resolved()
        return parent if isinstance(parent, ObjectType) else None

    def members(self, group: str) -> dict[str, Member]:
        """The type parameters, attributes or functions, inherited ones first."""
        own: dict[str, Member] = getattr(self.definition, group)
        return self.parent.members(group) | own if self.parent else own

    @property
    def initializers(self) -> dict[str, Member]:
        """The attributes that `new` takes."""
        return {
            name: each for name, each in self.members("attributes").items() if each.kind not in ("constant", "derived")
        }

    @property
    def compared(self) -> list[str]:
        own = self.definition.equality
        if own is None:
            own = tuple(name for name, each in self.definition.attributes.items() if each.kind != "constant")
        return [*(self.parent.compared if self.parent else ()), *own]

    def accepts(self, value: Value) -> bool:
        return isinstance(value, ObjectValue) and self.covers(value.type)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if isinstance(other, ObjectExtension):
            other = other.base
        if not isinstance(other, ObjectType):
            return False
        return self in (OBJECT, other) or (other.parent is not None and self.covers(other.parent))

    def identity(self) -> object:
        return self.definition.as_written if self.name == "Object" else self.name

    def text(self, style: Style) -> str:
        if not style.expanded:
            return str(style.type_set.name_for(self) if style.type_set else self.name)
        is_named = self.name != "Object" and not (style.type_set and self in style.type_set.types.values())
        named = Hash({Word("name"): self.name} if is_named else {}).merged(self.definition.as_written)
        return f"Object[{written(named, style._replace(expanded=False))}]"


OBJECT = ObjectType()


class ObjectExtension(DataType):
    """An object type with values for its type parameters, such as `Error['kind']`."""

    def __init__(self, base: ObjectType, parameters: Hash) -> None:
        self.base = base
        self.name = base.name
        self.parameters = parameters

    def accepts(self, value: Value) -> bool:
        return self.base.accepts(value) and all(
            name in value.attributes and matches(value.attributes[name], wanted)
            for name, wanted in self.parameters.items()
        )

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        if not isinstance(other, ObjectExtension):
            return False
        return self.base.covers(other.base) and parameters_cover(self.parameters, other.parameters)

    def arguments(self) -> tuple[Value, ...]:
        names = self.base.members("type_parameters")
        values = [self.parameters.get(name, DEFAULT) for name in names]
        while values and values[-1] is DEFAULT:
            values.pop()
        return (self.parameters,) if len(names) > 2 else tuple(values)

    def identity(self) -> object:
        return self.base, self.parameters

    def generalized(self) -> DataType:
        return self.base


class ObjectValue(Rich):
    """An instance of an object type, such as a Deferred or an Error."""

    __slots__ = ("attributes", "type")

    def __init__(self, type: ObjectType, given: dict[str, Value]) -> None:
        self.type = type
        members = type.members("attributes").items()
        self.attributes = {
            name: given.get(name, None if each.value is ABSENT else each.value)
            for name, each in members
            if each.kind != "derived"
        }

    @property
    def given(self) -> Hash:
        """The attributes that differ from their defaults."""
        pairs = ((name, self.attributes[name], each.value) for name, each in self.type.initializers.items())
        return Hash({name: value for name, value, default in pairs if not identical(value, default)})

    def member(self, name: str) -> Value:
        """What `$object.name` gives, or ABSENT where that is an ordinary function call."""
        if name in self.attributes:
            return self.attributes[name]
        if self.type.name == "Error" and name == "message":
            return self.attributes["msg"]
        if name in self.type.members("attributes") | self.type.members("functions"):
            raise unsupported(f"the computed member '{name}' of {self.type.name}")
        return ABSENT

    def method(self, name: str) -> Any:
        """The function behind `$object.name(...)`, if there is one."""
        is_computed = name not in self.attributes and name in self.type.members("attributes") | self.type.members(
            "functions"
        )
        return self.type.implementation(name) if self.type.implementation and is_computed else None

    def elements(self) -> Sequence[Value] | None:
        """What iterating over it gives, if that can be done."""
        return None

    def identity(self) -> object:
        return self.type, *(key_of(self.attributes.get(name)) for name in self.type.compared)

    def __str__(self) -> str:
        return f"{self.type.name}({written(self.given)})"


class TypeSet(Named):
    def __init__(self, name: str, define: Callable[[], Hash] | None = None) -> None:
        self.name = name
        self.types: dict[str, Named] = {}
        self.references: dict[str, TypeSet] = {}
        self.as_written = EMPTY_HASH
        self._define = define

    def _take(self, definition: Hash) -> None:
        self.as_written = definition

    def find(self, name: str) -> DataType | None:
        first, _, rest = name.lower().partition("::")
        found: Any = {key.lower(): each for key, each in (self.types | self.references).items()}.get(first)
        if isinstance(found, TypeSet) and rest:
            return found.find(rest)
        return None if rest else found

    def name_for(self, member: DataType) -> str:
        for prefix, each in (("", self), *((f"{alias}::", other) for alias, other in self.references.items())):
            for name, candidate in each.types.items():
                if candidate is member:
                    return prefix + name
        return member.name

    def accepts(self, value: Value) -> bool:
        return isinstance(value, TypeSet)

    def covers_single(self, other: DataType, assumed: Assumed) -> bool:
        return isinstance(other, TypeSet) and self.name in ("DefaultTypeSet", other.name)

    def identity(self) -> object:
        return self.name

    def text(self, style: Style) -> str:
        return f"TypeSet[{written(self.as_written, style._replace(type_set=self))}]"
