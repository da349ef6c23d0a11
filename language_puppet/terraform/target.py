"""A Terraform configuration in the making."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pyrsistent import pmap, pvector
from pyrsistent.typing import PMap, PVector

from language_puppet.errors import Position, PuppetError, did_you_mean
from language_puppet.limits import working_room
from language_puppet.terraform.graphs import in_order
from language_puppet.terraform.lowering import Lowering, file_bytes
from language_puppet.terraform.values import (
    Block,
    Expression,
    File,
    Lifecycle,
    Literal,
    checked_name,
    checked_path,
    checked_text,
    dedup_literals,
)
from language_puppet.terraform.writers import Section, Word, to_hcl, to_json
from language_puppet.values.model import Sensitive

SECRETS = "secrets.auto.tfvars.json"
FORMATS = {"hcl": ("main.tf", to_hcl), "json": ("main.tf.json", to_json)}
Attributes = Mapping[str, Any] | Sensitive
_KINDS = ("terraform", "variable", "provider", "data", "resource", "output")
_NOT_TYPES = frozenset(
    "count data each ephemeral local module output path provider resource self terraform var".split()
)
_NOT_ATTRIBUTES = {
    "resource": {
        "depends_on": "use a relationship",
        "lifecycle": "it is a parameter of its own",
        "locals": "Terraform keeps that name for itself",
        "provider": "it is a parameter of its own",
        "provisioner": "provisioners are not supported",
    },
    "provider": {
        "alias": "name the provider 'NAME.ALIAS'",
        **dict.fromkeys(("source", "version"), "it is a parameter of its own"),
        **dict.fromkeys(
            ("count", "depends_on", "for_each", "lifecycle", "locals"), "Terraform keeps that name for itself"
        ),
    },
}


class _Entry(NamedTuple):
    """`reads` has the expressions in each attribute. `needs` are addresses that it depends on without reading them."""

    labels: tuple[str, ...]
    body: Mapping[str, Any]
    reads: Mapping[str, list[Expression]]
    needs: tuple[str, ...]
    position: Position | None


@dataclass(frozen=True, repr=False)
class TerraformTarget:
    """Each method gives a new target, or raises a `PuppetError`. `position` is where `finish` will place a fault."""

    _entries: PMap[str, _Entry] = field(default_factory=pmap)
    _arrays: PMap[str, PVector[Literal]] = field(default_factory=pmap)
    _requirements: PMap[tuple[str, str], str] = field(default_factory=pmap)
    _secrets: PMap[str, Any] = field(default_factory=pmap)
    _files: PMap[str, bytes] = field(default_factory=pmap)

    def process_deletions(self) -> bool:
        """Terraform itself removes what a configuration no longer has."""
        return False

    def render_resource(
        self,
        resource_type: str,
        name: str,
        attributes: Attributes,
        *,
        lifecycle: Lifecycle | None = None,
        provider: str | None = None,
        depends_on: Iterable[str] = (),
        position: Position | None = None,
    ) -> TerraformTarget:
        """The type of a data source starts with 'data.'."""
        bare_type = checked_name(resource_type.removeprefix("data."))
        needs = tuple(sorted(set(depends_on)))
        if resource_type in _NOT_TYPES:
            raise PuppetError(f"'{resource_type}' is a word of Terraform's own, not a type of resource")
        meta = _depends_on(needs) | _lifecycle(lifecycle or Lifecycle())
        _check_provider(bare_type.partition("_")[0].lower() if provider is None else provider.partition(".")[0])
        if provider is not None:
            meta["provider"] = Word(".".join(map(checked_name, provider.split(".", 1))))
            needs += (f"provider.{provider}",) if "." in provider else ()
        labels = ("resource" if bare_type == resource_type else "data", bare_type, checked_name(name))
        return self._add(f"{resource_type}.{name}", _Entry(labels, meta, {}, needs, position), attributes)

    def add_provider(
        self,
        name: str,
        attributes: Attributes,
        *,
        source: str | None = None,
        version: str | None = None,
        position: Position | None = None,
    ) -> TerraformTarget:
        """`name` is 'aws', or 'aws.west' for an alias."""
        provider, *alias = map(checked_name, name.split(".", 1))
        _check_provider(provider)
        requirements = self._requirements
        for setting, text in (("source", source), ("version", version)):
            if text is not None:
                if requirements.get((provider, setting), text) != text:
                    raise PuppetError(f"the provider '{provider}' already has another {setting}")
                requirements = requirements.set((provider, setting), checked_text(text))
        entry = _Entry(("provider", provider), {"alias": Word(alias[0], True)} if alias else {}, {}, (), position)
        return replace(self, _requirements=requirements)._add(f"provider.{name}", entry, attributes)

    def add_file(
        self, resource_type: str, name: str, key: str, content: str | bytes, base64: bool = False
    ) -> tuple[TerraformTarget, Literal]:
        """Also gives the expression that reads the file."""
        file_name = "_".join(map(checked_name, (resource_type, name, key))).lower()
        if file_name in self._files:
            raise PuppetError(f"there is already a file data/{file_name}")
        files = self._files.set(file_name, file_bytes(File(content, base64)))
        return replace(self, _files=files), Literal.file(f"data/{file_name}", base64)

    def add_output(
        self,
        name: str,
        value: Any,
        *,
        description: str | None = None,
        sensitive: bool = False,
        depends_on: Iterable[str] = (),
        position: Position | None = None,
    ) -> TerraformTarget:
        if name in self._arrays:
            raise PuppetError(f"there is already an array at output.{name}")
        needs = tuple(sorted(set(depends_on)))
        meta: dict[str, Any] = {} if description is None else {"description": Word(checked_text(description), True)}
        meta |= ({"sensitive": True} if sensitive else {}) | _depends_on(needs)
        entry = _Entry(("output", checked_name(name)), meta, {}, needs, position)
        return self._add(f"output.{name}", entry, {"value": value})

    def add_output_array(self, name: str, literal: Literal) -> TerraformTarget:
        """Adds one element. The array is written sorted, and without repeats."""
        if f"output.{checked_name(name)}" in self._entries:
            raise PuppetError(f"there is already an output.{name}, which is not an array")
        return replace(self, _arrays=self._arrays.set(name, self._arrays.get(name, pvector()).append(literal)))

    def _add(self, address: str, entry: _Entry, attributes: Attributes) -> TerraformTarget:
        if other := self._entries.get(address):
            raise PuppetError(f"{address} is already declared" + (f" at {other.position}" if other.position else ""))
        lowering = Lowering(address, lambda name: name in self._secrets or name in self._files)
        body, kind = lowering.attributes(attributes), entry.labels[0]
        for name, advice in _NOT_ATTRIBUTES["provider" if kind == "provider" else "resource"].items():
            if name in body:
                raise PuppetError(f"'{name}' cannot be among the attributes: {advice}")
        body = _with_checked_repetition(body)
        if kind == "output" and isinstance(body["value"], Block):
            raise PuppetError("a block cannot be the value of an output")
        entries = self._entries.set(address, entry._replace(body={**body, **entry.body}, reads=lowering.reads))
        secrets = self._secrets.update(lowering.secrets) if lowering.secrets else self._secrets
        files = self._files.update(lowering.files) if lowering.files else self._files
        return TerraformTarget(entries, self._arrays, self._requirements, secrets, files)

    def finish(self, form: str = "hcl") -> dict[str, bytes]:
        """The files of the configuration, by their paths in its folder. `form` is 'hcl' or 'json'."""
        if form not in FORMATS:
            raise PuppetError(f"the format is 'hcl' or 'json', not {form!r}")
        target = replace(self, _arrays=pmap())
        for name, literals in sorted(self._arrays.items()):
            target = target.add_output(name, dedup_literals(literals))
        main, write = FORMATS[form]
        with working_room():
            files = {main: write(target._sections()).encode()}
            if self._secrets:
                files[SECRETS] = json.dumps(dict(sorted(self._secrets.items())), indent=2).encode() + b"\n"
        return files | {f"data/{name}": content for name, content in sorted(self._files.items())}

    def _sections(self) -> list[Section]:
        entries = dict(sorted(self._entries.items()))
        needs = {address: _needs(address, entries) for address in entries}
        secret = _secret_attributes(in_order(needs, lambda address: (address, entries[address].position)), entries)
        sections = [Section(("variable", name), {"sensitive": True}) for name in sorted(self._secrets)]
        for address, (labels, body, *_) in entries.items():
            is_hidden = labels[0] == "output" and secret[address]
            sections.append(Section(labels, {**body, "sensitive": True} if is_hidden else body))
        required: dict[str, dict[str, Word]] = {}
        for (provider, setting), text in sorted(self._requirements.items()):
            required.setdefault(provider, {})[setting] = Word(text, True)
        if required:
            sections.append(Section(("terraform",), {"required_providers": Block(required)}))
        return sorted(sections, key=lambda section: _KINDS.index(section.labels[0]))


def _check_provider(name: str) -> None:
    if not re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", name):
        raise PuppetError(f"{name!r} is not a valid name for a provider: use small letters, digits and single '-'")


def _with_checked_repetition(body: Mapping[str, Any]) -> dict[str, Any]:
    """Terraform takes null for any other argument as absent, but refuses it for these two."""
    given = {name: value for name, value in body.items() if value is not None or name not in ("count", "for_each")}
    if "count" in given and "for_each" in given:
        raise PuppetError("a block can have 'count' or 'for_each', but not both")
    each = given.get("for_each", {})
    is_open = isinstance(each, Literal) and all(type(part) is Expression and not part.is_secret for part in each.parts)
    if not (is_open or isinstance(each, dict)):
        raise PuppetError("'for_each' must be a hash or a reference, and not Sensitive: its keys name the instances")
    return given


def _depends_on(addresses: tuple[str, ...]) -> dict[str, Any]:
    return {"depends_on": tuple(map(Word, addresses))} if addresses else {}


def _lifecycle(lifecycle: Lifecycle) -> dict[str, Any]:
    body = {name: value for name, value in vars(lifecycle).items() if value is not None}
    if (ignored := lifecycle.ignore_changes) == "all":
        body["ignore_changes"] = Word("all")
    elif ignored is not None:
        if isinstance(ignored, str) or not all(checked_path(path).startswith(".") for path in ignored):
            raise PuppetError("ignore_changes is 'all', or a list of attributes")
        body["ignore_changes"] = tuple(map(Word, ignored))
    return {"lifecycle": Block(body)} if body else {}


def _needs(address: str, entries: Mapping[str, _Entry]) -> list[str]:
    """All that Terraform must have dealt with first, each of which must be declared."""
    entry = entries[address]
    needs = [(each.address, each.position) for reads in entry.reads.values() for each in reads if each.address]
    needs += [(each, None) for each in entry.needs]
    for other, position in needs:
        if other not in entries:
            hint = f"; did you mean 'data.{other}'?" if f"data.{other}" in entries else did_you_mean(other, entries)
            raise PuppetError(f"{address} refers to {other}, which is not declared{hint}", position or entry.position)
    if entry.labels[0] in ("resource", "data"):
        provider = entry.body["provider"].text if "provider" in entry.body else entry.labels[1].partition("_")[0]
        needs += [(f"provider.{provider}", None)] if f"provider.{provider}" in entries else []
    return [other for other, _ in needs]


def _secret_attributes(order: list[str], entries: Mapping[str, _Entry]) -> dict[str, set[str]]:
    """Terraform refuses an output that is made from a secret and does not say so."""
    secret: dict[str, set[str]] = {}

    def is_secret(read: Expression) -> bool:
        known = secret.get(read.address, ())
        return read.is_secret or (read.attribute in known if read.attribute else bool(known))

    for address in order:
        names = secret[address] = {name for name, reads in entries[address].reads.items() if any(map(is_secret, reads))}
        if "input" in names and address.startswith("terraform_data."):
            names.add("output")
    return secret
