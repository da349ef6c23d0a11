"""A syntax tree as source text that parses to the same tree. Parentheses are nodes, so none has to be added."""

import re
from collections.abc import Iterable
from itertools import count

from language_puppet.limits import working_room
from language_puppet.syntax import ast

_WIDEST = 100
_SPELLINGS = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", "$": "\\$", '"': '\\"'}
_CONTINUES_A_STATEMENT = ("-", "*", "{", "\0")
_ONLY_STATEMENTS = (
    ast.Assignment,
    ast.Relationship,
    ast.ResourceDeclaration,
    ast.ResourceDefaults,
    ast.ResourceOverride,
)


def to_source(tree: ast.Node) -> str:
    printer = _Printer()
    with working_room():
        return printer.finished(printer.text(tree))


def _escaped(text: str, special: str) -> str:
    return re.sub(special, lambda found: _SPELLINGS.get(found[0], f"\\u{{{ord(found[0]):X}}}"), text)


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return "undef" if value is None else str(value).lower().replace("e+", "e")
    if re.search(r"[\x00-\x1f\x7f]", value):
        return '"' + _escaped(value, r'[\x00-\x1f\x7f\\$"]') + '"'
    return "'" + re.sub(r"\\(?=['\\]|\Z)|'", r"\\\g<0>", value) + "'"


def _indented(lines: Iterable[str]) -> str:
    return "".join(["\n  " + line.replace("\n", "\n  ") for line in lines]) + "\n"


def _braced(lines: list[str]) -> str:
    return f"{{{_indented(lines)}}}" if lines else "{ }"


def _closed(code: str) -> str:
    """A heredoc's text must come before the end of its tag."""
    return code + ("\n%>" if "\0h" in code.rpartition("\n")[2] else " %>")


