"""The syntax tree. Every node is immutable, and ends with the offsets of its first and past its last character."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol


class Node(Protocol):
    """Any of the classes below. As a union of them, it would take a type checker hours."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...

    def __getitem__(self, place: int, /) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...


Body = tuple[Node, ...]


class Literal(NamedTuple):
    """A string, number, Boolean or `undef` (None)."""

    value: str | int | float | bool | None
    start: int
    end: int


class Default(NamedTuple):
    """The keyword `default`."""

    start: int
    end: int


class Name(NamedTuple):
    """A bare word."""

    value: str
    start: int
    end: int


class TypeName(NamedTuple):
    """A capitalised name: a data type or a resource type."""

    value: str
    start: int
    end: int


class RegexpLiteral(NamedTuple):
    source: str
    start: int
    end: int


class Variable(NamedTuple):
    name: str
    start: int
    end: int


class Interpolation(NamedTuple):
    """A string whose parts are turned into text and joined."""

    parts: tuple[Node, ...]
    start: int
    end: int


class Heredoc(NamedTuple):
    syntax: str
    text: Node
    start: int
    end: int


class ArrayLiteral(NamedTuple):
    elements: tuple[Node, ...]
    start: int
    end: int


class Pair(NamedTuple):
    """`key => value`, in a hash or a selector."""

    key: Node
    value: Node
    start: int
    end: int


class HashLiteral(NamedTuple):
    entries: tuple[Pair, ...]
    start: int
    end: int


class Parenthesized(NamedTuple):
    operand: Node
    start: int
    end: int


class Not(NamedTuple):
    operand: Node
    start: int
    end: int


class Negation(NamedTuple):
    operand: Node
    start: int
    end: int


class Splat(NamedTuple):
    """`*$array`."""

    operand: Node
    start: int
    end: int


class Operation(NamedTuple):
    """A run of binary operators of one precedence, applied from the left. `offsets` says where each stands."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]
    offsets: tuple[int, ...]
    start: int
    end: int


class Relationship(NamedTuple):
    """A run of chaining arrows."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]
    offsets: tuple[int, ...]
    start: int
    end: int


class Assignment(NamedTuple):
    target: Node
    value: Node
    operator_offset: int
    start: int
    end: int


class Access(NamedTuple):
    """`target[keys]`."""

    target: Node
    keys: tuple[Node, ...]
    start: int
    end: int


class Parameter(NamedTuple):
    type: Node | None
    captures_rest: bool
    name: str
    default: Node | None
    start: int
    end: int


class Lambda(NamedTuple):
    parameters: tuple[Parameter, ...]
    return_type: Node | None
    body: Body
    start: int
    end: int


class Call(NamedTuple):
    """`name(arguments)`, or `Type(arguments)` to make a value."""

    callee: Node
    arguments: tuple[Node, ...]
    block: Lambda | None
    start: int
    end: int


class MethodCall(NamedTuple):
    """`receiver.name(arguments)`."""

    receiver: Node
    name: str
    arguments: tuple[Node, ...]
    block: Lambda | None
    dot_offset: int
    start: int
    end: int


class Branch(NamedTuple):
    test: Node
    body: Body
    start: int
    end: int


class If(NamedTuple):
    """An `if` and its `elsif`s, as a flat list."""

    branches: tuple[Branch, ...]
    otherwise: Body
    start: int
    end: int


class Unless(NamedTuple):
    test: Node
    body: Body
    otherwise: Body
    start: int
    end: int


class CaseOption(NamedTuple):
    patterns: tuple[Node, ...]
    body: Body
    start: int
    end: int


class Case(NamedTuple):
    test: Node
    options: tuple[CaseOption, ...]
    start: int
    end: int


class Selector(NamedTuple):
    test: Node
    entries: tuple[Pair, ...]
    start: int
    end: int


class Attribute(NamedTuple):
    """`name => value` or `name +> value`. The name `*` takes a hash of attributes."""

    name: str
    operator: str
    value: Node
    start: int
    end: int


class ResourceBody(NamedTuple):
    title: Node
    attributes: tuple[Attribute, ...]
    start: int
    end: int


class ResourceDeclaration(NamedTuple):
    """`form` is '', '@' (virtual) or '@@' (exported)."""

    form: str
    type: Node
    bodies: tuple[ResourceBody, ...]
    start: int
    end: int


class ResourceDefaults(NamedTuple):
    type: Node
    attributes: tuple[Attribute, ...]
    start: int
    end: int


class ResourceOverride(NamedTuple):
    resources: Node
    attributes: tuple[Attribute, ...]
    start: int
    end: int


class Collector(NamedTuple):
    type: Node
    exported: bool
    query: Node | None
    attributes: tuple[Attribute, ...]
    start: int
    end: int


class ClassDefinition(NamedTuple):
    """The name is as written: inside another class, it lacks that class's name."""

    name: str
    parameters: tuple[Parameter, ...]
    parent: str | None
    body: Body
    start: int
    end: int


class DefinedType(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    body: Body
    start: int
    end: int


class NodeDefinition(NamedTuple):
    names: tuple[Node, ...]
    parent: Node | None
    body: Body
    start: int
    end: int


class FunctionDefinition(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    return_type: Node | None
    body: Body
    start: int
    end: int


class PlanDefinition(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    body: Body
    start: int
    end: int


class Apply(NamedTuple):
    """`apply(targets, options) { body }`, in a plan."""

    arguments: tuple[Node, ...]
    body: Body
    start: int
    end: int


class TypeAlias(NamedTuple):
    name: str
    type: Node
    start: int
    end: int


class RenderText(NamedTuple):
    """Literal text in a template."""

    text: str
    start: int
    end: int


class RenderExpression(NamedTuple):
    """`<%= ... %>`."""

    body: Body
    start: int
    end: int


class Template(NamedTuple):
    """A whole EPP template. `parameters` is None when it declares none."""

    parameters: tuple[Parameter, ...] | None
    body: Body
    start: int
    end: int


class Manifest(NamedTuple):
    """A whole `.pp` file."""

    body: Body
    start: int
    end: int


NODE_CLASSES: frozenset[Any] = frozenset(each for each in globals().values() if hasattr(each, "_fields"))


def children(node: Node) -> Iterator[Node]:
    field: Any
    for field in node:
        if type(field) is tuple:
            yield from [item for item in field if type(item) in NODE_CLASSES]
        elif type(field) in NODE_CLASSES:
            yield field


def walk(*roots: Node) -> Iterator[Node]:
    """The roots and all that is inside them, level by level."""
    nodes = list(roots)
    for node in nodes:
        yield node
        nodes += children(node)


def without_parentheses(node: Node) -> Node:
    while isinstance(node, Parenthesized):
        node = node.operand
    return node


def _same_node(left: Any, right: Any) -> bool:
    return type(left) is type(right) and tuple.__eq__(left, right) and type(left[0]) is type(right[0])


# As plain tuples, `Name('a')` would equal `Literal('a')`, and `1` would equal `true`.
for _node_class in NODE_CLASSES:
    _node_class.__eq__ = _same_node
    _node_class.__ne__ = lambda left, right: not _same_node(left, right)
