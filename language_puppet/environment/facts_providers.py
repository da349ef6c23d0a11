"""Facts from somewhere other than a file. Each is a mapping, and serves wherever facts are taken."""

import os
import shutil
from collections.abc import Mapping
from typing import Any

from language_puppet.environment.facts import parse_facts
from language_puppet.environment.programs import run_program
from language_puppet.errors import PuppetError
from language_puppet.hiera.keys import dig, split_key
from language_puppet.values.model import ABSENT, Hash, Value, from_python


class MapFacts(dict[str, Any]):
    """`MapFacts({"os.family": "Debian"})` is `{"os": {"family": "Debian"}}`. Later tables are merged into earlier ones.

    A name with a dot of its own is put in quotes, as in Hiera.
    """

    def __init__(self, *tables: Mapping[str, Any]) -> None:
        for name, value in (pair for table in tables for pair in table.items()):
            for segment in reversed(split_key(name)):
                value = {str(segment): value}
            self.update(_merged(self, value))

    def fact(self, name: str, default: Any = None) -> Value:
        """By a dotted name, in which a number is a place in an array."""
        return default if (value := dig(from_python(self), split_key(name), name)) is ABSENT else value


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, Mapping) and isinstance(later, Mapping)):
        return later
    return {**earlier, **{name: _merged(earlier.get(name), value) for name, value in later.items()}}


def facter_facts(program: str = "facter") -> Hash:
    """This machine's facts, the legacy ones included."""
    if not (path := shutil.which(program)):
        raise PuppetError(f"{program} is not installed")
    return parse_facts(
        run_program([os.path.abspath(path), "--json", "--show-legacy"], with_errors=False), f"{program}.json"
    )
