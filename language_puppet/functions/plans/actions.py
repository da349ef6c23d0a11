"""The functions that do something on targets."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.plans.executor import Job, Started, concealed, failed, secrets_in
from language_puppet.functions.plans.files import existing_file
from language_puppet.functions.plans.inventory import TargetInfo
from language_puppet.functions.plans.registry import monadic
from language_puppet.functions.plans.settings import project_settings
from language_puppet.functions.plans.state import get_plan
from language_puppet.functions.plans.targets import find_targets
from language_puppet.functions.plans.tasks import find_task, is_data
from language_puppet.functions.plans.values import ApplyResult, PlanFailure, Result, ResultSet, Target
from language_puppet.interpreter.monad import Do, InterpreterMonad, ask, do
from language_puppet.interpreter.reader import Call
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import parse_type
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Value

_OPTIONS = {
    name: parse_type(f"Optional[{text}]")
    for names, text in {
        "_catch_errors _noop": "Boolean",
        "_run_as _description description": "String",
        "_env_vars": r"Hash[Pattern[/\A[A-Za-z_]\w*\z/], Any]",
        "arguments": "Array",
        "wait_time retry_interval": "Variant[Integer[0], Float[0.0]]",
        "_required_modules": "Variant[String, Array[String]]",
    }.items()
    for name in names.split()
}


class Request(NamedTuple):
    """A call of `function`, with the options that the plan gave it."""

    function: str
    targets: Sequence[TargetInfo]
    options: Hash


@do
def request(function: str, spec: Value, more: Sequence[Value], own_options: str = "") -> Do[Request]:
    """`more` has a description, a hash of options, both or neither."""
    options = next((each for each in more if type(each) is Hash), EMPTY_HASH)
    known = ["_catch_errors", "_run_as", "_description", *own_options.split()]
    for name, value in options.items():
        if name not in known:
            raise unsupported(f"{function}() with the option '{name}'")
        asserted(f"the option '{name}'", _OPTIONS[name], value)
    described = Hash.of(("_description", each) for each in more if isinstance(each, str))
    return Request(function, (yield from find_targets(spec)), options.merged(described))


@do
def perform(asked: Request, job: Job, prepare: Callable[[Job], Job | Hash] = lambda job: job) -> Do[ResultSet]:
    """Does `job` on each target. `prepare` fits it to the target, or gives the value of its failure there."""
    executor = (yield from ask).plan_executor
    plan = yield from get_plan
    options = asked.options
    environment = options.get("_env_vars") or EMPTY_HASH
    targets = list(map(Target, asked.targets))
    if not is_data(job.parameters) or not is_data(environment):
        raise PuppetError(f"{asked.function}() can only send plain data; for a Target, send its name")
    secrets = plan.secrets.union(secrets_in((job.parameters, environment)))
    run_as = options.get("_run_as", plan.run_as)
    job = job._replace(run_as=run_as, noop=bool(options.get("_noop")), environment=environment, secrets=secrets)
    prepared = [prepare(job._replace(target=info, is_quiet=plan.is_quiet)) for info in asked.targets]
    jobs = [each for each in prepared if isinstance(each, Job)]
    if jobs and not plan.is_quiet:
        executor.report(Started(concealed(options.get("_description") or job.label, secrets), jobs))
    values = iter(executor.perform(jobs, plan.project) if jobs else ())
    kind = ApplyResult if job.action == "apply" else Result
    action, subject = _reported(job, options)
    results = ResultSet(
        kind(target, next(values) if isinstance(each, Job) else concealed(each, secrets), action, subject)
        for target, each in zip(targets, prepared)
    )
    if not results.ok and not options.get("_catch_errors"):
        failures = results.error_set.results
        first = f"{failures[0].target}: {failures[0].value['_error']['msg']}"
        raise PlanFailure.of(
            f"{job.label} failed on {len(failures)} of {results.count} targets; {first}",
            "bolt/apply-failure" if job.action == "apply" else "bolt/run-failure",
            Hash({"action": asked.function, "object": concealed(job.object, secrets) or None, "result_set": results}),
        )
    return results


def _reported(job: Job, options: Hash) -> tuple[str, str | None]:
    """The `action` and the `object` of a job's results."""
    match job.action:
        case "script" | "upload":
            return job.action, concealed(next(iter(job.files.values())), job.secrets)
        case "wait":
            return "wait_until_available", concealed(options.get("_description"), job.secrets) or "wait until available"
        case "facts":
            return "task", "apply_helpers::custom_facts"
        case "apply":
            return "apply", None
    return job.action, concealed(job.object, job.secrets)


