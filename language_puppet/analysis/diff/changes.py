"""The changes between two catalogs. None of them holds a secret."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from language_puppet.analysis.diff.lines import unified
from language_puppet.analysis.diff.sides import Data, Side
from language_puppet.analysis.secrets import Secrets, attributes_of
from language_puppet.catalog.native import RELATIONSHIPS
from language_puppet.errors import Position, PuppetError, place_data

_SECRET = {"__ptype": "Sensitive"}
_RULE = re.compile(r"(?s)([^\[\]]+)\[(.*)\](?:\.([\w*]+))?")


class Change(NamedTuple):
    """`old` and `new` are JSON, with None for nothing. Text of several lines has `lines`, a unified diff, instead.

    Where a whole resource is added or removed, the value is its attributes. In the part 'ordering', `resource` comes
    first, and `attribute` is an arrow and what follows, or 'container'.
    """

    part: Literal["resource", "export", "ordering"]
    kind: Literal["added", "removed", "changed"]
    resource: str
    attribute: str | None = None
    old: Any = None
    new: Any = None
    lines: tuple[str, ...] = ()
    position: Position | None = None

    @property
    def subject(self) -> tuple[Any, ...]:
        return self.part, self.resource, self.attribute

    def to_data(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "position"} | place_data(self.position)


class Ignoring:
    """A rule is `Type[title]` or `Type[title].attribute`, in which `*` stands for any text."""

    def __init__(self, rules: Iterable[str] = (), *, tags: bool = True, lines: bool = True) -> None:
        self.tags, self.lines = tags, lines
        self._rules = []
        for rule in rules:
            if not (found := _RULE.fullmatch(rule)):
                raise PuppetError(f"'{rule}' is not a rule such as File[/tmp/*] or *[*].mode")
            kind, title, attribute = (re.escape(part or "").replace(r"\*", ".*") for part in found.groups())
            self._rules.append(
                (re.compile(rf"(?s)(?i:{kind})\[{title}\]"), re.compile(attribute) if attribute else None)
            )

    def hides(self, resource: str, attribute: str | None = None) -> bool:
        return any(
            reference.fullmatch(resource) and (not name or (attribute and name.fullmatch(attribute)))
            for reference, name in self._rules
        )


def diff_catalogs(old: Side, new: Side, ignoring: Ignoring | None = None) -> tuple[Change, ...]:
    """By default, tags and places in the source do not count. Exports count only if both sides know them."""
    ignoring, old = ignoring or Ignoring(), old.moved_to(new.directory)
    resources = [each for side in (old, new) for part in (side.resources, side.exports or {}) for each in part.values()]
    secrets = Secrets(resources, old.sensitive_variables + new.sensitive_variables)
    changes = [
        *_resources("resource", old.resources, new.resources, ignoring, secrets),
        *_ordering(old, new, ignoring, secrets),
    ]
    if old.exports is not None and new.exports is not None:
        changes += _resources("export", old.exports, new.exports, ignoring, secrets)
    root = f"{new.directory or old.directory}/"
    return tuple(_named(each, root, secrets) for each in changes)


def _named(change: Change, root: str, secrets: Secrets) -> Change:
    """With its place given from the environment's folder, and with no secret in a title."""
    at, attribute = change.position, change.attribute
    return change._replace(
        resource=secrets.masked(change.resource),
        attribute=secrets.masked(attribute) if attribute and change.part == "ordering" else attribute,
        position=at and at._replace(file=at.file.removeprefix(root)),
    )


