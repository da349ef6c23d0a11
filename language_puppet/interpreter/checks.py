"""The last checks of resources' attributes, once nothing can change them any more."""

from typing import Any

from language_puppet.catalog.native import PuppetTypeMethods
from language_puppet.catalog.resource import Resource
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Stepped, action, answer
from language_puppet.interpreter.parameters import check_parameters
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import MethodsByType, aliased_type, duplicate, trail, unknown_attribute
from language_puppet.interpreter.state import InterpreterState
from language_puppet.values.model import flatten, key_of


@action
def check_attributes(reader: InterpreterReader, state: InterpreterState, count: int | None) -> Stepped:
    """Of the first `count` resources, or of all."""
    methods = MethodsByType(reader)
    for resource in state.resources[:count]:
        try:
            _check(reader, state, resource, methods[resource.rid.itype])
        except PuppetError as error:
            raise placed_on(state, resource, error) from None
    return None, state


def placed_on(state: InterpreterState, resource: Resource, error: PuppetError) -> PuppetError:
    return error.at(resource.position).within(*trail(state, resource)[1:])


def _check(reader: InterpreterReader, state: InterpreterState, resource: Resource, methods: PuppetTypeMethods) -> None:
    if methods.name:
        if not methods.puppet_fields.issuperset(resource.bindings):
            name = next(name for name in resource.bindings if name not in methods.puppet_fields)
            raise unknown_attribute(resource.rid, name, methods.puppet_fields)
    elif resource.kind != "unknown":
        if "title" in resource.bindings:
            raise unknown_attribute(resource.rid, "title", ())
        # Under `strict = error` nothing can have changed since the parameters were bound.
        if not resource.evaluated or reader.settings.strict != "error":
            kind: Any = "class" if resource.kind == "class" else "define"
            definition = answer(
                reader.get_statement(kind, (resource.rid.iname if kind == "class" else resource.rid.itype).lower())
            )
            check_parameters(reader, state, resource, definition, resource.bindings)  # type: ignore[arg-type]


def check_aliases(state: InterpreterState, final: list[Resource]) -> None:
    """An alias can also have come from an override or a container."""
    if aliased := [resource for resource in final if "alias" in resource.bindings]:
        taken: dict[Any, Resource] = {resource.rid: resource for resource in final}
        for resource in aliased:
            for alias in flatten([resource.get("alias")]):
                address = aliased_type(resource.rid), key_of(alias)
                if alias is not None and taken.setdefault(address, resource) is not resource:
                    raise duplicate(state, resource, taken[address], address).at(resource.position)
