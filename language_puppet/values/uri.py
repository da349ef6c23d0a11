"""A URI, with the parts that Ruby gives it."""

import re
from collections.abc import Mapping
lazy from urllib.parse import urljoin

from language_puppet.errors import PuppetError
from language_puppet.values.model import Rich, Value

PARTS = ("scheme", "userinfo", "host", "port", "path", "query", "fragment", "opaque")
_PORTS = {"http": 80, "https": 443, "ftp": 21, "ldap": 389, "ldaps": 636, "ws": 80}
_CHARACTER = r"%[0-9A-Fa-f]{2}|[!$&-.0-9;=A-Z_a-z~]"
_URI = re.compile(
    rf"(?:(?P<scheme>[A-Za-z][-+.0-9A-Za-z]*):)?"
    rf"(?://(?:(?P<userinfo>(?:{_CHARACTER}|:)*)@)?(?P<host>\[[0-9A-Fa-f:.]+\]|(?:{_CHARACTER})*)(?::(?P<port>[0-9]*))?(?![^/?#]))?"
    rf"(?P<path>(?:{_CHARACTER}|[:@/])*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>(?:{_CHARACTER}|[:@/?])*))?"
)


def _suits_its_scheme(scheme: str, parts: Mapping[str, Value]) -> bool:
    opaque = parts.get("opaque")
    if scheme == "mailto":
        is_bare = parts["host"] is None and parts["path"] == "" and parts["query"] is not None
        return is_bare or bool(opaque and re.fullmatch(r"(?:[^@,;]+@[^@,;]+(?:\Z|[,;]))*", opaque.partition("?")[0]))
    if scheme in ("ldap", "ldaps"):
        return opaque is None and parts["fragment"] is None
    return scheme != "ftp" or opaque is None


class Uri(Rich):
    __slots__ = ("parts",)

    def __init__(self, given: Mapping[str, Value]) -> None:
        self.parts: dict[str, Value] = {name: given.get(name) for name in PARTS}
        if self.parts["scheme"]:
            self.parts["scheme"] = self.parts["scheme"].lower()
        if self.parts["port"] is None:
            self.parts["port"] = _PORTS.get(self.parts["scheme"])
        if self.parts["opaque"] is None:
            self.parts["path"] = self.parts["path"] or ""

    @staticmethod
    def parse(text: str) -> Uri:
        found = _URI.fullmatch(text) if text.isascii() else None
        if not found:
            raise PuppetError(f"'{text}' is not a valid URI")
        parts: dict[str, Value] = found.groupdict() | {"port": int(found["port"]) if found["port"] else None}
        if found["scheme"] and found["host"] is None and found["path"][:1] not in ("", "/"):
            opaque = found["path"] + ("" if found["query"] is None else f"?{found['query']}")
            parts |= {"opaque": opaque, "path": None, "query": None}
        if not _suits_its_scheme((found["scheme"] or "").lower(), parts):
            raise PuppetError(f"'{text}' is not a valid {found['scheme'].lower()} URI")
        if (found["scheme"] or "").lower() == "ftp":
            parts["path"] = parts["path"] or "/"
        if parts["query"]:
            parts["query"] = re.sub(r"[ \"'<>`]", lambda mark: f"%{ord(mark[0]):02X}", parts["query"])
        return Uri(parts | {"host": parts["host"] or ("" if parts["scheme"] == "file" else None)})

    def joined(self, reference: Uri) -> Uri:
        scheme = self.parts["scheme"]
        if reference.parts["scheme"]:
            return reference
        if not scheme:
            raise PuppetError(f"'{reference}' cannot be added to '{self}', since both are relative")
        # urljoin resolves only against the schemes that it knows.
        return Uri.parse(scheme + urljoin("http" + str(self)[len(scheme) :], str(reference))[4:])

    def identity(self) -> object:
        parts = self.parts | {"host": (self.parts["host"] or "").lower(), "path": self.parts["path"] or "/"}
        return tuple(parts.values())

    def __str__(self) -> str:
        scheme, userinfo, host, port, path, query, fragment, opaque = self.parts.values()
        text: str = f"{scheme}:" if scheme else ""
        if host is not None or scheme in ("file", "postgres"):
            text += "//" + ("" if userinfo is None else f"{userinfo}@") + (host or "")
        text += "" if port in (None, _PORTS.get(scheme)) else f":{port}"
        text += str(opaque or path + ("" if query is None else f"?{query}"))
        return text + ("" if fragment is None else f"#{fragment}")