def _resources(
    part: Any, old: Mapping[str, Data], new: Mapping[str, Data], ignoring: Ignoring, secrets: Secrets
) -> Iterator[Change]:
    for reference in sorted(old.keys() | new.keys()):
        pair = old.get(reference), new.get(reference)
        if json.dumps(pair[0]) == json.dumps(pair[1]) or ignoring.hides(reference):
            continue
        known: Any = pair[1] or pair[0]
        position = Position(known["file"], known.get("line") or 0) if known.get("file") else None
        before, after = (each and _attributes(part, reference, each, ignoring) for each in pair)
        if before is None or after is None:
            before, after = (
                each and {name: _guarded(value, secrets) for name, value in each.items()} for each in (before, after)
            )
            yield Change(part, "added" if before is None else "removed", reference, None, before, after, (), position)
            continue
        for name in sorted(before.keys() | after.keys()):
            if json.dumps(before.get(name), sort_keys=True) != json.dumps(after.get(name), sort_keys=True):
                shown = _shown(name, before.get(name), after.get(name), secrets)
                yield Change(part, "changed", reference, name, *shown, position)


def _attributes(part: str, reference: str, resource: Data, ignoring: Ignoring) -> Data:
    attributes = {
        name: value
        for name, value in attributes_of(resource).items()
        if part == "export" or (name not in RELATIONSHIPS and (name != "tag" or not ignoring.tags))
    }
    if not ignoring.tags or part == "export":  # others collect an export by its tags
        attributes["(tags)"] = sorted(resource.get("tags", ()))
    if not ignoring.lines and resource.get("file"):
        attributes["(place)"] = f"{resource['file']}:{resource.get('line')}"
    return {name: value for name, value in attributes.items() if not ignoring.hides(reference, name.strip("()"))}


def _guarded(value: Any, secrets: Secrets) -> Any:
    """JSON that is fit to show."""
    if isinstance(value, list):
        return [_guarded(item, secrets) for item in value]
    if not isinstance(value, dict):
        return _SECRET if secrets.is_secret(value) else secrets.masked(value) if isinstance(value, str) else value
    if value.get("__ptype") == "Sensitive":
        return _SECRET
    return {secrets.masked(key): item if key == "__ptype" else _guarded(item, secrets) for key, item in value.items()}


def _has_secret(value: Any) -> bool:
    if isinstance(value, dict):
        return value == _SECRET or any(map(_has_secret, value.values()))
    return isinstance(value, list) and any(map(_has_secret, value))


def _shown(name: str, old: Any, new: Any, secrets: Secrets) -> tuple[Any, Any, tuple[str, ...]]:
    was, now = _hidden_together(_guarded(old, secrets), _guarded(new, secrets))
    if isinstance(was, str) and isinstance(now, str) and (name == "content" or "\n" in was + now):
        return None, None, unified(secrets.marked(old), secrets.marked(new))
    return was, now, ()


def _hidden_together(old: Any, new: Any) -> tuple[Any, Any]:
    """What is a secret on one side is hidden on the other too."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys() and "__pvalue" not in old:
        pairs = {key: _hidden_together(old[key], new[key]) for key in old}
        return {key: pair[0] for key, pair in pairs.items()}, {key: pair[1] for key, pair in pairs.items()}
    if _has_secret(old) or _has_secret(new):
        return None if old is None else _SECRET, None if new is None else _SECRET
    return old, new


def _ordering(old: Side, new: Side, ignoring: Ignoring, secrets: Secrets) -> Iterator[Change]:
    """It does not matter which end of a relationship states it."""
    before, after = set(old.ordering().items()), set(new.ordering().items())
    for link in sorted(before ^ after):
        (first, second), refreshes = link
        if not (ignoring.hides(first) or ignoring.hides(second)):
            kind: Any = "added" if link in after else "removed"
            yield Change("ordering", kind, first, f"{'~>' if refreshes else '->'} {second}")
    for reference in sorted(old.resources.keys() & new.resources.keys()):
        was = old.containment.get(reference, frozenset())
        now = new.containment.get(reference, frozenset())
        if was != now and not ignoring.hides(reference, "container"):
            containers = [_guarded(sorted(each), secrets) for each in (was, now)]
            yield Change("ordering", "changed", reference, "container", *containers)
