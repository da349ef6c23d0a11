"""What compiles ask of the store. A worker needs no store: it is sent answers, and reports what it was asked."""

import hashlib
import json
import pickle
import zlib
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from returns.result import Failure, Result, Success

from language_puppet.catalog.query import Query, ResourceField
from language_puppet.errors import PuppetError
from language_puppet.puppetdb import PuppetDBAPI


class Question(NamedTuple):
    """`text` is the JSON of a collector's condition, or of the argument of `puppetdb_query`."""

    is_collection: bool
    text: str


class Answer(NamedTuple):
    """`data` is a `Result`, pickled and compressed. `digest` is the sum of `shares`, one for each exporting node."""

    data: bytes
    digest: int
    shares: Mapping[str, int]

    def digest_for(self, node: str) -> int:
        """A node does not collect its own exports, so they do not count. Nothing at all is 0."""
        return self.digest - self.shares.get(node, 0)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest())


class _Condition(Query[ResourceField]):
    def __init__(self, text: str) -> None:
        self._text = text

    def to_data(self) -> Any:
        return json.loads(self._text)


def answer_from(store: PuppetDBAPI, question: Question) -> Answer:
    """A fault of the store is raised, as it is no fault of a node."""
    result: Result[Any, PuppetError] = (
        store.get_resources(_Condition(question.text))
        if question.is_collection
        else store.query(json.loads(question.text))
    )
    shares: Counter[str] = Counter()
    if isinstance(result, Failure):
        if result.failure().kind == "store":
            raise result.failure()
        shares[""] = _digest(result.failure().message)
    elif question.is_collection:
        for each in result.unwrap():
            shares[each.node] += _digest(repr((each.node, each.rid, each.attributes)))
    elif result.unwrap():
        shares[""] = _digest(json.dumps(result.unwrap()))
    return Answer(zlib.compress(pickle.dumps(result), 1), sum(shares.values()), shares)


@lru_cache(32)
def _loaded(data: bytes) -> Any:
    return pickle.loads(zlib.decompress(data))


class Answers:
    """A worker's store for one compile. To a question that it has no answer for, it says that there is nothing."""

    def __init__(self, known: Mapping[Question, bytes]) -> None:
        self._known = known
        self.asked: dict[Question, None] = {}

    def _ask(self, is_collection: bool, query: Any) -> Any:
        self.asked[question := Question(is_collection, json.dumps(query))] = None
        return _loaded(self._known[question]) if question in self._known else Success(())

    def get_resources(self, query: Query[ResourceField]) -> Any:
        return self._ask(True, query.to_data())

    def query(self, query: Any) -> Any:
        return self._ask(False, query)
