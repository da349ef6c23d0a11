"""The functions and types of plans. They are pure: every effect is a `Job` for the reader's `PlanExecutor`."""

from language_puppet.functions.plans import (  # noqa: F401 (they register their functions)
    actions,
    applying,
    control,
    files,
    messages,
    running,
    targets,
)
from language_puppet.functions.plans.registry import find_function

__all__ = ["find_function"]
