"""A syntax tree as JSON."""

from typing import Any

from language_puppet.limits import working_room
from language_puppet.syntax import ast
from language_puppet.syntax.source import Source

_OFFSETS = ("start", "end", "offsets", "operator_offset", "dot_offset")


def tree_data(tree: ast.Node, source: Source | None = None) -> dict[str, Any]:
    """Each node has its class as `node`. With `source`, it has `start` and `end` too, each as a line and a column."""

    def data(part: Any) -> Any:
        if type(part) not in ast.NODE_CLASSES:
            return [data(item) for item in part] if type(part) is tuple else part
        fields = {name: data(value) for name, value in zip(part._fields, part) if name not in _OFFSETS}
        span = {name: list(source.position(getattr(part, name))[1:]) for name in ("start", "end")} if source else {}
        return {"node": type(part).__name__, **fields, **span}

    with working_room():
        return data(tree)  # type: ignore[no-any-return]
