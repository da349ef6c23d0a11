"""The parameters that one way of calling a function takes."""

import math
from collections.abc import Iterable, Sequence

from language_puppet.pcore.base import ANY, DataType, Size
from language_puppet.pcore.collections import TupleType
from language_puppet.pcore.mismatch import described, mismatch
from language_puppet.pcore.names import Resolver, built_in_type, parse_type
from language_puppet.values.model import Value


class Signature:
    """Each parameter is a type in Puppet's syntax, ending in `?` if optional, or `*` or `+` if it repeats."""

    __slots__ = ("checks", "fewest", "most", "parameters", "rest", "types")

    def __init__(self, parameters: Iterable[str], resolve: Resolver = built_in_type) -> None:
        self.parameters = tuple(parameters)
        self.types = [parse_type(parameter.rstrip("?*+"), resolve) for parameter in self.parameters]
        repeats = bool(self.parameters) and self.parameters[-1][-1] in "*+"
        self.fewest = sum(parameter[-1] not in "?*" for parameter in self.parameters)
        self.most = math.inf if repeats else len(self.types)
        self.checks = [(place, each.sure, each.accepts) for place, each in enumerate(self.types) if each is not ANY]
        self.rest = self.types[-1].accepts if repeats and self.types[-1] is not ANY else None

    def takes(self, arguments: Sequence[Value]) -> bool:
        count = len(arguments)
        if not self.fewest <= count <= self.most:
            return False
        for place, sure, accepts in self.checks:
            if place < count and type(arguments[place]) not in sure and not accepts(arguments[place]):
                return False
        return self.rest is None or count <= len(self.types) or all(map(self.rest, arguments[len(self.types) :]))

    def as_tuple(self) -> TupleType:
        return TupleType(self.types, Size(self.fewest, self.most))

    def __str__(self) -> str:
        return f"({', '.join(' '.join(parameter.split()) for parameter in self.parameters)})"


def count_text(fewest: int, most: float) -> str:
    span = f"at least {fewest}" if most == math.inf else str(most) if fewest == most else f"{fewest} to {most}"
    return f"{span} argument{'' if span.endswith(' 1') or span == '1' else 's'}"


def misfit(signatures: Sequence[Signature], arguments: Sequence[Value]) -> str:
    """Words that follow a function's name, and say why no signature takes the arguments."""
    by_count = [each for each in signatures if each.fewest <= len(arguments) <= each.most]
    if not by_count and len(signatures) == 1:
        return f"takes {count_text(signatures[0].fewest, signatures[0].most)}, but got {len(arguments)}"
    if len(by_count) == 1:
        expected: DataType
        for place, (argument, expected) in enumerate(zip(arguments, by_count[0].as_tuple().places()), 1):
            if not expected.accepts(argument):
                return f"argument {place} {mismatch(expected, argument)}"
    ways = " or ".join(dict.fromkeys(map(str, signatures)))
    return f"takes {ways}, but got {', '.join(map(described, arguments)) or 'nothing'}"
