"""Hypothesis strategies for values of a type, the parameters of a class, facts and small programs."""

from language_puppet.testing.strategies.data_types import from_type
from language_puppet.testing.strategies.nodes import facts
from language_puppet.testing.strategies.parameters import class_parameters
from language_puppet.testing.strategies.programs import manifests

__all__ = ["class_parameters", "facts", "from_type", "manifests"]
