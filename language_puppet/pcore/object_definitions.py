"""What `type Name = ...` makes: an alias, an object type or a set of types, each checked as Puppet checks it."""

from typing import Any

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore.base import DataType, TypeReference, Word
from language_puppet.pcore.inference import reduced_type
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import Resolver, built_type, literal, type_of
from language_puppet.pcore.objects import Member, ObjectDefinition, ObjectType, TypeSet
from language_puppet.pcore.unions import Alias, Named, OptionalType
from language_puppet.syntax import ast
from language_puppet.values.model import ABSENT, DEFAULT, EMPTY_HASH, Hash, Value
from language_puppet.values.versions import Version, VersionRange

_FLAGS = "Optional[final] => Boolean, Optional[override] => Boolean, Optional[annotations] => Hash"
_ATTRIBUTE = f"""Struct[{{type => Type, value => Any, {_FLAGS},
    Optional[kind] => Enum[constant, derived, given_or_derived, reference]}}]"""
_FUNCTION = f"Struct[{{type => Type[Callable], {_FLAGS}}}]"
_OBJECT = """Struct[{
    Optional[name] => Pcore::TypeName, Optional[parent] => Type, Optional[annotations] => Hash,
    Optional[type_parameters] => Hash[Pcore::MemberName, NotUndef],
    Optional[attributes] => Hash[Pcore::MemberName, NotUndef], Optional[constants] => Hash[Pcore::MemberName, Any],
    Optional[functions] => Hash[Variant[Pcore::MemberName, Enum['[]']], NotUndef],
    Optional[equality] => Variant[Pcore::MemberName, Array[Pcore::MemberName]],
    Optional[equality_include_type] => Boolean, Optional[checks] => Any}]"""
_ADDRESS = "Pattern[/[A-Za-z][-+.A-Za-z0-9]*:/]"
_TYPE_SET = f"""Struct[{{
    Optional[pcore_uri] => {_ADDRESS}, pcore_version => String[1], Optional[name_authority] => {_ADDRESS},
    Optional[name] => Pcore::TypeName, Optional[version] => String[1], Optional[annotations] => Hash,
    Optional[types] => Hash[Pcore::SimpleTypeName, Type, 1],
    Optional[references] => Hash[Pcore::SimpleTypeName, Struct[{{name => Pcore::TypeName, version_range => String[1],
        Optional[name_authority] => {_ADDRESS}, Optional[annotations] => Hash}}], 1]}}]"""
_AUTHORITY = "http://puppet.com/2016.1/runtime"


def named_type(name: str, node: ast.Node, resolve: Resolver) -> Named:
    """The type, still to be completed once `resolve` can find it by its own name."""
    match node:
        case ast.Access(ast.TypeName("TypeSet"), (ast.HashLiteral() as body,)):
            type_set: TypeSet = TypeSet(name, lambda: _fill_type_set(type_set, body, resolve))
            return type_set
        case ast.Access(ast.TypeName("Object"), (_,)) | ast.HashLiteral():
            body = node.keys[0] if isinstance(node, ast.Access) else node
            return ObjectType(name, lambda: _definition(name, literal(body, resolve)))
        case ast.ResourceDefaults(ast.TypeName() as parent, attributes):
            return ObjectType(name, lambda: _definition(name, _inheriting(parent, attributes, resolve)))
    return Alias(name, lambda: type_of(node, resolve))


def _inheriting(parent: ast.TypeName, attributes: tuple[ast.Attribute, ...], resolve: Resolver) -> Hash:
    given = {attribute.name: literal(attribute.value, resolve) for attribute in attributes}
    if parent.value != "Object" and "parent" in given:
        raise unsupported(f"naming a parent both as {parent.value} and with the key 'parent'")
    return Hash(given if parent.value == "Object" else {"parent": literal(parent, resolve)} | given)


def anonymous_object(given: Hash) -> ObjectType:
    made = ObjectType(None, lambda: _definition("Object", given))
    made.complete()
    return made


