"""What the compiler knows of a resource type: its attributes, and how a title names a resource."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from returns.result import Result

from language_puppet.catalog.resource import Resource
from language_puppet.errors import PuppetError
from language_puppet.record import Record
from language_puppet.values.model import Value

RELATIONSHIPS = ("before", "notify", "require", "subscribe")
INHERITED_METAPARAMETERS = ("noop", "schedule", "audit", "loglevel", "alias", "tag", "stage")
METAPARAMETERS = frozenset((*RELATIONSHIPS, *INHERITED_METAPARAMETERS))
ALWAYS_ALLOWED = METAPARAMETERS | {"name"}
DEFAULT_SCHEDULES = ("puppet", "hourly", "daily", "weekly", "monthly", "never")  # Puppet adds them as it applies


class PuppetTypeMethods(Record, frozen=True):
    """`key_attributes`, in sorted order, identify a resource. Two of an isomorphic type cannot share them.

    `parse_title` gives the attributes that a title implies; without it, the title is the one key attribute.
    `puppet_validate` is given each finished resource, and gives it back, changed or not, or refuses it.
    `ruby_type` is set for a module's type, and can tell what the agent would make of a resource.
    """

    name: str
    puppet_fields: frozenset[str] = ALWAYS_ALLOWED
    key_attributes: tuple[str, ...] = ("name",)
    is_isomorphic: bool = True
    parse_title: Callable[[str], Mapping[str, Value]] | None = None
    puppet_validate: Callable[[Resource], Result[Resource, PuppetError]] | None = None
    ruby_type: Any = None

    @property
    def namevar(self) -> str:
        return self.key_attributes[0] if len(self.key_attributes) == 1 else "name"

    def implied_by(self, title: str) -> Mapping[str, Value]:
        return self.parse_title(title) if self.parse_title else {self.namevar: title}


_PATH = re.compile(r"(/|.+:/|.*[^/])/*\n?", re.DOTALL)


def _file_title(title: str) -> Mapping[str, Value]:
    if title and title[-1] != "/":
        return {"path": title}
    if found := _PATH.fullmatch(title):
        return {"path": found[1]}
    raise PuppetError(f"'{title}' is not a valid title for a file")


def _core(name: str, fields: str, *keys: str, **more: Value) -> tuple[str, PuppetTypeMethods]:
    return name, PuppetTypeMethods(name, ALWAYS_ALLOWED | set(fields.split()), keys or ("name",), **more)


CORE_TYPES = dict(
    [
        _core("component", ""),
        _core(
            "exec",
            """command creates cwd environment group logoutput onlyif path provider refresh refreshonly returns timeout
            tries try_sleep umask unless user""",
            "command",
            is_isomorphic=False,
        ),
        _core(
            "file",
            """backup checksum checksum_value content ctime ensure force group ignore links max_files mode mtime owner
            path provider purge recurse recurselimit replace selinux_ignore_defaults selrange selrole seltype seluser
            show_diff source source_permissions sourceselect staging_location target type validate_cmd
            validate_replacement""",
            "path",
            parse_title=_file_title,
        ),
        _core("filebucket", "path port server"),
        _core(
            "group",
            """allowdupe attribute_membership attributes auth_membership ensure forcelocal gid ia_load_module members
            provider system""",
        ),
        _core("notify", "message withpath"),
        _core(
            "package",
            """adminfile allow_virtual allowcdrom category command configfiles description enable_only ensure flavor
            install_only install_options instance mark package_settings platform provider reinstall_on_refresh
            responsefile root source status uninstall_options vendor""",
            *("command", "name", "provider"),
        ),
        _core("resources", "purge unless_system_user unless_uid"),
        _core("schedule", "period periodmatch range repeat weekday"),
        _core(
            "service",
            """binary control enable ensure flags hasrestart hasstatus logonaccount logonpassword manifest path pattern
            provider restart start status stop timeout""",
        ),
        _core("stage", ""),
        _core("tidy", "age backup matches max_files path recurse rmdirs size type", "path", is_isomorphic=False),
        _core(
            "user",
            """allowdupe attribute_membership attributes auth_membership auths comment ensure expiry forcelocal gid
            groups home ia_load_module iterations key_membership keys loginclass managehome membership password
            password_max_age password_min_age password_warn_days profile_membership profiles project provider
            purge_ssh_keys role_membership roles salt shell system uid""",
        ),
        _core("whit", ""),
    ]
)
WRITTEN_IN_PUPPET = PuppetTypeMethods("")  # classes, nodes and defined types all go by `name`
