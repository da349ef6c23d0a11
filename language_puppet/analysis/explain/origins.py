"""Where a value came from: read from a compile's trace, and followed through variables in the source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from language_puppet.analysis.secrets import Secrets
from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.catalog.wire import stringified
from language_puppet.errors import Position, place_data
from language_puppet.hiera.explanation import consulted, merge_of
from language_puppet.interpreter import events, scopes
from language_puppet.interpreter.events import Snapshot
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import default_tables
from language_puppet.interpreter.state import InterpreterState, ScopeInformation
from language_puppet.syntax import Source, ast, parse_manifest
from language_puppet.values.model import ABSENT, Hash, Sensitive, Symbol, Value, decode, holds_secret

_MOST_LEVELS = 6
_NOT_EVALUATED = Symbol("(not evaluated)")
_HIDDEN = Sensitive(None)


class Origin(NamedTuple):
    """`kind` is 'declaration', 'default', 'override', 'collector', 'Hiera', 'merged Hiera', 'parameter default',
    'arrow', 'export', 'classifier', 'container', 'title' or 'function'; within `uses`, also 'variable' or 'fact'.

    `name` is the key, variable or node, if there is one. `uses` are the origins of what the value was made from.
    """

    kind: str
    value: Value
    position: Position | None
    name: str = ""
    uses: tuple[Origin, ...] = ()

    def hidden(self) -> Origin:
        return self._replace(value=_HIDDEN, uses=tuple(each.hidden() for each in self.uses))

    def to_data(self) -> dict[str, Any]:
        own = {"kind": self.kind, "name": self.name, "value": stringified(self.value), **place_data(self.position)}
        return own | {"uses": [each.to_data() for each in self.uses]}


class Origins:
    def __init__(self, reader: InterpreterReader, run: Run[Any]) -> None:
        self._reader, self._state = reader, run.state
        self._secrets = Secrets.of(run)
        self._tree = cache(self._nodes_by_place)
        self._about: dict[RIdentifier, list[Snapshot]] = defaultdict(list)
        self._lookups: dict[tuple[Any, int], list[Snapshot]] = defaultdict(list)  # by key or place of call, and scope
        last_lookup = None
        for snapshot in run.state.trace:
            event, scope = snapshot.event, snapshot.state.scope.container.number
            if type(event) is events.LookedUp:
                self._lookups[event.key, scope].append(last_lookup := snapshot)
            elif type(event) is events.FunctionCalled and event.name.startswith(("lookup", "hiera")) and last_lookup:
                self._lookups[event.position, scope].append(last_lookup)
            elif type(event[0]) is RIdentifier:
                self._about[event[0]].append(snapshot)

    def of_attribute(self, rid: RIdentifier, name: str, final: Resource) -> tuple[Origin, ...]:
        origins, last = self._history(rid, name, _MOST_LEVELS), final.bindings.get(name)
        if last and last.position and last.position not in [each.position for each in origins]:
            is_own = name in self._state.resources[self._state.numbers[rid]].bindings
            origins.insert(0, Origin("function" if is_own else "container", last.value, last.position))
        elif last and not origins:
            origins = [Origin("container" if name == "stage" else "title", last.value, None)]
        return self._guarded(origins)

    def _guarded(self, origins: Sequence[Origin]) -> tuple[Origin, ...]:
        """What a secret replaced, or was made from, may be one too."""
        values = [self._secrets.guarded(each.value) for each in origins]
        if any(map(holds_secret, values)):
            return tuple(each.hidden() for each in origins)
        return tuple(
            each._replace(value=value, uses=tuple(self._guarded([used])[0] for used in each.uses))
            for each, value in zip(origins, values)
        )

    def _history(self, rid: RIdentifier, name: str, levels: int) -> list[Origin]:
        """The latest first."""
        origins: list[Origin] = []
        for event, state in self._about[rid]:
            if type(event) is events.ResourceDeclared:
                origins += self._declared(state, state.resources[state.numbers[rid]], name, levels)
            elif type(event) is events.OverrideApplied and event.attribute == name:
                kind = "collector" if event.by_collector else "override"
                inside = self._scope_of(state, state.resources[state.numbers[rid]].bindings[name].source)
                origins.insert(0, self._written(kind, Binding(event.value, event.position), inside, levels))
        if not origins or origins[0].value is None:
            origins[:0] = self._bound(rid, name, levels)
        else:
            origins += [each for each in self._bound(rid, name, 0) if each.kind == "parameter default"]
        arrows = [
            each for each, _ in self._about[rid] if type(each) is events.RelationshipAdded and each.attribute == name
        ]
        return [Origin("arrow", str(each.target), each.position) for each in reversed(arrows)] + origins

    def _declared(self, state: InterpreterState, resource: Resource, name: str, levels: int) -> list[Origin]:
        defaults = [each[name] for each in default_tables(state, resource.scope, resource.rid.itype) if name in each]
        origins = [self._written("default", each, self._scope_of(state, each.source), levels) for each in defaults]
        own = resource.bindings.get(name)
        if own and not any(own is each for each in defaults):
            position = own.position or resource.position
            kind = "export" if resource.node else "declaration" if position else "classifier"
            origins.insert(
                0, self._written(kind, Binding(own.value, position), state, levels)._replace(name=resource.node)
            )
        return origins

    def _bound(self, rid: RIdentifier, name: str, levels: int) -> list[Origin]:
        """What Hiera and the definition itself have for a parameter."""
        kind: Any = "class" if rid.itype == "Class" else "define"
        defined_as = rid.iname if kind == "class" else rid.itype
        definition = self._reader.get_statement(kind, defined_as.lower()).value_or(None)
        number = self._state.numbers[rid]
        scope = next((each for each in self._state.scopes if each.container.resource == number), None)
        if not definition or not scope or not (parameter := definition.get_parameters().get(name)):
            return []
        lookups = self._lookups[f"{definition.name}::{name}", scope.container.number] if kind == "class" else []
        origins = self._from_hiera(lookups[0]) if lookups else []
        if parameter.default:
            held, inside = scope.variables.get(name), scopes.switch(self._state, scope)
            if held and held.position == parameter.position:
                origins.insert(0, self._written("parameter default", held, inside, levels))
            else:
                value = parameter.default(self._reader, inside)[0] if parameter.is_literal else _NOT_EVALUATED
                origins.append(Origin("parameter default", value, parameter.position))
        return origins

    def _from_hiera(self, snapshot: Snapshot) -> list[Origin]:
        (key, found, value, merge, _), state = snapshot
        places = [each for each in consulted(self._reader, state, key) if each.outcome == "found"] if found else []
        origins = [Origin("Hiera", each.value, each.position, key) for each in places]
        if len(origins) > 1 and (merge or merge_of(self._reader, state, key) or "first") != "first":
            origins = [Origin("merged Hiera", value, origins[0].position, key, tuple(origins))]
        elif found:
            origins[:1] = [Origin("Hiera", value, places[0].position if places else None, key)]
        return list(self._guarded(origins))

    def _scope_of(self, state: InterpreterState, source: str) -> InterpreterState | None:
        """The state in the scope of the code that `source` names, if it has just one."""
        if state.scope.container.source == source:
            return state
        found = [each for each in state.scopes if each.container.source == source]
        return scopes.switch(state, found[0]) if len(found) == 1 else None

    def _written(self, kind: str, binding: Binding, state: InterpreterState | None, levels: int) -> Origin:
        """`state` is in the scope in which the code at the binding's position ran."""
        position = binding.position
        node = self._tree(position.file).get(position) if position and state and levels else None
        used = self._used(node, state, levels - 1) if node and state else ()
        uses = {(each.position, each.name): each for each in used}
        origin = Origin(kind, binding.value, position, uses=tuple(uses.values()))
        return origin.hidden() if holds_secret(binding.value) else origin

    def _used(self, node: tuple[Any, Source], state: InterpreterState, levels: int) -> Iterator[Origin]:
        nodes, source = [node[0]], node[1]
        for each in nodes:
            if (fact := _fact(each, state)) is not ABSENT:
                yield Origin("fact", fact, None, source.text[each.start : each.end])
                continue
            nodes += () if isinstance(each, ast.Lambda) else ast.children(each)
            if isinstance(each, ast.Variable) and (found := _binding(state, each.name)):
                yield from self._variable(f"${each.name}", *found, state, levels)
            elif isinstance(each, ast.Call | ast.MethodCall):
                place = source.position(getattr(each, "dot_offset", each.start))
                earlier = self._lookups[place, state.scope.container.number]
                made = [lookup for lookup in earlier if len(lookup.state.resources) < len(state.resources)] or earlier
                yield from self._from_hiera(made[-1])[:1] if made else ()

    def _variable(
        self, name: str, binding: Binding, scope: ScopeInformation, state: InterpreterState, levels: int
    ) -> Iterator[Origin]:
        leaf = name.rpartition(":")[2].removeprefix("$")
        owner = state.resources[scope.container.resource]
        inside = state if scope is state.scope else scopes.switch(state, scope)
        if owner.bindings.get(leaf) is binding and leaf not in scope.locals and levels:
            uses = self._guarded(self._history(owner.rid, leaf, levels))
            origin = Origin("variable", binding.value, None, f"{name}, a parameter of {owner.rid}", uses[:1])
            yield origin.hidden() if uses and uses[0].value is _HIDDEN else origin
        elif binding.position:
            yield self._written("variable", binding, inside, levels)._replace(name=name)
        elif leaf in self._reader.node.facts and leaf in scope.variables and not scope.container.number:
            yield Origin("fact", binding.value, None, name)

    def _nodes_by_place(self, path: str) -> dict[Position, tuple[ast.Node, Source]]:
        """The expression for each place that a binding can have."""
        if not path.endswith(".pp"):
            return {}
        source = Source(path, decode(self._reader.files.read(path) or b""))
        found: dict[Position, tuple[ast.Node, Source]] = {}
        value: ast.Node | None
        for node in ast.walk(parse_manifest(source.text, path, strict=False)):
            match node:
                case ast.Attribute(value=value) | ast.Parameter(default=value) if value:
                    found[source.position(node.start)] = value, source
                case ast.Assignment(value=value):
                    found[source.position(node.operator_offset)] = value, source
                case ast.Call(callee=ast.Name("create_resources" | "ensure_resource" | "ensure_resources")):
                    found[source.position(node.start)] = node, source
        return found


def _fact(node: ast.Node, state: InterpreterState) -> Value:
    """The value of an expression such as `$facts['os']['name']`, or ABSENT."""
    if isinstance(node, ast.Variable) and node.name in ("facts", "trusted"):
        return scopes.lookup(state, node.name)
    if isinstance(node, ast.Access) and isinstance(key := node.keys[0], ast.Literal | ast.Name):
        return table.get(key.value) if type(table := _fact(node.target, state)) is Hash else ABSENT
    return ABSENT


def _binding(state: InterpreterState, name: str) -> tuple[Binding, ScopeInformation] | None:
    owner, separator, leaf = name.removeprefix("::").rpartition("::")
    if separator or name.startswith("::"):
        number = state.declarations.class_scopes.get(owner.lower()) if owner else 0
        if number is None:
            return None
        state = scopes.switch(state, scopes.scope_at(state, number))
    for scope in scopes.enclosing_scopes(state):
        if type(binding := scope.locals.get(leaf) or scope.variables.get(leaf)) is Binding:
            return binding, scope
    return None
