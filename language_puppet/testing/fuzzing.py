"""Finding parameters that a signature allows and the code behind it cannot compile."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from language_puppet.errors import PuppetError
from language_puppet.functions.registry import legacy
from language_puppet.syntax.source import GIVEN_CODE
from language_puppet.testing.differential import RealPuppet
from language_puppet.testing.search import Search
from language_puppet.testing.strategies.parameters import signature_of
from language_puppet.testing.subject import Subject
from language_puppet.testing.values import declaration
from language_puppet.values.model import from_python
from language_puppet.values.text import ruby_text

_VALUES = re.compile(r"""['"\[{\d].*""", re.DOTALL)  # a message from where it starts to vary
_DELIBERATE = "fail(): "


def _marked_fail(*values: Any) -> None:
    raise PuppetError(_DELIBERATE + " ".join(map(ruby_text, legacy(values))))


MARKED_FAIL = {"fail": _marked_fail}  # the `functions` of a subject that is to be fuzzed


class Finding(NamedTuple):
    """`kind` is "fault", "deliberate" for a call of `fail()`, or "unknown" where we cannot tell Puppet's answer."""

    kind: str
    code: str
    error: PuppetError
    confirmed: bool | None = None  # real Puppet refuses it, at the line where we do
    puppet_says: str | None = None


class Fuzzer:
    """Iterating gives one finding for each place that fails, with the smallest parameters that fail there."""

    def __init__(
        self, subject: Subject, name: str, facts: Mapping[str, Any], *, title: str, pre: str, examples: int, seed: int
    ) -> None:
        self.signature = signature_of(subject.compiler, name, facts)
        self._subject, self._facts, self._pre = subject, from_python(facts), pre
        self._heading = ("class", name) if self.signature.kind == "class" else (name, title)
        self._errors: dict[str, PuppetError | None] = {}
        codes = self.signature.parameters().map(lambda parameters: declaration(*self._heading, parameters))
        self.search = Search(codes, self._way_of_failing, examples, seed)

    def __iter__(self) -> Iterator[Finding]:
        for code in self.search:
            if error := self._errors[code]:
                kind = "deliberate" if _DELIBERATE in error.message else "fault"
                plain = PuppetError(error.message.replace(_DELIBERATE, ""), *error.args[1:])
                yield Finding(kind if error.kind in ("syntax", "evaluation") else "unknown", code, plain)

    def checked(self, finding: Finding, real: RealPuppet) -> Finding:
        comparison = real.compare(f"{self._pre}\n{finding.code}", facts=self._facts)
        confirmed = bool(comparison.complaint) and not comparison.differences
        return finding._replace(confirmed=confirmed, puppet_says=comparison.complaint or None)

    def _way_of_failing(self, code: str) -> tuple[Any, ...] | None:
        """What is compiled is the very text that is reported."""
        if code not in self._errors:
            result = self._subject.run(code, facts=self._facts, pre=self._pre).run.result
            self._errors[code] = result.swap().value_or(None)
        if not (error := self._errors[code]):
            return None
        parameter = re.search(r"(?:the|its) parameter '(\w+)'", error.message)
        is_placed = error.position and error.position.file != GIVEN_CODE
        return error.kind, error.position if is_placed else _VALUES.sub("", error.message), parameter and parameter[1]
