"""Whether a file is a manifest, a template or a plan."""

import os
import re
from collections.abc import Callable

from language_puppet.syntax import ast
from language_puppet.syntax.parser import parse_manifest, parse_plan, parse_template


def parser_for(path: str, text: str) -> Callable[..., ast.Manifest | ast.Template]:
    if path.endswith(".epp"):
        return parse_template
    return parse_plan if _is_plan_code(path, text) else parse_manifest


def _is_plan_code(path: str, text: str) -> bool:
    """A plan, or a function with an apply block. A folder named plans may also be a namespace, or hold a whole repo."""
    folders = os.path.abspath(path).split(os.sep)[:-1]
    if "manifests" in folders[-2:]:
        return False
    code = re.sub(r"#.*", "", text)
    has_block = "functions" in folders and re.search(r"(?s)(?<![\w:.$])apply\(.*\)\s*\{", code)
    return folders[-1] == "plans" or bool(has_block or re.search(r"(?m)^\s*plan\s+[\w:]+\s*[({]", code))
