"""A catalog as text, kept beside the tests. It has no paths and no lines, so moving code changes nothing."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from language_puppet.catalog.resource import Resource
from language_puppet.testing.assertions import Catalog, text_difference
from language_puppet.testing.values import shown
from language_puppet.values.model import decode, encode

UPDATE_OPTION = "--puppet-update-snapshots"


def catalog_text(catalog: Catalog) -> str:
    """Resources are sorted, and Sensitive values are left out."""
    own, _, exported = catalog.compiled
    containers: dict[object, set[str]] = {}
    for outer, inner in own.containment:
        containers.setdefault(inner, set()).add(str(outer))
    lines = []
    for mark, among in (("", own), ("@@", exported)):
        for resource in catalog.counted(among[rid] for rid in sorted(among)):
            around = ", ".join(sorted(containers.get(resource.rid, ())))
            lines += [f"{mark}{resource.rid}{around and ' in '}{around}", *_attribute_lines(resource)]
    return "\n".join(lines) + "\n"


def _attribute_lines(resource: Resource) -> Iterator[str]:
    for name, value in sorted(resource.attributes.items()):
        if isinstance(value, str) and "\n" in value and "\r" not in value:
            yield f"  {name} =>"
            yield from [f"    |{line}" for line in value.split("\n")]
        else:
            yield f"  {name} => {shown(value)}"


class Snapshots:
    """Those of one test. Each has a file of its own, so that parallel runs never share one."""

    def __init__(self, test_file: Path, test_name: str, updates: bool) -> None:
        name = re.sub(r"[^\w.-]", "-", test_name.removesuffix("]"))[:100]
        if not re.fullmatch(r"[\w.]{1,60}(\[[\w.-]{1,38}\])?", test_name):  # or two tests could share a file
            name += "-" + hashlib.sha256(encode(test_name)).hexdigest()[:8]
        self._stem = test_file.parent / "snapshots" / test_file.stem / name
        self._updates = updates
        self._count = 0

    def __call__(self, catalog: Catalog) -> None:
        __tracebackhide__ = True
        self._count += 1
        path = Path(f"{self._stem}{f'+{self._count}' if self._count > 1 else ''}.txt")
        text = catalog_text(catalog)
        if self._updates:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode(text))
        elif not path.exists():
            raise AssertionError(f"there is no snapshot {path}; write it with {UPDATE_OPTION}")
        elif (kept := decode(path.read_bytes()).removeprefix("\ufeff").replace("\r\n", "\n")) != text:
            heading = f"the catalog differs from {path}; accept it with {UPDATE_OPTION}"
            raise AssertionError("\n".join([heading, *text_difference(kept, text)]))
