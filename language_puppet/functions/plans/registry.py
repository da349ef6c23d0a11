"""Which functions a plan has, and which an apply block has."""

from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.plans.values import plan_type
from language_puppet.functions.registry import CORE
from language_puppet.interpreter.dispatch import Overloaded, Registry
from language_puppet.pcore.base import DataType
from language_puppet.pcore.names import built_in_type

FUNCTIONS = Registry()
monadic = FUNCTIONS.monadic

_ALSO_IN_APPLY = frozenset("new facts vars file::exists file::join file::read file::readable".split())
_BOLT_HAS_IN_APPLY = frozenset("ctrl::do_until ctrl::sleep file::delete file::write".split())  # ours has no effects
_ONLY_IN_APPLY = frozenset(
    "contain create_resources include inline_template realize require tag tagged template".split()
)


def _signature_type(name: str) -> DataType | None:
    return built_in_type(name) or plan_type(name)


def find_function(name: str, in_apply: bool) -> Overloaded | None:
    """None leaves the name to the environment."""
    if name in _ONLY_IN_APPLY and not in_apply:
        raise PuppetError(f"a plan can only call {name}() inside an apply block")
    if name in FUNCTIONS and (not in_apply or name in _ALSO_IN_APPLY):
        return Overloaded(name, FUNCTIONS[name].overloads, _signature_type)
    if name in _BOLT_HAS_IN_APPLY:
        raise unsupported(f"{name}() inside an apply block")
    if name in FUNCTIONS and name not in CORE:
        raise PuppetError(f"{name}() cannot be called inside an apply block")
    return None
