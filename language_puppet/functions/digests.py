"""Digests, and the random numbers that are seeded by them."""

import hashlib
import random
from collections.abc import Iterator
from functools import partial

from language_puppet.errors import PuppetError
from language_puppet.functions.collections import dig, join
from language_puppet.functions.registry import legacy, monadic, pure
from language_puppet.interpreter.monad import Do, ask, do
from language_puppet.interpreter.reader import Call
from language_puppet.pcore.mismatch import described
from language_puppet.values.model import Value, encode, is_true
from language_puppet.values.numbers import leading_integer


def digest(algorithm: str, value: Value) -> str:
    (text,) = legacy([value])
    if not isinstance(text, str):
        raise PuppetError(f"a digest needs a String, but got {described(value)}")
    return hashlib.new(algorithm, encode(text), usedforsecurity=False).hexdigest()


for _algorithm in ("md5", "sha1", "sha256"):
    pure(_algorithm, "Any")(partial(digest, _algorithm))
monadic("digest", "Any")(
    lambda _, text: ask.map(lambda reader: digest(reader.settings.values["digest_algorithm"], text))
)


def seeded_numbers(seed: int, limit: int) -> Iterator[int]:
    """Ruby's `Random.new(seed).rand(limit)`, repeatedly. Python has the same generator, but draws differently."""
    if limit <= 0:
        raise PuppetError(f"a random number needs a limit above 0, but got {limit}")
    generator, mask = random.Random(seed), (1 << (limit - 1).bit_length()) - 1
    if seed < 2**32:  # Ruby seeds a single word by the older method
        words = [seed]
        for place in range(1, 624):
            words.append((1812433253 * (words[-1] ^ words[-1] >> 30) + place) & 0xFFFFFFFF)
        generator.setstate((3, (*words, 624), None))
    while True:
        number = 0
        for shift in range((max(mask.bit_length(), 1) - 1) // 32 * 32, -1, -32):
            number = (number | generator.getrandbits(32) << shift) & mask
            if number >= limit:
                break
        else:
            yield number


@monadic("fqdn_rand", "Any+")
@do
def fqdn_rand(_: Call, *arguments: Value) -> Do[int]:
    limit, seed, ignore_case = (*legacy(arguments), None, None)[:3]
    if type(limit) is bool or not isinstance(limit, (int, float, str)):
        raise PuppetError(f"fqdn_rand() needs a number first, but got {described(limit)}")
    limit = leading_integer(limit) if isinstance(limit, str) else int(limit)
    name = dig((yield from ask).node.facts, "networking", "fqdn")
    if is_true(ignore_case) and not isinstance(name, str):
        raise PuppetError("fqdn_rand() needs the fact networking.fqdn")
    text = join((name.lower() if is_true(ignore_case) else name, limit, seed), ":")
    return next(seeded_numbers(int(digest("md5", text), 16), limit))
