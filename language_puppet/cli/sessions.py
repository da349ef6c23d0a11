"""What `eval`, `repl` and `trace` share."""

import contextlib
from collections.abc import Iterator
lazy import tempfile

import click

from language_puppet.cli import options as shared
from language_puppet.limits import too_deep, working_room
lazy from language_puppet.research.session import Session

session_options = shared.together(
    click.option("-d", "--directory", type=shared.FOLDER, help="The environment, for its modules and its data."),
    click.option("--node", help="Run this node's code first, and then work in its scope."),
    click.option("--facts", type=shared.FILE, help="Facts, as JSON or YAML."),
    shared.environment_options,
)


@contextlib.contextmanager
def room_to_print() -> Iterator[None]:
    """Code can build a value that is too deep to walk."""
    try:
        with working_room():
            yield
    except RecursionError:
        raise too_deep() from None


def session_from(options: shared.Options) -> Session:
    directory = options["directory"] or click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    compiler = shared.compiler_from(directory, options)
    node = options["node"] or "localhost"
    data = shared.node_from(compiler, options | {"node": node})
    run, session = Session.blank(compiler, node, **data.read()).start(in_node=bool(options["node"]))
    shared.outcome(run)
    return session
