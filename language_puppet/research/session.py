"""Evaluating one piece of code after another."""

from typing import Any, NamedTuple

from returns.result import Failure

from language_puppet.catalog.compiled import Compiled
from language_puppet.compiler import Compiler
from language_puppet.errors import PuppetError
from language_puppet.interpreter import scopes
from language_puppet.interpreter.monad import InterpreterMonad, Run, modify
from language_puppet.interpreter.phases import PHASES, compile_catalog, run_phases
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.state import TOP_SCOPE, InterpreterState
from language_puppet.research.actions import evaluate_code
from language_puppet.syntax import Source, parse_manifest
from language_puppet.syntax.source import GIVEN_CODE
from language_puppet.syntax.validation import DEFINITIONS
from language_puppet.values.model import Value


class Session(NamedTuple):
    """A state, and all that is needed to go on from it. `options` are the arguments of `Compiler.reader`."""

    compiler: Compiler
    options: dict[str, Any]
    reader: InterpreterReader
    state: InterpreterState

    @staticmethod
    def blank(compiler: Compiler, node: str = "localhost", facts: Any = None, **more: Any) -> Session:
        options = {"node": node, "facts": facts, **more}
        return Session(compiler, options, compiler.reader(**options), InterpreterState())

    def start(self, in_node: bool = False) -> tuple[Run[None], Session]:
        """In the top scope, with the facts. With `in_node`, in the node's scope once all its code has run."""
        names = list(PHASES)
        phases = run_phases(names[: names.index("generators") + 1] if in_node else names[:1])
        return self.perform(phases.bind(lambda _: modify(lambda now: _in_scope(now, now.declarations.node_scope))))

    def perform(self, action: InterpreterMonad[Any]) -> tuple[Run[Any], Session]:
        """The run has only the new logs. After a failure, the next session is this one."""
        run = self.compiler.perform(action, self.reader, self.state)
        run = run._replace(logs=run.logs[len(self.state.logs) :])
        return run, self if isinstance(run.result, Failure) else self._replace(state=run.state)

    def evaluate(self, code: str) -> tuple[Run[Value], Session]:
        """The code can hold definitions too."""
        try:
            defined = self._with_definitions(code)
        except PuppetError as error:
            return Run(Failure(error), self.state, ()), self
        run, after = defined.perform(evaluate_code(code))
        return run, self if isinstance(run.result, Failure) else after

    def _with_definitions(self, code: str) -> Session:
        """A state suits any compiler."""
        if not any(isinstance(each, DEFINITIONS) for each in parse_manifest(code, GIVEN_CODE).body):
            return self
        compiler = self.compiler.with_definitions(Source(GIVEN_CODE, code))
        reader = compiler.reader(**self.options)._replace(node=self.reader.node, now=self.reader.now)
        if isinstance(program := reader.program(), Failure):
            raise program.failure()
        return Session(compiler, self.options, reader, self.state)

    def finish(self, done: str = "node classes") -> Run[Compiled]:
        """The catalog, if the compile went on from here with the phases after `done`."""
        rest = modify(_in_scope, TOP_SCOPE).bind(lambda _: compile_catalog(done))
        return self.compiler.perform(rest, self.reader, self.state)


def _in_scope(state: InterpreterState, number: int) -> InterpreterState:
    return scopes.switch(state, scopes.without_locals(scopes.scope_at(state, number), 0))
