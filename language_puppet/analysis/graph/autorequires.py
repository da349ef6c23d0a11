"""What the core types require without being told."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from language_puppet.analysis.graph.agent import Agent, first, given, items, texts
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.values.model import Value
from language_puppet.values.text import ruby_text

Needs = Iterator[tuple[str, str, str]]  # the attribute that asks, and the type and name that it asks for
_FILE_STATES = ("absent", "false", "file", "present", "directory", "link")
_QUOTED_PROGRAM = re.compile(r'^"([^"]+)"', re.MULTILINE)


def link_target(file: Resource) -> Value:
    """An `ensure` that is no state is a target."""
    targets = [each for each in items(given(file, "ensure")) if ruby_text(each) not in _FILE_STATES]
    return first(given(file, "target") if "target" in file.bindings or not targets else targets[-1])


def _first_text(value: Value) -> list[str]:
    return [text] if isinstance(text := first(value), str) else []


class CoreRules:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._program = re.compile(r"(?m)^[a-zA-Z]:[\\/]\S+" if agent.is_windows else r"(?m)^/\S+", re.ASCII)
        self._rules: dict[str, Callable[[Resource], Needs]] = {
            "File": self._file,
            "Exec": self._exec,
            "User": self._user,
            "Package": self._package,
        }

    def required_by(self, resource: Resource) -> Iterator[tuple[str, RIdentifier]]:
        """Each resource of the catalog that comes first, with the attribute that makes it so."""
        rule = self._rules.get(resource.rid.itype)
        for attribute, type_name, name in rule(resource) if rule else ():
            if found := self._agent.find(type_name, name):
                yield attribute, found

    def _file(self, file: Resource) -> Needs:
        path = self._agent.name_of(file)
        parts = path.rstrip("/").split("/") if self._agent.is_absolute(path) else []
        folders = ("/".join(parts[:count]) + "/" * (count == 1) for count in range(len(parts) - 1, 0, -1))
        if nearest := next((folder for folder in folders if self._agent.find("File", folder)), None):
            yield "path", "File", nearest
        yield from (("target", "File", each) for each in _first_text((link_target(file),)))
        for attribute, type_name in (("owner", "User"), ("group", "Group")):
            yield from (
                (attribute, type_name, each) for each in _first_text(given(file, attribute)) if _number(each) is None
            )

    def _exec(self, command: Resource) -> Needs:
        yield from (("cwd", "File", each) for each in texts(given(command, "cwd")))
        for line in _first_text(self._agent.name_of(command)):
            yield from (
                ("command", "File", each) for each in self._program.findall(line) + _QUOTED_PROGRAM.findall(line)
            )
        for attribute in ("onlyif", "unless"):
            for line in (line for test in items(given(command, attribute)) for line in _first_text(test)):
                yield from ((attribute, "File", each) for each in self._program.findall(line))
        for user in items(given(command, "user")):
            yield from [("user", "User", user)] if isinstance(user, str) and _number(user) is None else ()

    def _user(self, user: Resource) -> Needs:
        for group in items(given(user, "gid")):
            name = group if (number := _number(group)) is None else self._groups_by_number.get(number)
            yield from [("gid", "Group", name)] if isinstance(name, str) else ()
        yield from (("groups", "Group", each) for each in texts(given(user, "groups")))
        provider = first(given(user, "provider"))
        if provider == "user_role_add" or (not provider and "solaris" in self._agent.systems):  # others drop roles
            yield from (("roles", "User", each) for each in texts(given(user, "roles")))

    @cached_property
    def _groups_by_number(self) -> dict[int | None, str]:
        groups = [each for rid, each in self._agent.resources.items() if rid.itype == "Group"]
        return {_number(first(given(each, "gid"))): each.rid.iname for each in reversed(groups)}

    def _package(self, package: Resource) -> Needs:
        for attribute in ("responsefile", "adminfile", "source"):
            if isinstance(path := given(package, attribute), str) and (
                attribute != "source" or self._agent.is_absolute(path)
            ):
                yield attribute, "File", path


def _number(value: Value) -> int | None:
    """Ruby reads a leading zero as octal."""
    digits = re.fullmatch(r"(?:(0[0-7]{0,20})|[1-9][0-9]{0,20})\n?", value) if isinstance(value, str) else None
    return int(value, 8 if digits[1] else 10) if digits else value if type(value) is int else None
