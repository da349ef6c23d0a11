"""Puts a configuration in a folder that also holds the user's own files and Terraform's state."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from language_puppet.errors import PuppetError
from language_puppet.terraform.target import FORMATS, SECRETS
from language_puppet.terraform.values import NAME

# A secret can be guessed from its digest, so that has a record of its own.
_RECORD = "files.language-puppet.json"
_SECRET_RECORD = "secrets.language-puppet.json"
_PRIVATE = (SECRETS, _SECRET_RECORD)
_MAIN = frozenset(name for name, _ in FORMATS.values())
_TOP = _MAIN | {SECRETS}


def write_folder(folder: str | os.PathLike[str], files: Mapping[str, bytes]) -> None:
    """Writes what `finish` gave, and removes what an earlier call wrote besides. A `PuppetError` means no change."""
    if strays := [name for name in files if not _is_our_kind(name)]:
        raise PuppetError(f"{strays[0]!r} is not a file of a rendered configuration")
    for name in _MAIN.intersection(files):
        if os.path.exists(rival := os.path.join(folder, name.replace(".tf", ".tofu"))):
            raise PuppetError(f"OpenTofu would read {rival} in place of {name}; give that file another name")
    try:
        _apply(Path(folder), _changes(Path(folder), files))
    except OSError as fault:
        raise PuppetError(f"cannot write to {folder}: {fault}") from None


def _is_our_kind(name: str) -> bool:
    return name in _TOP or (name.startswith("data/") and bool(NAME.fullmatch(name.removeprefix("data/"))))


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _read(folder: Path, name: str) -> bytes | None:
    path = folder / name
    if path.is_symlink() or (path.parent != folder and path.parent.is_symlink()):
        raise PuppetError(f"{path} is behind a symbolic link, which language-puppet did not make; move it away")
    return path.read_bytes() if path.exists() else None


def _recorded(folder: Path, name: str) -> dict[str, str]:
    content = _read(folder, name)
    with suppress(ValueError):
        record = {} if content is None else json.loads(content)
        if isinstance(record, dict) and all(map(_is_our_kind, record)):
            return record
    raise PuppetError(f"{folder / name} is not a record of the files that language-puppet wrote; move it away")


def _changes(folder: Path, files: Mapping[str, bytes]) -> dict[str, bytes | None]:
    """None removes a file. The records come last: a run that is killed leaves files that the next one knows."""
    recorded = _recorded(folder, _RECORD) | _recorded(folder, _SECRET_RECORD)
    wanted: dict[str, bytes | None] = {**files, **{name: None for name in recorded if name not in files}}
    for record in (_RECORD, _SECRET_RECORD):
        digests = {name: _digest(files[name]) for name in files if (name in _PRIVATE) == (record in _PRIVATE)}
        wanted[record] = json.dumps(digests, indent=2).encode() + b"\n" if digests else None
    changes = {}
    for name, content in wanted.items():
        if (present := _read(folder, name)) == content:
            if not (content and name in _PRIVATE and (folder / name).stat().st_mode & 0o077):
                continue
        elif present is not None and _is_our_kind(name) and _digest(present) != recorded.get(name):
            fault = (
                "was edited after language-puppet wrote it"
                if name in recorded
                else "was not written by language-puppet"
            )
            raise PuppetError(f"{folder / name} {fault}; move it away, or choose another folder")
        changes[name] = content
    return changes


def _apply(folder: Path, changes: Mapping[str, bytes | None]) -> None:
    """All is written aside first, so that only renames are left, and those are undone on a fault."""
    if not changes:
        return
    with ExitStack() as made:
        for parent in dict.fromkeys([(folder / name).parent for name in changes]):
            for missing in reversed([each for each in (parent, *parent.parents) if not each.exists()]):
                missing.mkdir()
                made.callback(missing.rmdir)
        with tempfile.TemporaryDirectory(prefix=".language-puppet-", dir=folder) as aside, ExitStack() as undo:
            for number, (name, content) in enumerate(changes.items()):
                if content is not None:
                    Path(aside, f"new{number}").write_bytes(content)
                    if name in _PRIVATE:
                        Path(aside, f"new{number}").chmod(0o600)
                if (folder / name).exists():
                    shutil.copy2(folder / name, Path(aside, f"old{number}"))
            for number, (name, content) in enumerate(changes.items()):
                path, old = folder / name, Path(aside, f"old{number}")
                if content is None:
                    path.unlink()
                else:
                    Path(aside, f"new{number}").replace(path)
                undo.callback(partial(old.replace, path) if old.exists() else path.unlink)
            undo.pop_all()
        made.pop_all()
