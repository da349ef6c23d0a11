"""Puppet's data types: what is an instance, which type covers which, inference, `new` and formats."""
