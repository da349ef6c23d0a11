"""Changes between catalogs, for people: as text, and as Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import click

from language_puppet.analysis.diff import Change, FleetDiff
from language_puppet.analysis.diff.lines import unified
from language_puppet.cli.report import counted, harmless, listed
from language_puppet.values.text import quoted

_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_COLOURS = {"+": "green", "-": "red", "~": "yellow"}


def _written(value: Any) -> str:
    match value:
        case {"__ptype": "Sensitive"}:
            return "Sensitive [value redacted]"
        case {"__ptype": "Deferred", "name": name}:
            return f"Deferred({_written(name)}, {_written(value.get('arguments', []))})"
        case {"__ptype": kind, "__pvalue": inner}:
            return f"{kind}({_written(inner)})"
        case dict():
            return f"{{{', '.join(f'{quoted(key)} => {_written(item)}' for key, item in value.items())}}}"
        case list():
            return f"[{', '.join(map(_written, value))}]"
    return "undef" if value is None else quoted(value) if isinstance(value, str) else str(value).lower()


def change_lines(changes: Iterable[Change]) -> Iterator[str]:
    """A line that adds or removes starts with + or -. Users' text never starts a line."""
    for (part, kind, resource), group in groupby(changes, lambda each: each[:3]):
        own, sign = list(group), _SIGNS[kind]
        if part == "ordering" and kind != "changed":
            yield from (_one_line(f"{sign} ordering: {resource} {each.attribute}") for each in own)
            continue
        place = f"  # {position.file}:{position.line}" if (position := own[0].position) else ""
        yield _one_line(f"{sign} {'' if part == 'resource' else f'{part}: '}{resource}{place}")
        for change in own:
            yield from map(_one_line, _details(change))


def _one_line(text: str) -> str:
    return harmless(text).replace("\n", "\\n")


def _details(change: Change) -> Iterator[str]:
    if change.kind == "added":
        for name, value in change.new.items():
            if isinstance(value, str) and "\n" in value:
                yield from (
                    f"+     {name} =>",
                    *(f"+       {line[1:]}" for line in unified("", value)[1:] if line[0] == "+"),
                )
            else:
                yield f"+     {name} => {_written(value)}"
    elif change.lines:
        yield f"      {change.attribute} =>"
        yield from (f"{line[0]}       {line[1:]}" if line[0] in "+- " else f"        {line}" for line in change.lines)
    elif change.kind == "changed" and (text := _written(change.new)) == _written(change.old) and "redacted]" in text:
        yield f"~     {change.attribute} => {text} (the secret has changed)"
    elif change.kind == "changed":
        sides = (("-", change.old), ("+", change.new))
        yield from (f"{sign}     {change.attribute} => {_written(value)}" for sign, value in sides if value is not None)


def coloured(lines: Iterable[str]) -> str:
    return "\n".join(click.style(line, fg=_COLOURS.get(line[:1])) for line in lines)


def summary(diff: FleetDiff) -> str:
    changed = {node for nodes, _ in diff.groups for node in nodes}
    count = sum(len(changes) for _, changes in diff.groups)
    return f"{counted(count, 'change')} on {len(changed):,} of {counted(len(diff.compared), 'node')}"


def _fenced(lines: Iterable[str], language: str = "") -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def markdown(diff: FleetDiff, notes: Iterable[str]) -> str:
    """All that comes from manifests and nodes stands in code blocks, which no text can close."""
    parts = [f"## Catalog diff\n\n{summary(diff)}."]
    for name, report in diff.reports.items():
        for error, nodes in report.errors():
            lines = [*harmless(str(error)).split("\n"), f"on {listed(nodes)}"]
            parts += [f"### The {name} side fails on {counted(len(nodes), 'node')}", _fenced(lines)]
    parts += [_fenced([note]) for note in notes]
    for names, changes in diff.groups:
        parts += [f"### {counted(len(names), 'node')}", _fenced([f"# {listed(names)}", *change_lines(changes)], "diff")]
    return "\n\n".join(parts)
