"""The statements that work on the catalog. They evaluate their parts here, and hand them to the rules."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from language_puppet.catalog.resource import Binding, RIdentifier
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.collectors import add_collection
from language_puppet.interpreter.declarations import Declarable, declarable, declare, set_defaults
from language_puppet.interpreter.monad import FAULTS, Do, InterpreterMonad, Step, Stepped, ask, do, failure, get
from language_puppet.interpreter.overrides import add_override
from language_puppet.interpreter.queries import comparison
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.relationships import add_relationship
from language_puppet.interpreter.resources import UNCHANGED, as_attribute, identifier, known_resource_type
from language_puppet.interpreter.staging import stage, stage_part, stages, start_of
from language_puppet.interpreter.state import (
    Bindings,
    InterpreterState,
    ResourceModifier,
    ResRefOverride,
    RSearchExpression,
    Setting,
)
from language_puppet.pcore.mismatch import described
from language_puppet.pcore.references import ClassType, ResourceType
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import DEFAULT, Hash, Value, flatten


def _action(node: ast.Node, source: Source) -> InterpreterMonad[Value]:
    return InterpreterMonad(stage(node, source))


def _settings(attributes: Sequence[ast.Attribute], source: Source) -> InterpreterMonad[list[Setting]]:
    staged = [(each, _bindings([each], source)) for each in attributes]

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        settings = []
        for attribute, evaluate in staged:
            bindings, state = evaluate(reader, state)
            settings += [Setting(name, binding, attribute.operator == "+>") for name, binding in bindings.items()]
        return settings, state

    return InterpreterMonad(step)


def _bindings(attributes: Sequence[ast.Attribute], source: Source) -> Step:
    names = [each.name for each in attributes]
    if "*" in names or len(set(names)) < len(names):
        return _joined(
            [_splatted(each, source) if each.name == "*" else _bindings([each], source) for each in attributes]
        )
    return _Attributes(attributes, source).step


class _Attributes:
    """With names that all differ. The bindings of literal values are made once for the source that runs them."""

    __slots__ = ("computed", "literals", "origin")

    def __init__(self, attributes: Sequence[ast.Attribute], source: Source) -> None:
        parts = [(each.name, *stage_part(each.value, source), start_of(each, source)) for each in attributes]
        self.computed = tuple([(name, evaluate, position) for name, evaluate, _, position in parts if evaluate])
        self.literals = {name: Binding(value, position) for name, _, value, position in parts}
        self.origin = ""

    def step(self, reader: InterpreterReader, state: InterpreterState) -> Stepped:
        origin = state.scope.container.source
        if origin != self.origin:
            self.literals, self.origin = _set_by(origin, self.literals), origin
        if not self.computed:
            return self.literals, state
        bindings = self.literals.copy()
        try:
            for name, evaluate, position in self.computed:
                value, state = evaluate(reader, state)
                bindings[name] = Binding(value if type(value) in UNCHANGED else as_attribute(value), position, origin)
        except FAULTS as fault:
            raise failure(fault, state) from None
        return bindings, state


def _set_by(origin: str, bindings: Bindings) -> dict[str, Binding]:
    return {name: Binding(each.value, each.position, origin) for name, each in bindings.items()}


def _splatted(attribute: ast.Attribute, source: Source) -> Step:
    evaluate, position = stage(attribute.value, source), start_of(attribute, source)

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        value, state = evaluate(reader, state)
        try:
            return bindings_from(value, position, state.scope.container.source), state
        except PuppetError as error:
            raise error.at(position if type(value) is Hash else start_of(attribute.value, source)) from None

    return step


def _joined(steps: Sequence[Step]) -> Step:
    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        bindings: dict[str, Binding] = {}
        for evaluate in steps:
            more, state = evaluate(reader, state)
            if not bindings.keys().isdisjoint(more):
                raise PuppetError(f"the attribute '{min(bindings.keys() & more)}' is set twice")
            bindings |= more
        return bindings, state

    return step


def bindings_from(attributes: Value, position: Position | None, origin: str) -> dict[str, Binding]:
    if type(attributes) is not Hash or not all(map(isinstance, attributes.entries, repeat(str))):
        raise PuppetError(f"attributes must come as a hash from names to values, but got {described(attributes)}")
    return {
        name: Binding(value if type(value) in UNCHANGED else as_attribute(value), position, origin)
        for name, value in attributes.entries.items()
    }


def _type_name(value: Value) -> str:
    if isinstance(value, ResourceType) and value.type_name and value.title is None:
        return value.type_name
    raise PuppetError(f"a resource type is needed here, but got {described(value)}")


def _titles(value: Value, position: Position) -> list[Value]:
    titles = flatten([value])
    for title in titles:
        if title is not DEFAULT and not (isinstance(title, str) and title):
            raise PuppetError(f"a title must be a string that is not empty, but got {described(title)}", position)
    return titles


def _computed_type(node: ast.Node, source: Source) -> Step:
    def resolve(reader: InterpreterReader, value: Value) -> Declarable:
        if not isinstance(node.target if isinstance(node, ast.Access) else node, ast.Name | ast.TypeName):
            raise PuppetError("to declare a resource whose type is computed, write Resource[$type] { ... }")
        return declarable(reader, "class" if value == ClassType() else _type_name(value))

    return _action(node, source).bind(lambda value: ask.map(lambda reader: resolve(reader, value))).step


class _Declaration:
    """A large manifest is mostly these, and an object takes a fraction of a closure's memory."""

    __slots__ = ("bodies", "form", "position", "type")

    def __init__(self, node: ast.ResourceDeclaration, source: Source) -> None:
        self.type: Any = node.type.value if isinstance(node.type, ast.Name) else _computed_type(node.type, source)
        self.form = node.form
        self.position = start_of(node, source)
        self.bodies = tuple(
            (*stage_part(body.title, source), _bindings(body.attributes, source), start_of(body, source))
            for body in node.bodies
        )

    def step(self, reader: InterpreterReader, state: InterpreterState) -> Stepped:
        """Every body is evaluated before anything is declared."""
        try:
            what = self.type
            if type(what) is str:
                what = self.type = declarable(reader, what)
            elif type(what) is not Declarable:
                what, state = what(reader, state)
            evaluated, references = [], []
            for title_step, title, attributes_step, place in self.bodies:
                if title_step:
                    title, state = title_step(reader, state)
                titles = [title] if type(title) is str and title else _titles(title, place)
                bindings, state = attributes_step(reader, state)
                evaluated.append((titles, bindings))
            if len(evaluated) > 1 or type(title) is not str:
                evaluated = _with_default_body(evaluated)
            for titles, bindings in evaluated:
                titles, state = declare(reader, state, what, titles, bindings, self.form, self.position)
                for title in titles:
                    references.append(ResourceType(what.name, title))
            return tuple(references), state
        except FAULTS as fault:
            raise failure(fault, state, self.position) from None


