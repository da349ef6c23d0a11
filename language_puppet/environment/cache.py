"""What is slow to work out from a file's content, kept on disk between processes."""

import contextlib
import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

from language_puppet.version import VERSION

_MOST_BYTES = 256 * 2**20
_CHECKED_EVERY = 256  # writes, on average


@cache
def _our_version() -> bytes:
    """The sizes and times of our own files count too, so that a checkout never reads what older code wrote."""
    root = os.path.dirname(os.path.dirname(__file__))
    folders = [os.path.join(root, name) for name in ("syntax", "values", "hiera", "ruby/shim")]
    files = sorted(
        (entry.name, entry.stat().st_size, entry.stat().st_mtime_ns)
        for folder in folders
        for entry in os.scandir(folder)
        if entry.is_file()
    )
    return repr((VERSION, sys.implementation.cache_tag, files)).encode()


class DiskCache:
    """A damaged, stale or read-only cache is only a miss. Entries are pickles, so the folder must be private."""

    def __init__(self, enabled: bool = True) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._folder = os.path.join(home, "language-puppet")
        self._is_usable = False
        with contextlib.suppress(OSError):
            if enabled and os.path.isabs(home):
                os.makedirs(self._folder, mode=0o700, exist_ok=True)
                status = os.stat(self._folder)
                self._is_usable = status.st_uid == os.getuid() and not status.st_mode & 0o077

    def remembered[T](
        self,
        key: tuple[Any, ...],
        content: bytes,
        make: Callable[[], T],
        is_fresh: Callable[[T], bool] = lambda _: True,
    ) -> T:
        if not self._is_usable:
            return make()
        digest = hashlib.sha256(_our_version() + repr(key).encode() + content).digest()
        path = os.path.join(self._folder, digest.hex()[:40])
        with contextlib.suppress(OSError), open(path, "rb") as file:
            checksum, stored = file.read(4), file.read()
            if checksum == zlib.crc32(stored, zlib.crc32(digest)).to_bytes(4) and is_fresh(
                value := pickle.loads(stored)
            ):
                return value  # type: ignore[no-any-return]
        value = make()
        with contextlib.suppress(OSError, RecursionError):
            self._write(path, pickle.dumps(value, protocol=5), digest)
        return value

    def _write(self, path: str, stored: bytes, digest: bytes) -> None:
        with open(partial := f"{path}.{os.urandom(4).hex()}", "wb") as file:
            file.write(zlib.crc32(stored, zlib.crc32(digest)).to_bytes(4) + stored)
        os.replace(partial, path)
        if int.from_bytes(digest[:4]) % _CHECKED_EVERY == 0 or len(stored) > _MOST_BYTES // _CHECKED_EVERY:
            self._trim()

    def _trim(self) -> None:
        total = 0
        for entry in sorted(os.scandir(self._folder), key=lambda each: -each.stat().st_mtime):
            total += entry.stat().st_size
            if total > _MOST_BYTES:
                os.remove(entry.path)
