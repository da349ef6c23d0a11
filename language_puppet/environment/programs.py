"""Running another program: a generator, or a node classifier."""

import os
from collections.abc import Sequence
lazy import subprocess

from language_puppet.errors import PuppetError
from language_puppet.values.model import decode


def run_program(command: Sequence[str], with_errors: bool = True, seconds: float = 60) -> str:
    """What it prints. It runs in its own folder, and without a shell."""
    try:
        errors = subprocess.STDOUT if with_errors else subprocess.PIPE
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=os.path.dirname(command[0]),
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise PuppetError(
            f"{command[0]} did not finish in {seconds:g} seconds, which is the limit", kind="limit"
        ) from None
    except (OSError, ValueError) as fault:
        raise PuppetError(f"{command[0]} cannot be run: {getattr(fault, 'strerror', fault)}") from None
    if done.returncode:
        raise PuppetError(
            f"{command[0]} ended with status {done.returncode}: {decode(done.stderr or done.stdout).strip()}"
        )
    return decode(done.stdout)
