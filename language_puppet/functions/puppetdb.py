"""Asking the store."""

from language_puppet.catalog.wire import stringified
from language_puppet.functions.registry import monadic
from language_puppet.interpreter.monad import InterpreterMonad, answer, ask
from language_puppet.interpreter.reader import Call
from language_puppet.values.model import Value, from_python


@monadic("puppetdb_query", "Variant[String[1], Array[Data, 1]]")
def _puppetdb_query(_: Call, query: Value) -> InterpreterMonad[Value]:
    return ask.map(lambda reader: from_python(answer(reader.pdb_api.query(stringified(query)))))