stages(ast.ResourceDeclaration)(lambda node, source: _Declaration(node, source).step)


def _with_default_body(bodies: list[tuple[list[Value], Any]]) -> list[tuple[list[Value], Any]]:
    """A body titled `default` fills the gaps of the others."""
    seen = {}
    for titles, bindings in bodies:
        for title in titles:
            if title in seen:
                raise PuppetError(f"the title '{title}' stands twice in this declaration")
            seen[title] = bindings
    if DEFAULT not in seen:
        return bodies
    return [([each for each in titles if each is not DEFAULT], seen[DEFAULT] | bindings) for titles, bindings in bodies]


@stages(ast.ResourceDefaults)
def _defaults(node: ast.ResourceDefaults, source: Source) -> Step:
    named, settings = _action(node.type, source), _settings(node.attributes, source)

    @do
    def run() -> Do[Value]:
        value = yield from named
        yield from set_defaults(_type_name(value), (yield from settings))
        return value

    return run().placed(start_of(node, source)).step


@stages(ast.ResourceOverride)
def _override(node: ast.ResourceOverride, source: Source) -> Step:
    named = _action(node.resources, source)
    settings = _settings(node.attributes, source)
    position = start_of(node, source)

    @do
    def run() -> Do[Value]:
        value, changes = (yield from named), tuple((yield from settings))
        for each in flatten([value]):
            if not isinstance(each, ResourceType) or each.title is None:
                raise PuppetError(f"only a resource can be overridden, but got {described(each)}")
            yield from add_override(
                ResRefOverride(identifier(each), changes, position, (yield from get).scope.container.source)
            )
        return value

    return run().placed(position).step


@stages(ast.Collector)
def _collector(node: ast.Collector, source: Source) -> Step:
    name, position = str(node.type[0]), start_of(node, source)
    settings = _settings(node.attributes, source)
    query = node.query and _query(node.query, source)

    @do
    def run() -> Do[Value]:
        if name.lower() == "class":
            raise PuppetError("classes cannot be collected")
        type_name = RIdentifier.of(known_resource_type((yield from ask), name).name, "").itype
        changes = tuple((yield from settings))
        search = (yield from query) if query else None
        here = (yield from get).scope.container
        return (
            yield from add_collection(
                ResourceModifier(type_name, search, node.exported, changes, position, here.source, here.number)
            )
        )

    return run().placed(position).step


def _query(node: ast.Node, source: Source) -> InterpreterMonad[RSearchExpression]:
    operation = ast.without_parentheses(node)
    is_logical = isinstance(operation, ast.Operation) and operation.operators[0] in ("and", "or")
    sides = [(_query if is_logical else _query_value)(each, source) for each in getattr(operation, "operands", ())]

    @do
    def run() -> Do[RSearchExpression]:
        if not isinstance(operation, ast.Operation) or not (is_logical or len(sides) == 2):
            raise PuppetError("a collector's query must compare an attribute with a value")
        search = yield from sides[0]
        for symbol, side in zip(operation.operators, sides[1:]):
            search = (RSearchExpression if is_logical else comparison)(symbol, search, (yield from side))
        return search

    return run()


def _query_value(node: ast.Node, source: Source) -> InterpreterMonad[Any]:
    node = ast.without_parentheses(node)

    def refuse(_: Value) -> Value:
        raise PuppetError("a collector's query can only hold strings, numbers, Booleans, variables and references")

    if isinstance(node, (ast.Literal, ast.Name, ast.Variable, ast.Interpolation)):
        return _action(node, source)
    return _action(node, source).map(as_attribute if isinstance(node, ast.Access) else refuse)


@stages(ast.Relationship)
def _relationship(node: ast.Relationship, source: Source) -> Step:
    first, *others = (_action(operand, source) for operand in node.operands)
    arrows = list(zip(node.operators, others, map(source.position, node.offsets)))

    @do
    def run() -> Do[Value]:
        left = yield from first
        for symbol, operand, position in arrows:
            left = yield from add_relationship(left, symbol, (yield from operand), position).placed(position)
        return left

    return run().step
