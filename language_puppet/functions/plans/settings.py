"""The settings in a project's `bolt-project.yaml`."""

from language_puppet.errors import Position, PuppetError, unsupported
from language_puppet.functions.plans.executor import Folders
from language_puppet.hiera.formats import read_data
from language_puppet.pcore.mismatch import asserted
from language_puppet.pcore.names import built_type
from language_puppet.values.model import EMPTY_HASH, Hash, decode

_TYPES = {
    "name": r"Pattern[/\A[a-z][a-z0-9_]*\z/]",
    "modulepath": "Variant[String, Array[String]]",
    "concurrency": "Integer[0]",
    "future": "Hash[String, Boolean]",
}
_CHANGING_RESULTS = ("apply-settings", "hiera-config", "trusted-external-command")


def project_settings(files: Folders, directory: str) -> Hash | None:
    """None if there is no such file."""
    if (data := files.read(path := f"{directory}/bolt-project.yaml")) is None:
        return None
    try:
        if type(settings := read_data(decode(data), path, "yaml").value or EMPTY_HASH) is not Hash:
            raise PuppetError("a project's file must hold a hash")
        for name in filter(settings.get, _CHANGING_RESULTS):
            raise unsupported(f"the project setting '{name}'")
        for name, text in _TYPES.items():
            asserted(f"the project's '{name}'", built_type(f"Optional[{text}]"), settings.get(name))
    except PuppetError as error:
        raise error.at(Position(path)) from None
    return settings
