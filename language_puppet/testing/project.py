"""Whether a folder is a module or a control repo, and where its code is."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from language_puppet.compiler import Folder
from language_puppet.environment.layout import Layout
from language_puppet.syntax import ast
from language_puppet.syntax.parser import parse_manifest
from language_puppet.testing.systems import System, read_metadata, usual_system
from language_puppet.values.model import decode

_EMPTY_ENVIRONMENT = str(Path(__file__).parent)  # any folder will do that has no manifests and no data


def nearest(path: Path, *marks: str) -> Path | None:
    """The nearest folder, from `path` upwards, that holds one of `marks`."""
    return next((each for each in (path, *path.parents) if any((each / mark).exists() for mark in marks)), None)


def root_above(path: Path) -> Path | None:
    """A module that lies in a control repo is tested as a part of that repo."""
    marks = "metadata.json", "manifests", "lib/puppet", "bolt-project.yaml"
    return next(filter(_is_repo, path.parents), None) or nearest(path, *marks)


def _is_repo(folder: Path) -> bool:
    def has(*names: str) -> bool:
        return all((folder / name).exists() for name in names)

    is_module = has("metadata.json") or has("manifests/init.pp")
    return has("environment.conf") or (not is_module and (has("manifests/site.pp") or has("manifests", "modules")))


def placement(root: Path, modulepath: Sequence[Folder] | None) -> dict[str, Any]:
    """The keywords of `Compiler` for the code in `root`. A module wins over a copy of itself on the module path."""
    if _is_repo(root) or nearest(root, "metadata.json", "manifests", "functions", "types", "lib") != root:
        return {"directory": root, "modulepath": modulepath}
    folders = [os.path.abspath(each) for each in modulepath or [root / "spec/fixtures/modules"]]
    others = {each.name: each for folder in reversed(folders) for each in sorted(Path(folder).glob("[a-z]*/"))}
    others = {name: folder for name, folder in others.items() if re.fullmatch(r"[a-z0-9_]+", name)}
    name = re.split(r"[-/]", read_metadata(root).get("name") or root.name)[-1]
    return {"directory": _EMPTY_ENVIRONMENT, "modulepath": [], "modules": {**others, name: root}}


def is_lone_module(layout: Layout) -> bool:
    return layout.directory == _EMPTY_ENVIRONMENT


def system_for(name: str, layout: Layout) -> System:
    """The usual one of the module that has this class or define."""
    return usual_system(layout.modules.get(name.lower().removeprefix("::").partition("::")[0], layout.directory))


def manifests_in(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(path.glob("**/*.pp"))


def own_manifests(root: Path, layout: Layout) -> list[Path]:
    """Those that coverage counts. A control repo's modules/ counts only if the repo has no other modules."""
    inside = [Path(each) for each in layout.modules.values() if Path(each).is_relative_to(root)]
    own = [root] if is_lone_module(layout) else [each for each in inside if each.parent != root / "modules"] or inside
    places = [Path(layout.manifest), *(each / part for each in own for part in ("manifests", "functions"))]
    return [path for place in places for path in manifests_in(place)]


def site_code(layout: Layout) -> str:
    """The main manifest without its nodes."""
    return "\n".join(map(_without_nodes, manifests_in(Path(layout.manifest))))


def _without_nodes(path: Path) -> str:
    text = decode(path.read_bytes())
    for node in reversed(parse_manifest(text, str(path), strict=False).body):
        if isinstance(node, ast.NodeDefinition):
            text = text[: node.start] + text[node.end :]
    return text
