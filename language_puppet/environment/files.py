"""Files on disk, or in memory."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from language_puppet.errors import Position, PuppetError
from language_puppet.values.model import decode, encode


class DiskFiles:
    def __init__(self) -> None:
        self._code: set[str] = set()

    def has_code(self, path: str) -> bool:
        if path not in self._code and self.exists(path):
            self._code.add(path)
        return path in self._code

    def read(self, path: str) -> bytes | None:
        try:
            with open(encode(path), "rb") as file:
                return file.read()
        except FileNotFoundError, NotADirectoryError, IsADirectoryError:
            return None
        except (OSError, ValueError) as fault:
            raise PuppetError(
                f"this file cannot be read: {getattr(fault, 'strerror', fault)}", Position(path)
            ) from None

    def exists(self, path: str) -> bool:
        return "\0" not in path and os.access(encode(path), os.F_OK)

    def entries(self, folder: str) -> Sequence[str] | None:
        """The names in a folder, sorted; None if it is no folder."""
        try:
            return sorted(map(decode, os.listdir(encode(folder))))
        except OSError, ValueError:
            return None

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(encode(path))

    def text(self, path: str) -> str | None:
        return None if (data := self.read(path)) is None else decode(data)

    def glob(self, pattern: str) -> Sequence[str]:
        """The files that match, as Ruby finds them: with `{a,b}` and `**`, and without hidden ones."""
        if braces := re.search(r"\{([^{}]*)\}", pattern):
            choices = [pattern[: braces.start()] + choice + pattern[braces.end() :] for choice in braces[1].split(",")]
            return [path for choice in choices for path in self.glob(choice)]
        found = self._matches("", [part for part in pattern.split("/") if part])
        return sorted((path for path in found if not self.is_folder(path)), key=lambda path: path.split("/"))

    def _matches(self, path: str, parts: list[str]) -> Iterator[str]:
        if not parts:
            yield from [path] if self.exists(path) else []
        elif not re.search(r"[*?\[]", parts[0]):
            yield from self._matches(f"{path}/{parts[0]}", parts[1:])
        else:
            is_recursive = parts[0] == "**" and len(parts) > 1
            yield from self._matches(path, parts[1:]) if is_recursive else ()
            for name in self.entries(path or "/") or ():
                fits = (name[0] != "." or parts[0][0] == ".") and fnmatchcase(name, parts[0].replace("[^", "[!"))
                if fits and not (is_recursive and os.path.islink(encode(f"{path}/{name}"))):
                    yield from self._matches(f"{path}/{name}", parts if is_recursive else parts[1:])


class MemoryFiles(DiskFiles):
    """Everything under `root` is in memory; other paths, such as a module path, are on disk."""

    def __init__(self, root: str, files: Mapping[str, str | bytes]) -> None:
        super().__init__()
        self._root = root
        self._files = {
            posixpath.join(root, name): encode(text) if isinstance(text, str) else text for name, text in files.items()
        }
        self._folders: dict[str, set[str]] = {root: set()}
        for path in self._files:
            while path.startswith(f"{root}/"):
                path, name = posixpath.split(path)
                self._folders.setdefault(path, set()).add(name)

    def _holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._root}/")

    def read(self, path: str) -> bytes | None:
        return self._files.get(posixpath.normpath(path)) if self._holds(path) else super().read(path)

    def exists(self, path: str) -> bool:
        return self.read(path) is not None or self.is_folder(path) if self._holds(path) else super().exists(path)

    def is_folder(self, path: str) -> bool:
        return posixpath.normpath(path) in self._folders if self._holds(path) else super().is_folder(path)

    def entries(self, folder: str) -> Sequence[str] | None:
        if not self._holds(folder):
            return super().entries(folder)
        return sorted(self._folders[posixpath.normpath(folder)]) if self.is_folder(folder) else None
