"""A request to Ruby, and the questions that Ruby asks back while it works on it."""

import json
import math
import os
from collections.abc import Callable, Sequence
from typing import Any

from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.interpreter.closures import in_scope
from language_puppet.interpreter.monad import FAULTS, Abort, Break, InterpreterMonad, Jump, Stepped, failure
from language_puppet.interpreter.reader import Call, InterpreterReader, NodeInformation
from language_puppet.interpreter.scopes import resume
from language_puppet.interpreter.state import TOP_SCOPE, InterpreterState
from language_puppet.ruby.codec import Codec, spelled_out
from language_puppet.ruby.error_classes import PAST_RESCUE, RaisedInRuby, ruby_class
from language_puppet.ruby.mutation import Mutations, Replacement, changeable_parts, check_unshared
from language_puppet.ruby.services import SERVICES
from language_puppet.values.model import Value
lazy from language_puppet.ruby.process import Process

_decoder = json.JSONDecoder()


class Worker:
    """`ruby` is a program, True for the usual one, or False to forbid Ruby."""

    def __init__(
        self,
        ruby: str | bool,
        load_path: Callable[[], Sequence[str]],
        seconds: float,
        is_literal: Callable[[str], bool],
    ) -> None:
        self._ruby = ruby
        self._load_path = load_path
        self._seconds = seconds
        self._is_literal = is_literal
        self._process: Process | None = None
        self._sent: set[str] = set()
        self._node: object = None
        self._codec = Codec()
        self._mutations: Mutations | None = None
        self._twin: Worker | None = None
        self._was_used = self._needs_facts = False

    def twin(self) -> Worker:
        """A second process, which ends with this one, for work that must leave no trace in a compile."""
        self._twin = self._twin or Worker(self._ruby, self._load_path, self._seconds, self._is_literal)
        return self._twin

    def close(self) -> None:
        if self._twin:
            self._twin.close()
        if self._process:
            self._process.close()
        self._process, self._sent, self._node = None, set(), None

    def _exchange(self, message: Any, subject: str) -> Any:
        try:
            if not self._process:
                if self._ruby is False:
                    raise unsupported(f"Ruby is forbidden here, so {subject}")
                self._process = Process(
                    None if self._ruby is True else self._ruby, self._load_path(), self._seconds, subject
                )
            return _decoder.raw_decode(self._process.exchange(self._codec.dumps(message), subject).decode())[0]
        except BaseException:
            self.close()
            raise

    def _turn_to(self, node: NodeInformation) -> None:
        self._node, self._codec, self._mutations = node, Codec(node.facts), None

    def expect(self, node: NodeInformation) -> None:
        """Where Ruby is in use and has needed facts before, it reads them now, while the compile goes on."""
        was_used, self._was_used = self._was_used, False
        if was_used and self._needs_facts and self._process and self._process.owner == os.getpid():
            self._turn_to(node)
            try:
                self._process.post(self._codec.dumps(["fixed", spelled_out(node.facts)]))
            except BaseException:
                self.close()
                raise

    def ask(self, operation: str, path: str, source: Callable[[], str], *arguments: Value) -> Value:
        """For loading, which needs no compile."""
        return self.request(None, InterpreterState(), Call(), operation, path, source, arguments)[0]

    def request(
        self,
        reader: Any,
        state: InterpreterState,
        call: Call,
        operation: str,
        path: str,
        source: Callable[[], str],
        arguments: Sequence[Value],
        watched: bool = False,
    ) -> Stepped:
        """Ruby is sent each file once. With `watched`, it reports what it changes in the arguments."""
        if self._process and self._process.owner != os.getpid():
            self.close()
        is_new_compile = reader is not None and reader.node is not self._node
        if is_new_compile:
            self._turn_to(reader.node)
        self._was_used = True
        block = call.block and (call.block.fewest, None if call.block.most == math.inf else call.block.most)
        message = [operation, path, None if path in self._sent else source(), is_new_compile, watched, block, arguments]
        self._sent.add(path)
        return _Conversation(
            self,
            reader,
            call,
            path if path.startswith("/") else "an inline template",
            list(arguments) if watched else [],
        ).hold(state, message)


