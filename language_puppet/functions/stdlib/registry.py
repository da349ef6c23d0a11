"""The tables of stdlib's functions, by the Ruby API that the module writes each in.

Ours take the ordinary arguments. Stdlib lets much else through to Ruby's own methods, and that is left to Ruby.
"""

from language_puppet.interpreter.dispatch import Registry

OLDER = Registry()  # their arguments are converted first, so undef is ''
NEWER = Registry()


class LeftToRuby(Exception):
    """Raised before any change to the state, for a value on which only Ruby is exact."""
