"""Gives each resource of a catalog its Terraform form."""

import re
from collections.abc import Collection
from hashlib import sha256
from typing import Any, NamedTuple

from returns.result import Failure, Result, Success

from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.native import METAPARAMETERS
from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.limits import too_deep, working_room
from language_puppet.terraform.markers import decoded
from language_puppet.terraform.ordering import ordering
from language_puppet.terraform.target import TerraformTarget
from language_puppet.terraform.values import Lifecycle, Literal, survives
from language_puppet.values.model import Binary, Sensitive, encode

_RESOURCE, _DATA, _PROVIDER, _OUTPUT = (f"Terraform::{name}" for name in ("Resource", "Data", "Provider", "Output"))
_RENDERED = frozenset((_RESOURCE, _DATA, _PROVIDER, _OUTPUT, "File"))
_FILE_ATTRIBUTES = METAPARAMETERS | {"path", "content", "mode", "show_diff"}
_AS_LOCAL_FILE_DOES = {"ensure": ("file", "present"), "backup": (False, "false"), "replace": (True, "true", "yes")}
_NO = (False, "false", "no")
_MOST_NAMED = 20


class Rendered(NamedTuple):
    """`skipped` has each resource that was left out, and why it has no Terraform form."""

    target: TerraformTarget
    skipped: dict[RIdentifier, str]


def from_catalog(compiled: Compiled, skip: Collection[str] | bool = ()) -> Result[Rendered, PuppetError]:
    """`skip` says what may be left out if it has no Terraform form: types and references such as 'File[/a]', or all."""
    try:
        with working_room():
            return Success(_rendered(compiled, skip))
    except PuppetError as error:
        return Failure(error)
    except RecursionError:
        return Failure(too_deep())


def _rendered(compiled: Compiled, skip: Collection[str] | bool) -> Rendered:
    resources = [each for each in compiled.catalog.values() if not _is_container(each)]
    skipped = {each.rid: reason for each in resources if (reason := _obstacle(each))}
    if skip is not True:
        _refuse(compiled, skipped, skip or ())
    kept = [each for each in resources if each.rid not in skipped]
    addresses = {each.rid: _address(each) for each in kept if each.rid.itype not in (_PROVIDER, _OUTPUT)}
    order = ordering(compiled, addresses, {each.rid for each in kept if each.rid.itype == _OUTPUT}, _name_for)
    target = TerraformTarget()
    for address, needs in order.barriers.items():
        target = target.render_resource("terraform_data", address.partition(".")[2], {}, depends_on=needs)
    for resource in kept:
        try:
            target = _add(target, resource, addresses.get(resource.rid, ""), order.depends_on.get(resource.rid, []))
        except PuppetError as error:
            raise error.about(str(resource.rid)).at(resource.position) from None
    return Rendered(target, skipped)


def _is_container(resource: Resource) -> bool:
    kind = resource.rid.itype
    return kind in ("Class", "Stage", "Node") or (resource.kind == "defined_type" and kind not in _RENDERED)


def _obstacle(resource: Resource) -> str | None:
    """Why it has no Terraform form."""
    if resource.rid.itype not in _RENDERED:
        return "Terraform has no such type"
    if resource.get("noop") not in (None, *_NO) or resource.get("schedule") is not None:
        return "Terraform would apply it whatever 'noop' and 'schedule' say"
    if resource.rid.itype != "File":
        return None
    if not isinstance(_unwrapped(resource.get("content")), str | Binary):
        return "a local_file needs 'content' that is a string or Binary"
    if (mode := resource.get("mode")) is not None and not (isinstance(mode, str) and re.fullmatch("0?[0-7]{3}", mode)):
        return "a local_file needs a 'mode' such as '0644'"
    lost = [
        f"'{name}'"
        for name, value in resource.attributes.items()
        if name not in _FILE_ATTRIBUTES and value not in _AS_LOCAL_FILE_DOES.get(name, ())
    ]
    return f"a local_file cannot follow its {', '.join(lost)}" if lost else None


def _refuse(compiled: Compiled, formless: dict[RIdentifier, str], skip: Collection[str]) -> None:
    unquoted = [re.sub(r"""\[(['"])(.*)\1\]$""", r"[\2]", each) for each in skip]
    allowed = {RIdentifier.parse(each) if "[" in each else each.lower() for each in unquoted}
    if refused := [rid for rid in formless if rid not in allowed and rid.itype.lower() not in allowed]:
        lines = [f"{rid}: {formless[rid]}" for rid in refused[:_MOST_NAMED]]
        lines += [f"and {len(refused) - _MOST_NAMED:,} more"] if len(refused) > _MOST_NAMED else []
        message = "\n    ".join(["these have no Terraform form; change them, or ask to skip them", *lines])
        raise PuppetError(message, compiled.catalog[refused[0]].position)


def _name_for(text: str) -> str:
    """It depends on nothing else in the catalog, since Terraform destroys a resource whose name changes."""
    words = "_".join(re.findall("[a-z0-9]+", text.lower()))[-60:].lstrip("_0123456789")
    return f"{words}_{sha256(encode(text)).hexdigest()[:8]}"


def _name(resource: Resource) -> str:
    name = resource.get("path" if resource.rid.itype == "File" else "name")
    return name if isinstance(name, str) else resource.rid.iname


def _address(resource: Resource) -> str:
    name = _name(resource)
    if resource.rid.itype == "File":
        return f"local_file.{_name_for(name)}"
    if name.count(".") != 1:
        raise PuppetError(f"{resource.rid}: the title must be TYPE.NAME, such as 'aws_instance.web'", resource.position)
    return f"data.{name}" if resource.rid.itype == _DATA else name


def _add(target: TerraformTarget, resource: Resource, address: str, needs: list[str]) -> TerraformTarget:
    def get(name: str) -> Any:
        if isinstance(setting := _decoded(resource, name), Literal):
            raise PuppetError(f"'{name}' cannot hold a reference")
        return setting

    kind, position = resource.rid.itype, resource.position
    if kind == _PROVIDER:
        settings = {"source": get("source"), "version": get("version")}
        return target.add_provider(_name(resource), get("attributes"), **settings, position=position)
    if kind == _OUTPUT:
        settings = {"description": get("description"), "sensitive": get("sensitive")}
        value = _decoded(resource, "value")
        return target.add_output(_name(resource), value, **settings, depends_on=needs, position=position)
    resource_type, _, name = address.rpartition(".")
    attributes = _local_file(resource) if kind == "File" else get("attributes")
    settings = {"lifecycle": Lifecycle(**get("lifecycle") or {}), "provider": get("provider")}
    return target.render_resource(resource_type, name, attributes, **settings, depends_on=needs, position=position)


def _decoded(resource: Resource, name: str) -> Any:
    binding = resource.bindings.get(name)
    return binding and decoded(binding.value, binding.position)


def _unwrapped(value: Any) -> Any:
    return _unwrapped(value.unwrap()) if isinstance(value, Sensitive) else value


def _local_file(resource: Resource) -> dict[str, Any]:
    """The modes are Puppet's defaults, where the provider's would make the file executable."""
    given = _decoded(resource, "content")
    content = _unwrapped(given)
    if isinstance(content, str) and not survives(content):
        content = encode(content)
    is_secret = isinstance(given, Sensitive) or resource.get("show_diff") in _NO
    return {
        "filename": _decoded(resource, "path") or decoded(resource.rid.iname, resource.position),
        "content_base64" if isinstance(content, bytes) else "content": Sensitive(content) if is_secret else content,
        "file_permission": (resource.get("mode") or "644").zfill(4),
        "directory_permission": "0755",
    }
