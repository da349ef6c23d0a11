"""Types by name, and type expressions, which hold only literals and other types."""

from collections.abc import Callable
from functools import cache
from typing import Any

from language_puppet.errors import PuppetError, unsupported
from language_puppet.pcore import collections, inference, references, scalars, unions
from language_puppet.pcore.base import ANY, UNDEF, BinaryType, DataType, DefaultType, TypeReference, written
from language_puppet.pcore.objects import OBJECT
from language_puppet.pcore.references import ClassType, ResourceType
from language_puppet.pcore.specialize import specialize, split_size
from language_puppet.regexp import Regexp
from language_puppet.syntax import ast
from language_puppet.values.model import DEFAULT, NUMBER, Hash, Value
lazy from language_puppet.pcore import conversion, object_definitions
lazy from language_puppet.syntax.parser import parse_expression

Resolver = Callable[[str], DataType | None]  # takes a name in lower case

_BARE: list[DataType] = [
    *(ANY, UNDEF, OBJECT, BinaryType(), DefaultType(), TypeReference(), scalars.STRING),
    *(inference.DATA, inference.RICH_DATA, inference.RICH_DATA_KEY, inference.IterableType(), inference.IteratorType()),
    *(scalars.ScalarType(), scalars.ScalarDataType(), scalars.NumericType(), scalars.IntegerType()),
    *(scalars.FloatType(), scalars.BooleanType(), scalars.EnumType(), scalars.PatternType(), scalars.RegexpType()),
    *(scalars.TimespanType(), scalars.TimestampType(), scalars.SemVerType(), scalars.SemVerRangeType()),
    *(scalars.UriType(), unions.OptionalType(), unions.NotUndefType(), unions.VariantType()),
    *(collections.CollectionType(), collections.ArrayType(), collections.HashType(), collections.TupleType()),
    *(collections.StructType(), collections.CallableType(), references.TypeType(), references.SensitiveType()),
    *(references.RuntimeType(), references.CatalogEntryType(), ClassType(), ResourceType()),
]
BUILT_IN = {each.name.lower(): each for each in _BARE}
_ERROR_PARAMETER = "Variant[String, Regexp, Type[Enum], Type[Pattern], Type[NotUndef], Type[Undef]]"
_WRITTEN_IN_PUPPET = {
    "Puppet::LookupKey": "RichDataKey",
    "Puppet::LookupValue": "RichData",
    "Puppet::LookupContext": """Object[parent => Any,
        attributes => { environment_name => { type => String[1], kind => derived },
                        module_name => Variant[String[1], Undef] },
        functions => {
            not_found => Callable[[0, 0], Undef], explain => Callable[[0, 0, Callable[0, 0]], Undef],
            interpolate => Callable[1, 1], cache => Callable[Optional[Scalar], Any],
            cache_all => Callable[[Hash[Optional[Scalar], Any]], Undef],
            cache_has_key => Callable[[Optional[Scalar]], Boolean], cached_value => Callable[Optional[Scalar]],
            cached_entries => Variant[Callable[[0, 0, Callable[1, 1]], Undef], Callable[[0, 0, Callable[2, 2]], Undef],
                                      Callable[[0, 0], Iterable[Tuple[Optional[Scalar], Any]]]],
            cached_file_data => Callable[String, Optional[Callable[Array[Integer]]]] }]""",
    "Pcore::MemberName": r"Pattern[/\A[a-z_]\w*\z/]",
    "Pcore::SimpleTypeName": r"Pattern[/\A[A-Z]\w*\z/]",
    "Pcore::TypeName": r"Pattern[/\A[A-Z]\w*(?:::[A-Z]\w*)*\z/]",
    "Deferred": r"""Object[attributes => {
        name => Pattern[/\A[$]?[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*\z/], arguments => Optional[Array] }]""",
    "Error": f"""Object[
        type_parameters => {{ kind => {_ERROR_PARAMETER}, issue_code => {_ERROR_PARAMETER} }},
        attributes => {{ msg => String[1], kind => Optional[String[1]],
                         details => Optional[Hash[String[1], Data]], issue_code => Optional[String[1]] }},
        functions => {{ message => Callable[[0, 0], String[1]] }}]""",
}
_PROPER_NAMES = {name.lower(): name for name in (*_WRITTEN_IN_PUPPET, "Init", "TypeSet")}


def built_in_type(name: str) -> DataType | None:
    return BUILT_IN.get(name) or (_made_on_demand(_PROPER_NAMES[name]) if name in _PROPER_NAMES else None)


