"""Functions that call a lambda for each element."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from language_puppet import limits
from language_puppet.binary_text import joined
from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.registry import monadic, pure
from language_puppet.interpreter.monad import Break, Do, InterpreterMonad, Stepped, action, do
from language_puppet.interpreter.reader import Block, Call, InterpreterReader
from language_puppet.interpreter.scopes import resume
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.base import ANY
from language_puppet.pcore.inference import Iterator, array_of, element_type, items_of
from language_puppet.pcore.names import built_type
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.comparison import identical
from language_puppet.values.model import ARRAY, EMPTY_HASH, Hash, Value, distinct, is_true, key_of

Rows = Iterable[Sequence[Value]]


def elements(iterable: Value) -> Sequence[Value]:
    return items_of(iterable) or ()


def has_keys(iterable: Value) -> bool:
    return type(iterable) is Hash or (type(iterable) is Iterator and iterable.gives_pairs)


def takes_two(block: Any) -> bool:
    return bool(block.fewest <= 2 <= block.most)


def _keyed(iterable: Value) -> Rows:
    return elements(iterable) if has_keys(iterable) else enumerate(elements(iterable))


def rows(block: Any, iterable: Value) -> Rows:
    """The arguments for each call: the element, or its key or index and its value."""
    return _keyed(iterable) if takes_two(block) else zip(elements(iterable))


@action
def call_each(
    reader: InterpreterReader,
    state: InterpreterState,
    block: Any,
    arguments: Rows,
    may_break: bool = False,
    until: Callable[[Value], bool] | None = None,
) -> Stepped:
    """The block's results, up to a `break()` or to the first for which `until` holds."""
    results, run = [], block.run
    try:
        for row in arguments:
            result, state = run(reader, state, row)
            results.append(result)
            if until and until(result):
                break
            if len(results) > limits.MAX_ELEMENTS:
                raise limits.exceeded("elements to iterate over", limits.MAX_ELEMENTS)
    except Break as jump:
        if not may_break:
            raise
        state = resume(jump.state, state.scope)
    return results, state


@monadic("each", "Iterable", block="1 2")
def _each(call: Call, iterable: Value) -> InterpreterMonad[Value]:
    return call_each(call.block, rows(call.block, iterable), True).map(lambda _: iterable)


@monadic("map", "Iterable", block="1 2")
def _map(call: Call, iterable: Value) -> InterpreterMonad[Value]:
    return call_each(call.block, rows(call.block, iterable), True).map(tuple)


@monadic("filter", "Iterable", block="1 2")
@do
def _filter(call: Call, iterable: Value) -> Do[Value]:
    gives_hash = type(iterable) is Hash or (has_keys(iterable) and takes_two(call.block))
    verdicts = yield from call_each(call.block, rows(call.block, iterable), not gives_hash)
    kept = [item for verdict, item in zip(verdicts, elements(iterable)) if is_true(verdict)]
    return Hash.of(kept) if gives_hash else tuple(kept)


@monadic("any", "Iterable", block="1 2")
def _any(call: Call, iterable: Value) -> InterpreterMonad[Value]:
    return call_each(call.block, rows(call.block, iterable), False, is_true).map(lambda found: any(map(is_true, found)))


@monadic("all", "Iterable", block="1 2")
def _all(call: Call, iterable: Value) -> InterpreterMonad[Value]:
    results = call_each(call.block, rows(call.block, iterable), False, lambda result: not is_true(result))
    return results.map(lambda found: all(map(is_true, found)))


@monadic("index", "Iterable", block="1 2")
@do
def _index(call: Call, iterable: Value) -> Do[Value]:
    arguments = _keyed(iterable) if takes_two(call.block) else ((value,) for _, value in _keyed(iterable))
    verdicts = yield from call_each(call.block, arguments, False, is_true)
    return next((key for verdict, (key, _) in zip(verdicts, _keyed(iterable)) if is_true(verdict)), None)


@pure("index", "String", "Variant[String, Regexp]")
def _index_in_string(text: str, wanted: Value) -> int | None:
    if isinstance(wanted, str):
        return text.find(wanted) if wanted in text else None
    return next((len(text.encode()[: match.start].decode()) for match in wanted.scan(text.encode())), None)


pure("index", "Iterable", "Any")(
    lambda iterable, wanted: next((key for key, item in _keyed(iterable) if identical(item, wanted)), None)
)


@monadic("reduce", "Iterable", "Any?", block="2")
@action
def _reduce(reader: InterpreterReader, state: InterpreterState, call: Any, iterable: Value, *start: Value) -> Stepped:
    items = iter(array_of(elements(iterable)))
    memo = start[0] if start else next(items, None)
    try:
        for item in items:
            memo, state = call.block.run(reader, state, (memo, item))
    except Break as jump:
        state = resume(jump.state, state.scope)
    return memo, state


def _one_first(block: Block | None, collection: Value) -> Rows:
    return zip(elements(collection)) if block and block.fewest <= 1 else _keyed(collection)