def _action(name: str, *parameters: str) -> Callable[[Any], Any]:
    """These functions end with targets, and then a description or options or both."""

    def add(body: Any) -> Any:
        for more in (("Hash[String[1], Any]?",), ("Optional[String]", "Hash[String[1], Any]?")):
            monadic(name, *parameters, "TargetSpec", *more)(do(body))
        return body

    return add


@_action("run_command", "String[1]")
def _run_command(_: Call, command: str, spec: Value, *more: Value) -> Do[ResultSet]:
    return (yield from perform((yield from request("run_command", spec, more, "_env_vars")), Job("command", command)))


@_action("run_script", "String[1]")
def _run_script(_: Call, script: str, spec: Value, *more: Value) -> Do[ResultSet]:
    asked = yield from request("run_script", spec, more, "_env_vars arguments")
    path = yield from existing_file(script)
    arguments = asked.options.get("arguments") or ()
    if any(secrets_in(arguments)):
        raise PuppetError("a script's arguments show in the process list; pass a Sensitive value in '_env_vars'")
    if any(type(each) is Hash or isinstance(each, ARRAY) for each in arguments):
        raise unsupported("an array or a hash as one argument of a script")
    project, name = (yield from get_plan).project, posixpath.basename(path)
    if project.files.entries(path) is not None:
        raise PuppetError(f"the script '{script}' is a folder")
    future = (project_settings(project.files, project.directory) or EMPTY_HASH).get("future") or EMPTY_HASH
    job = Job("script", script, parameters=Hash({"arguments": arguments}), files={name: path}, program=name)
    return (yield from perform(asked, job._replace(uses_interpreters=future.get("script_interpreter", False))))


@_action("run_task", "String[1]")
def _run_task(_: Call, name: str, spec: Value, *more: Value) -> Do[ResultSet]:
    given = next((each for each in more if type(each) is Hash), EMPTY_HASH)
    own = given.without(key for key in given if key.startswith("_"))
    asked = yield from request("run_task", spec, [given.without(own), *more], "_noop")
    if not asked.targets:
        return ResultSet(())
    task = find_task((yield from get_plan).project, name.lower().removeprefix("::"))
    if asked.options.get("_noop") and not task.metadata.get("supports_noop"):
        raise PuppetError(f"the task {name} cannot run with _noop: its metadata lacks 'supports_noop'")
    unfit = failed("bolt/no-implementation", f"the target has the features for no implementation of {name}")
    job = Job("task", task.name, parameters=task.checked((yield from ask), own))
    return (yield from perform(asked, job, lambda job: task.prepared(job) or unfit))


@_action("upload_file", "String[1]", "String[1]")
def _upload_file(_: Call, source: str, destination: str, spec: Value, *more: Value) -> Do[ResultSet]:
    asked = yield from request("upload_file", spec, more)
    path = yield from existing_file(source)
    files = {posixpath.basename(path): path}
    return (
        yield from perform(asked, Job("upload", source, parameters=Hash({"destination": destination}), files=files))
    )


@_action("download_file", "String[1]", "String[1]")
def _download_file(_: Call, source: str, destination: str, spec: Value, *more: Value) -> Do[ResultSet]:
    if not (destination := destination.strip()) or destination.startswith("/") or ".." in destination.split("/"):
        message = "download_file() needs a destination inside the project's downloads folder, without '..'"
        raise PlanFailure.of(message, "bolt/validation-error")
    folder = posixpath.normpath(f"{(yield from get_plan).project.directory}/downloads/{destination}")
    job = Job("download", source, parameters=Hash({"destination": folder}))
    return (yield from perform((yield from request("download_file", spec, more)), job))


@monadic("wait_until_available", "TargetSpec", "Hash[String[1], Any]?")
def _wait_until_available(_: Call, spec: Value, options: Hash = EMPTY_HASH) -> InterpreterMonad[ResultSet]:
    usual = {"wait_time": 120, "retry_interval": 1}
    times = Hash({name: seconds if options.get(name) is None else options[name] for name, seconds in usual.items()})
    asked = request(
        "wait_until_available", spec, [options, options.get("description")], "description " + " ".join(usual)
    )
    return asked.bind(lambda each: perform(each, Job("wait", "", parameters=times)))
