"""Values encrypted by hiera-eyaml, with PKCS7."""

import base64
import re
from functools import lru_cache
from typing import Any
lazy import hashlib

lazy from cryptography.hazmat.primitives.serialization import load_pem_private_key
lazy from cryptography.x509 import load_pem_x509_certificate

from language_puppet.errors import PuppetError, unsupported
from language_puppet.interpreter.reader import InterpreterReader
from language_puppet.values.model import ARRAY, Hash, Value, decode
from language_puppet.values.text import chomp

_ENCRYPTED = re.compile(r"ENC\[(?:(\w+),)?([a-zA-Z0-9+/=\s]+?)\]")


def decrypted(reader: InterpreterReader, value: Value, options: Hash) -> Value:
    if isinstance(value, ARRAY):
        return tuple(decrypted(reader, item, options) for item in value)
    if type(value) is Hash:
        return Hash.of((key, decrypted(reader, item, options)) for key, item in value.items())
    if not isinstance(value, str) or not re.search(r"ENC\[.*?\]", value):
        return value
    return chomp(_ENCRYPTED.sub(lambda found: _plain_text(reader, found[1] or "PKCS7", found[2], options), value))


def _plain_text(reader: InterpreterReader, method: str, encrypted: str, options: Hash) -> str:
    paths = [options.get(f"pkcs7_{half}_key", f"./keys/{half}_key.pkcs7.pem") for half in ("public", "private")]
    keys = [reader.files.read(path) for path in paths]
    if reader.settings.values.get("eyaml_placeholder") and (method != "PKCS7" or None in keys):
        return f"<encrypted {hashlib.sha256(''.join(encrypted.split()).encode()).hexdigest()[:12]}>"
    if method != "PKCS7" or any(name.endswith("_env_var") for name in options):
        raise unsupported(f"eyaml with {method if method != 'PKCS7' else 'keys in environment variables'}")
    if None in keys:
        raise PuppetError(
            f"eyaml needs the key {paths[keys.index(None)]}; to go without, use the setting eyaml_placeholder=true"
        )
    try:
        from cryptography.hazmat.primitives.serialization import pkcs7

        return decode(pkcs7.pkcs7_decrypt_der(base64.b64decode(encrypted), *_loaded(*keys), []))
    except ImportError:
        raise unsupported("eyaml without the extra 'eyaml'") from None
    except ValueError as fault:
        raise PuppetError(f"this eyaml value cannot be decrypted with {paths[1]}: {fault}") from None


@lru_cache(maxsize=8)
def _loaded(public: bytes, private: bytes) -> tuple[Any, Any]:
    return load_pem_x509_certificate(public), load_pem_private_key(private, None)