def _definition(name: str, given: Hash) -> ObjectDefinition:
    asserted(f"the definition of {name}", built_type(_OBJECT), given)
    if "annotations" in given:
        raise unsupported("a type with annotations")
    parent = given.get("parent") and given["parent"].resolved()
    if isinstance(parent, TypeReference):
        raise PuppetError(f"the parent of {name}, {parent.target}, is not a known type")
    base = parent if isinstance(parent, ObjectType) else ObjectType()
    specifications = dict(given.get("attributes", EMPTY_HASH).items())
    for key, value in given.get("constants", EMPTY_HASH).items():
        if key in specifications:
            raise PuppetError(f"{name} has '{key}' both as an attribute and as a constant")
        overrides = key in base.members("attributes") | base.members("functions")
        specifications[key] = Hash(
            {"type": reduced_type(value).generalized(), "value": value, "kind": "constant", "override": overrides}
        )
    attributes = {key: _attribute(f"{name}[{key}]", each) for key, each in specifications.items()}
    functions = {key: _member(f"{name}[{key}]", _FUNCTION, each) for key, each in given.get("functions", {}).items()}
    for key in [key for key in attributes if key in functions or key in ("__ptype", "__pvalue")]:
        raise PuppetError(f"{name} cannot have an attribute '{key}': the name is taken")
    for group, other, members in (("attributes", "functions", attributes), ("functions", "attributes", functions)):
        for key, member in members.items():
            _check_override(f"{name}[{key}]", member, base.members(group).get(key), key in base.members(other))
    parameters = {
        key: _type_parameter(f"{name}[{key}]", each) for key, each in given.get("type_parameters", {}).items()
    }
    equality = (given["equality"],) if isinstance(given.get("equality"), str) else given.get("equality")
    for key in equality or ():
        attribute = (base.members("attributes") | attributes).get(key)
        is_comparable = attribute and attribute.kind != "constant" and key not in base.compared
        if not is_comparable or given.get("equality_include_type") is False:
            raise PuppetError(f"the equality of {name} cannot include '{key}'")
    definition = ObjectDefinition(given.get("name"), given.get("parent"), parameters, attributes, functions, equality)
    return definition._replace(as_written=_as_written(definition, given.get("checks")))


def _member(label: str, shape: str, given: Value) -> Member:
    given = asserted(label, built_type(shape), given if type(given) is Hash else Hash({"type": given}))
    is_final = given.get("final", given.get("kind") == "constant")
    return Member(given["type"], given.get("kind"), given.get("value", ABSENT), is_final, given.get("override", False))


def _attribute(label: str, given: Value) -> Member:
    member = _member(
        label, _ATTRIBUTE, Hash({"type": given, "value": None}) if isinstance(given, OptionalType) else given
    )
    if member.kind == "constant" and (member.value is ABSENT or not member.is_final):
        raise PuppetError(f"the constant {label} needs a value, and is always final")
    if member.value is not ABSENT and "derived" in (member.kind or ""):
        raise PuppetError(f"{label} is derived, so it cannot have a value")
    if member.value is not ABSENT and member.value is not DEFAULT:
        asserted(f"the value of {label}", member.type, member.value)
    return member


def _type_parameter(label: str, given: Value) -> Member:
    member = _member(label, _ATTRIBUTE, given)
    return member if isinstance(member.type, OptionalType) else member._replace(type=OptionalType(member.type))


def _check_override(label: str, member: Member, inherited: Member | None, is_of_other_group: bool) -> None:
    if is_of_other_group:
        raise PuppetError(f"{label}: a function and an attribute cannot override each other")
    if member.overrides != bool(inherited):
        fault = "needs 'override => true'" if inherited else "has nothing to override"
        raise PuppetError(f"{label} {fault}")
    if inherited and inherited.is_final and not inherited.kind == member.kind == "constant":
        raise PuppetError(f"{label} overrides a final member")
    if inherited and not inherited.type.covers(member.type):
        raise PuppetError(f"{label} must have a type within the {inherited.type} that it overrides")


