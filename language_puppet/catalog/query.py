"""Typed queries on a store, and their form in PuppetDB's own language."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NewType

FactField = NewType("FactField", tuple[str, ...])
NodeField = NewType("NodeField", tuple[str, ...])
ResourceField = NewType("ResourceField", tuple[str, ...])

FName, FValue, FCertname = (FactField((name,)) for name in ("name", "value", "certname"))
NName = NodeField(("certname",))
RTag, RCertname, RType, RTitle, RExported, RFile, RLine = (
    ResourceField((name,)) for name in ("tag", "certname", "type", "title", "exported", "file", "line")
)


def NFact(name: str) -> NodeField:
    return NodeField(("fact", name))


def RParameter(name: str) -> ResourceField:
    return ResourceField(("parameter", name))


class Query[Field: (FactField, NodeField, ResourceField)]:
    def to_data(self) -> list[Any]:
        """A condition in PuppetDB's AST."""
        raise NotImplementedError


@dataclass(frozen=True)
class _Comparison[Field: (FactField, NodeField, ResourceField)](Query[Field]):
    operator: ClassVar[str]
    field: Field
    value: Any

    def to_data(self) -> list[Any]:
        if self.field[0] == "parameter" and self.operator != "=":  # only the dotted form has the other operators
            return [self.operator, f"parameters.{self.field[1]}", self.value]
        return [self.operator, self.field[0] if len(self.field) == 1 else list(self.field), self.value]


class QEqual[Field: (FactField, NodeField, ResourceField)](_Comparison[Field]):
    operator = "="


class QG[Field: (FactField, NodeField, ResourceField)](_Comparison[Field]):
    operator = ">"


class QL[Field: (FactField, NodeField, ResourceField)](_Comparison[Field]):
    operator = "<"


class QGE[Field: (FactField, NodeField, ResourceField)](_Comparison[Field]):
    operator = ">="


class QLE[Field: (FactField, NodeField, ResourceField)](_Comparison[Field]):
    operator = "<="


class QMatch[Field: (FactField, NodeField, ResourceField)](_Comparison[Field]):
    """The value is a regular expression."""

    operator = "~"


@dataclass(frozen=True)
class QAnd[Field: (FactField, NodeField, ResourceField)](Query[Field]):
    queries: Sequence[Query[Field]]

    def to_data(self) -> list[Any]:
        return ["and", *(each.to_data() for each in self.queries)] if self.queries else ["null?", "certname", False]


@dataclass(frozen=True)
class QOr[Field: (FactField, NodeField, ResourceField)](Query[Field]):
    queries: Sequence[Query[Field]]

    def to_data(self) -> list[Any]:
        return ["or", *(each.to_data() for each in self.queries)] if self.queries else ["null?", "certname", True]


@dataclass(frozen=True)
class QNot[Field: (FactField, NodeField, ResourceField)](Query[Field]):
    query: Query[Field]

    def to_data(self) -> list[Any]:
        return ["not", self.query.to_data()]


QEmpty: Query[Any] = QAnd(())  # everything matches it
