"""The check that `@(TAG:json)` asks for on a heredoc's text."""

import json
import re

from language_puppet.errors import PuppetError
lazy from language_puppet.syntax.parser import parse_manifest, parse_template


def syntax_fault(syntax: str, text: str) -> str | None:
    """What is wrong with `text`. Of a name such as `schema+json` the last part counts; unknown syntaxes pass."""
    try:
        match syntax.rpartition("+")[2]:
            case "json":
                json.loads(text, parse_constant=int)
            case "pp":
                parse_manifest(text)
            case "epp":
                parse_template(text)
            case "base64":
                letters = re.sub(r"[\r\n \t]", "", text)
                if len(letters) % 4 or not re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", letters):
                    raise ValueError("wrong length, padding or letters")
    except (ValueError, PuppetError) as fault:
        return f"this heredoc is not valid {syntax}: {fault}"
    return None
