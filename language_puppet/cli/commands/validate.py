"""`language-puppet validate`."""

import os
import sys
from collections.abc import Iterator

import click

from language_puppet.cli.report import exit_status, show_error
from language_puppet.errors import Position, PuppetError
lazy from language_puppet.cli.parsers import parser_for
lazy from language_puppet.hiera.config import read_config
lazy from language_puppet.hiera.formats import faulty_value, read_data
lazy from language_puppet.values.model import Hash

_DATA = {".yaml": "yaml", ".yml": "yaml", ".eyaml": "yaml", ".json": "json"}


@click.command("validate")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True))
@click.option(
    "--strict",
    type=click.Choice(["off", "warning", "error"]),
    default="error",
    show_default=True,
    help="Puppet's setting of that name.",
)
def command(paths: tuple[str, ...], strict: str) -> None:
    """Check manifests, plans, EPP templates and Hiera files, and report each that is bad.

    In a folder, that is every .pp, .epp and hiera.yaml, and the YAML and JSON under a folder named data or hieradata.
    """
    status = 0
    for path in (file for given in paths for file in (_files_in(given) if os.path.isdir(given) else [given])):
        try:
            _validate(path, strict == "error")
        except PuppetError as error:
            show_error(error.at(Position(path)))
            status = max(status, exit_status(error))
    sys.exit(status)


def _files_in(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        parts = os.path.relpath(folder, os.path.dirname(os.path.abspath(top))).split(os.sep)
        endings = (".pp", ".epp", *(_DATA if {"data", "hieradata"} & set(parts) else ()))
        yield from (
            os.path.join(folder, name) for name in sorted(names) if name.endswith(endings) or name == "hiera.yaml"
        )


def _validate(path: str, strict: bool) -> None:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            text = file.read()
    except OSError as fault:
        raise PuppetError(f"this file cannot be read: {fault.strerror}") from None
    if (extension := os.path.splitext(path)[1]) in _DATA:
        _validate_data(text, path, _DATA[extension])
    else:
        parser_for(path, text)(text, path, strict)


def _validate_data(text: str, path: str, form: str) -> None:
    value, lines, _, faulty, _ = read_data(text, path, form)
    if os.path.basename(path) == "hiera.yaml":
        read_config(value, path, "module")
    elif type(value) is Hash:
        for key in filter(faulty.__contains__, value.entries):
            raise PuppetError(faulty_value(key), Position(path, lines.get(key, 0)))
    elif value is not None and value is not False:
        raise PuppetError("a data file must hold a hash")
