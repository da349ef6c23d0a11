"""Collectors and `realize`. They are only noted where they stand, and search the catalog in rounds afterwards."""

from language_puppet.catalog.resource import RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.interpreter.events import Collected, noted
from language_puppet.interpreter.exports import import_resources
from language_puppet.interpreter.monad import Do, Stepped, action, do, get
from language_puppet.interpreter.overrides import apply_override
from language_puppet.interpreter.queries import Index
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import as_bindings, defaults_for, find
from language_puppet.interpreter.state import (
    InterpreterState,
    ResourceModifier,
    ResRefOverride,
    Setting,
    declared,
    with_resource,
)
from language_puppet.values.model import Rich


class Collection(Rich):
    """The value of a collector, which only an arrow can use."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number

    def identity(self) -> object:
        return self.number


@action
def add_collection(_: InterpreterReader, state: InterpreterState, modifier: ResourceModifier) -> Stepped:
    modifiers = state.declarations.modifiers
    return Collection(len(modifiers)), declared(state, modifiers=modifiers.append(modifier))


def with_modifier(state: InterpreterState, number: int, modifier: ResourceModifier) -> InterpreterState:
    return declared(state, modifiers=state.declarations.modifiers.set(number, modifier))


@do
def evaluate_collections(index: Index) -> Do[bool]:
    """One round. Gives whether any collector found something new."""
    state, found = (yield from get), False
    if state.declarations.modifiers:
        index.catch_up(state)
    for number, modifier in enumerate(state.declarations.modifiers):
        if modifier.wanted is None:
            found |= yield from _collect(number, modifier, index).placed(modifier.position)
        elif modifier.wanted:
            found |= yield from _realize(number, modifier).placed(modifier.position)
    return found


def _made_real(state: InterpreterState, number: int) -> InterpreterState:
    resource = state.resources[number]
    return with_resource(state, number, resource._replace(virtual=False)) if resource.virtual else state


@action
def _collect(
    reader: InterpreterReader, state: InterpreterState, own: int, modifier: ResourceModifier, index: Index
) -> Stepped:
    """A collector finds real resources as well as virtual ones, and overrides each only once.

    The defaults of its own scope count among its overrides.
    """
    found = index.search(state, modifier)
    if modifier.exported:
        if reader.settings.values.get("storeconfigs") is False:
            return False, state
        found = [number for number in found if state.resources[number].exported]
    if modifier.exported and not modifier.has_imported:
        imported, state = import_resources(modifier).step(reader, state)
        state = with_modifier(state, own, modifier := modifier._replace(has_imported=True))
        if imported:
            found += imported
            index.catch_up(state)
    if not found:
        return False, state
    for number in found:
        state = _made_real(state, number)
    if reader.traces:
        state = noted(state, Collected(tuple(state.resources[number].rid for number in found), modifier.position))
    if modifier.settings:
        given = as_bindings(modifier.settings)
        defaults = defaults_for(state, modifier.scope, modifier.type_name)
        settings = (*modifier.settings, *(Setting(name, each) for name, each in defaults.items() if name not in given))
        index.forget(given | defaults)
        if modifier.source not in state.declarations.overriding:
            state = declared(state, overriding=state.declarations.overriding | {modifier.source})
        for number in found:
            override = ResRefOverride(state.resources[number].rid, settings, modifier.position, modifier.source)
            state = apply_override(state, reader, number, override, by_collector=True)
    return True, with_modifier(state, own, modifier._replace(collected=(*modifier.collected, *found)))


@action
def _realize(reader: InterpreterReader, state: InterpreterState, own: int, modifier: ResourceModifier) -> Stepped:
    missing = []
    for reference in modifier.wanted or ():
        if (number := find(reader, state, RIdentifier.parse(reference))) is None:
            missing.append(reference)
        else:
            state = _made_real(state, number)
            if reader.traces:
                state = noted(state, Collected((state.resources[number].rid,), modifier.position))
    return tuple(missing) != modifier.wanted, with_modifier(state, own, modifier._replace(wanted=tuple(missing)))


@do
def check_realized() -> Do[None]:
    for modifier in (yield from get).declarations.modifiers:
        if modifier.wanted:
            raise PuppetError(f"there is no {' or '.join(modifier.wanted)} to realize", modifier.position)
