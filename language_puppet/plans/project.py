"""How a Bolt project sets up a compiler."""

import os
from collections.abc import Mapping
from typing import Any

from returns.result import Failure

from language_puppet.environment.files import DiskFiles
from language_puppet.errors import unsupported
from language_puppet.functions.plans.settings import project_settings
from language_puppet.puppetdb import MemoryStore
from language_puppet.values.model import EMPTY_HASH, flatten


class NoPuppetDB(MemoryStore):
    """The project's `puppetdb` setting is not read, and an empty answer would pass for that server's."""

    def query(self, query: Any) -> Any:
        return Failure(unsupported("puppetdb_query() in a plan without --store"))


def with_project(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A compiler's keywords, with the project's module path, and with the project as the module of its name."""
    directory = recipe["directory"]
    recipe = {**recipe, "settings": {"storeconfigs": False, **(recipe["settings"] or {})}}  # Bolt collects nothing
    if (project := project_settings(recipe["files"] or DiskFiles(), directory)) is None:
        return recipe
    name = project.get("name")
    listed = [part for each in flatten([project.get("modulepath") or "modules"]) for part in each.split(":")]
    folders = [os.path.join(directory, os.path.expanduser(each)) for each in (*listed, ".modules")]
    return {
        **recipe,
        "modulepath": folders if recipe["modulepath"] is None else recipe["modulepath"],
        "modules": recipe["modules"] | ({name: directory} if name else {}),
    }


def project_concurrency(directory: str) -> int:
    """In Bolt, 0 also means one job at a time."""
    most = (project_settings(DiskFiles(), os.path.abspath(directory)) or EMPTY_HASH).get("concurrency")
    return 100 if most is None else most or 1
