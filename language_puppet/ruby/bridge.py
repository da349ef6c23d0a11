"""Modules' Ruby files as the interpreter's functions, templates, resource types and data types."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from language_puppet.catalog.native import ALWAYS_ALLOWED, PuppetTypeMethods
from language_puppet.environment.cache import DiskCache
from language_puppet.environment.files import DiskFiles
from language_puppet.errors import Frame, PuppetError
from language_puppet.functions import stdlib
from language_puppet.functions.registry import legacy
from language_puppet.interpreter import scopes
from language_puppet.interpreter.dispatch import BlockRule, Overload, Overloaded
from language_puppet.interpreter.monad import FAULTS, Abort, InterpreterMonad, Stepped, failure
from language_puppet.interpreter.reader import Call, Function, InterpreterReader, NodeInformation
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import DataType
from language_puppet.pcore.collections import CallableType
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import Resolver, parse_type
from language_puppet.pcore.objects import ObjectType
from language_puppet.pcore.unions import Named, OptionalType, VariantType
from language_puppet.regexp import Regexp
from language_puppet.ruby.worker import Worker
from language_puppet.values.model import ABSENT, Value, encode
lazy from language_puppet.pcore.object_definitions import named_type
lazy from language_puppet.syntax.parser import parse_expression

_READS_ANY_VARIABLE = re.compile(r"instance_variable|\bbinding\b|eval\b")
_NAMED_VARIABLE = re.compile(r"""@([a-zA-Z_]\w*)|scope(?:\[|\.lookupvar\()["']([a-z_:][\w:]*)["']""", re.ASCII)


class RubyType(NamedTuple):
    """Where a module's resource type is written, and what can run it."""

    path: str
    source: Callable[[], str]
    worker: Worker


class Bridge:
    def __init__(self, worker: Worker, files: DiskFiles, disk_cache: DiskCache) -> None:
        self._worker = worker
        self._files = files
        self._disk_cache = disk_cache
        self._source = lru_cache(maxsize=None)(self._read)
        self._template = lru_cache(maxsize=4096)(self._prepare_template)
        self._odd_names: tuple[NodeInformation | None, dict[str, str]] = None, {}  # of the latest node

    def _read(self, path: str) -> str:
        if (text := self._files.text(path)) is None:
            raise PuppetError(f"{path} is not a file that can be read")
        return text

    def _digests(self, paths: Any) -> list[bytes]:
        return [hashlib.sha256(self._files.read(path) or b"").digest() for path in paths]

    def _describe(self, operation: str, path: str, name: str) -> Value:
        """What loading a file defines. It is kept while the file, and those that it requires, are unchanged."""

        def load() -> tuple[Value, Any, list[bytes]]:
            try:
                description, helpers = self._worker.ask(operation, path, partial(self._source, path), name)
            except Abort as abort:
                raise abort.error.about(f"{path} cannot be loaded") from None
            return description, helpers, self._digests(helpers)

        key = (operation, path, name)
        return self._disk_cache.remembered(
            key, encode(self._source(path)), load, lambda kept: self._digests(kept[1]) == kept[2]
        )[0]

    def _action(
        self, call: Call, operation: str, path: str, arguments: Any, watched: bool = True
    ) -> InterpreterMonad[Value]:
        source = partial(self._source, path)
        return InterpreterMonad(
            lambda reader, state: self._worker.request(reader, state, call, operation, path, source, arguments, watched)
        )

    def function(self, path: str, name: str, resolve: Resolver) -> Function:
        original = cache(partial(self._ruby_function, path, name, resolve))
        return stdlib.stand_in(name, self._source(path), original) or original()

    def _ruby_function(self, path: str, name: str, resolve: Resolver) -> Function:
        described = self._describe("describe_function", path, name)
        if "arity" in described:
            count = described["arity"]
            parameters = ("Any",) * count if count >= 0 else (*["Any"] * (-count - 1), "Any*")
            body = lambda call, *arguments: self._action(call, "call_legacy", path, (name, legacy(arguments)), False)  # noqa: E731
            return Overloaded(name, [Overload(parameters, body, True, BlockRule(None))])
        resolve = _with_local_types(described["types"], resolve)
        return Overloaded(
            name,
            [self._overload(path, name, number, each, resolve) for number, each in enumerate(described["dispatches"])],
            resolve,
        )

    def _overload(self, path: str, name: str, number: int, dispatch: Value, resolve: Resolver) -> Overload:
        returns = dispatch["returns"] and parse_type(dispatch["returns"], resolve)

        def checked(result: Value) -> Value:
            if dispatch["is_mismatch"]:
                raise PuppetError(f"{name}() {result}")
            return asserted(f"the result of {name}()", returns, result) if returns else result

        def body(call: Call, *arguments: Value) -> InterpreterMonad[Value]:
            return self._action(call, "call_function", path, (name, number, *arguments)).map(checked)

        return Overload(
            dispatch["parameters"],
            body,
            True,
            _block_rule(dispatch["block"] and parse_type(dispatch["block"], resolve)),
            dispatch["returns"],
        )

    def resource_type(self, path: str, name: str) -> PuppetTypeMethods | None:
        described = self._describe("describe_type", path, name)
        if described is None:
            return None

        @lru_cache(maxsize=16384)
        def parse_title(title: str) -> Mapping[str, Value]:
            for pattern, attributes, needs_ruby in described["patterns"]:
                if captures := pattern.search(title):
                    if needs_ruby:
                        return dict(
                            self._worker.ask("parse_title", path, partial(self._source, path), name, title).items()
                        )
                    return dict(zip(attributes, [*captures[1:], *[None] * len(attributes)]))
            raise PuppetError(f"'{title}' is not a title that the type {name} understands")

        keys = tuple(sorted(described["keys"]))
        is_plain = len(keys) == 1 and described["patterns"] == ((Regexp("(.*)", "m"), keys, False),)
        return PuppetTypeMethods(
            name,
            ALWAYS_ALLOWED | set(described["attributes"]),
            keys,
            described["isomorphic"],
            None if is_plain else parse_title,
            ruby_type=RubyType(path, partial(self._source, path), self._worker),
        )

    def data_type(self, path: str, resolve: Resolver) -> Named:
        name, interface = self._describe("describe_data_type", path, "")
        made = named_type(name, parse_expression(f"{{{interface}\n}}"), resolve)
        assert isinstance(made, ObjectType)

        def method(member: str) -> Function:
            def body(call: Call, *arguments: Value) -> InterpreterMonad[Value]:
                return self._action(call, "call_member", path, (member, *arguments))

            return Overloaded(member, [Overload(("Any+",), body, True, BlockRule(None))])

        made.implementation = method
        return made

    def _prepare_template(self, path: str, text: str | None) -> tuple[str, str, list[str] | None]:
        """Its name in the worker, its text, and the variables that it can read; None is for all of them."""
        text = self._read(path).removeprefix("\ufeff") if text is None else text
        names = (
            None
            if _READS_ANY_VARIABLE.search(text)
            else list(dict.fromkeys(map("".join, _NAMED_VARIABLE.findall(text))))
        )
        return path or hashlib.sha256(encode(text)).hexdigest(), text, names

    def render(self, path: str, inline: str | None, call: Call) -> InterpreterMonad[str]:
        def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            key, text, names = self._template(path, inline)
            if self._odd_names[0] is not reader.node:
                self._odd_names = reader.node, _odd_names(reader.node)
            odd = self._odd_names[1]
            pairs = [(name, value) for name in names or () if (value := _for_template(state, name, odd)) is not ABSENT]
            scope = state.scope
            try:
                inside = state._replace(scope=scope._replace(depth=scopes.deeper(state)))
                arguments = (names and [name for name, _ in pairs], *[value for _, value in pairs])
                result, after = self._worker.request(reader, inside, call, "render", key, lambda: text, arguments, True)
            except FAULTS as fault:
                raise failure(
                    fault, state, call.position, *([Frame(f"the template {path}", call.position)] if path else [])
                ) from None
            return result, state if after is inside else after._replace(scope=after.scope._replace(depth=scope.depth))

        return InterpreterMonad(step)


def _for_template(state: InterpreterState, name: str, odd_names: Mapping[str, str]) -> Value:
    try:
        value = scopes.lookup(state, name)
    except PuppetError:  # such as a parameter that is still without its default
        return ABSENT
    return scopes.lookup_at_top(state, odd_names[name]) if value is ABSENT and name in odd_names else value


def _odd_names(node: NodeInformation) -> dict[str, str]:
    """A template sees a fact whose name is no Ruby word too, with '_' for its other characters."""
    names = [str(name) for table in (node.parameters, node.facts, node.server_facts) for name in table]
    return {re.sub(r"\W", "_", name): name for name in reversed(names) if not (name.isascii() and name.isidentifier())}


def _with_local_types(definitions: Value, resolve: Resolver) -> Resolver:
    if not definitions:
        return resolve

    def resolve_local(name: str) -> DataType | None:
        if name in local:
            local[name].complete()
        return local.get(name) or resolve(name)

    aliases: list[Any] = [parse_expression(f"type {text}") for text in definitions]
    local = {alias.name.lower(): named_type(alias.name, alias.type, resolve_local) for alias in aliases}
    return resolve_local


def _block_rule(block: DataType | None) -> BlockRule:
    if block is None:
        return BlockRule()
    is_required = not isinstance(block := block.resolved(), OptionalType)
    block = (block.inner or block).resolved() if isinstance(block, OptionalType) else block
    ways = [each.resolved() for each in (block.members if isinstance(block, VariantType) else [block])]
    counts = [each.parameters.counts for each in ways if isinstance(each, CallableType) and each.parameters]
    return BlockRule(tuple(counts) if len(counts) == len(ways) else None, is_required)
