"""Tags."""

import re
from functools import lru_cache

from language_puppet.errors import PuppetError
from language_puppet.values.model import Hash, ResourceReference, Value, flatten
from language_puppet.values.text import downcase, ruby_text, split_plain

_VALID = re.compile(r"\w[\w:.-]*\n?")


@lru_cache(maxsize=32768)
def tags_if_valid(name: str) -> frozenset[str]:
    """A name is a tag, and so is each segment of it."""
    if not _VALID.fullmatch(name):
        return frozenset()
    name = downcase(name)
    return frozenset((name, *split_plain(name, "::")))


@lru_cache(maxsize=32768)
def first_tags(type_name: str, title: str) -> frozenset[str]:
    return tags_if_valid(type_name) | tags_if_valid(title)


def tags_of(value: Value) -> frozenset[str]:
    tags: frozenset[str] = frozenset()
    for name in [ruby_text(item) for item in flatten([value]) if item is not None]:
        if not (more := tags_if_valid(name)):
            raise PuppetError(f"'{name}' is not a valid tag: it can hold letters, digits, '_', ':', '.' and '-'")
        tags |= more
    return tags


def attribute_tags(value: Value) -> frozenset[str]:
    """Of `tag => value`. A lone reference gives none, and a hash its keys and values."""
    if type(value) is str and (tags := tags_if_valid(value)):
        return tags
    if type(value) is ResourceReference:
        return frozenset()
    return tags_of(tuple(value.items()) if type(value) is Hash else value)
