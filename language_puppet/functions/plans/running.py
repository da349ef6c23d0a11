"""Calling a plan, from another or from outside."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from language_puppet.catalog.resource import Binding
from language_puppet.errors import Frame, PuppetError, did_you_mean
from language_puppet.functions.plans.actions import request
from language_puppet.functions.plans.bundled import refuse_bundled
from language_puppet.functions.plans.control import catching
from language_puppet.functions.plans.executor import concealed, secrets_in
from language_puppet.functions.plans.registry import monadic
from language_puppet.functions.plans.state import PlanState, get_plan, update_plan, with_plan
from language_puppet.functions.plans.targets import find_targets
from language_puppet.functions.plans.values import PLAN_RESULT, TARGET_SPEC, PlanFailure
from language_puppet.interpreter.closures import Code, in_scope
from language_puppet.interpreter.monad import Do, InterpreterMonad, Return, Stepped, answer, ask, do, modify
from language_puppet.interpreter.phases import set_up_top_scope
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.state import TOP_SCOPE, InterpreterState, declared
from language_puppet.pcore.base import ANY, DataType
from language_puppet.pcore.mismatch import described
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import EMPTY_HASH, Hash, Sensitive, Value, from_python

PLAN = "plan "  # before a name, among the reader's functions: the plan of that name


class Typed(str):
    """A parameter from a command line. It is read as JSON if that gives a value of the parameter's type."""


class Plan:
    def __init__(self, node: ast.PlanDefinition, source: Source) -> None:
        # Like a template, a plan takes its arguments by name.
        self.code = Code(
            f"the plan {node.name}", ast.Template(node.parameters, node.body, node.start, node.end), source
        )
        self.parameters = {each.name: each for each in self.code.parameters}

    def type_of(self, name: str) -> InterpreterMonad[DataType]:
        step = self.parameters[name].type if name in self.parameters else None
        return InterpreterMonad(step) if step else InterpreterMonad.pure(ANY)

    @do
    def takes_targets(self, name: str) -> Do[bool]:
        return "TargetSpec" in str((yield from self.type_of(name)))

    @do
    def with_targets(self, given: Hash, targets: Value) -> Do[Hash]:
        """Beside $nodes, only a $targets of the type TargetSpec counts."""
        names = [name for name in ("nodes", "targets") if name in self.parameters]
        if len(names) == 2 and not (yield from self.takes_targets("targets")):
            names.pop()
        if len(names) != 1:
            raise PuppetError(f"to be given targets, {self.code.name} needs either a parameter $targets or $nodes")
        if names[0] in given:
            raise PuppetError(f"{self.code.name} is given its ${names[0]} twice")
        return given.merged(Hash({names[0]: targets}))

    def run(self, reader: InterpreterReader, state: InterpreterState, given: Hash) -> Stepped:
        """Its value is what it returns, and never that of its last statement."""
        bound = {}
        for name, value in given.items():
            if name not in self.parameters:
                raise PuppetError(f"{self.code.name} has no parameter '{name}'{did_you_mean(name, self.parameters)}")
            if value is not None or not self.parameters[name].default:
                bound[name] = Binding(value)
        try:
            return None, in_scope(reader, state, TOP_SCOPE, partial(self.code.run, bound=bound))[1]
        except Return as jump:
            return jump.value, jump.state


@do
def _find_plan(name: str) -> Do[Plan]:
    reader = yield from ask
    name = name.lower().removeprefix("::")
    if plan := answer(reader.external_functions(PLAN + name)):
        return plan  # type: ignore[return-value]
    project, module = (yield from get_plan).project, name.partition("::")[0]
    if module not in project.modules or not project.files.entries(f"{project.modules[module]}/plans"):
        refuse_bundled("module", module)
    hint = did_you_mean(name, reader.known_names("plan", name))
    if not hint and module not in project.modules:
        hint = f"; '{module}' is neither a module on the module path nor the 'name' in bolt-project.yaml"
    raise PlanFailure.of(f"unknown plan '{name}'{hint}", "bolt/unknown-plan")


@do
def _call_plan(call: Call, plan: Plan, given: Hash) -> Do[Value]:
    for name, value in given.items():
        if (yield from plan.takes_targets(name)) and TARGET_SPEC.accepts(value):
            yield from find_targets(value)  # from now on they are in the group 'all'
    running: InterpreterMonad[Value] = InterpreterMonad(lambda reader, state: plan.run(reader, state, given))
    value = yield from running.placed(call.position, lambda: [Frame(plan.code.name, call.position)])
    if not PLAN_RESULT.accepts(value):
        message = f"{plan.code.name} returned {described(value)}, which is not data, a target, a result or an error"
        raise PlanFailure.of(message, "bolt/invalid-plan-result")
    return value


@do
def _run_plan(call: Call, name: str, targets: Value, given: Hash) -> Do[Value]:
    own = given.without(key for key in given if key.startswith("_"))
    before = (yield from get_plan).run_as
    options = (yield from request("run_plan", (), [given.without(own)])).options
    plan = yield from _find_plan(name)
    running = _call_plan(call, plan, own if targets is None else (yield from plan.with_targets(own, targets)))
    yield from update_plan(run_as=options.get("_run_as") or before)
    value = yield from (catching(running) if options.get("_catch_errors") else running)
    yield from update_plan(run_as=before)
    return value


monadic("run_plan", "String", "Hash[String, Any]?")(
    lambda call, name, given=EMPTY_HASH: _run_plan(call, name, None, given)
)
monadic("run_plan", "String", "TargetSpec", "Hash[String, Any]?")(
    lambda call, name, targets, given=EMPTY_HASH: _run_plan(call, name, targets, given)
)


def _readings(value: Value) -> Sequence[Value]:
    if type(value) is not Typed:
        return [value]
    try:
        return [from_python(json.loads(value, parse_constant=int)), str(value)]
    except ValueError:
        return [str(value)]


def _fitted(expected: DataType, value: Value) -> Value:
    """From outside, a plain value may stand for a Sensitive one. If it does not fit, no error may show it."""
    readings, may_be_secret = _readings(value), "Sensitive" in str(expected)
    wrapped = [Sensitive(each) for each in readings if may_be_secret and type(each) is not Sensitive]
    return next(filter(expected.accepts, [*readings, *wrapped]), [*wrapped, *readings][0])


def _without_a_node(state: InterpreterState) -> InterpreterState:
    """A plan has no $facts, $trusted or $settings, nor the other variables of a compile."""
    scope = state.scope._replace(variables={"module_name": state.scope.variables["module_name"]})
    return declared(state._replace(scope=scope), class_scopes={})


@do
def start_plan(plan_state: PlanState, name: str, parameters: Any, targets: Any) -> Do[Value]:
    yield from set_up_top_scope()
    yield from modify(_without_a_node)
    yield from modify(with_plan, plan_state)
    plan, given = (yield from _find_plan(name)), {}
    for key, value in from_python(parameters).items():
        given[key] = _fitted((yield from plan.type_of(key)), value)
    yield from update_plan(secrets=frozenset(secrets_in(Hash(given))))
    arguments = Hash(given) if targets is None else (yield from plan.with_targets(Hash(given), from_python(targets)))
    return (yield from _call_plan(Call(), plan, arguments).catch(_without_secrets))


@do
def _without_secrets(error: PuppetError) -> Do[Value]:
    secrets = (yield from get_plan).secrets
    shown = type(error)(concealed(error.message, secrets), *error.args[1:])
    if isinstance(error, PlanFailure) and isinstance(shown, PlanFailure):
        shown.data = concealed(error.data, secrets)
    raise shown
