"""Finding a secret where it stands as plain text, so that no answer shows it."""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from language_puppet.analysis.text_search import SHORTEST, Haystack, Needles
from language_puppet.catalog.compiled import Compiled
from language_puppet.catalog.resource import Resource
from language_puppet.catalog.rich_data import to_data
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.state import InterpreterState
from language_puppet.pcore.objects import ObjectValue
from language_puppet.values.model import ARRAY, Binary, Hash, Sensitive, Value, decode

REDACTED = "[redacted]"
_FIRST_MARK, _MARKS = 0x100000, 0xFFFE  # Unicode's last plane, which is for private use
_MARK = re.compile(f"[{chr(_FIRST_MARK)}-{chr(_FIRST_MARK + _MARKS)}]")


@dataclass(frozen=True, repr=False)
class Secrets:
    """Those of `resources`, which may be JSON, and those of `variables`, which are."""

    resources: Collection[Resource | dict[str, Any]] = ()
    variables: Collection[Any] = ()

    @staticmethod
    def of(run: Run[Compiled]) -> Secrets:
        catalog, _, exported = run.result.unwrap()
        return Secrets((*catalog.values(), *exported.values()), sensitive_variables(run.state))

    def is_secret(self, value: object) -> bool:
        """It is the text of a Sensitive value, or a part of one that the node gets in no other way.

        That is how a class treats a password that it takes as plain text, and puts into Sensitive content.
        """
        if type(value) is int and len(str(value)) >= SHORTEST:
            return str(value) in self._texts
        if not isinstance(value, str):
            return False
        return value in self._texts or (
            bool(self._texts) and value in self._secret_text and value not in self._open_text
        )

    def marked(self, text: str) -> str:
        """With a character of its own for each secret in it, so that texts still differ where their secrets do."""
        pieces, done = [], 0
        for start, end, number in self._needles.found_in(text):
            if end > done:
                pieces += [text[done:start], chr(_FIRST_MARK + number % _MARKS)]
                done = end
        return "".join(pieces) + text[done:]

    def masked(self, text: str) -> str:
        return unmarked(self.marked(text))

    def guarded(self, value: Value) -> Value:
        """A value that is fit to show."""
        if isinstance(value, ARRAY):
            return tuple(map(self.guarded, value))
        if type(value) is Hash:
            return Hash.of(map(self.guarded, pair) for pair in value.items())
        if type(value) is ObjectValue:
            return ObjectValue(value.type, {name: self.guarded(item) for name, item in value.given.items()})
        if type(value) is Binary:
            text = decode(value.data)
            return value if self.guarded(text) == text and not self.is_secret(str(value)) else Sensitive(None)
        return Sensitive(None) if self.is_secret(value) else self.masked(value) if type(value) is str else value

    @cached_property
    def _data(self) -> list[dict[str, Any]]:
        return [each.to_data() if isinstance(each, Resource) else each for each in self.resources]

    @cached_property
    def _texts(self) -> set[str]:
        values = [*self.variables, *(value for each in self._data for value in attributes_of(each).values())]
        return {form for text, is_secret in _leaves(values) if is_secret for form in (text, text.strip()) if form}

    @cached_property
    def _needles(self) -> Needles:
        return Needles(text.strip() for text in self._texts)

    @cached_property
    def _secret_text(self) -> Haystack:
        return Haystack(self._texts)

    @cached_property
    def _open_text(self) -> Haystack:
        """Titles, and what the resources that do the work get unmarked."""
        values = [list(attributes_of(each).values()) for each in self._data if not _is_container(each)]
        titles = [each["title"] for each in self._data]
        return Haystack(text for text, is_secret in _leaves([titles, values]) if not is_secret)


def unmarked(text: str) -> str:
    return _MARK.sub(REDACTED, text)


def sensitive_variables(state: InterpreterState) -> tuple[Any, ...]:
    """As JSON. A template may unwrap a secret that is in no resource."""
    found = []
    for binding in (each for scope in (*state.scopes, state.scope) for each in scope.variables.values()):
        if type(binding.value) is Sensitive:
            with contextlib.suppress(PuppetError):  # no catalog can hold it
                found.append(to_data(binding.value))
    return tuple(found)


def attributes_of(resource: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a resource's JSON, with the Sensitive ones back in their wrappers."""
    secret = resource.get("sensitive_parameters") or ()
    return {
        name: {"__ptype": "Sensitive", "__pvalue": value} if name in secret else value
        for name, value in resource.get("parameters", {}).items()
    }


def _is_container(resource: dict[str, Any]) -> bool:
    return resource["type"] == "Class" or "::" in resource["type"] or resource.get("kind") == "defined_type"


def _leaves(value: Any, is_secret: bool = False) -> Iterator[tuple[str, bool]]:
    if isinstance(value, dict):
        kind = value.get("__ptype")
        own = ("__ptype", "name") if kind == "Deferred" else ("__ptype",)
        yield from _leaves([item for key, item in value.items() if key not in own], is_secret or kind == "Sensitive")
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _leaves(item, is_secret))
    elif type(value) is str or (type(value) is int and len(str(value)) >= SHORTEST):
        yield str(value), is_secret
