"""Testing Puppet code. pytest loads this package in every run, so its names are imported on first use."""

lazy from language_puppet.testing.assertions import Catalog
lazy from language_puppet.testing.differential import RealPuppet
lazy from language_puppet.testing.subject import Subject
lazy from language_puppet.testing.systems import facts_for, supported_systems, with_facts
lazy from language_puppet.testing.values import as_code, declaration, ref

__all__ = [
    "Catalog",
    "RealPuppet",
    "Subject",
    "as_code",
    "declaration",
    "facts_for",
    "ref",
    "supported_systems",
    "with_facts",
]
