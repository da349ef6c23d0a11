"""The grammar of Puppet 8, over the lexer's tokens."""

from typing import Any

from parsy import Parser, fail, success

from language_puppet.syntax import ast, builders
from language_puppet.syntax.combinators import (
    Operator,
    OperatorGrammar,
    after,
    any_token,
    choose,
    enclosed,
    listed,
    sequence,
    statements,
    value_of,
)
from language_puppet.syntax.lexer import KEYWORDS, PLAN_KEYWORDS

# Precedence, loosest first. The first three levels exist only where a statement could stand.
ASSIGN, ARROW, RESOURCE, OR, AND, SELECT, ORDER, EQUAL, SHIFT, SUM, PRODUCT, MATCH, IN, PREFIX = range(14)


def inner(value: Any, _start: int, _end: int) -> Any:
    return value


def values(*values_and_span: Any) -> tuple[Any, ...]:
    return values_and_span[:-2]


def either(kinds: str, parser: Parser) -> dict[str, Parser]:
    return dict.fromkeys(kinds.split(), parser)


nothing = success(None)
nothing_listed = success(())

_operators = OperatorGrammar(
    ceilings={ast.Assignment: -1, ast.Relationship: ARROW}
    | dict.fromkeys((ast.ResourceDeclaration, ast.ResourceDefaults, ast.ResourceOverride), RESOURCE),
    loose_level=RESOURCE,
)
statement = _operators.at_level(ASSIGN)
expression = _operators.at_level(OR)

block = sequence(inner, "{", statements(statement, "}", builders.statement_calls), "}")

# Values

_keyword_as_text = sequence(ast.Literal, any_token)
_text_or_statement = choose(either("=> , ] }", _keyword_as_text), statement, ahead=1)
_entry = choose(either("type function", _text_or_statement), statement)
_pair = sequence(ast.Pair, _entry, "=>", _entry)
_argument = sequence(builders.argument, _entry, after("=>", _entry))
_interpolated_part = sequence(
    values, sequence(ast.Literal, value_of("STRING_START", "STRING_MIDDLE", expected="'}'")), statement
)
_interpolated = sequence(
    builders.interpolation, listed(_interpolated_part, "STRING_END", by=None), sequence(ast.Literal, any_token)
)
_regexp = sequence(builders.regexp, any_token)
_type_name = sequence(ast.TypeName, value_of("TYPE", expected="a type"))
_keys = enclosed(_argument, "]", least=1)
_type = sequence(builders.type_reference, _type_name, choose({"[": _keys}, nothing))
_array = sequence(builders.array, enclosed(_argument, "]"))
_hash = sequence(ast.HashLiteral, enclosed(_pair, "}"))

# Parameters and calls

_parameter = sequence(
    ast.Parameter,
    choose({"TYPE": _type}, nothing),
    after("*", success(True), False),
    value_of("VARIABLE", expected="a parameter such as $name"),
    after("=", expression),
)
_parameters = choose(either("( LEADING(", enclosed(_parameter, ")")), nothing_listed)
_return_type = after(">>", _type)
_lambda = choose({"|": sequence(ast.Lambda, enclosed(_parameter, "|"), _return_type, block)}, nothing)
_call = sequence(values, enclosed(_argument, ")"), _lambda)
_method_call = sequence(
    values,
    ".",
    value_of("NAME", "type", expected="the name of a function"),
    choose({"(": enclosed(_argument, ")", trailing=False)}, nothing_listed),
    _lambda,
)

# Conditionals

_else = after("else", block, ())
_branch = sequence(ast.Branch, expression, block)
_if = sequence(ast.If, "if", listed(_branch, by="elsif", least=1, trailing=False), _else)
_unless = sequence(ast.Unless, "unless", expression, block, _else)
_case_option = sequence(ast.CaseOption, listed(expression, ":", least=1, trailing=False), ":", block)
_case = sequence(ast.Case, "case", expression, "{", listed(_case_option, "}", by=None, least=1), "}")
_selector_entry = sequence(ast.Pair, expression, "=>", expression)
_selector = after("?", choose({"{": enclosed(_selector_entry, "}", least=1)}, sequence(values, _selector_entry)))

# Resources

_attribute = sequence(
    ast.Attribute,
    value_of("NAME", "*", *KEYWORDS, *PLAN_KEYWORDS, expected="the name of an attribute"),
    value_of("=>", "+>", expected="'=>'"),
    expression,
)
_attribute_list = listed(_attribute, "}", ";")
_attributes = choose({",": after(",", _attribute_list)}, _attribute_list)
_attribute_block = sequence(inner, "{", _attributes, "}")
_resource_bodies = enclosed(sequence(ast.ResourceBody, expression, ":", _attributes), "}", by=";", least=1)
_resource_block = choose(
    either("} ,", _attribute_block), choose(either("=> +>", _attribute_block), _resource_bodies, ahead=2), ahead=1
)
_virtual = sequence(builders.virtual, any_token, _operators.at_level(RESOURCE))
_class_declaration = sequence(ast.ResourceDeclaration, success(""), sequence(ast.Name, any_token), _resource_bodies)


def _collector(opener: str, closer: str) -> Parser:
    query = choose({closer: nothing}, expression)
    return sequence(
        values, opener, success(opener == "<<|"), query, closer, choose({"{": _attribute_block}, nothing_listed)
    )


