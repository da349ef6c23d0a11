"""Values that the core types refuse on the agent. Messages quote them through `Agent.shown`, which hides secrets."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from language_puppet.analysis.graph.agent import Agent, first, given, items, texts
from language_puppet.analysis.graph.autorequires import link_target
from language_puppet.catalog.native import DEFAULT_SCHEDULES
from language_puppet.catalog.resource import Resource
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.model import Hash, Sensitive, Value, flatten, is_true
from language_puppet.values.text import ruby_text
from language_puppet.values.times import TimeData

Refusals = Iterator[tuple[str, str]]  # an attribute, and what is wrong


class Rule(NamedTuple):
    wanted: str
    accepts: Callable[[Value, Agent], object]


def _each(rule: Rule) -> Rule:
    return Rule(rule.wanted, lambda value, agent: all(rule.accepts(item, agent) for item in items(value)))


def _first(rule: Rule) -> Rule:
    return Rule(rule.wanted, lambda value, agent: rule.accepts(first(value), agent))


def _matching(wanted: str, pattern: str) -> Rule:
    """Any value will do whose text matches. As in Ruby, ^ and $ are the ends of a line."""
    return Rule(wanted, lambda value, _: re.search(pattern, ruby_text(value), re.MULTILINE | re.ASCII))


def _text(wanted: str, pattern: str = "") -> Rule:
    matches = _matching(wanted, pattern).accepts
    return Rule(wanted, lambda value, agent: isinstance(value, str) and matches(value, agent))


def _number(wanted: str, pattern: str, least: float) -> Rule:
    """Times are numbers to Ruby."""
    text = _text(wanted, pattern).accepts

    def accepts(value: Value, agent: Agent) -> object:
        return value >= least if type(value) in (int, float) else isinstance(value, TimeData) or text(value, agent)

    return Rule(wanted, accepts)


def _one_of(words: str) -> Rule:
    *most, last = choices = words.split()
    return Rule(f"{', '.join(most)} or {last}", lambda value, _: ruby_text(value) in choices)


def _is_source(value: Value, agent: Agent) -> object:
    return agent.is_absolute(value) or re.match("(?im)(file|puppet|https?):([/?]|$)", ruby_text(value))


def _is_key_file(value: Value, agent: Agent) -> object:
    return agent.is_absolute(value) or re.search(r"(?m)\A(true|false)\Z|^(~|%h)/", ruby_text(value))


def _is_group(value: Value, _: Agent) -> bool:
    return not re.search(r"(?ma)^\d+$|,|\A\Z", value) if isinstance(value, str) else type(value) in (tuple, Hash)


def _is_gid(value: Value, _: Agent) -> object:
    return not isinstance(value, str) or re.search(r"(?m)^-?\d+$", value)


def _is_range(value: Value, _: Agent) -> bool:
    if not (isinstance(value, str) and re.search(r"\d\s*-\s*\d", value)):
        return False
    times = re.findall(r"(?:\A|-)\s*(\d+)(?::(\d+))?", value, re.ASCII)
    return len(times) < 3 and all(float(hour) < 24 and float(minute or 0) < 60 for hour, minute in times)


def _is_bucket_path(value: Value, agent: Agent) -> bool:
    return agent.is_absolute(value) or not isinstance(value, str | tuple)


_BOOLEAN, _YES_OR_NO = _one_of("true false"), _one_of("true false yes no")
_MEMBERSHIP = _one_of("inclusive minimum")
_ABSOLUTE = Rule("an absolute path", lambda value, agent: agent.is_absolute(value))
_ABSOLUTE_OR_NONE = Rule(_ABSOLUTE.wanted, lambda value, agent: agent.is_absolute(value) or value == Hash({}))
_COUNT = _matching("a whole number", r"^\d+$")
_ANY_YES_OR_NO = _matching(_YES_OR_NO.wanted, r"(?i)\A(true|false|yes|no)\Z")
_SEARCH_PATH = Rule("a string or an array of them", lambda value, _: texts(value) == flatten([value]))
_COMMAND = _first(_text("a command"))
_DIGESTS = "sha256 sha256lite md5 md5lite sha1 sha1lite sha512 sha384 sha224".split()
_NOT_EMPTY = _each(_matching("some text", "."))
_CHANGE = "[ugoa]*[-=+][-=+rstwxXugo]*"
_MODE = _text("a string such as '0644' or 'u=rw,go=r'", rf"^(0?[0-7]{{1,4}}|{_CHANGE}(,{_CHANGE})*)$")
_FLOAT = r"(?i)\A\s*[-+]?(0x[\da-f][\da-f_.p+-]*|\.?\d[\d_.]*(e[-+]?[\d_]+)?)\s*\Z"
_METAPARAMETERS = {
    "noop": _BOOLEAN,
    "loglevel": _one_of("debug info notice warning err alert emerg crit verbose"),
}
_RULES: dict[str, dict[str, Rule]] = {
    "File": {
        **dict.fromkeys(("replace", "force", "purge", "show_diff"), _YES_OR_NO),
        "backup": _first(Rule("a Boolean or a string", lambda value, _: isinstance(value, str | bool))),
        "content": _each(_text("a string")),
        "ensure": _NOT_EMPTY,
        "group": _each(Rule("a name or a number", lambda value, _: is_true(value) and value != "")),
        "links": _one_of("follow manage"),
        "max_files": _matching("a whole number or -1", r"^(\d+|-1)$"),
        "mode": _each(_MODE),
        "recurse": _one_of("true false remote"),
        "recurselimit": _COUNT,
        "selinux_ignore_defaults": _BOOLEAN,
        "source": _each(Rule("an absolute path, or a puppet:, file:, http: or https: address", _is_source)),
        "source_permissions": _one_of("use use_when_creating ignore"),
        "sourceselect": _one_of("first all"),
        "staging_location": _ABSOLUTE,
        "target": _NOT_EMPTY,
        **dict.fromkeys(("type", "ctime", "mtime"), _each(Rule("left out, as it is read-only", lambda *_: False))),
    },
    "Exec": {
        **dict.fromkeys(("onlyif", "unless"), _each(_COMMAND)),
        "command": _COMMAND,
        "creates": _each(_ABSOLUTE_OR_NONE),
        "cwd": _ABSOLUTE_OR_NONE,
        "environment": _each(_text("NAME=value", r"\w=")),
        "logoutput": _one_of("true false on_failure"),
        "path": _SEARCH_PATH,
        "refreshonly": _BOOLEAN,
        "timeout": _first(_number("a number", _FLOAT, -math.inf)),
        "tries": _number("a whole number from 1 up", r"^0*[1-9]\d*$", 1),
        "try_sleep": _number("a number from 0 up", r"^([\d.]+|-[0.]+)$", 0),
        "umask": _text("a string such as '022'", "^0?[0-7]{1,4}$"),
        "user": Rule("left out on Windows", lambda _, agent: not agent.is_windows),
    },
    "Service": {
        "enable": _each(_one_of("true false manual mask delayed")),
        "ensure": _each(_one_of("running stopped true false")),
        "hasrestart": _BOOLEAN,
        "hasstatus": _BOOLEAN,
        "path": _SEARCH_PATH,
    },
    "Package": {
        "allowcdrom": _BOOLEAN,
        "configfiles": _one_of("keep replace"),
        "enable_only": _ANY_YES_OR_NO,
        "ensure": _NOT_EMPTY,
        "name": _text("a string"),
        "reinstall_on_refresh": _BOOLEAN,
    },
    "User": {
        **dict.fromkeys(("system", "allowdupe"), _YES_OR_NO),
        **{f"{name}membership": _MEMBERSHIP for name in ("", "role_", "auth_", "profile_", "key_", "attribute_")},
        "ensure": _each(_one_of("present absent role")),
        "expiry": _each(_matching("YYYY-MM-DD or absent", r"^(\d{4}-\d\d-\d\d|absent)$")),
        "groups": _each(Rule("an array of names, without numbers or commas", _is_group)),
        "managehome": _ANY_YES_OR_NO,
        "purge_ssh_keys": _each(Rule("a Boolean, or absolute paths", _is_key_file)),
    },
    "Group": {
        **dict.fromkeys(("system", "allowdupe", "auth_membership"), _YES_OR_NO),
        "attribute_membership": _MEMBERSHIP,
        "ensure": _each(_one_of("present absent")),
        "gid": _each(Rule("a number", _is_gid)),
    },
    "Tidy": {
        "age": _text("a string such as '2w'", r"(?i)^\d+([smhdw\d]\w*)?$"),
        "max_files": _COUNT,
        "path": _text("a string"),
        "recurse": _matching("true, false, inf or a whole number", r"^(true|false|inf|-?\d+)$"),
        "rmdirs": _YES_OR_NO,
        "size": _text("a string such as '10m'", r"(?i)^\d+([bkmgt\d]\w*)?$"),
        "type": _one_of("atime mtime ctime"),
    },
    "Schedule": {
        "period": _one_of("hourly daily weekly monthly never"),
        "periodmatch": _one_of("number distance"),
        "range": _each(Rule("two times, as in '2:00 - 4:30'", _is_range)),
        "repeat": _matching("a whole number", r"^-?\d+$"),
        "weekday": _each(
            _matching("a day of the week", r"(?i)^([0-6]|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)$")
        ),
    },
    "Notify": {"withpath": _BOOLEAN},
    "Resources": {
        "purge": _ANY_YES_OR_NO,
        "unless_system_user": _matching("a Boolean or a number", r"^(true|false|\d+)$"),
    },
    "Filebucket": {"path": Rule("an absolute path", _is_bucket_path)},
}


def refusals(resource: Resource, agent: Agent) -> Refusals:
    kind = resource.rid.itype
    rules = {} if agent.methods(kind).ruby_type else _METAPARAMETERS | _RULES.get(kind, {})
    for name in resource.bindings:
        if (rule := rules.get(name)) and not _may_be_dropped(resource, name, agent):
            value = given(resource, name)
            if _is_known(value) and not rule.accepts(value, agent):
                yield name, f"'{name}' must be {rule.wanted}{_instead(resource, name, agent)}"
    if kind in _TOGETHER:
        yield from _TOGETHER[kind](resource, agent)
    schedule = given(resource, "schedule")
    is_scheduled = isinstance(schedule, str) and kind in _RULES and schedule not in DEFAULT_SCHEDULES
    if is_scheduled and not agent.find("Schedule", schedule):
        yield "schedule", f"the schedule {agent.shown(resource.get('schedule'))} is not declared"


def _may_be_dropped(resource: Resource, name: str, agent: Agent) -> bool:
    """A provider that lacks the feature for an attribute drops it unread."""
    if name == "expiry" and agent.systems & {"windows", "darwin"}:
        return True
    return name in ("enable", "expiry") and "provider" in resource.bindings


def _is_known(value: Value) -> bool:
    """A Deferred value is only known on the node."""
    return isinstance(value, str) or not any(isinstance(each, ObjectValue) for each in flatten([value]))


def _instead(resource: Resource, name: str, agent: Agent) -> str:
    """An environment often holds secrets that nobody has marked."""
    return "" if name == "environment" else f", not {agent.shown(resource.get(name))}"


def _file(file: Resource, agent: Agent) -> Refusals:
    if _is_known(path := agent.name_of(file)) and not agent.is_absolute(path):
        yield "path", f"the path must be absolute, not {agent.shown(file.get('path') or path)}"
    values = {
        "content": first(given(file, "content")),
        "source": "source" in file.bindings,
        "target": link_target(file),
    }
    origins = [name for name, value in values.items() if is_true(value) and _is_known(value)]
    if len(origins) > 1:
        yield origins[1], f"'{origins[0]}' and '{origins[1]}' cannot both be given"
    if given(file, "recurse") == "remote" and "source" not in origins:
        yield "recurse", "'recurse => remote' needs a 'source'"
    if isinstance(checksum := given(file, "checksum"), str):
        is_summed = "content" in origins and not re.match(r"\{\w+\}", ruby_text(values["content"]))
        if (is_summed and checksum not in _DIGESTS) or ("source" in origins and checksum == "none"):
            yield "checksum", f"the checksum {agent.shown(file.get('checksum'))} cannot be used with '{origins[0]}'"
    is_bucket = isinstance(bucket := first(given(file, "backup")), str) and not re.search(r"(?m)^\.", bucket)
    if is_bucket and bucket not in ("puppet", "true", "false") and not agent.find("Filebucket", bucket):
        yield "backup", f"the filebucket {agent.shown(file.get('backup'))} is not declared"


def _exec(command: Resource, agent: Agent) -> Refusals:
    if first(given(command, "provider")) not in (None, "posix", "windows"):
        return
    refresh = given(command, "refresh")
    if refresh is not None and not isinstance(refresh, str | tuple) and _is_known(refresh):
        yield "refresh", f"'refresh' must be a command{_instead(command, 'refresh', agent)}"
    lines = [("command", agent.name_of(command)), ("refresh", refresh)]
    lines += [(name, test) for name in ("onlyif", "unless") for test in items(given(command, name))]
    for name, line in lines if "path" not in command.bindings else ():
        if isinstance(program := _program(line), str) and not agent.is_absolute(program):
            subject = "the program" if type(command.get(name)) is Sensitive else agent.shown(program)
            yield name, f"{subject} in '{name}' is not an absolute path, and there is no 'path' to search"


def _program(line: Value) -> Value:
    if not isinstance(line, str):
        return first(line)
    quoted = re.search(r"""^"([^"]+)"|^'([^']+)'""", line, re.MULTILINE)
    return quoted[1] or quoted[2] if quoted else line.partition(" ")[0]


def _tidy(tidy: Resource, _: Agent) -> Refusals:
    if "matches" in tidy.bindings and given(tidy, "recurse") in (None, 0, "0", "false"):
        yield "matches", "'matches' needs 'recurse'"


_TOGETHER: dict[str, Callable[[Resource, Agent], Refusals]] = {"File": _file, "Exec": _exec, "Tidy": _tidy}
