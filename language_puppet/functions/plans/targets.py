"""Functions on targets and results."""

from functools import partial
from typing import Any

from language_puppet.errors import PuppetError
from language_puppet.functions.iteration import call_each
from language_puppet.functions.plans.inventory import NoMatch, TargetInfo
from language_puppet.functions.plans.registry import monadic
from language_puppet.functions.plans.state import changed, get_plan, name_conflict, plan_of
from language_puppet.functions.plans.values import PlanFailure, Result, ResultSet, Target, plan_type
from language_puppet.functions.registry import CORE
from language_puppet.interpreter.monad import Do, InterpreterMonad, Stepped, action, do, modify
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.objects import ObjectType
from language_puppet.values.model import Hash, Value, flatten, is_true


@action
def find_targets(_: InterpreterReader, state: InterpreterState, spec: Value) -> Stepped:
    """The `TargetInfo` of each, once."""
    inventory = plan_of(state).inventory
    try:
        parts = [[part.name] if isinstance(part, Target) else inventory.names(part) for part in flatten([spec])]
    except NoMatch as error:
        raise PlanFailure.of(error.message, "bolt.inventory/wildcard-error") from None
    names = dict.fromkeys(name for part in parts for name in part)
    for name in names:
        if name not in inventory.targets:
            state = changed(state, name, lambda info: info)
    return [plan_of(state).inventory.targets[name] for name in names], state


monadic("get_targets", "TargetSpec")(lambda _, spec: find_targets(spec).map(lambda found: tuple(map(Target, found))))


@monadic("get_target", "TargetSpec")
@do
def _get_target(_: Call, spec: Value) -> Do[Target]:
    if len(found := (yield from find_targets(spec))) != 1:
        message = f"get_target() needs exactly one target, but got {len(found)}"
        raise PlanFailure.of(message, "bolt.inventory/validation-error")
    return Target(found[0])


def _current(field: str, _: Call, target: Target) -> InterpreterMonad[Value]:
    return find_targets(target).map(lambda found: getattr(found[0], field))


monadic("facts", "Target")(partial(_current, "facts"))
monadic("vars", "Target")(partial(_current, "vars"))
Target.METHODS.monadic("features", "Any")(partial(_current, "features"))


def add_data(target: Target, **data: Any) -> InterpreterMonad[Target]:
    return modify(changed, target.name, TargetInfo(**data).over).map(lambda _: target)


monadic("add_facts", "Target", "Hash")(lambda _, target, facts: add_data(target, facts=facts))
monadic("set_var", "Target", "String", "Data")(lambda _, target, key, value: add_data(target, vars=Hash({key: value})))


@monadic("set_feature", "Target", "String", "Boolean?")
@do
def _set_feature(_: Call, target: Target, feature: str, is_present: bool = True) -> Do[Target]:
    """A feature that comes from a group cannot be taken away."""
    inventory = (yield from get_plan).inventory

    def without(info: TargetInfo) -> TargetInfo:
        return inventory.completed(info._replace(features=tuple(each for each in info.features if each != feature)))

    yield from add_data(target, features=(feature,)) if is_present else modify(changed, target.name, without)
    return target


@monadic("new", "Type[Target]", "Variant[String[1], Hash]")
@do
def _new_target(_call: Call, _type: Value, given: Value) -> Do[Target]:
    """It takes the place of any target of that name, and stays in that one's groups."""
    data = given if type(given) is Hash else Hash({"uri": given})
    own = TargetInfo.of(Hash.of(("alias" if key == "target_alias" else key, item) for key, item in data.items()))
    if not own.name:
        raise PuppetError("a target needs a name or a uri")
    inventory = (yield from get_plan).inventory
    if own.name == "all" or own.name in inventory.groups:
        raise name_conflict(own.name)
    info = inventory.completed(own)
    yield from modify(changed, info.name, lambda _: info)
    return Target(info)


_pure = InterpreterMonad.pure
_RESULTS = "Array[Variant[Result, ApplyResult]]"
monadic("new", "Type[Result]", "Target", "Hash")(lambda _call, _type, target, value: _pure(Result(target, value)))
monadic("new", "Type[ResultSet]", _RESULTS)(lambda _call, _type, results: _pure(ResultSet(results)))


@monadic("new", "Any*", block="*?")
@action
def _new(reader: InterpreterReader, state: InterpreterState, call: Call, *arguments: Value) -> Stepped:
    wanted = arguments[0] if arguments else None
    is_ours = isinstance(wanted, ObjectType) and plan_type(wanted.name.lower()) is wanted
    if is_ours and not (len(arguments) == 2 and arguments[0].accepts(arguments[1])):
        raise PuppetError(f"{arguments[0].name}.new does not take these arguments")
    return CORE["new"].call(reader, state, call, arguments)


ResultSet.METHODS.pure("find", "Any", "String[1]")(ResultSet.find)


@ResultSet.METHODS.monadic("filter_set", "Any", block="1")
@do
def _filter_set(call: Call, results: ResultSet) -> Do[ResultSet]:
    verdicts = yield from call_each(call.block, zip(results))
    return ResultSet(each for each, verdict in zip(results, verdicts) if is_true(verdict))
