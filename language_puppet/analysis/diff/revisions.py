"""An environment as it is at a git revision. The working tree and the index are left alone."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from language_puppet.errors import PuppetError


class Checkout(NamedTuple):
    """`is_pinned_otherwise` tells that its Puppetfile or its submodules are not those of the working tree."""

    directory: str
    repository: str
    is_pinned_otherwise: bool

    def untracked(self, modules: Mapping[str, str]) -> dict[str, str]:
        """Of the working tree's modules, those that git does not hold, such as the ones that r10k installs."""
        files = _git(self.repository, "ls-files", "-z").split("\0")
        folders = {str(folder) for file in files for folder in Path(self.repository, file).parents}
        return {name: folder for name, folder in modules.items() if folder not in folders}


def _git(repository: str, *arguments: str, **variables: str) -> str:
    try:
        done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, env=os.environ | variables)
    except OSError as fault:
        raise PuppetError(f"git cannot be run: {fault.strerror}") from None
    if done.returncode:
        raise PuppetError(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


@contextlib.contextmanager
def checked_out(revision: str, repository: str | os.PathLike[str] = ".") -> Iterator[Checkout]:
    """`repository` is the environment's folder in a working tree; it need not be the top one."""
    repository = os.path.abspath(repository)
    tree = _git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").strip()
    top, prefix = _git(repository, "rev-parse", "--show-toplevel", "--show-prefix").split("\n")[:2]
    with tempfile.TemporaryDirectory() as scratch:
        index, root = {"GIT_INDEX_FILE": f"{scratch}/index"}, f"{scratch}/tree"
        _git(top, "-c", "core.sparseCheckout=false", "read-tree", tree, **index)
        _git(top, "checkout-index", "--all", f"--prefix={root}/", **index)
        listing = _git(top, "ls-files", "--stage", "-z", **index).split("\0")
        submodules = [line.partition("\t")[2] for line in listing if line.startswith("160000")]
        for path in submodules:  # they hold Hiera data as well as modules
            os.rmdir(f"{root}/{path}")
            os.symlink(f"{top}/{path}", f"{root}/{path}")
        pins = [f":(literal){path}" for path in (f"{prefix}Puppetfile", *submodules)]
        differs = bool(_git(top, "--no-optional-locks", "diff-index", "--patch", tree, "--", *pins))
        os.makedirs(directory := os.path.normpath(f"{root}/{prefix}"), exist_ok=True)
        yield Checkout(directory, repository, differs)