def _grouped(keys: Iterable[Value], items: Iterable[Value]) -> list[tuple[Value, tuple[Value, ...]]]:
    groups: dict[Any, tuple[Value, list[Value]]] = {}
    for key, item in zip(keys, items):
        groups.setdefault(key_of(key), (key, []))[1].append(item)
    return [(key, tuple(members)) for key, members in groups.values()]


@monadic("group_by", "Collection", block="1 2")
def _group_by(call: Call, collection: Value) -> InterpreterMonad[Value]:
    return call_each(call.block, _one_first(call.block, collection)).map(
        lambda keys: Hash.of(_grouped(keys, elements(collection)))
    )


@monadic("partition", "Collection", block="1 2")
@do
def _partition(call: Call, collection: Value) -> Do[Value]:
    verdicts = yield from call_each(call.block, _one_first(call.block, collection))
    groups = dict(_grouped(map(is_true, verdicts), elements(collection)))
    return groups.get(True, ()), groups.get(False, ())


@monadic("unique", "Iterable", block="1?")
@do
def _unique(call: Call, iterable: Value) -> Do[Value]:
    """For a hash, each array of keys leads to the values that they have."""
    items = tuple(iterable.values()) if type(iterable) is Hash else array_of(elements(iterable))
    keys = (yield from call_each(call.block, zip(items))) if call.block else items
    if type(iterable) is Hash:
        return Hash.of(
            (tuple(key for key, _ in pairs), distinct(item for _, item in pairs))
            for _, pairs in _grouped(keys, iterable.items())
        )
    firsts = tuple(members[0] for _, members in _grouped(keys, items))
    return joined(firsts) if isinstance(iterable, str) else firsts


@monadic("slice", "Iterable", "Integer[1]", block="*?")
@do
def _slice(call: Call, iterable: Value, size: int) -> Do[Value]:
    items = array_of(elements(iterable))
    slices = tuple(items[start : start + size] for start in range(0, len(items), size))
    if not call.block:
        return slices
    count = call.block.fewest if call.block.fewest == call.block.most else size
    if count not in (1, size):
        raise PuppetError(f"slice() needs a lambda with 1 or {size} parameters")
    filler = () if type(iterable) is Hash else None
    yield from call_each(
        call.block, zip(slices) if count == 1 else ((*each, *[filler] * (size - len(each))) for each in slices), True
    )
    return iterable


@do
def _stepping(call: Call, iterable: Value, step: int) -> Do[Value]:
    items = elements(iterable)[::step]
    if not call.block:
        return Iterator(items, element_type(iterable), step == 1 and has_keys(iterable))
    spreads = call.block.fewest != 1 or call.block.most != 1
    yield from call_each(call.block, (item if spreads and isinstance(item, ARRAY) else (item,) for item in items), True)
    return None


monadic("reverse_each", "Iterable", block="1?")(lambda call, iterable: _stepping(call, iterable, -1))
monadic("step", "Iterable", "Integer[1]", block="1?")(_stepping)

_TREE_OPTIONS = """Struct[{container_type => Optional[Type], include_root => Optional[Boolean],
    include_containers => Optional[Boolean], include_values => Optional[Boolean], include_refs => Optional[Boolean],
    order => Optional[Enum[depth_first, breadth_first]]}]?"""


@monadic("tree_each", "Variant[Iterator, Array, Hash, Object]", _TREE_OPTIONS, block="1 2?")
@do
def _tree_each(call: Call, tree: Value, options: Hash = EMPTY_HASH) -> Do[Value]:
    nodes = tuple(_walk(tree, options))
    if not call.block:
        return Iterator(nodes, ANY)
    yield from call_each(call.block, nodes if takes_two(call.block) else ((value,) for _, value in nodes), True)
    return tree


@monadic("tree_each", "Type", "Any?", block="1 2?")
def _tree_of_a_type(*_: Value) -> InterpreterMonad[Value]:
    raise unsupported("tree_each() on a data type")


def _walk(tree: Value, options: Hash) -> Iterable[tuple[Value, Value]]:
    """Each path, with the value that it leads to."""
    every = built_type("Variant[Array, Hash, Object]")
    containers = options.get("container_type") or every
    breadth_first = options.get("order") == "breadth_first"
    with_root, with_containers, with_values = (
        options.get(f"include_{part}") is not False for part in ("root", "containers", "values")
    )
    if not every.covers(containers) or not containers.accepts(tree) or not (with_containers or with_values):
        raise PuppetError("tree_each() needs a container_type that the tree is of, and something to include")
    queue: deque[tuple[Value, Value]] = deque([((), tree)])
    while queue:
        path, value = queue.popleft()
        if containers.accepts(value):
            children = [((*path, key), item) for key, item in _children(value, options.get("include_refs"))]
            queue.extend(children) if breadth_first else queue.extendleft(reversed(children))
            if with_containers and (path or with_root):
                yield path, value
        elif with_values or breadth_first:  # breadth first, Puppet pays no heed to include_values
            yield path, value


def _children(container: Value, with_references: bool) -> Rows:
    if not isinstance(container, ObjectValue):
        return _keyed(container)
    attributes = container.type.definition.attributes
    return [
        (name, container.member(name))
        for name, each in attributes.items()
        if with_references or each.kind != "reference"
    ]
