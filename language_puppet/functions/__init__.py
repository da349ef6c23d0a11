"""Puppet's core functions, a file for each topic."""

from language_puppet.functions import (  # noqa: F401 (they register their functions)
    catalog,
    collections,
    control,
    digests,
    files,
    iteration,
    lookup,
    numbers,
    puppetdb,
    strings,
)
from language_puppet.functions.registry import CORE, ONLY_IN_OLDER_API

__all__ = ["CORE"]

for _name in ONLY_IN_OLDER_API:
    CORE[_name].ignore_lambdas()
