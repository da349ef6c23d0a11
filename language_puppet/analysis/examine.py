"""Asking one node what `compile_fleet` asks each node of a fleet."""

from collections.abc import Callable
from typing import Any

from returns.result import Failure, Result

from language_puppet.catalog.compiled import Compiled
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader


def examined[T](
    examine: Callable[[Compiler, InterpreterReader, Run[Compiled]], T],
    compiler: Compiler,
    *node: Any,
    **node_data: Any,
) -> Result[T, PuppetError]:
    """Compiles one node, in this process, and examines it as `compile_fleet` would."""
    try:
        reader = compiler.reader(*node, **node_data)
        run = compiler.compile(reader)
        return run.result.map(lambda _: examine(compiler, reader, run))
    except PuppetError as error:
        return Failure(error)
