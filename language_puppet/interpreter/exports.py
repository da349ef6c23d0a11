"""What `<<| |>>` takes from the store: the resources that other nodes have exported."""

from language_puppet.catalog import query as q
from language_puppet.catalog.resource import Resource
from language_puppet.catalog.wire import stringified
from language_puppet.errors import PuppetError, unsupported
from language_puppet.interpreter.declarations import declarable
from language_puppet.interpreter.events import noted_declaration
from language_puppet.interpreter.monad import Do, answer, ask_and_get, do, put
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.resources import add_resource, duplicate, find, new_resource
from language_puppet.interpreter.scopes import resume, scope_at, switch
from language_puppet.interpreter.state import ResourceModifier, RSearchExpression
from language_puppet.values.model import Rich
from language_puppet.values.text import downcase, shown


@do
def import_resources(modifier: ResourceModifier) -> Do[range]:
    """They are declared in the collector's scope, with its defaults. Gives their numbers.

    One that an earlier collector has imported is passed over, so this collector does not override it.
    """
    reader, start = yield from ask_and_get
    exports = [each for each in _stored(reader, modifier) if each.node != reader.node.name]
    if not exports:
        return range(0)
    what = declarable(reader, modifier.type_name)
    state = switch(start, scope_at(start, modifier.scope))
    for stored in exports:
        resource = new_resource(state, stored.rid, stored.bindings, None, what.kind, node=stored.node)
        if (number := find(reader, state, stored.rid)) is None:
            state = add_resource(state, resource, what.methods, reader.node.name)
            if reader.traces:
                state = noted_declaration(state, resource, stored.bindings)
        elif (other := state.resources[number]).node != stored.node or other.rid != stored.rid:
            raise duplicate(state, resource, other, stored.rid, reader.node.name)
    yield from put(resume(state, start.scope))
    return range(len(start.resources), len(state.resources))


def _stored(reader: InterpreterReader, modifier: ResourceModifier) -> tuple[Resource, ...]:
    """The query does not name this node, so that a fleet can give many nodes one answer."""
    conditions = [q.QEqual(q.RType, modifier.type_name), q.QEqual(q.RExported, True)]
    try:
        asked = [_condition(modifier.search)] if modifier.search else []
    except PuppetError:
        if any(each.node != reader.node.name for each in answer(reader.pdb_api.get_resources(q.QAnd(conditions)))):
            raise
        return ()
    return answer(reader.pdb_api.get_resources(q.QAnd([*conditions, *asked])))


def _condition(search: RSearchExpression) -> q.Query[q.ResourceField]:
    """In the store, unlike in the catalog, case counts, and a value never matches an array that holds it."""
    operator, name, value, _ = search
    if operator in ("and", "or"):
        return (q.QAnd if operator == "and" else q.QOr)([_condition(name), _condition(value)])
    if name in ("tag", "title") and not isinstance(value, str):
        raise PuppetError(f"in <<| |>>, '{name}' can only be compared with a string, but got {shown(value)}")
    if not isinstance(name, str) or isinstance(value, Rich):
        raise unsupported(f"comparing {shown(name)} with {shown(value)} among stored resources")
    field = {"tag": q.RTag, "title": q.RTitle}.get(name) or q.RParameter(name)
    equality = q.QEqual(field, downcase(value) if name == "tag" else stringified(value))
    return q.QNot(equality) if operator == "!=" else equality
