"""All that the interpreter can learn of the world. It declares the interfaces, and the layers above fill them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from returns.result import Result

from language_puppet.catalog.native import PuppetTypeMethods
from language_puppet.catalog.query import Query, ResourceField
from language_puppet.catalog.resource import Resource
from language_puppet.errors import Position, PuppetError
from language_puppet.interpreter.monad import InterpreterMonad, Step, Stepped, answer
from language_puppet.interpreter.state import InterpreterState, LogEntry, logged
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import Resolver, parse_type
from language_puppet.record import Record
from language_puppet.regexp import Regexp
from language_puppet.values.model import EMPTY_HASH, Hash, Value

TopLevelType = Literal["class", "define", "node"]
KnownNames = Callable[[str, str], Iterable[str]]  # of a kind and near a name, for hints
OLDER_API = "function_ "  # before a function's name: the one of that name in Puppet's older Ruby API


class Settings(Record, frozen=True):
    """`values` are `$settings::*`, by Puppet's names. `ignored_modules` has the reason for each."""

    strict: str = "error"
    strict_variables: bool = True
    keeps_debug: bool = False
    values: Mapping[str, Value] = EMPTY_HASH
    ignored_modules: Mapping[str, str] = EMPTY_HASH


class NodeInformation(NamedTuple):
    """`classes` and `parameters` are what an external node classifier gives."""

    name: str
    environment: str = "production"
    facts: Hash = EMPTY_HASH
    trusted: Hash = EMPTY_HASH
    server_facts: Hash = EMPTY_HASH
    classes: Hash = EMPTY_HASH
    parameters: Hash = EMPTY_HASH


class Lazy:
    """Code that is staged when it is first run."""

    __slots__ = ("step",)
    step: Step

    def __init__(self, stage: Callable[[], Step]) -> None:
        def first(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            self.step = stage()
            return self.step(reader, state)

        self.step = first


class Parameter(Record, frozen=True):
    name: str
    type: Step | None
    default: Step | None
    is_literal: bool  # the default needs no scope
    captures_rest: bool
    position: Position
    reads: frozenset[str] | None = None  # the variables that the default names; None if it calls a function
    has_literal_type: bool = True


class Container(Record, frozen=True):
    """A class, a defined type or a node definition."""

    kind: TopLevelType
    name: str
    get_parameters: Callable[[], Mapping[str, Parameter]]
    body: Lazy
    position: Position | None = None
    module: str | None = ""
    parent: str | None = None
    pattern: Regexp | None = None
    source: str = ""  # its name, after its kind unless it is a class
    prepared: Any = None  # a dict, in which `parameters` keeps what it has worked out from the definition alone


class Program(NamedTuple):
    """The environment's own manifests."""

    main: Container
    nodes: Mapping[str, Container]
    resolve_types: Step  # of the parameters of its classes and defined types


class Block(Protocol):
    """A lambda, as the function that it was passed to sees it."""

    @property
    def fewest(self) -> int: ...

    @property
    def most(self) -> float: ...

    def run(self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]) -> Stepped: ...

    def __call__(self, *arguments: Value) -> InterpreterMonad[Value]: ...


class Call(Record, frozen=True):
    position: Position | None = None
    block: Block | None = None


class Function(Protocol):
    def call(
        self, reader: InterpreterReader, state: InterpreterState, site: Call, arguments: Sequence[Value]
    ) -> Stepped: ...

    def declared_result(
        self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]
    ) -> DataType | None:
        """The return type that it declares, if any. Arguments that it does not take are an error."""
        return None


class Template(Protocol):
    def render(
        self, arguments: Hash | None, in_global_scope: bool, position: Position | None
    ) -> InterpreterMonad[Value]: ...


class Files(Protocol):
    """Each gives one answer for a path throughout a compile."""

    def read(self, path: str) -> bytes | None: ...

    def exists(self, path: str) -> bool: ...

    def has_code(self, path: str) -> bool:
        """As `exists`, for a file that is loaded once and kept."""

    def glob(self, pattern: str) -> Sequence[str]: ...


class Request(Record, frozen=True):
    """How to look a key up. `overrides` and `defaults` also serve the interpolations on the way."""

    merge: Value = None
    overrides: Hash = EMPTY_HASH
    defaults: Hash = EMPTY_HASH
    under_way: tuple[str, ...] = ()
    is_hiera_3: bool = False  # from one of the hiera* functions


class HieraQuery(Protocol):
    def search(self, reader: InterpreterReader, state: InterpreterState, key: str, request: Request) -> Stepped:
        """The value, or ABSENT."""

    def search_all(self, reader: InterpreterReader, state: InterpreterState, keys: Sequence[str]) -> Stepped:
        """A dict of those that are found. The keys all belong to one module."""

    def origin(self, reader: InterpreterReader, state: InterpreterState, key: str) -> Position | None:
        """Where in the data the key is set."""

    def has_version_3(self) -> bool: ...


class ExportedStore(Protocol):
    """The part of `PuppetDBAPI` that a compile uses: it only reads."""

    def get_resources(self, query: Query[ResourceField]) -> Result[tuple[Resource, ...], PuppetError]: ...

    def query(self, query: Any) -> Result[list[Any], PuppetError]:
        """The rows for a query in PQL or in PuppetDB's AST."""


class InterpreterReader(Record, frozen=True):
    """The callables that take a name take it in lower case, and give None for one that they do not know."""

    node: NodeInformation
    settings: Settings
    program: Callable[[], Result[Program, PuppetError]]
    get_statement: Callable[[TopLevelType, str], Result[Container | None, PuppetError]]
    native_types: Callable[[str], Result[PuppetTypeMethods | None, PuppetError]]
    data_types: Callable[[str], Result[DataType | None, PuppetError]]
    external_functions: Callable[[str], Result[Function | None, PuppetError]]
    known_names: KnownNames
    module_path: Callable[[str], str | None]
    files: Files
    epp_template: Callable[[str, str | None], Result[Template, PuppetError]]  # by path, or from text
    compute_template: Callable[[str, str | None, Call], InterpreterMonad[str]]  # ERB, likewise
    hiera_query: HieraQuery
    pdb_api: ExportedStore
    generate: Callable[[Sequence[str]], Result[str, PuppetError]]
    now: int  # nanoseconds since 1970
    timed: Callable[..., Any] = lambda _group, _name, work, *arguments: work(*arguments)
    template_loader: Callable[[str], str | None] = lambda _: None  # a template's text, if it is not to come from a file
    traces: bool = False
    plan_executor: Any = None  # while a plan runs


def type_resolver(reader: InterpreterReader) -> Resolver:
    return lambda name: answer(reader.data_types(name))


def type_from_text(reader: InterpreterReader, text: str) -> DataType:
    try:
        return parse_type(text, type_resolver(reader))
    except PuppetError as error:
        if error.position and not error.position.file:
            raise PuppetError(f"'{text}' is not a type: {error.message}") from None
        raise


def objected(reader: InterpreterReader, state: InterpreterState, message: str, position: Any) -> InterpreterState:
    """Refuses, warns or lets it pass, as the setting `strict` says."""
    if reader.settings.strict == "error":
        raise PuppetError(message, position)
    return logged(state, LogEntry("warning", message, position)) if reader.settings.strict == "warning" else state
