"""Resources, privacy and deprecation."""

from functools import partial
from typing import Any

from language_puppet.catalog.resource import Resource, RIdentifier
from language_puppet.errors import PuppetError
from language_puppet.functions.catalog import create_resources
from language_puppet.functions.stdlib.registry import NEWER, OLDER
from language_puppet.interpreter import scopes
from language_puppet.interpreter.calls import call_function
from language_puppet.interpreter.monad import Do, Stepped, action, ask, do, get, modify, tell
from language_puppet.interpreter.reader import Call, InterpreterReader
from language_puppet.interpreter.resources import find, resource_type
from language_puppet.interpreter.state import InterpreterState, LogEntry, remember
from language_puppet.values.comparison import identical
from language_puppet.values.model import EMPTY_HASH, Hash, ResourceReference, Value, flatten
from language_puppet.values.text import capitalize

_REFERENCE = r"Variant[Type[CatalogEntry], Pattern[/\A[\w:]+\[.+\]\z/]]"
_ATTRIBUTES = "Hash[String, Any]"


def _attribute(resource: Resource, name: str) -> Value:
    return resource.rid.iname if name == "title" else resource.get(name)


@OLDER.monadic("defined_with_params", _REFERENCE, f"Variant[{_ATTRIBUTES}, String[0, 0]]?")
@action
def _defined_with_params(
    reader: InterpreterReader, state: InterpreterState, _: Call, reference: Value, wanted: Value = None
) -> Stepped:
    """A type without a title stands for all its resources. The one whose body asks does not count."""
    if type(reference) is ResourceReference:
        rid = RIdentifier(reference.type, reference.title)
    else:
        rid = RIdentifier.parse(reference)
        # As stdlib has it, a name that is no resource type stands for Class.
        rid = RIdentifier.of(rid.itype.lower() if resource_type(reader, rid.itype) else "Class", rid.iname)
    numbers = (
        [find(reader, state, rid)]
        if rid.iname
        else [number for number, each in enumerate(state.resources) if each.rid.itype == rid.itype]
    )
    others = [state.resources[number] for number in numbers if number not in (None, state.scope.container.resource)]
    return any(
        all(identical(_attribute(each, name), value) for name, value in (wanted or EMPTY_HASH).items())
        for each in others
    ), state


@OLDER.monadic("getparam", _REFERENCE, "String")
@action
def _getparam(reader: InterpreterReader, state: InterpreterState, _: Call, reference: Value, name: str) -> Stepped:
    number = find(reader, state, RIdentifier.parse(str(reference))) if name else None
    value = None if number is None else _attribute(state.resources[number], name)
    return "" if value is None else value, state


@OLDER.monadic(
    "ensure_resource", "String[1]", "Variant[String[1], Integer, Array[Variant[String[1], Integer]]]", f"{_ATTRIBUTES}?"
)
@do
def _ensure_resource(call: Call, type_name: str, titles: Value, attributes: Hash = EMPTY_HASH) -> Do[None]:
    for title in flatten([titles]):
        if not (yield from call_function("defined_with_params", call, (f"{type_name}[{title}]", attributes))):
            yield from create_resources(call, capitalize(type_name), Hash({title: attributes}))


@OLDER.monadic("ensure_resources", "String[1]", f"Hash[String[1], Optional[{_ATTRIBUTES}]]", f"{_ATTRIBUTES}?")
@do
def _ensure_resources(call: Call, type_name: str, instances: Hash, defaults: Hash = EMPTY_HASH) -> Do[None]:
    for title, attributes in instances.items():
        yield from call_function("ensure_resource", call, (type_name, title, defaults.merged(attributes or EMPTY_HASH)))


@NEWER.monadic(
    "stdlib::ensure_packages",
    f"Variant[String[1], Array[String[1]], Hash[String[1], {_ATTRIBUTES}]]",
    f"{_ATTRIBUTES}?",
)
@do
def _ensure_packages(call: Call, packages: Value, defaults: Hash = EMPTY_HASH) -> Do[None]:
    """'present' and 'installed' mean the same, so whichever the package already has is taken."""
    for name, own in (
        packages.items() if type(packages) is Hash else ((name, EMPTY_HASH) for name in flatten([packages]))
    ):
        attributes = Hash({"ensure": "installed"}).merged(defaults).merged(own)
        if attributes["ensure"] in ("present", "installed"):
            is_present = yield from call_function(
                "defined_with_params", call, (f"Package[{name}]", Hash({"ensure": "present"}))
            )
            attributes = attributes.merged(Hash({"ensure": "present" if is_present else "installed"}))
        yield from call_function("ensure_resource", call, ("package", name, attributes))


@OLDER.monadic("assert_private", "String?")
@do
def _assert_private(_: Call, message: str | None = None) -> Do[None]:
    state = yield from get
    if scopes.lookup(state, "module_name") != scopes.lookup(state, "caller_module_name"):
        container = state.scope.container
        raise PuppetError(
            f"{container.source} is private to the module {container.module}" if message is None else message
        )


@NEWER.monadic("deprecation", "String", "String", "Boolean?")
@do
def _deprecation(call: Call, key: str, message: str, follows_strict: bool = True) -> Do[None]:
    strict = (yield from ask).settings.strict if follows_strict else "warning"
    if strict == "error":
        raise PuppetError(f"{key} is deprecated: {message}")
    if strict == "warning" and ("deprecation", key) not in (yield from get).memo:
        yield from modify(remember, ("deprecation", key), True)
        yield from tell(LogEntry("warning", message, call.position))


@do
def _renamed(name: str, call: Call, *arguments: Value) -> Do[Any]:
    yield from _deprecation(call, name, f"{name}() is now stdlib::{name}()", False)
    return (yield from call_function(f"stdlib::{name}", call, arguments))


for _name in """batch_escape ensure_packages fqdn_rand_string fqdn_rotate has_interface_with merge os_version_gte
    powershell_escape seeded_rand seeded_rand_string shell_escape to_json to_json_pretty to_python
    to_ruby type_of""".split():
    NEWER.monadic(_name, "Any*", block="2 3?" if _name == "merge" else "")(partial(_renamed, _name))
