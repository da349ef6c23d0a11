"""The graph that an agent builds from a catalog, and drawings of it."""

from collections.abc import Mapping
from typing import Any

from returns.result import Result

from language_puppet.analysis.examine import examined
from language_puppet.analysis.graph.build import built
from language_puppet.analysis.graph.formats import render
from language_puppet.analysis.graph.model import Edge, Graph
from language_puppet.catalog.compiled import Compiled
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError
from language_puppet.interpreter.monad import Run
from language_puppet.interpreter.reader import InterpreterReader

__all__ = ["Edge", "Graph", "agent_graph", "graph_of", "render"]


def agent_graph(
    compiler: Compiler, node: str, facts: Mapping[str, Any] | None = None, **node_data: Any
) -> Result[Graph, PuppetError]:
    """Compiles a node, with the keywords of `Compiler.run`, and gives its graph."""
    return examined(graph_of, compiler, node, facts, **node_data)


def graph_of(compiler: Compiler, reader: InterpreterReader, run: Run[Compiled]) -> Graph:
    """For a compile that succeeded. It serves as the `examine` of `compile_fleet`."""
    return built(compiler, reader, run)[0]
