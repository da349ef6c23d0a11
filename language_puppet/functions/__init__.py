"""Puppet's core functions, a file for each topic."""

from language_puppet.functions import catalog, collections, control, digests, files, iteration, lookup, numbers, strings
from language_puppet.functions.registry import CORE

__all__ = ["CORE", "catalog", "collections", "control", "digests", "files", "iteration", "lookup", "numbers", "strings"]
