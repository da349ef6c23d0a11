"""The one table of core functions."""

from language_puppet.interpreter.dispatch import Registry
from language_puppet.interpreter.resources import as_attribute
from language_puppet.interpreter.state import LOG_LEVELS
from language_puppet.regexp import Regexp
from language_puppet.values.model import ARRAY, Binary, Hash, Value, mapped_hash
from language_puppet.values.times import TimeData
from language_puppet.values.versions import Version, VersionRange

CORE = Registry()
pure = CORE.pure
monadic = CORE.monadic

ONLY_IN_OLDER_API = frozenset(
    """create_resources digest fail file fqdn_rand generate inline_template md5 realize sha1 sha256 shellquote sprintf
    tag tagged template""".split()
)
IN_OLDER_API = ONLY_IN_OLDER_API | {"contain", "include", "require", "scanf", "versioncmp", *LOG_LEVELS}
MOVED_FROM_OLDER_API = frozenset(  # the older API knows their names, and refuses to call them
    """assert_type binary_file break defined dig each epp filter find_file hiera hiera_array hiera_hash hiera_include
    inline_epp lest lookup map match new next reduce regsubst return reverse_each slice split step strftime then type
    with""".split()
)


def legacy(arguments: Value) -> tuple[Value, ...]:
    """Arguments as a function of Puppet's older Ruby API sees them: undef is '', and several rich values are text."""
    return tuple(["" if argument is None else _plain(argument) for argument in arguments])


def _plain(value: Value) -> Value:
    if type(value) is str or type(value) is bool:
        return value
    if isinstance(value, ARRAY):
        return tuple([_plain(item) for item in value])
    if type(value) is Hash:
        return mapped_hash(_plain, value.items())
    return str(value) if isinstance(value, (Regexp, Version, VersionRange, Binary, TimeData)) else as_attribute(value)