class _Conversation:
    def __init__(self, worker: Worker, reader: InterpreterReader, call: Call, subject: str, roots: list[Value]) -> None:
        self.worker = worker
        self.reader = reader
        self.call = call
        self.subject = subject
        self.roots = roots  # the values that Ruby watches for changes, as it numbers them
        self.given = len(roots)  # with the request; it asks for the others
        self.faults: list[Exception] = []  # those that are on their way through Ruby, which may rescue them

    def hold(self, state: InterpreterState, message: Any) -> Stepped:
        """Goes on until Ruby gives its result. Any other way out leaves Ruby in mid-call, so the process is ended."""
        try:
            while True:
                kind, changes, *parts = self.worker._exchange(message, self.subject)
                state = self._with_changes(state, changes) if changes else state
                if kind != "ask":
                    break
                message, state = self._serve(state, *parts)
        except BaseException:
            self.worker.close()
            raise
        if kind == "done":
            return self.worker._codec.value(parts[0]), state
        if kind == "passed":
            fault: Any = self.faults[parts[0]]
            fault.state = state if isinstance(fault, Jump) else fault.state
            raise fault
        text, file, line = parts
        if file and file.endswith(".erb"):
            raise Abort(PuppetError(text, Position(file, line), kind), state)
        raise Abort(RaisedInRuby(f"{text}\n  in {file}:{line}" if file else text, kind=kind), state)

    def _serve(self, state: InterpreterState, service: str, where: str, block: Any, arguments: Any) -> Stepped:
        """`where` is the scope to work in: the caller's, the node's or the top."""
        if self.reader is None:
            return [
                "raise",
                "unsupported",
                f"asking Puppet for '{service}' while a Ruby file loads is not supported",
            ], state
        scope = state.scope
        call = (
            self.call
            if service == "yield" or block == "given"
            else Call(self.call.position, block and _RubyBlock(self, *block))
        )
        try:
            step = SERVICES[service](call, *self.worker._codec.value(arguments)).step
            if where == "caller":
                value, state = step(self.reader, state)
            else:
                value, state = in_scope(
                    self.reader, state, TOP_SCOPE if where == "top" else scope.container.global_scope, step
                )
        except Jump as jump:
            self.faults.append(jump)
            return [
                "raise",
                "StopIteration" if isinstance(jump, Break) else PAST_RESCUE,
                jump.error.message,
                len(self.faults) - 1,
            ], resume(jump.state, scope)
        except FAULTS as fault:
            abort = fault if isinstance(fault, Abort) else failure(fault, state)
            self.faults.append(abort)
            error = fault.error if isinstance(fault, Abort) else fault
            kind = ruby_class(self.reader, call, service, arguments, error)
            return ["raise", kind, abort.error.message, len(self.faults) - 1], resume(abort.state, scope)
        if service in ("variable", "variables", "call", "call_older", "find_resource", "container"):
            self.roots.append(value)
            return ["watch", value], state
        self.worker._needs_facts |= service == "facts"
        return ["fixed" if service == "facts" else "answer", value], state

    def _with_changes(self, state: InterpreterState, changes: Any) -> InterpreterState:
        worker = self.worker
        worker._mutations = worker._mutations or Mutations(self.reader.node, worker._is_literal)
        check_unshared(self.roots, self.given, changes)
        # Inner parts come later in the numbering, and are changed first, while the outer ones are still to be found.
        for root, place, data in reversed(changes):
            old = changeable_parts(self.roots[root])[place]
            replace = Replacement(old, worker._codec.value(data))
            state = worker._mutations.applied(state, replace)
            self.roots = [each if each is self.reader.node.facts else replace(each) for each in self.roots]
        return state


class _RubyBlock:
    """A block that Ruby code passes to one of Puppet's functions."""

    def __init__(self, conversation: _Conversation, number: int, fewest: int, most: int | None) -> None:
        self.conversation = conversation
        self.number = number
        self.fewest = fewest
        self.most = math.inf if most is None else most

    def run(self, reader: InterpreterReader, state: InterpreterState, arguments: Sequence[Value]) -> Stepped:
        return self.conversation.hold(state, ["block", self.number, arguments])

    def __call__(self, *arguments: Value) -> InterpreterMonad[Value]:
        return InterpreterMonad(lambda reader, state: self.run(reader, state, arguments))
