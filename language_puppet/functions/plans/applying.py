"""Apply blocks: a catalog is compiled here for each target, and the target's own Puppet applies it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import Binding
from language_puppet.errors import unsupported
from language_puppet.functions.plans.actions import perform, request
from language_puppet.functions.plans.executor import Job, Project, failed, secrets_in
from language_puppet.functions.plans.inventory import TargetInfo
from language_puppet.functions.plans.registry import monadic
from language_puppet.functions.plans.state import PlanState, get_plan, say, with_plan
from language_puppet.functions.plans.targets import add_data
from language_puppet.functions.plans.values import TARGET_SPEC, PlanValue, ResultSet
from language_puppet.interpreter.monad import Do, InterpreterMonad, Run, Step, ask, do, get, put
from language_puppet.interpreter.phases import compile_catalog, set_up_top_scope
from language_puppet.interpreter.reader import Call, InterpreterReader, Lazy
from language_puppet.interpreter.scopes import RESERVED
from language_puppet.interpreter.staging import lazy_body, stage_list, stages, start_of
from language_puppet.interpreter.state import InterpreterState, LogEntry
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import parse_type
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Sensitive, Value, flatten
from language_puppet.values.table import as_dict, extended

_OPTIONS = parse_type("Array[Hash[String, Any], 0, 1]")
_MOUNTS = {"modules": "files", "scripts": "scripts"}


@stages(ast.Apply)
def _apply_block(node: ast.Apply, source: Source) -> Step:
    for each in node.body:
        if isinstance(each, ast.NodeDefinition):
            raise unsupported("a node definition in an apply block", start_of(each, source))
    arguments: InterpreterMonad[list[Value]] = InterpreterMonad(stage_list(node.arguments, source))
    body = lazy_body(node.body, source)
    return arguments.bind(lambda values: _apply(body, *values)).placed(start_of(node, source)).step


@do
def _apply(body: Lazy, spec: Value = None, *more: Value) -> Do[ResultSet]:
    asserted("the first argument of apply", TARGET_SPEC, spec)
    asserted("the rest of the arguments of apply", _OPTIONS, more)
    asked = yield from request("apply", spec, more, "_noop _required_modules")
    reader = yield from ask
    plan = yield from get_plan
    variables = as_dict((yield from get).scope.locals)
    runs = {}
    for target in asked.targets:
        runs[target.name] = run = _compile(reader, plan, target, variables, body)
        for entry in run.logs:
            yield from say(entry._replace(message=f"{target.safe_name}: {entry.message}"))
    plugins = _plugins(plan.project, asked.options.get("_required_modules"))

    def prepare(job: Job) -> Job | Hash:
        result = runs[job.target.name].result
        if error := result.swap().value_or(None):
            if error.kind in ("unsupported", "internal"):
                raise error
            return failed("bolt/apply-error", f"the catalog does not compile: {error}")
        compiled = result.unwrap()
        values = [each.value for resource in compiled.catalog.values() for each in resource.bindings.values()]
        for value in _plan_values(tuple(values)):
            raise unsupported(f"a {value.type.name} as an attribute in an apply block (give its name or its data)")
        files = {**plugins, **dict(_sources(reader, values))}
        return job._replace(compiled=compiled, files=files, secrets=job.secrets.union(secrets_in(tuple(values))))

    return (yield from perform(asked, Job("apply", "catalog"), prepare))


def _compile(
    reader: InterpreterReader, plan: PlanState, target: TargetInfo, variables: Mapping[str, Binding], body: Lazy
) -> Run[Compiled]:
    """A fact wins over a variable of the plan, and that over one of the target."""
    name, facts = target.safe_name, target.facts.merged(Hash({"bolt": True}))
    hostname, _, domain = name.partition(".")
    trusted = {"authenticated": "local", "certname": name, "hostname": hostname, "domain": domain or None}
    trusted_facts = Hash({**trusted, "extensions": EMPTY_HASH, "external": EMPTY_HASH})
    node = plan.apply_reader.node._replace(name=name, facts=facts, trusted=trusted_facts)
    given = {key: Binding(value) for key, value in target.vars.items()} | dict(variables)
    hidden = [key for key in given if key in facts or key in RESERVED]

    @do
    def catalog() -> Do[Compiled]:
        yield from set_up_top_scope()
        state = with_plan((yield from get), plan)
        visible = extended(state.scope.variables, {key: each for key, each in given.items() if key not in hidden})
        warnings = [LogEntry("warning", f"the variable ${key} is hidden by a fact of that name") for key in hidden]
        state = state._replace(logs=state.logs.extend(warnings))
        yield from put(state._replace(scope=state.scope._replace(variables=visible)))
        yield from InterpreterMonad(body.step)
        compiled = yield from compile_catalog("node")
        compiled.to_data()  # a value that JSON cannot hold is this target's failure
        return compiled

    return catalog().run(plan.apply_reader._replace(node=node, now=reader.plan_executor.now()), InterpreterState())


def _plan_values(value: Value) -> Iterator[PlanValue]:
    """The target's Puppet does not know their types."""
    if isinstance(value, PlanValue):
        yield value
    elif type(value) is Sensitive:
        yield from _plan_values(value.unwrap())
    elif type(value) is Hash or isinstance(value, ARRAY):
        for item in value.items() if type(value) is Hash else value:
            yield from _plan_values(item)


def _plugins(project: Project, wanted: Value) -> dict[str, str]:
    """As an agent does, a target gets the types, providers, facts and functions of each module, or of those wanted."""
    return {
        f"modules/{name}/{folder}": f"{root}/{folder}"
        for name, root in project.modules.items()
        if wanted is None or name in flatten([wanted])
        for folder in ("lib", "facts.d", "functions", "types")
        if project.files.entries(f"{root}/{folder}")
    }


def _sources(reader: InterpreterReader, values: Sequence[Value]) -> Iterator[tuple[str, str]]:
    """The modules' files that a catalog names."""
    for value in flatten(values):
        if isinstance(value, str) and (found := re.fullmatch(r"puppet:///(modules|scripts)/(\w+)(/.*?)??/*", value)):
            mount, module, rest = found.groups("")
            root, path = reader.module_path(module), _MOUNTS[mount] + unquote(rest)
            if root and ".." not in path.split("/") and reader.files.exists(f"{root}/{path}"):
                yield f"modules/{module}/{path}", f"{root}/{path}"


@monadic("apply_prep", "TargetSpec", "Hash[String, Any]?")
@do
def _apply_prep(_: Call, spec: Value, options: Hash = EMPTY_HASH) -> Do[ResultSet]:
    """It gathers facts, and installs nothing. Here an empty list of modules stands for all."""
    asked = yield from request("apply_prep", spec, [options], "_required_modules")
    plugins = _plugins((yield from get_plan).project, options.get("_required_modules") or None)
    results = yield from perform(asked, Job("facts", "", files=plugins))
    for each in results.ok_set:
        facts = each.value.merged(Hash({"clientcert": each.target.safe_name}))
        yield from add_data(each.target, facts=facts, features=("puppet-agent",))
    return results
