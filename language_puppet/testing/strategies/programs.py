"""Small programs that mix classes, defines, defaults, overrides, collectors and relationships.

A program is drawn as a list of steps, each a kind and some dice. The dice choose among whatever the other steps have
declared, so a list with any step taken out is still a sensible program: that is what makes it shrink well.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import NamedTuple

from hypothesis import strategies as st

from language_puppet.values.text import capitalize_segments

_ATTRIBUTES = {"notify": ["message", "withpath"], "file": ["owner", "group"], "user": ["groups", "comment"]}
_SCALARS = ["'x'", "'y'", "'X'", "1", "true"]
_VALUES = [*_SCALARS, "['x', 'y']", "['y']", "[]", "undef", "getvar('v')"]
_TAGS = ["'red'", "'blue'", "'Red'"]
_METAPARAMETERS = {"tag": [*_TAGS, "['red', 'blue']"], "noop": ["true", "false"], "loglevel": ["'info'", "'err'"]}
_RELATIONS = ["before", "require", "notify", "subscribe"]
_SCOPES = ["add_class", "add_class", "add_class", "add_define", "add_define", "add_node"]
_RULES = ["defaults", "override", "collection", "relationship"] * 2 + ["realize", "include", "variable", "probe", "tag"]
_RULES += ["stage", "guarded", "loop"]
_DICE = st.binary(min_size=16, max_size=16)


def manifests() -> st.SearchStrategy[str]:
    """The text of a site.pp. Puppet compiles most, and refuses the others."""

    def steps(kinds: list[str], most: int) -> st.SearchStrategy[list[tuple[str, bytes]]]:
        return st.lists(st.tuples(st.sampled_from(kinds), _DICE), max_size=most)

    parts = st.tuples(steps(_SCOPES, 5), *[steps(["declaration"], 5)] * 2, *[steps(_RULES, 6)] * 3)
    return parts.map(lambda each: _Program(list(chain(*each))).text())


@dataclass(eq=False)
class _Scope:
    kind: str
    name: str = ""
    header: str = ""
    parent: _Scope | None = None
    instance: str = ""  # for a define, the title of one of its instances
    is_includable: bool = False
    body: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)  # variables and defaults, which a scope can set only once


class _Resource(NamedTuple):
    type: str
    title: str
    form: str
    scope: _Scope
    attributes: dict[str, str]
    other_name: str = ""  # an alias or a namevar

    def title_in(self, scope: _Scope, by_other_name: bool = False) -> str:
        title = (by_other_name and self.other_name) or self.title
        return title if scope is self.scope else title.replace("${title}", self.scope.instance)

    def reference_in(self, scope: _Scope, by_other_name: bool = False) -> str:
        return f'{capitalize_segments(self.type)}["{self.title_in(scope, by_other_name)}"]'


def _pairs(attributes: dict[str, str]) -> str:
    return ", ".join(f"{name} => {value}" for name, value in attributes.items())


def _hash(attributes: dict[str, str]) -> str:
    return "{" + _pairs({f"'{name}'": value for name, value in attributes.items()}) + "}"


class _Program:
    """Each method that is named as a kind of step gives a statement for the scope that the dice chose."""

    def __init__(self, steps: Sequence[tuple[str, bytes]]) -> None:
        self.scopes = [_Scope("top")]
        self.resources: list[_Resource] = []
        for kind, dice in steps:
            self.dice: Iterator[int] = chain(dice, repeat(0))
            self.scope, place = self.pick(self.scopes), next(self.dice)
            if (self.resources or kind not in _RULES) and (statement := getattr(self, kind)()):
                body = self.scope.body
                body.insert(len(body) - (len(body) + 1) * place // 256, statement)

    def text(self) -> str:
        blocks = ["\n  ".join([f"{each.header} {{", *each.body]) + "\n}" for each in self.scopes[1:]]
        return "".join(f"{line}\n" for line in [*blocks, *self.scopes[0].body])

    def pick[T](self, options: Sequence[T]) -> T:
        """A lower die gives an earlier option, so the simplest come first."""
        return options[next(self.dice) * len(options) // 256]

    def rarely(self, one_in: int) -> bool:
        return self.pick(range(one_in)) == one_in - 1

    def classes(self) -> list[_Scope]:
        return [each for each in self.scopes if each.kind == "class"]

    def add_node(self) -> None:
        if not any(each.kind == "node" for each in self.scopes):
            self.scopes.append(_Scope("node", "node", "node default"))

    def add_class(self) -> str:
        name = f"c{len(self.scopes)}"
        parent = self.pick([None, *(each for each in self.classes() if each.is_includable)])
        default = self.pick([*_VALUES, *([f"${parent.name}::p"] * 5 if parent else [])])
        header = f"class {name}($p = {default})" + (f" inherits {parent.name}" if parent else "")
        verb = self.pick(["include", "include", "contain", "require", *(["class"] * (self.scope.kind != "define"))])
        statement = f"class {{ '{name}': {_pairs(self.attributes('class'))} }}" if verb == "class" else f"{verb} {name}"
        self.scopes.append(_Scope("class", name, header, parent, is_includable=verb != "class"))
        return statement

    def add_define(self) -> str:
        name = f"d{len(self.scopes)}"
        header = f"define {name}($p = {self.pick(_VALUES)}, $q = {self.pick(['undef', '$title', '$p'])})"
        statement = self.declared(name, "")
        self.scopes.append(_Scope("define", name, header, instance=self.resources[-1].title_in(_Scope("elsewhere"))))
        return statement

    def declaration(self) -> str:
        """Only a later define is declared within one, so there is no recursion."""
        defines = [each.name for each in self.scopes[self.scopes.index(self.scope) + 1 :] if each.kind == "define"]
        return self.declared(self.pick([*_ATTRIBUTES, *defines]), self.pick(["", "", "", "@", "@@"]))

    def declared(self, type_name: str, form: str, styles: int = 8) -> str:
        start = "/" * (type_name == "file") + ("${title}-" if self.scope.kind == "define" else "r")
        title = f"{start}{len(self.resources)}"
        style = self.pick(range(styles))
        attributes = self.attributes(type_name)
        naming = self.pick(["", "", "", "", "alias", "path" if type_name == "file" else "name"])
        other_name = naming and f"{title}-also"
        attributes |= {naming: f'"{other_name}"'} if naming else {}
        self.resources.append(_Resource(type_name, title, form, self.scope, attributes, other_name))
        as_hash = _hash(attributes)
        if style == 7:
            return f"""create_resources('{form}{type_name}', {{"{title}" => {as_hash}}})"""
        bodies = {5: f'"{title}": * => {as_hash}', 6: f'default: {_pairs(attributes)}; "{title}":'}
        return f"""{form}{type_name} {{ {bodies.get(style, f'"{title}": {_pairs(attributes)}')} }}"""

    def attributes(self, type_name: str, counts: Sequence[int] = (0, 1, 1, 2)) -> dict[str, str]:
        own = _ATTRIBUTES.get(type_name, ["p"] if type_name == "class" else ["p", "q"])
        names = [self.pick([*own * 5, *["tag"] * 3, *_METAPARAMETERS, *_RELATIONS]) for _ in range(self.pick(counts))]
        return {name: self.value(name) for name in names}

    def value(self, name: str) -> str:
        if name in _RELATIONS:
            return self.reference()
        local = ["$p", "$title"] if self.scope.kind in ("class", "define") else []
        return self.pick(_METAPARAMETERS.get(name, _VALUES + local))

    def reference(self) -> str:
        real = [each for each in self.resources if not each.form or self.scope.parent]
        resources = [each.reference_in(self.scope) for each in real]
        resources += [each.reference_in(self.scope, True) for each in real if each.other_name]
        return self.pick([*resources, *(f"Class['{each.name}']" for each in self.classes())] or ["Stage['main']"])

    def changes(self, attributes: dict[str, str]) -> str:
        changed = [f"{name} {self.pick(['=>', '=>', '+>'])} {value}" for name, value in attributes.items()]
        return f"{{ * => {_hash(attributes)} }}" if self.rarely(8) else f"{{ {', '.join(changed)} }}"

    def defaults(self) -> str:
        type_name = self.pick(self.resources).type
        wanted = self.attributes(type_name, (1, 2))
        fresh = {name: value for name, value in wanted.items() if type_name + name not in self.scope.taken}
        self.scope.taken.update(type_name + name for name in fresh)
        return f"{capitalize_segments(type_name)} {{ {_pairs(fresh)} }}" if fresh else ""

    def override(self) -> str:
        """Mostly from the resource's own scope or an heir of it, and only an heir changes what is set."""
        resource = self.pick(self.resources)
        heirs = [each for each in self.scopes if each.parent is resource.scope]
        is_careless = self.rarely(16)
        self.scope = self.scope if is_careless else self.pick([resource.scope, *heirs * 3])
        wanted = self.attributes(resource.type, (1, 2))
        if self.scope is resource.scope and not is_careless:
            wanted = {name: value for name, value in wanted.items() if name not in resource.attributes}
        resource.attributes.update(wanted)
        return f"{resource.reference_in(self.scope, self.rarely(3))} {self.changes(wanted)}" if wanted else ""

    def term(self, resource: _Resource) -> str:
        own = [(name, value) for name, value in resource.attributes.items() if value in _SCALARS + _TAGS]
        holders = [("tag", f"'{each.name}'") for each in self.scopes[1:]]
        title = f'"{resource.title_in(self.scope)}"'
        first = _ATTRIBUTES.get(resource.type, ["p"])[0]
        name, value = self.pick([("title", title), ("tag", "'red'"), (first, "'x'"), *own * 2, *holders])
        return f"{name} {self.pick(['==', '==', '!='])} {value}"

    def collector(self, resource: _Resource) -> str:
        terms = [self.term(resource) for _ in range(self.pick([0, 1, 1, 2]))]
        query = f" {self.pick(['and', 'or'])} ".join(terms)
        is_exported = resource.form == "@@" and not self.rarely(4)
        return capitalize_segments(resource.type) + (f" <<| {query} |>>" if is_exported else f" <| {query} |>")

    def collection(self) -> str:
        resource = self.pick(self.resources + [each for each in self.resources if each.form])
        collector, wanted = self.collector(resource), self.attributes(resource.type)
        is_too_late = resource.type not in _ATTRIBUTES and not self.rarely(4)  # a define is soon evaluated
        return f"{collector} {self.changes(wanted)}" if wanted and not is_too_late else collector

    def relationship(self) -> str:
        def operand() -> str:
            kind = self.pick(["one", "one", "one", "collector", "collector", "two", "declaration"])
            if kind == "collector":
                return self.collector(self.pick(self.resources))
            if kind == "declaration":
                return self.declared("notify", "", styles=7)  # create_resources gives no reference
            return self.reference() if kind == "one" else f"[{self.reference()}, {self.reference()}]"

        text = operand()
        for _ in range(self.pick([1, 1, 2])):
            text += f" {self.pick(['->', '~>', '<-', '<~'])} {operand()}"
        return text

    def realize(self) -> str:
        virtual = [each.reference_in(self.scope, self.rarely(4)) for each in self.resources if each.form]
        return f"realize({self.pick(virtual)})" if virtual else ""

    def include(self) -> str:
        names = [each.name for each in self.classes() if each.is_includable]
        return f"{self.pick(['include', 'contain', 'require'])} {self.pick(names)}" if names else ""

    def variable(self) -> str:
        is_fresh = "v" not in self.scope.taken
        self.scope.taken.add("v")
        return f"$v = '{self.scope.name or 'top'}'" if is_fresh else ""

    def probe(self) -> str:
        """Logs what the scope sees at this moment, and so the order of evaluation too."""
        names = [f"getvar('{each.name}::{name}')" for each in self.classes() for name in "pv"]
        resource = self.pick(self.resources)
        reference = resource.reference_in(self.scope)
        attribute = _ATTRIBUTES.get(resource.type, ["p"])[0]
        others = [
            "getvar('v')",
            "defined('$v')",
            "tagged('red')",
            f"if defined({reference}) {{ {reference}[{attribute}] }}",
        ]
        seen = self.pick([f"defined({self.reference()})"] * 3 + others + names)
        return f"notice('{self.scope.name or 'top'}', {seen})"

    def tag(self) -> str:
        return f"tag({self.pick(_TAGS)})"

    def stage(self) -> str:
        """A class in a stage of its own, which the classes that it includes inherit."""
        if self.scope.kind == "define":
            return ""
        name = f"c{len(self.scopes)}"
        self.scopes.append(staged := _Scope("class", name, f"class {name}($p = 1)"))
        caller, self.scope = self.scope, staged
        staged.body += filter(None, [self.include(), self.declaration()])
        self.scope = caller
        arrow = self.pick(["->", "<-"])
        return f"stage {{ 's{name}': }} {arrow} Stage['main'] class {{ '{name}': stage => 's{name}' }}"

    def guarded(self) -> str:
        """The first scope to come declares it."""
        form, message = self.pick(["", "", "@"]), self.scope.name or "top"
        return f"unless defined(Notify['shared']) {{ {form}notify {{ 'shared': message => '{message}' }} }}"

    def loop(self) -> str:
        """A lambda has variables of its own, but not defaults."""
        return f"[1].each |$v| {{ {self.pick([self.declaration, self.defaults, self.include, self.collection])()} }}"
