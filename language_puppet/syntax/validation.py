"""What Puppet refuses in code that parses, before running any of it."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from language_puppet.syntax import ast
from language_puppet.syntax.source import SourceFault
lazy from language_puppet.syntax.embedded import syntax_fault

_DEFINITION_NAME = re.compile(r"[a-z]\w*(?:::[a-z]\w*)*\Z", re.ASCII)
_VARIABLE_NAME = re.compile(r"(?:(?:::)?(?:[a-z]\w*::)*[a-z_]\w*|0|[1-9]\d*)\Z", re.ASCII)
_PARAMETER_NAME = re.compile(r"[a-z_]\w*\Z", re.ASCII)
_NODE_NAME = re.compile(r"[-\w.]*\Z", re.ASCII)
_DATA_TYPE_NAMES = frozenset(
    "any array boolean collection enum float hash init integer numeric object optional pattern regexp runtime scalar "
    "semver semverrange sensitive string struct timespan timestamp tuple type typeset unit variant".split()
)
_OUTERMOST = (ast.FunctionDefinition, ast.TypeAlias, ast.PlanDefinition)
DEFINITIONS = (ast.ClassDefinition, ast.DefinedType, ast.NodeDefinition, *_OUTERMOST)
_WITHOUT_VALUE = frozenset((*DEFINITIONS, ast.Collector))
_UNARY = (ast.Parenthesized, ast.Not, ast.Negation, ast.Splat)
_LEAVES = frozenset((ast.Literal, ast.Name, ast.TypeName, ast.Default, ast.RegexpLiteral, ast.RenderText))
_WITHOUT_EFFECT = (_LEAVES - {ast.RenderText}) | {
    *(ast.Variable, ast.ArrayLiteral, ast.HashLiteral, ast.Access, ast.Not, ast.Negation, ast.Splat),
    *(ast.Interpolation, ast.Heredoc, ast.Selector),
}


class Refused(NamedTuple):
    """Stands in the tree for code that parses but has no meaning, so that any fault of syntax is reported first."""

    reason: str
    start: int
    end: int


def validate(tree: ast.Manifest | ast.Template, strict: bool) -> None:
    """Raise the first fault. `strict` also refuses a hash that repeats a key."""
    rules = _STRICT_RULES if strict else _RULES
    placed: set[int] = set()  # the definitions that stand where a definition may

    def visit(node: Any) -> None:
        kind = type(node)
        if kind is ast.Manifest:
            placed.update(map(id, node.body))
        elif kind in DEFINITIONS:
            if id(node) not in placed:
                where = "at the top level" if kind in _OUTERMOST else "at the top level or directly in a class"
                raise SourceFault(f"this definition can only stand {where}", node.start)
            if kind is ast.ClassDefinition:
                placed.update(id(item) for item in node.body if len(node.body) == 1 or type(item) not in _OUTERMOST)
        elif kind is ast.Apply:
            placed.update(id(item) for item in node.body if type(item) is ast.NodeDefinition)
        if kind in rules:
            rules[kind](node)
        for field in node[:-2]:
            for child in field if type(field) is tuple else (field,):
                if type(child) in _BRANCHES:
                    visit(child)

    visit(tree)


def _refused(node: Refused) -> None:
    raise SourceFault(node.reason, node.start)


def _values(nodes: Iterable[ast.Node | None]) -> None:
    for node in nodes:
        while type(node) in _UNARY:
            node = node[0]  # type: ignore[index]
        if node and type(node) in _WITHOUT_VALUE:
            what = "a collector" if isinstance(node, ast.Collector) else "a definition"
            raise SourceFault(f"{what} has no value, and a value is needed here", node.start)


def _has_no_effect(node: ast.Node) -> bool:
    match node:
        case ast.Operation():
            return node.operators[-1] not in ("=~", "!~")
        case ast.Parenthesized() | ast.If() | ast.Branch() | ast.Unless() | ast.Case() | ast.CaseOption():
            return all(map(_has_no_effect, ast.children(node)))
    return type(node) in _WITHOUT_EFFECT


def _body(statements: ast.Body, value_is_used: bool = True) -> None:
    for node in statements[:-1] if value_is_used else statements:
        if _has_no_effect(node):
            hint = f"; to call '{node.value}', add parentheses" if isinstance(node, ast.Name) else ""
            place = node.offsets[-1] if isinstance(node, ast.Operation) else node.start
            raise SourceFault(f"this expression has no effect: its value is never used{hint}", place)


def _variable(node: ast.Variable) -> None:
    if not _VARIABLE_NAME.match(node.name):
        raise SourceFault(f"'${node.name}' is not a valid variable name: each part starts in lower case", node.start)


def _assignment(node: ast.Assignment) -> None:
    targets = [node.target]
    for target in targets:
        if isinstance(target, ast.ArrayLiteral):
            targets += target.elements
        elif not isinstance(target, ast.Variable):
            raise SourceFault("only a variable, or an array of variables, can be assigned to", target.start)
        elif target.name.isdigit():
            raise SourceFault(f"${target.name} is set by regular expression matches only", target.start)
        elif "::" in target.name:
            raise SourceFault(f"${target.name} belongs to another scope, and cannot be assigned here", target.start)
    _values([node.value])


def _attributes(attributes: tuple[ast.Attribute, ...], may_append: bool) -> None:
    for attribute in attributes:
        if attribute.operator == "+>" and (not may_append or attribute.name == "*"):
            raise SourceFault("'+>' can only add to an attribute in an override or a collector", attribute.start)
    _values([attribute.value for attribute in attributes])


def _resource_body(node: ast.ResourceBody) -> None:
    _attributes(node.attributes, may_append=False)
    for second in [attribute for attribute in node.attributes if attribute.name == "*"][1:]:
        raise SourceFault("a resource can take attributes from one '* =>' only", second.start)


def _collector(node: ast.Collector) -> None:
    if not isinstance(node.type, ast.TypeName):
        raise SourceFault("a collector starts with a capitalised resource type", node.start)
    if node.query:
        _query(node.query)
    _attributes(node.attributes, may_append=True)


def _query(node: ast.Node) -> None:
    match ast.without_parentheses(node):
        case ast.Operation(operands, ("and" | "or", *_)):
            for operand in operands:
                _query(operand)
        case ast.Operation(_, ("==" | "!=", *_)):
            pass
        case ast.Variable() | ast.Name() | ast.Literal(str() | int() | float()):
            pass
        case _:
            raise SourceFault("a collector's query can only use ==, !=, 'and' and 'or'", node.start)


def _call(node: ast.Call) -> None:
    callee = node.callee.target if isinstance(node.callee, ast.Access) else node.callee
    if isinstance(callee, ast.RenderText):
        raise SourceFault("a template's parameters must come before any text; open their tag with '<%-'", node.start)
    if not isinstance(node.callee, (ast.Name, Refused)) and not isinstance(callee, ast.TypeName):
        raise SourceFault("only the name of a function or a type can be called", node.start)


def _one_default(patterns: list[ast.Node]) -> None:
    _values(patterns)
    for second in [pattern for pattern in patterns if isinstance(pattern, ast.Default)][1:]:
        raise SourceFault("there is already a 'default' option", second.start)


def _case(node: ast.Case) -> None:
    _values([node.test])
    _one_default([pattern for option in node.options for pattern in option.patterns])


def _selector(node: ast.Selector) -> None:
    _values([node.test])
    _one_default([entry.key for entry in node.entries])


def _hash(node: ast.HashLiteral) -> None:
    _values([side for entry in node.entries for side in (entry.key, entry.value)])


def _hash_with_distinct_keys(node: ast.HashLiteral) -> None:
    _hash(node)
    seen = set()
    for entry in node.entries:
        if (key := _literal_key(entry.key)) is not None and key in seen:
            hint = "; Puppet looks only at what is in its brackets, unless it is in parentheses"
            message = "this key is already in the hash" + hint * isinstance(entry.key, ast.Access)
            raise SourceFault(message, entry.key.end)
        seen.add(key)


def _literal_key(node: ast.Node) -> object:
    """Something that equal literals share; None for what is not a literal."""
    match node:
        case ast.Literal(value) | ast.Name(value):
            return type(value), value
        case ast.TypeName(name):
            return str, name.lower()
        case ast.RegexpLiteral() | ast.Default():
            return type(node), *node[:-2]
        case ast.Access() if list(map(type, node.keys)) != [ast.ArrayLiteral]:  # Puppet sees only the keys
            return _literal_key(ast.ArrayLiteral(node.keys, 0, 0))
        case ast.Negation(ast.Literal(int() | float() as number)):
            return type(number), -number
        case ast.ArrayLiteral() | ast.HashLiteral() | ast.Pair():
            parts = [_literal_key(child) for child in ast.children(node)]
            return None if None in parts else frozenset(parts) if type(node) is ast.HashLiteral else tuple(parts)
    return None


def _heredoc(node: ast.Heredoc) -> None:
    text = node.text
    if node.syntax and isinstance(text, ast.Literal) and (fault := syntax_fault(node.syntax, str(text.value))):
        raise SourceFault(fault, text.start)


def _parameter(node: ast.Parameter) -> None:
    if not _PARAMETER_NAME.match(node.name):
        raise SourceFault(f"'${node.name}' is not a valid parameter name", node.start)
    inside = [node.default] if node.default and type(node.default) not in _LEAVES else []
    for part in inside:
        if isinstance(part, ast.Assignment):
            raise SourceFault("a parameter's default cannot assign a variable", part.operator_offset)
        if not isinstance(part, ast.Lambda):
            inside += ast.children(part)


def _distinct_parameters(
    parameters: tuple[ast.Parameter, ...], may_capture: bool, reserved: tuple[str, ...] = ()
) -> None:
    seen = set()
    for parameter in parameters:
        if parameter.captures_rest and not may_capture:
            raise SourceFault("only a function or a lambda can have a '*' parameter", parameter.start)
        if parameter.name in reserved:
            raise SourceFault(f"${parameter.name} is set by Puppet, and cannot be a parameter", parameter.start)
        if parameter.name in seen:
            raise SourceFault(f"there is already a parameter ${parameter.name}", parameter.start)
        seen.add(parameter.name)


def _definition_name(name: str, start: int) -> None:
    if not _DEFINITION_NAME.match(name):
        raise SourceFault(f"'{name}' is not a valid name: use lower case, digits and '_', joined by '::'", start)
    if name in _DATA_TYPE_NAMES:
        raise SourceFault(f"'{name}' is the name of a built-in data type", start)


def _container(node: ast.ClassDefinition | ast.DefinedType) -> None:
    _definition_name(node.name, node.start)
    _distinct_parameters(node.parameters, may_capture=False, reserved=("name", "title"))
    _body(node.body, value_is_used=False)


def _function(node: ast.FunctionDefinition | ast.PlanDefinition) -> None:
    _definition_name(node.name, node.start)
    _distinct_parameters(node.parameters, may_capture=True)
    _body(node.body)


def _lambda(node: ast.Lambda) -> None:
    for parameter in node.parameters[:-1]:
        if parameter.captures_rest:
            raise SourceFault("the '*' parameter must come last", parameter.start)
    _body(node.body)


def _template(node: ast.Template) -> None:
    _distinct_parameters(node.parameters or (), may_capture=False)
    _body(node.body)


def _type_alias(node: ast.TypeAlias) -> None:
    if not re.fullmatch(r"[A-Z]\w*(?:::[A-Z]\w*)*", node.name):
        raise SourceFault(f"'{node.name}' is not a valid name for a type", node.start)


def _node(node: ast.NodeDefinition) -> None:
    for name in node.names:
        if isinstance(name, ast.Interpolation):
            raise SourceFault("a node's name cannot be interpolated", name.start)
        if isinstance(name, ast.Literal) and not _NODE_NAME.match(str(name.value)):
            raise SourceFault("a node's name can only hold letters, digits, '_', '-' and '.'", name.start)
    if node.parent:
        raise SourceFault("a node cannot inherit; put the shared code in a class", node.parent.start)
    _body(node.body, value_is_used=False)


def _branch(node: ast.Branch | ast.Unless) -> None:
    _values([node.test])
    _body(node.body)


def _unless(node: ast.Unless) -> None:
    _branch(node)
    _body(node.otherwise)


_BRANCHES = ast.NODE_CLASSES - _LEAVES | {Refused}
_RULES: dict[type, Callable[[Any], None]] = {
    **dict.fromkeys(_UNARY, lambda node: _values([node.operand])),
    **dict.fromkeys((ast.Manifest, ast.CaseOption, ast.RenderExpression, ast.Apply), lambda node: _body(node.body)),
    Refused: _refused,
    ast.Variable: _variable,
    ast.Heredoc: _heredoc,
    ast.ArrayLiteral: lambda node: _values(node.elements),
    ast.HashLiteral: _hash,
    ast.Operation: lambda node: _values(node.operands),
    ast.Relationship: lambda node: _values(side for side in node.operands if not isinstance(side, ast.Collector)),
    ast.Assignment: _assignment,
    ast.Parameter: _parameter,
    ast.Lambda: _lambda,
    ast.Call: _call,
    ast.If: lambda node: _body(node.otherwise),
    ast.Branch: _branch,
    ast.Unless: _unless,
    ast.Case: _case,
    ast.Selector: _selector,
    ast.ResourceBody: _resource_body,
    ast.ResourceDefaults: lambda node: _attributes(node.attributes, may_append=False),
    ast.ResourceOverride: lambda node: _attributes(node.attributes, may_append=True),
    ast.Collector: _collector,
    ast.ClassDefinition: _container,
    ast.DefinedType: _container,
    ast.NodeDefinition: _node,
    ast.FunctionDefinition: _function,
    ast.PlanDefinition: _function,
    ast.TypeAlias: _type_alias,
    ast.Template: _template,
}
_STRICT_RULES = _RULES | {ast.HashLiteral: _hash_with_distinct_keys}
