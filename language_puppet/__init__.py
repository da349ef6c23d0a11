"""A Puppet 8 compiler. Names are imported on first use, so that the command starts quickly."""

from language_puppet.version import VERSION
lazy from language_puppet.catalog.compiled import Compiled, EdgeMap, FinalCatalog
lazy from language_puppet.catalog.native import PuppetTypeMethods
lazy from language_puppet.catalog.resource import Binding, LinkInformation, LinkType, Resource, RIdentifier
lazy from language_puppet.compiler import Compiler, compile_source
lazy from language_puppet.environment.facts import read_facts
lazy from language_puppet.environment.facts_providers import MapFacts, facter_facts
lazy from language_puppet.environment.python_functions import Block, Context, puppet_function
lazy from language_puppet.errors import Position, PuppetError
lazy from language_puppet.interpreter.monad import InterpreterMonad, Run
lazy from language_puppet.interpreter.reader import InterpreterReader
lazy from language_puppet.interpreter.state import InterpreterState, LogEntry, ScopeInformation
lazy from language_puppet.values.model import Hash, Sensitive

__version__ = VERSION


__all__ = [
    "Binding",
    "Block",
    "Compiled",
    "Compiler",
    "Context",
    "EdgeMap",
    "FinalCatalog",
    "Hash",
    "InterpreterMonad",
    "InterpreterReader",
    "InterpreterState",
    "LinkInformation",
    "LinkType",
    "LogEntry",
    "MapFacts",
    "Position",
    "PuppetError",
    "PuppetTypeMethods",
    "RIdentifier",
    "Resource",
    "Run",
    "ScopeInformation",
    "Sensitive",
    "compile_source",
    "facter_facts",
    "puppet_function",
    "read_facts",
]