@cache
def _made_on_demand(name: str) -> DataType:
    if name not in _WRITTEN_IN_PUPPET:
        return conversion.InitType() if name == "Init" else object_definitions.default_type_set()
    made = object_definitions.named_type(name, parse_expression(_WRITTEN_IN_PUPPET[name]), built_in_type)
    made.complete()
    return made


def parse_type(text: str, resolve: Resolver = built_in_type) -> DataType:
    """A type from its source. A name that `resolve` does not know becomes a TypeReference."""
    if text.istitle() and text.lower() in BUILT_IN:
        return BUILT_IN[text.lower()]
    return type_of(parse_expression(text), resolve)


@cache
def built_type(text: str) -> DataType:
    """One that our own code writes, from built-in types alone."""
    return parse_type(text)


def type_of(node: ast.Node, resolve: Resolver) -> DataType:
    if not isinstance(value := literal(node, resolve), DataType):
        raise PuppetError("a type is needed here")
    return value


def literal(node: ast.Node, resolve: Resolver) -> Value:
    match node:
        case ast.TypeName(name):
            return resolve(name.lower().removeprefix("::")) or TypeReference(name)
        case ast.Access(ast.TypeName(name), keys):
            base = literal(node.target, resolve)
            arguments = [literal(key, resolve) for key in keys]
            if isinstance(base, TypeReference):
                return TypeReference(name + str(collections.TupleType(arguments)).removeprefix("Tuple"))
            if isinstance(base, (ClassType, ResourceType)):
                return _entry(base, arguments)
            return specialize(base, _as_defined(base.name, arguments) if base.name.lower() in BUILT_IN else arguments)
        case ast.Literal(value) | ast.Name(value) | ast.Heredoc(_, ast.Literal(value)):
            return value
        case ast.Default():
            return DEFAULT
        case ast.RegexpLiteral(source):
            return Regexp(source)
        case ast.Negation(ast.Literal() as operand) if type(node[0][0]) in NUMBER:
            return -operand[0]
        case ast.ArrayLiteral(elements):
            return tuple(literal(element, resolve) for element in elements)
        case ast.HashLiteral(entries):
            return Hash.of((literal(entry.key, resolve), literal(entry.value, resolve)) for entry in entries)
    raise PuppetError("a type can only be made of literal values and other types")


def _as_defined(name: str, arguments: list[Any]) -> list[Any]:
    """In an alias or a string, Puppet reads a type's arguments a little otherwise than in an expression."""
    kinds = list(map(type, arguments))
    if name == "Tuple":
        types = split_size(arguments)[0]
        is_odd = not types or not all(isinstance(each, DataType) for each in types)
    else:
        is_odd = name == "Integer" and len(kinds) == 2 and (float in kinds or kinds == [str, str])
    if is_odd or (name, arguments) == ("Regexp", [None]):
        raise unsupported(f"{name}{written(tuple(arguments))} in the definition of a type")
    if tuple in kinds and name not in ("Callable", "Init", "Object"):
        raise PuppetError(f"in the definition of a type, {name}[] takes no array; write the elements themselves")
    if len(arguments) == 2 and name in ("Integer", "Float"):
        return [DEFAULT if each is None else each for each in arguments]
    if len(arguments) == 2 and name in ("Array", "Hash") and not isinstance(arguments[0], DataType):
        return [*[DefaultType()] * (1 if name == "Array" else 2), *arguments]  # and not Any
    return arguments


def _entry(base: ClassType | ResourceType, arguments: list[Any]) -> DataType:
    if base == ResourceType():
        first = arguments[0]
        name = first.type_name if isinstance(first, ResourceType) else getattr(first, "target", first)
        if not isinstance(name, str) and arguments != [None] * len(arguments):
            raise PuppetError("in a type, Resource[] takes the name of a resource type first")
        base, arguments = ResourceType(name or ""), arguments[1:] or [None]
    if len(arguments) != 1 or (isinstance(base, ClassType) and not isinstance(arguments[0], str | None)):
        raise PuppetError(f"in a type, {base.name}[] takes one title")
    if not isinstance(arguments[0], str | None):
        raise unsupported("a title that is no string, in the definition of a type,")
    if isinstance(base, ClassType):
        return ClassType(arguments[0] and arguments[0].removeprefix("::"))
    return ResourceType(base.type_name, arguments[0])
