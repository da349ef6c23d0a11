"""From the last state to the catalog: inherited tags and metaparameters, containment, and resources as sent."""

from collections import defaultdict
from functools import lru_cache
from operator import itemgetter, or_

from language_puppet.catalog.compiled import Compiled, EdgeMap, FinalCatalog
from language_puppet.catalog.native import INHERITED_METAPARAMETERS, RELATIONSHIPS, PuppetTypeMethods
from language_puppet.catalog.resource import Binding, Resource
from language_puppet.catalog.rich_data import to_data
from language_puppet.errors import PuppetError
from language_puppet.interpreter.checks import check_aliases, placed_on
from language_puppet.interpreter.monad import Stepped, action, answer
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import MethodsByType
from language_puppet.interpreter.state import MAIN_CLASS, MAIN_STAGE, NOTHING, Bindings, InterpreterState
from language_puppet.interpreter.tags import attribute_tags
from language_puppet.values.model import ARRAY, ResourceReference, Sensitive, Value, flatten

_PLAIN = frozenset((bool, int, ResourceReference))


@action
def finish(reader: InterpreterReader, state: InterpreterState, edges: EdgeMap) -> Stepped:
    resources = list(state.resources)
    owners = [scope.container.resource for scope in state.scopes]
    methods = MethodsByType(reader)
    containment = _containment(state, resources, owners)
    both = lru_cache(16)(or_)  # many resources have the same tags, and then share one set
    tags = [each.tags if each.evaluated else both(each.tags, resources[owners[each.scope]].tags) for each in resources]
    tags[MAIN_STAGE] = resources[MAIN_STAGE].tags
    inherited = _inherit(resources, containment, tags)
    final, exported = [], []
    real: dict[int, Resource] = {}
    for number, resource in enumerate(resources):
        rid, bindings = resource.rid, resource.bindings
        own_type = methods[rid.itype]
        if resource.virtual and not resource.exported:
            continue
        try:
            bindings, secrets = _as_sent(
                rid.iname, {**bindings, **inherited[number]} if number in inherited else bindings, own_type
            )
            if number in (MAIN_STAGE, MAIN_CLASS) or resource.odd_title is not None:  # no title that is a string
                bindings.setdefault(own_type.namevar, Binding(rid.iname))
            sent = resource._replace(bindings=bindings, tags=tags[number], unset_secrets=secrets)
            final.append(sent := answer(own_type.puppet_validate(sent)) if own_type.puppet_validate else sent)
        except PuppetError as error:
            raise placed_on(state, resource, error) from None
        if not resource.virtual:
            real[number] = sent
        if resource.exported:
            exported.append(sent)
    check_aliases(state, final)
    known, node = state.declarations, reader.node
    catalog = FinalCatalog(
        real.values(),
        *(node.name, node.environment, tuple(known.classes), frozenset(known.tags)),
        tuple([(real[outer].rid, real[inner].rid) for outer, inner in containment if outer in real and inner in real]),
        {name: each.namevar for name, each in methods.items() if each.is_isomorphic and len(each.key_attributes) == 1},
    )
    return Compiled(catalog, edges, FinalCatalog(exported, node.name, node.environment)), state


def _containment(state: InterpreterState, resources: list[Resource], owners: list[int]) -> list[tuple[int, int]]:
    """In the order in which they came about. A class is only contained by its stage and by `contain`."""
    # The times are doubled, so that a class can come between two resources.
    timed = [(2 * count - 1, (outer, inner)) for outer, inner, count, _ in state.declarations.containment]
    timed += [
        (2 * number, (owners[each.scope], number))
        for number, each in enumerate(resources)
        if each.rid.itype not in ("Class", "Stage")
    ]
    timed.sort(key=itemgetter(0))
    return list(dict.fromkeys(map(itemgetter(1), timed)))


def _inherit(
    resources: list[Resource], containment: list[tuple[int, int]], tags: list[frozenset[str]]
) -> dict[int, dict[str, Binding]]:
    """Passes tags and metaparameters down, level by level. Only what Class[main] contains takes part."""
    inside = defaultdict(list)
    for outer, inner in containment:
        inside[outer].append(inner)
    inherited: dict[int, dict[str, Binding]] = {}
    queue, seen = [MAIN_CLASS], set()
    for outer in queue:
        if outer in seen or outer not in inside:
            continue
        seen.add(outer)
        own, passed = resources[outer], inherited.get(outer, NOTHING)
        if not own.bindings.keys().isdisjoint(INHERITED_METAPARAMETERS):
            passed = {
                name: own.bindings[name] for name in INHERITED_METAPARAMETERS if own.get(name) is not None
            } | dict(passed)
        for inner in inside[outer]:
            for name, binding in passed.items():
                if resources[inner].get(name) is None and name not in inherited.setdefault(inner, {}):
                    inherited[inner][name] = binding
                    tags[inner] |= attribute_tags(binding.value) if name == "tag" else frozenset()
            if not tags[inner] >= tags[outer]:
                tags[inner] |= tags[outer]
        queue += inside[outer]
    return inherited


def _as_sent(title: str, bindings: Bindings, methods: PuppetTypeMethods) -> tuple[dict[str, Binding], tuple[str, ...]]:
    """With what the title implies, without undef, and without a namevar that only repeats the title.

    Also gives the names of the Sensitive ones among those that are left out.
    """
    namevar = methods.namevar
    sent = {}
    secrets: tuple[str, ...] = ()
    if methods.parse_title:
        for name, value in methods.parse_title(title).items():
            sent[name] = Binding(value)
    for name, binding in bindings.items():
        value = binding.value
        if value is None:
            continue
        if value.isascii() if type(value) is str else type(value) in _PLAIN:
            sent[name] = binding
        elif type(value) is Sensitive and value.unwrap() is None:
            secrets += (name,)
        else:
            sent[name] = _sendable(name, binding)
    if not "".join(sent).islower():
        sent = {name.lower(): binding for name, binding in sent.items()}
    if "name" in sent and namevar != "name":  # it wins over the namevar's own name
        sent[namevar] = sent.pop("name")
    if namevar in sent:
        value = sent[namevar].value
        if (value.unwrap() if type(value) is Sensitive else value) == title:
            secrets += (namevar,) if type(value) is Sensitive else ()
            del sent[namevar]
    return sent, secrets


def _sendable(name: str, binding: Binding) -> Binding:
    """Arrays of references are flattened. What the JSON cannot hold fails the compile, not its reader."""
    value = binding.value
    if not isinstance(value, ARRAY):
        to_data(value)
        return binding
    for item in value:
        if not (item.isascii() if type(item) is str else type(item) in _PLAIN):
            to_data(value)
            return _flattened_if_references(name, binding)
    return binding


def _flattened_if_references(name: str, binding: Binding) -> Binding:
    flat: list[Value] = flatten(binding.value)
    if name in RELATIONSHIPS:
        return binding._replace(value=tuple([each for each in flat if each is not None]))
    return binding._replace(value=tuple(flat)) if ResourceReference in map(type, flat) else binding
