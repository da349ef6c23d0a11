"""Changing the attributes of a resource that is declared elsewhere: `File['/a'] { ... }`, and collectors."""

from functools import partial

from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.interpreter.checks import check_attributes
from language_puppet.interpreter.classes import lineage
from language_puppet.interpreter.events import OverrideApplied, noted
from language_puppet.interpreter.monad import Do, answer, ask_and_get, do, get, modify, put
from language_puppet.interpreter.reader import InterpreterReader, objected
from language_puppet.interpreter.resources import as_bindings, default_tables, find, set_attributes
from language_puppet.interpreter.state import MAIN_STAGE, InterpreterState, ResRefOverride, Setting, declared
from language_puppet.values.comparison import identical
from language_puppet.values.model import Value, flatten, new_array


@do
def add_override(override: ResRefOverride) -> Do[None]:
    """Applies at once if the resource is there, and otherwise at the end of the compile."""
    reader, state = yield from ask_and_get
    as_bindings(override.settings)
    if (number := find(reader, state, override.rid)) is None:
        yield from put(declared(state, overrides=state.declarations.overrides.append(override)))
    else:
        yield from modify(apply_override, reader, number, override)


@do
def apply_late_overrides() -> Do[None]:
    """Here only the title finds a resource: an alias does not."""
    reader, state = yield from ask_and_get
    titled = [(state.numbers[each.rid], each) for each in state.declarations.overrides if _has_title(state, each.rid)]
    for number, override in sorted(titled, key=lambda pair: pair[0]):
        yield from modify(apply_override, reader, number, override).catch(partial(_after_earlier_faults, number))


@do
def _after_earlier_faults(number: int, fault: PuppetError) -> Do[None]:
    """Puppet overrides and checks one resource after another, so a fault in an earlier one is the one to report."""
    yield from check_attributes(number)
    raise fault


@do
def check_overridden() -> Do[None]:
    state = yield from get
    for override in state.declarations.overrides:
        if not _has_title(state, override.rid):
            raise PuppetError(f"there is no {override.rid} to override", override.position)


def _has_title(state: InterpreterState, rid: RIdentifier) -> bool:
    return rid in state.numbers and state.resources[state.numbers[rid]].rid == rid


def apply_override(
    state: InterpreterState,
    reader: InterpreterReader,
    number: int,
    override: ResRefOverride,
    by_collector: bool = False,
) -> InterpreterState:
    resource = state.resources[number]
    if number == MAIN_STAGE:
        raise PuppetError("Stage[main] cannot be overridden; use an arrow, or the other stage", override.position)
    if override.source != resource.source and not _outranks(reader, state, override.source, resource.source):
        message = (
            f"{resource.rid} can only be overridden where it is declared, in a subclass of that, or by a collector"
        )
        raise PuppetError(message, override.position)
    if resource.evaluated:
        state = objected(
            reader, state, f"{resource.rid} is already evaluated, so it is too late to override it", override.position
        )
    changes = {}
    for setting in override.settings:
        name, binding, appends = setting
        if name not in resource.bindings:
            changes[name] = binding
        elif not _is_default(state, resource, name, binding.value):
            _check_replaceable(reader, state, resource, setting)
            changes[name] = (
                binding._replace(value=new_array(flatten([resource.get(name), binding.value]))) if appends else binding
            )
    state = set_attributes(state, number, changes)
    for name, binding in changes.items() if reader.traces else ():
        replaced = resource.bindings.get(name)
        state = noted(
            state, OverrideApplied(resource.rid, name, binding.value, replaced, by_collector, binding.position)
        )
    return state


def _check_replaceable(
    reader: InterpreterReader, state: InterpreterState, resource: Resource, setting: Setting
) -> None:
    """A value gives way to a subclass or a collector; within one class, only if it came from a default."""
    current, source = resource.bindings[setting.name], setting.binding.source
    if _outranks(reader, state, source, current.source):
        return
    if source != current.source or not _is_default(state, resource, setting.name, current.value):
        where = f", at {current.position}" if current.position else ""
        message = (
            f"'{setting.name}' is already set on {resource.rid}{where}; only a subclass or a collector can change it"
        )
        raise PuppetError(message, setting.binding.position)


def _is_default(state: InterpreterState, resource: Resource, name: str, value: Value) -> bool:
    tables = default_tables(state, resource.scope, resource.rid.itype)
    return any(name in table and identical(table[name].value, value) for table in tables)


def _outranks(reader: InterpreterReader, state: InterpreterState, source: str, other: str) -> bool:
    """Code in which a collector has once overridden something outranks all other code from then on."""
    if source in state.declarations.overriding:
        return True
    definition = answer(reader.get_statement("class", source)) if source and " " not in source else None
    ancestors = [each.name for each in lineage(reader, definition)[1:]] if definition else []
    return other in ancestors or not state.declarations.overriding.isdisjoint(ancestors)
