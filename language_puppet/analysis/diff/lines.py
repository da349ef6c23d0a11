"""Text as a unified diff in which nothing is invisible."""

import difflib
import re

from language_puppet.analysis.secrets import unmarked

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def unified(old: str, new: str) -> tuple[str, ...]:
    """A tab is →, and a carriage return ␍. A space is · at the end of a line, or where only spaces differ."""
    lines = list(difflib.unified_diff(_LINE.findall(old), _LINE.findall(new), n=2))[2:]
    bare = {(line[0], "".join(line[1:].split())) for line in lines}
    shown = []
    for line in lines:
        sign, text = line[0], unmarked(line[1:].removesuffix("\n"))
        if sign != "@":
            is_spacing = ({"+": "-", "-": "+"}.get(sign), "".join(line[1:].split())) in bare
            text = re.sub(" +" if is_spacing else r" +(?=[\t\r]*\Z)", lambda spaces: "·" * len(spaces[0]), text)
            text = "".join(map(_visible, text)) if not text.isprintable() else text
        shown += [sign + text] + ([] if line.endswith("\n") else ["\\ no newline at the end"])
    return tuple(shown)


def _visible(character: str) -> str:
    return character if character.isprintable() else {"\t": "→", "\r": "␍"}.get(character, f"<U+{ord(character):04X}>")