class _Printer:
    """Text that must not be indented is held back, and a mark stands for it until the end."""

    def __init__(self) -> None:
        self._held: list[str] = []

    def _mark(self, text: str, kind: str = "") -> str:
        self._held.append(text)
        return f"\0{kind}{len(self._held) - 1}\0"

    def finished(self, text: str) -> str:
        """A heredoc's text goes below the line that has its tag, and a regexp of several lines below that."""
        lines = []
        for line in re.sub(r"(\0h\d+\0[^\n]*?)(?=\0r\d+\0)", "\\1\n", text).split("\n"):
            lines += [re.sub(r"\0h\d+\0", "", line), *(f"\0{number}\0" for number in re.findall(r"\0h(\d+)\0", line))]
        return re.sub(r"\0[tr]?(\d+)\0", lambda found: self._held[int(found[1])], "\n".join(lines))

    def _statements(self, body: ast.Body) -> list[str]:
        lines = [self.text(node) for node in body]
        return [
            line + ";" * following.startswith(_CONTINUES_A_STATEMENT)
            for line, following in zip(lines, [*lines[1:], ""])
        ]

    def _block(self, body: ast.Body) -> str:
        return _braced(self._statements(body))

    def _listed(self, nodes: Iterable[ast.Node], opener: str, closer: str, trailing: str = ",") -> str:
        items = [self.text(node) for node in nodes]
        if len(items) > 1 and (sum(map(len, items)) > _WIDEST or any("\n" in item for item in items[:-1])):
            return opener + _indented([",\n".join(items) + trailing]) + closer
        return opener + ", ".join(items) + closer

    def _attributes(self, attributes: tuple[ast.Attribute, ...]) -> list[str]:
        width = max([len(each.name) for each in attributes], default=0)
        return [f"{each.name:{width}} {each.operator} {self.text(each.value)}," for each in attributes]

    def _optional(self, before: str, node: ast.Node | None) -> str:
        return "" if node is None else before + self.text(node)

    def _parameters(self, parameters: tuple[ast.Parameter, ...]) -> str:
        return self._listed(parameters, " (", ")") if parameters else ""

    def _interpolated(self, parts: tuple[ast.Node, ...], special: str) -> str:
        """A string beside plain text, or alone, was written inside `${}`."""
        pieces, may_be_plain = [], len(parts) > 1
        for part in parts:
            is_plain = may_be_plain and isinstance(part, ast.Literal) and isinstance(part.value, str)
            inner = "" if is_plain else part.name if isinstance(part, ast.Variable) else self.text(part)
            pieces.append(_escaped(part[0], special) if is_plain else f"${{{inner}}}")
            may_be_plain = not is_plain
        return "".join(pieces) or "${''}"

    def _heredoc(self, node: ast.Heredoc) -> str:
        special, text = r"[\x00-\x08\x0b-\x1f\x7f\\$]", node.text
        body = (
            self._interpolated(text.parts, special)
            if isinstance(text, ast.Interpolation)
            else _escaped(text[0], special)
        )
        body = self.finished(body)
        tag = next(tag for number in count() if (tag := f"END{number or ''}") not in body)
        return f'@("{tag}"{node.syntax and ":"}{node.syntax}/ru$)' + self._mark(f"{body}\n- {tag}", "h")

    def _template(self, node: ast.Template) -> str:
        parameters = [] if node.parameters is None else [self._listed(node.parameters, "| ", " |")]
        text = "<% " + _closed("\n".join([*parameters, *self._statements(node.body)]))
        text = re.sub(r"<%\s*%>(?=<%=)|\A<% %>(?=\0t)|<% %>\Z", "", text)
        return re.sub(r"(?<=%>)<%\s*%>(?=\0t)", "", text)

    def _resource(self, node: ast.ResourceDeclaration) -> str:
        head = f"{node.form}{self.text(node.type)} {{"
        bodies = [(f"{self.text(each.title)}:", self._attributes(each.attributes)) for each in node.bodies]
        if len(bodies) == 1:
            return f"{head} {bodies[0][0]}{_indented(bodies[0][1]) if bodies[0][1] else ' '}}}"
        return head + _indented(f"{title}{_indented(lines) if lines else ' '};" for title, lines in bodies) + "}"

    def text(self, node: ast.Node) -> str:
        text, block = self.text, self._block
        match node:
            case ast.Literal(value):
                return _literal(value)
            case ast.Default():
                return "default"
            case ast.Name(name) | ast.TypeName(name):
                return name
            case ast.RegexpLiteral(source):
                return self._mark("/" + source.replace("/", "\\/") + "/", "r" if "\n" in source else "")
            case ast.Variable(name):
                return f"${name}"
            case ast.Interpolation(parts):
                return '"' + self._interpolated(parts, r'[\x00-\x1f\x7f\\$"]') + '"'
            case ast.Heredoc():
                return self._heredoc(node)
            case ast.ArrayLiteral(elements):
                return self._listed(elements, "[", "]")
            case ast.Pair(key, entry):
                return f"{text(key)} => {text(entry)}"
            case ast.HashLiteral(entries):
                return self._listed(entries, "{", "}")
            case ast.Parenthesized(operand):
                return f"({text(operand)})"
            case ast.Not(operand) | ast.Negation(operand) | ast.Splat(operand):
                return {ast.Not: "!", ast.Negation: "-", ast.Splat: "*"}[type(node)] + text(operand)
            case ast.Operation(operands, symbols) | ast.Relationship(operands, symbols):
                return text(operands[0]) + "".join(
                    [f" {each} {text(right)}" for each, right in zip(symbols, operands[1:])]
                )
            case ast.Assignment(target, assigned):
                return f"{text(target)} = {text(assigned)}"
            case ast.Access(target, keys):
                return text(target) + self._listed(keys, "[", "]")
            case ast.Parameter(kind, captures_rest, name, default):
                return (
                    f"{self._optional('', kind)} {'*' * captures_rest}${name}{self._optional(' = ', default)}".lstrip()
                )
            case ast.Lambda(parameters, result, body):
                return f"{self._listed(parameters, '|', '|')}{self._optional(' >> ', result)} {block(body)}"
            case ast.Call(callee, arguments, code):
                return text(callee) + self._listed(arguments, "(", ")") + self._optional(" ", code)
            case ast.MethodCall(receiver, name, arguments, code):
                given = self._listed(arguments, "(", ")", trailing="") if arguments else ""
                return f"{text(receiver)}.{name}{given}{self._optional(' ', code)}"
            case ast.Branch(test, body):
                return f"{text(test)} {block(body)}"
            case ast.If(branches, otherwise):
                return f"if {' elsif '.join([text(each) for each in branches])}{self._else(otherwise)}"
            case ast.Unless(test, body, otherwise):
                return f"unless {text(test)} {block(body)}{self._else(otherwise)}"
            case ast.Case(test, options):
                lines = [f"{self._listed(each.patterns, '', '', '').strip()}: {block(each.body)}" for each in options]
                return f"case {text(test)} {_braced(lines)}"
            case ast.Selector(test, entries):
                return f"{text(test)} ? {_braced([f'{text(each)},' for each in entries])}"
            case ast.ResourceDeclaration():
                return self._resource(node)
            case ast.ResourceDefaults(subject, attributes) | ast.ResourceOverride(subject, attributes):
                return f"{text(subject)} {_braced(self._attributes(attributes))}"
            case ast.Collector(subject, exported, query, attributes):
                search = f"{text(subject)} {'<' * exported}<|{self._optional(' ', query)} |>{'>' * exported}"
                return f"{search} {_braced(self._attributes(attributes))}" if attributes else search
            case ast.ClassDefinition(name, parameters, parent, body):
                return (
                    f"class {name}{self._parameters(parameters)}{f' inherits {parent}' if parent else ''} {block(body)}"
                )
            case ast.DefinedType(name, parameters, body):
                return f"define {name}{self._parameters(parameters)} {block(body)}"
            case ast.PlanDefinition(name, parameters, body):
                return f"plan {name}{self._parameters(parameters)} {block(body)}"
            case ast.Apply(arguments, body):
                return f"apply{self._listed(arguments, '(', ')')} {block(body)}"
            case ast.NodeDefinition(names, ancestor, body):
                return f"node {', '.join(map(text, names))}{self._optional(' inherits ', ancestor)} {block(body)}"
            case ast.FunctionDefinition(name, parameters, result, body):
                return f"function {name}{self._parameters(parameters)}{self._optional(' >> ', result)} {block(body)}"
            case ast.TypeAlias(name, aliased):
                return f"type {name} = {text(aliased)}"
            case ast.RenderText(""):
                return "-%>" + self._mark("\n") + "<%"
            case ast.RenderText(literal):
                return (
                    "%>" + self._mark("<%%".join(each.replace("%>", "%%>") for each in literal.split("<%")), "t") + "<%"
                )
            case ast.RenderExpression(body):
                is_one = len(body) == 1 and not isinstance(body[0], _ONLY_STATEMENTS)
                return f"%><%= {_closed(text(body[0]) if is_one else block(body))}<%"
            case ast.Template():
                return self._template(node)
            case ast.Manifest(body):
                return "".join(f"{line}\n" for line in self._statements(body))
        raise TypeError(f"{type(node).__name__} cannot be printed on its own")

    def _else(self, body: ast.Body) -> str:
        return f" else {self._block(body)}" if body else ""