def _as_written(definition: ObjectDefinition, checks: Value) -> Hash:
    def described(member: Member) -> Value:
        is_final = member.is_final and member.kind != "constant"
        kind = member.kind and Word(member.kind)
        fields = _worded(type=member.type, final=is_final or None, override=member.overrides or None, kind=kind)
        if member.value is not ABSENT:
            fields = fields.merged(Hash({Word("value"): member.value}))
        return fields if len(fields) > 1 else member.type

    constants = {
        key: each.value
        for key, each in definition.attributes.items()
        if each.kind == "constant" and each.type == reduced_type(each.value).generalized()
    }
    return _worded(
        parent=definition.parent,
        type_parameters=Hash({key: each.type.arguments()[0] for key, each in definition.type_parameters.items()})
        or None,
        attributes=Hash({key: described(each) for key, each in definition.attributes.items() if key not in constants})
        or None,
        constants=Hash(constants) or None,
        functions=Hash({key: described(each) for key, each in definition.functions.items()}) or None,
        equality=definition.equality,
        checks=checks,
    )


def _worded(**fields: Value) -> Hash:
    return Hash({Word(key): value for key, value in fields.items() if value is not None})


def default_type_set() -> TypeSet:
    uri = "http://puppet.com/2016.1/pcore"
    fields = _worded(
        pcore_uri=uri, pcore_version="1.0.0", name_authority=_AUTHORITY, name="DefaultTypeSet", version="0.0.0"
    )
    made = TypeSet("DefaultTypeSet", lambda: fields)
    made.complete()
    return made


def _fill_type_set(type_set: TypeSet, body: ast.HashLiteral, resolve: Resolver) -> Hash:
    def name_of(key: ast.Node) -> Any:
        return key.value if isinstance(key, ast.TypeName) else literal(key, resolve)

    def resolve_within(name: str) -> DataType | None:
        found = type_set.find(name)
        if isinstance(found, Named):
            found.complete()
        return found or resolve(name)

    fields = {}
    for key, node in ((name_of(entry.key), entry.value) for entry in body.entries):
        if key not in ("types", "references") or not isinstance(node, ast.HashLiteral):
            fields[key] = literal(node, resolve)
        elif key == "references":
            fields[key] = Hash.of((name_of(entry.key), literal(entry.value, resolve)) for entry in node.entries)
        else:
            nodes = {name_of(entry.key): entry.value for entry in node.entries}
            type_set.types = {
                name: named_type(f"{type_set.name}::{name}", each, resolve_within) for name, each in nodes.items()
            }
            fields[key] = Hash(type_set.types)
    given = asserted(f"the definition of {type_set.name}", built_type(_TYPE_SET), Hash(fields))
    if not VersionRange.parse("1.x").holds(given["pcore_version"]) or not Version.read(given.get("version", "0.0.0")):
        raise PuppetError(f"{type_set.name} needs a pcore_version of 1.x, and a semantic version of its own")
    references = given.get("references", {})
    for alias, reference in references.items():
        other = resolve(reference["name"].lower())
        if alias in type_set.types or other in type_set.references.values():
            raise PuppetError(f"the reference '{alias}' of {type_set.name} repeats a name or a set of types")
        if not isinstance(other, TypeSet) or not VersionRange.parse(reference["version_range"]).holds(
            other.as_written.get("version")
        ):
            raise PuppetError(
                f"{type_set.name} refers to {reference['name']}, and no such set of types is of that version"
            )
        type_set.references[alias] = other
    for member in type_set.types.values():
        member.complete()
    return _worded(
        pcore_uri=given.get("pcore_uri"),
        pcore_version=given["pcore_version"],
        name_authority=_AUTHORITY,
        name=type_set.name,
        version=given.get("version"),
        types=_worded(**type_set.types) or None,
        references=_worded(**references) or None,
    )
