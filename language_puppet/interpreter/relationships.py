"""Chaining arrows, which become `before` and `notify` at the end of the compile, and the links that result."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any

from language_puppet.catalog.compiled import EdgeMap
from language_puppet.catalog.native import RELATIONSHIPS
from language_puppet.catalog.resource import Binding, LinkInformation, LinkType, RIdentifier
from language_puppet.errors import Position, PuppetError, did_you_mean, unsupported
from language_puppet.interpreter.collectors import Collection, with_modifier
from language_puppet.interpreter.events import RelationshipAdded, noted
from language_puppet.interpreter.monad import Do, ask_and_get, do, modify, put
from language_puppet.interpreter.reader import InterpreterReader, type_from_text
from language_puppet.interpreter.resources import find, identifier, set_attributes
from language_puppet.interpreter.state import Arrow, InterpreterState, declared
from language_puppet.pcore.mismatch import described
from language_puppet.pcore.references import CatalogEntryType, ResourceType, TypeType
from language_puppet.values.model import ARRAY, ResourceReference, Sensitive, Value, distinct, flatten
from language_puppet.values.text import ruby_text


@do
def add_relationship(left: Value, operator: str, right: Value, position: Position) -> Do[Value]:
    """The value is the right side, so that arrows chain; where that is empty, the left side stands in."""
    reader, state = yield from ask_and_get
    operands = _operands(reader, left), _operands(reader, right)
    lefts, rights = tuple(map(_end, operands[0])), tuple(map(_end, operands[1]))
    ends = (rights, lefts) if operator[0] == "<" else (lefts, rights)
    arrow = Arrow(*ends, "notify" if "~" in operator else "before", position)
    yield from put(declared(state, arrows=state.declarations.arrows.append(arrow)))
    if len(rights) == 1 and isinstance(rights[0], int):
        yield from modify(with_modifier, rights[0], state.declarations.modifiers[rights[0]]._replace(if_empty=lefts))
    return operands[1] or operands[0]


def _operands(reader: InterpreterReader, side: Value) -> tuple[Value, ...]:
    if not isinstance(side, ARRAY):
        return (_operand(reader, side),)
    operands = [_operand(reader, each) for each in flatten(side)]
    return distinct(operands) if len(operands) > 1 else tuple(operands)


def _operand(reader: InterpreterReader, value: Value) -> Value:
    if isinstance(value, str):
        value = type_from_text(reader, value)
    elif type(value) is ResourceReference:
        value = ResourceType(value.type, value.title)
    if not isinstance(value.inner if isinstance(value, TypeType) else value, (CatalogEntryType, Collection)):
        raise PuppetError(f"an arrow joins resources, references and collectors, but got {described(value)}")
    return value


def _end(operand: Value) -> RIdentifier | int:
    if isinstance(operand, Collection):
        return operand.number
    return identifier(operand.inner if isinstance(operand, TypeType) else operand)  # type: ignore[arg-type]


def _members(state: InterpreterState, end: RIdentifier | int, is_source: bool) -> Sequence[RIdentifier]:
    if not isinstance(end, int):
        return (end,)
    modifier = state.declarations.modifiers[end]
    if modifier.collected or not is_source:
        return [state.resources[number].rid for number in modifier.collected]
    if len(modifier.if_empty) > 1 and any(isinstance(each, int) for each in modifier.if_empty):
        raise PuppetError("an empty collector in a chain cannot pass on an array that holds another collector")
    return [member for each in modifier.if_empty for member in _members(state, each, True)]


@do
def apply_arrows() -> Do[None]:
    """Resources that were given one array, by one body or one default, all gain what an arrow adds to it."""
    reader, state = yield from ask_and_get
    places: dict[tuple[int, str, str], Position] = {}
    events = []
    grown: dict[Any, list[Value]] = {}
    ends = ((arrow, *pair) for arrow in state.declarations.arrows for pair in product(arrow.sources, arrow.targets))
    for arrow, source, target in ends:
        sources, targets = _members(state, source, True), _members(state, target, False)
        if sources and targets:
            numbers = [_existing(reader, state, rid, arrow.position) for rid in (*sources, *targets)]
            references = list(map(str, targets))
            for number in numbers[: len(sources)]:
                value = state.resources[number].get(arrow.attribute)
                start = list(value) if isinstance(value, ARRAY) else [] if value is None else [value]
                grown.setdefault(_array_identity(state, number, arrow.attribute), start).extend(references)
                places |= {(number, arrow.attribute, reference): arrow.position for reference in references}
            if reader.traces:
                events += [
                    RelationshipAdded(*pair, arrow.attribute, arrow.position) for pair in product(sources, targets)
                ]
    resources = list(state.resources) if grown else []
    for attribute in ("before", "notify"):
        holders = {number for number, each in enumerate(resources) if attribute in each.bindings}
        for number in sorted(holders | {key[0] for key in grown if type(key) is tuple and key[1] == attribute}):
            resource = resources[number]
            if values := grown.get(_array_identity(state, number, attribute)):
                old = resource.bindings.get(attribute) or Binding(None)
                origin = (
                    old.source if isinstance(old.value, ARRAY) else resource.source
                )  # a new array is the resource's own
                state = set_attributes(state, number, {attribute: Binding(tuple(values), old.position, origin)})
    state = declared(state, arrow_places=places)
    yield from put(noted(state, *events) if events else state)


def _array_identity(state: InterpreterState, number: int, attribute: str) -> Any:
    binding = state.resources[number].bindings.get(attribute)
    if binding and isinstance(binding.value, ARRAY):
        return id(binding.value)
    return number, attribute


def _existing(reader: InterpreterReader, state: InterpreterState, rid: RIdentifier, position: Position | None) -> int:
    number = find(reader, state, rid)
    if number is None:
        titles = [each.rid.iname for each in state.resources if each.rid.itype == rid.itype]
        raise PuppetError(
            f"this relationship needs {rid}, which is not declared{did_you_mean(rid.iname, titles)}", position
        )
    return number


def links(reader: InterpreterReader, state: InterpreterState) -> EdgeMap:
    """Checks that every reference names a resource. One to a resource that stayed virtual passes, and makes no link."""
    edges: dict[RIdentifier, list[LinkInformation]] = defaultdict(list)
    kinds = {name: (LinkType(name), name in ("before", "notify")) for name in RELATIONSHIPS}
    resources, places = list(state.resources), state.declarations.arrow_places
    found: dict[str, int] = {}
    for number, resource in enumerate(resources):
        bindings = resource.bindings
        if resource.virtual or bindings.keys().isdisjoint(RELATIONSHIPS):
            continue
        for name in filter(kinds.__contains__, bindings):
            binding = bindings[name]
            (kind, comes_first), value = kinds[name], binding.value
            for each in flatten(value) if isinstance(value, ARRAY) else (value,):
                if each is None:
                    continue
                if type(value) is Sensitive:
                    raise unsupported(f"a Sensitive value for '{name}'").at(binding.position or resource.position)
                reference = str(each) if type(each) is ResourceReference else ruby_text(each)
                position = places.get((number, name, reference)) or binding.position or resource.position
                if reference not in found:
                    try:
                        found[reference] = _existing(reader, state, RIdentifier.parse(reference), position)
                    except PuppetError as error:
                        raise error.about(f"'{name}' of {resource.rid}").at(position) from None
                if not (other := resources[found[reference]]).virtual:
                    first, second = (resource.rid, other.rid) if comes_first else (other.rid, resource.rid)
                    edges[first].append(LinkInformation(first, second, kind, position))
    return {rid: tuple(each) for rid, each in edges.items()}
