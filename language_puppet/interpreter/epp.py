"""EPP templates: their arguments, their scope, and the text that they write."""

from typing import Any

from language_puppet.binary_text import joined
from language_puppet.catalog.resource import Binding
from language_puppet.errors import Frame, Position, PuppetError, did_you_mean
from language_puppet.interpreter.closures import Code, in_scope
from language_puppet.interpreter.monad import FAULTS, InterpreterMonad, Jump, Return, Step, Stepped, failure
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.interpreter.scopes import (
    RESERVED,
    deeper,
    resume,
)
from language_puppet.interpreter.staging import Output, stage_body, stages
from language_puppet.interpreter.state import (
    InterpreterState,
)
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import built_type
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source
from language_puppet.values.model import Hash, Sensitive, Value
from language_puppet.values.text import bounded, interpolated


class EppTemplate:
    def __init__(self, node: ast.Template, source: Source) -> None:
        self.code = Code(f"the template {source.file or 'text'}", node, source)
        self.declared = None if node.parameters is None else {each.name: each for each in self.code.parameters}

    def render(
        self, arguments: Hash | None, in_global_scope: bool, position: Position | None
    ) -> InterpreterMonad[Value]:
        def write(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            return self._write(reader, state, self._bound(arguments or Hash({})))

        def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
            try:
                if in_global_scope:
                    return in_scope(reader, state, state.scope.container.global_scope, write)
                value, inside = write(reader, state._replace(scope=state.scope._replace(depth=deeper(state))))
                return value, resume(inside, state.scope)
            except FAULTS as fault:
                raise failure(fault, state, position, Frame(self.code.name, position)) from None

        return InterpreterMonad(step)

    def _bound(self, arguments: Hash) -> dict[str, Binding]:
        """Where parameters are declared, an undef gives way to a default, and is ignored for an unknown name."""
        bound, declared = {}, self.declared
        for name, value in arguments.items():
            if declared is None:
                if name in RESERVED or name.isdigit():
                    raise PuppetError(f"${name} is set by Puppet, and cannot be passed to a template")
            elif value is None and (name not in declared or declared[name].default):
                continue
            elif name not in declared:
                raise PuppetError(f"{self.code.name} has no parameter '{name}'{did_you_mean(name, declared)}")
            bound[name] = Binding(value)
        return bound

    def _write(self, reader: InterpreterReader, state: InterpreterState, bound: dict[str, Binding]) -> Stepped:
        """The text is Sensitive if any part of it is."""
        try:
            _, after = self.code.run(reader, state._replace(rendered=None), bound)
        except Return as jump:
            asserted("what a template returns", built_type("Variant[String, Sensitive[String]]"), jump.value)
            return jump.value, resume(jump.state, state.scope)._replace(rendered=state.rendered)
        pieces, rest = [], after.rendered
        while rest:
            piece, rest = rest
            pieces.append(piece)
        text = bounded(joined([piece.unwrap() if type(piece) is Sensitive else piece for piece in reversed(pieces)]))
        return Sensitive(text) if Sensitive in map(type, pieces) else text, after._replace(rendered=state.rendered)


@stages(Output)
def _output(node: Output, source: Source) -> Step:
    parts = [part.text if isinstance(part, ast.RenderText) else stage_body(part.body, source) for part in node.parts]

    def step(reader: InterpreterReader, state: InterpreterState) -> Stepped:
        written = before = state.rendered
        for part in parts:
            value: Value = part
            if type(part) is not str:
                try:
                    value, state = part(reader, state)  # type: ignore[operator]
                except Jump as jump:
                    jump.state = jump.state._replace(rendered=_moved(jump.state.rendered, before, written))
                    raise
                if state.rendered is not before:
                    written, before = _moved(state.rendered, before, written), state.rendered
                if type(value) is not str:
                    value = Sensitive(interpolated(value.unwrap())) if type(value) is Sensitive else interpolated(value)
            written = (value, written)
        return None, state._replace(rendered=written)

    return step


stages(ast.RenderText, ast.RenderExpression)(lambda node, source: _output(Output((node,)), source))  # as an operand


def _moved(output: Any, old_start: Any, new_start: Any) -> Any:
    """What a lambda inside a `<%= %>` tag has written, put after the text that was still being held back."""
    return new_start if output is old_start else (output[0], _moved(output[1], old_start, new_start))
