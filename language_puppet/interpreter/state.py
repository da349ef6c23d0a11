"""Everything that a compile has worked out so far. No record here ever changes: each step makes new ones."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pyrsistent import pvector
from pyrsistent.typing import PVector

from language_puppet.catalog.resource import Binding, Resource, RIdentifier
from language_puppet.errors import Position, place_data
from language_puppet.record import Record
from language_puppet.regexp import Captures
from language_puppet.values.model import Value
from language_puppet.values.table import extended

Bindings = Mapping[str, Binding]
Containment = tuple[int, int, int, Position | None]  # container, class, how many resources there were, and where
ResDefaults = Mapping[str, Bindings]  # by resource type

NOTHING: Mapping[Any, Any] = {}
NO_TRACE: PVector[Any] = pvector()
TOP_SCOPE = 0
MAIN_STAGE, SETTINGS_CLASS, MAIN_CLASS = range(3)  # the numbers of the resources that every catalog starts with
LOG_LEVELS = ("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit")  # each has a function of its name


class LogEntry(NamedTuple):
    level: str
    message: str
    position: Position | None = None
    origin: Literal["manifest", "compiler"] = "compiler"

    def to_data(self) -> dict[str, Any]:
        return {"level": self.level, "message": self.message, **place_data(self.position)}


class CurContainer(Record, frozen=True):
    """The class, node or define instance that a scope belongs to. Scopes and resources are known by number."""

    number: int = TOP_SCOPE
    resource: int = MAIN_CLASS
    source: str = ""
    module: str | None = ""
    caller: int | None = None  # resource defaults come down from here
    enclosing: int | None = None  # variables come from here: the parent class, the node or the top
    global_scope: int = TOP_SCOPE  # the node's scope if this one is under it, or else the top
    inherits: bool = False


class ScopeInformation(Record, frozen=True):
    """`locals` are the variables of the lambdas or the function being run, and `outer_locals` those around the
    innermost one; it is None outside them all. `depth` counts the calls and includes that are under way."""

    variables: Bindings = NOTHING
    locals: Bindings = NOTHING
    outer_locals: Bindings | None = None
    captures: Captures | None = None
    depth: int = 0
    defaults: ResDefaults = NOTHING
    container: CurContainer = CurContainer()


class Setting(NamedTuple):
    """`name => value`, or with `appends`, `name +> value`."""

    name: str
    binding: Binding
    appends: bool = False


class ResRefOverride(Record, frozen=True):
    rid: RIdentifier
    settings: tuple[Setting, ...]
    position: Position | None
    source: str


class RSearchExpression(NamedTuple):
    """A collector's query: '==' or '!=' on an attribute and a value, or 'and' or 'or' on two queries.

    `tag == ...` has its value also as `tags`.
    """

    operator: str
    left: Any
    right: Value
    tags: frozenset[str] | None = None


class ResourceModifier(Record, frozen=True):
    """A collector, and the resources that it has found. With `wanted` it is a call of `realize`."""

    type_name: str = ""
    search: RSearchExpression | None = None
    exported: bool = False
    settings: tuple[Setting, ...] = ()
    position: Position | None = None
    source: str = ""
    scope: int = TOP_SCOPE
    wanted: tuple[str, ...] | None = None
    collected: tuple[int, ...] = ()
    if_empty: tuple[RIdentifier | int, ...] = ()  # what stands in for it in a chain of arrows
    has_imported: bool = False


class Arrow(Record, frozen=True):
    """Each end is a resource, or the number of a collector."""

    sources: tuple[RIdentifier | int, ...]
    targets: tuple[RIdentifier | int, ...]
    attribute: str
    position: Position


class Declarations(Record, frozen=True):
    """The slower-changing half of the state."""

    class_scopes: Mapping[str, int] = NOTHING
    classes: PVector[str] = pvector()
    tags: PVector[str] = pvector()  # of the catalog, with repeats
    containment: PVector[Containment] = pvector()
    overrides: PVector[ResRefOverride] = pvector()  # of resources that were not declared yet
    modifiers: PVector[ResourceModifier] = pvector()
    arrows: PVector[Arrow] = pvector()
    overriding: frozenset[str] = frozenset()  # sources whose collectors have overridden something
    node_scope: int = TOP_SCOPE
    defaulted: frozenset[str] = frozenset()  # the types for which some scope has defaults
    arrow_places: Mapping[tuple[int, str, str], Position] = NOTHING  # by resource, attribute and reference


class InterpreterState(Record, frozen=True):
    """`scope` is the current scope; its own entry in `scopes` is brought up to date when another takes over."""

    scope: ScopeInformation = ScopeInformation()
    scopes: PVector[ScopeInformation] = pvector([ScopeInformation()])
    resources: PVector[Resource] = pvector()
    numbers: Mapping[Any, int] = NOTHING  # of resources, by type and title, alias or key attributes
    declarations: Declarations = Declarations()
    logs: PVector[LogEntry] = pvector()
    rendered: Any = None  # the output of the EPP template being run: the last piece, and those before it
    memo: Mapping[Any, Any] = NOTHING  # what Hiera and functions keep for the length of one compile
    trace: PVector[Any] = NO_TRACE  # a `Snapshot` for each event, if the reader asks for them


def with_resource(state: InterpreterState, number: int, resource: Resource) -> InterpreterState:
    return state._replace(resources=state.resources.set(number, resource))


def declared(state: InterpreterState, **changes: Any) -> InterpreterState:
    return state._replace(declarations=state.declarations._replace(**changes))


def logged(state: InterpreterState, entry: LogEntry) -> InterpreterState:
    return state._replace(logs=state.logs.append(entry))


def remember(state: InterpreterState, key: object, value: object) -> InterpreterState:
    return state._replace(memo=extended(state.memo, {key: value}))
