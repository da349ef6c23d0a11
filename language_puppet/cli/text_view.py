"""A catalog as Puppet code, for people. Sensitive values stay hidden."""

import click

from language_puppet.catalog.resource import Resource
from language_puppet.cli.report import harmless
from language_puppet.pcore.base import written
from language_puppet.values.model import Value


def resource_text(resource: Resource) -> str:
    form, (type_name, title) = "@@" if resource.virtual else "", resource.rid
    place = (
        click.style(f"  # {harmless(resource.position.file)}:{resource.position.line}", dim=True)
        if resource.position
        else ""
    )
    keyword = click.style(form + type_name.lower(), fg="blue", bold=True)
    head = f"{keyword} {{ {click.style(harmless(written(title)), bold=True)}:"
    if not resource.bindings:
        return f"{head} }}{place}"
    width = max(map(len, resource.bindings))
    lines = [
        f"  {click.style(name.ljust(width), fg='cyan')} => {_value_text(value)},"
        for name, value in resource.attributes.items()
    ]
    return "\n".join([head + place, *lines, "}"])


def _value_text(value: Value) -> str:
    return click.style(harmless(written(value)), fg="green" if isinstance(value, str) else "magenta")
