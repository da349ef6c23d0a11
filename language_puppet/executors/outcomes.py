"""From what a program printed to the value of its result."""

import json
import posixpath
import re
from collections import Counter
from typing import Any
from urllib.parse import quote

from language_puppet.catalog.native import DEFAULT_SCHEDULES
from language_puppet.catalog.resource import RIdentifier
from language_puppet.functions.plans.executor import Job, failed
from language_puppet.values.model import EMPTY_HASH, Hash, Sensitive, from_python

NO_PUPPET = 127
_ADDED_BY_PUPPET = [  # to each catalog that `puppet apply` gets, and not to Bolt's
    RIdentifier("Filebucket", "puppet"),
    *[RIdentifier("Schedule", name) for name in DEFAULT_SCHEDULES],
]


class JobFault(Exception):
    """A job could not be done. The arguments are those of `failed`."""


def connect_fault(message: str, code: str = "CONNECT_ERROR") -> JobFault:
    return JobFault("puppetlabs.tasks/connect-error", message, code)


def file_fault(message: str, code: str = "WRITE_ERROR") -> JobFault:
    return JobFault("puppetlabs.tasks/task_file_error", message, code)


def outcome(job: Job, stdout: str = "", stderr: str = "", exit_code: int = 0) -> Hash:
    ended = f"ended with status {exit_code}" + (f": {stderr.strip()[-2000:]}" if stderr.strip() else "")
    if job.action in ("command", "script"):
        value = Hash({"stdout": stdout, "stderr": stderr, "merged_output": stdout + stderr, "exit_code": exit_code})
        error = failed(
            "puppetlabs.tasks/command-error", f"the {job.action} {ended}", "COMMAND_ERROR", exit_code=exit_code
        )
        return value.merged(error) if exit_code else value
    if job.action == "task":
        value = Hash({"_output": stdout}) if (answer := _json_hash(stdout)) is None else answer
        error = failed("puppetlabs.tasks/task-error", f"the task {ended}", "TASK_ERROR", exit_code=exit_code)
        return task_value(value.merged(error) if exit_code and value.get("_error") is None else value)
    if job.action in ("apply", "facts"):
        if exit_code == NO_PUPPET:
            where = "on its PATH or in /opt/puppetlabs/bin"
            return failed("bolt/apply-error", f"the target has no Puppet {where}; install it there first")
        if not (answer := _json_hash(stdout)):
            return failed("bolt/apply-error", f"the target's Puppet {ended}")
        return _applied(job, answer) if job.action == "apply" else answer["values"]
    if exit_code:
        code = "MV_ERROR" if job.action == "upload" else "WRITE_ERROR"
        return failed(*file_fault(f"the {job.action} {ended}", code).args)
    if job.action == "upload":
        return Hash({"_output": f"uploaded {job.object} to {job.parameters['destination']}"})
    if job.action == "download":
        return Hash({"path": download_path(job), "_output": f"downloaded {job.object} to {download_path(job)}"})
    return EMPTY_HASH


def download_path(job: Job) -> str:
    folder = re.sub(r"^\.", "%2E", quote(job.target.safe_name, safe=""))
    return f"{job.parameters['destination']}/{folder}/{posixpath.basename(posixpath.normpath(job.object))}"


def _json_hash(text: str) -> Any:
    try:
        data = json.loads(text, parse_constant=int)
        json.dumps(data, ensure_ascii=False).encode()  # refuses half a surrogate pair
        return from_python(data) if isinstance(data, dict) else None
    except ValueError, RecursionError:
        return None


def task_value(value: Hash) -> Hash:
    if "_sensitive" in value:
        value = value.merged(Hash({"_sensitive": Sensitive(value["_sensitive"])}))
    if "_error" not in value:
        return value
    if type(error := value["_error"]) is not Hash or not isinstance(error.get("msg"), str):
        message = "the task's '_error' is not a hash with a 'msg'"
        return value.merged(failed("bolt/invalid-task-error", message, original_error=error))
    about = {"kind": error.get("kind") or "bolt/error", "details": error.get("details") or EMPTY_HASH}
    return value.merged(Hash({"_error": error.merged(Hash(about))}))


def _applied(job: Job, report: Hash) -> Hash:
    """As in Bolt's summary, a resource that `noop` held back also counts as unchanged."""
    metrics = report["metrics"].get("resources", EMPTY_HASH).get("values", ())
    counts = Counter({name: count for name, _, count in metrics})
    changed, failures, skipped = counts["changed"], counts["failed"], counts["skipped"]
    added = sum(each not in job.compiled.catalog for each in _ADDED_BY_PUPPET) if job.compiled and metrics else 0
    unchanged = counts["total"] - added - changed - failures - skipped
    noop = counts["out_of_sync"] - changed - failures
    summary = f"changed: {changed}, failed: {failures}, unchanged: {unchanged} skipped: {skipped}, noop: {noop}"
    value = Hash({"report": report, "_output": summary})
    if report["status"] != "failed":
        return value
    errors = [f"{each['source']}: {each['message']}" for each in report["logs"] if each["level"] == "err"]
    kind = "bolt/resource-failure" if failures else "bolt/apply-error"
    return value.merged(failed(kind, "\n".join(errors) or "Puppet could not apply the catalog"))