# Definitions

_definition_name = value_of("NAME", "WORD", "TYPE", expected="a name")
_parent = after("inherits", value_of("NAME", "WORD", "TYPE", "default", expected="the name of a class"))
_class = sequence(ast.ClassDefinition, "class", _definition_name, _parameters, _parent, block)
_define = sequence(ast.DefinedType, "define", _definition_name, _parameters, block)
_function = sequence(ast.FunctionDefinition, "function", _definition_name, _parameters, _return_type, block)
_dotted_name = sequence(
    lambda parts, start, end: ast.Literal(".".join(parts), start, end),
    listed(value_of("NAME", "NUMBER", expected="a node's name"), by=".", least=1, trailing=False),
)
_node_name = choose(
    either("STRING WORD", _keyword_as_text)
    | {"default": sequence(ast.Default, "default"), "REGEXP": _regexp, "STRING_START": _interpolated},
    _dotted_name,
)
_node = sequence(
    ast.NodeDefinition, "node", listed(_node_name, "{", "inherits", least=1), after("inherits", _node_name), block
)
_object_type = sequence(builders.object_type, _type_name, _hash)
_aliased = choose({"{": _hash, "TYPE": choose({"{": _object_type}, _type, ahead=1)}, fail("a type"))
_alias_name = choose(
    {"[": sequence(builders.type_mapping, "TYPE")}, value_of("TYPE", expected="a capitalised name"), ahead=1
)
_type_alias = sequence(ast.TypeAlias, "type", _alias_name, "=", _aliased)

# Plans

_plan = sequence(ast.PlanDefinition, "plan", _definition_name, _parameters, block)
_apply = sequence(builders.apply, "apply", choose({"(": enclosed(_argument, ")", least=1)}, fail("'('")), block)

# Templates

_rendered = choose(
    {"{": choose(either("} =>", sequence(values, expression)), block, ahead=2)}, sequence(values, expression)
)
_render = sequence(ast.RenderExpression, "<%=", _rendered, "%>")

_operators.leaves |= {
    "STRING": ast.Literal,
    "WORD": ast.Literal,
    "BOOLEAN": ast.Literal,
    "NUMBER": builders.number,
    "REGEXP": builders.regexp,
    "NAME": ast.Name,
    "TYPE": ast.TypeName,
    "VARIABLE": ast.Variable,
    "TEXT": ast.RenderText,
    "undef": lambda _word, start, end: ast.Literal(None, start, end),
    "default": lambda _word, start, end: ast.Default(start, end),
    "attr": builders.reserved_word,
    "private": builders.reserved_word,
}
_operators.operands |= {
    **either("[ SPACED[", _array),
    "{": _hash,
    "(": sequence(ast.Parenthesized, "(", statement, ")"),
    "LEADING(": sequence(ast.Parenthesized, "LEADING(", statement, ")"),
    "STRING_START": _interpolated,
    "HEREDOC": sequence(ast.Heredoc, any_token, choose({"STRING": _keyword_as_text}, _interpolated)),
    "!": sequence(ast.Not, "!", _operators.at_level(PREFIX)),
    "-": sequence(ast.Negation, "-", _operators.at_level(PREFIX)),
    "*": sequence(ast.Splat, "*", _operators.at_level(PREFIX)),
    "if": _if,
    "unless": _unless,
    "case": _case,
    "class": _class,
    "define": _define,
    "node": _node,
    "plan": _plan,
    "apply": _apply,
    "function": _function,
    "type": choose({"(": sequence(ast.Name, any_token)}, _type_alias, ahead=1),
    "<%=": _render,
}
_operators.loose_operands |= {
    "@": _virtual,
    "@@": _virtual,
    "class": choose({"{": _class_declaration}, _class, ahead=1),
}
for _symbols, _operator in {
    "= += -=": Operator(ASSIGN, builders.assignment, sequence(values, any_token, statement)),
    "-> ~> <- <~": Operator(ARROW, ast.Relationship),
    "{": Operator(RESOURCE, builders.resource, _resource_block),
    "or": Operator(OR, ast.Operation),
    "and": Operator(AND, ast.Operation),
    "?": Operator(SELECT, builders.selector, _selector),
    "< <= > >=": Operator(ORDER, ast.Operation),
    "== !=": Operator(EQUAL, ast.Operation),
    "<< >>": Operator(SHIFT, ast.Operation),
    "+ -": Operator(SUM, ast.Operation),
    "* / %": Operator(PRODUCT, ast.Operation),
    "=~ !~": Operator(MATCH, ast.Operation),
    "in": Operator(IN, ast.Operation),
    "<|": Operator(PREFIX, builders.collector, _collector("<|", "|>")),
    "<<|": Operator(PREFIX, builders.collector, _collector("<<|", "|>>")),
    "[": Operator(PREFIX, builders.access, _keys),
    ".": Operator(PREFIX, builders.method_call, _method_call),
    "(": Operator(PREFIX, builders.call, _call),
}.items():
    _operators.operators |= dict.fromkeys(_symbols.split(), _operator)

_whole_file = statements(statement, "END", builders.statement_calls)
manifest = sequence(ast.Manifest, _whole_file)
template = sequence(ast.Template, choose({"|": enclosed(_parameter, "|")}, nothing), _whole_file)
