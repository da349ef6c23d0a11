"""Facts for an operating system, made from a small table or read from a folder of real ones."""

import ipaddress
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from language_puppet.environment.facts import read_facts
from language_puppet.environment.facts_providers import MapFacts
from language_puppet.errors import Position, PuppetError, did_you_mean
from language_puppet.testing.values import to_python
from language_puppet.values.model import from_python

Facts = dict[str, Any]
NODE = "node.example.com"


class _Product(NamedTuple):
    """`releases` are the usual ones, the newest first. Before release `systemd_from`, `older_init` runs services."""

    family: str
    releases: str
    kernel: str = "Linux 5.14.0"
    older_init: str = "redhat"
    systemd_from: float = 0
    architecture: str = "x86_64"


_NEVER = float("inf")
_ENTERPRISE = _Product("RedHat", "9 8", systemd_from=7)
_PRODUCTS = {
    "Debian": _Product("Debian", "12 11", "Linux 6.1.0", "debian", 8, "amd64"),
    "Ubuntu": _Product("Debian", "24.04 22.04 20.04", "Linux 5.15.0", "upstart", 15, "amd64"),
    **dict.fromkeys(["RedHat", "CentOS", "Rocky", "AlmaLinux", "OracleLinux"], _ENTERPRISE),
    **dict.fromkeys(["Scientific", "VirtuozzoLinux"], _ENTERPRISE._replace(releases="7")),
    "Fedora": _Product("RedHat", "40"),
    "Amazon": _Product("RedHat", "2023 2"),
    **dict.fromkeys(["SLES", "SLED", "OpenSuSE"], _Product("Suse", "15", systemd_from=12)),
    "Archlinux": _Product("Archlinux", "6", "Linux 6.6.0"),
    "Gentoo": _Product("Gentoo", "2", "Linux 6.6.0", "openrc", _NEVER, "amd64"),
    "Alpine": _Product("Linux", "3", "Linux 6.6.0", "openrc", _NEVER),
    "FreeBSD": _Product("FreeBSD", "14 13", "FreeBSD", "freebsd", _NEVER, "amd64"),
    "OpenBSD": _Product("OpenBSD", "7", "OpenBSD", "openbsd", _NEVER, "amd64"),
    "DragonFly": _Product("DragonFly", "6", "DragonFly", "bsd", _NEVER),
    "Solaris": _Product("Solaris", "11", "SunOS 5.11", "smf", _NEVER, "i86pc"),
    "AIX": _Product("AIX", "7.2", "AIX", "src", _NEVER, "PowerPC_POWER9"),
    "Darwin": _Product("Darwin", "23", "Darwin", "launchd", _NEVER),
    "windows": _Product("windows", "2022 2019", "windows 10.0.17763", "windows", _NEVER, "x64"),
}
_CODENAMES = {
    "Debian": "6=squeeze 7=wheezy 8=jessie 9=stretch 10=buster 11=bullseye 12=bookworm 13=trixie",
    "Ubuntu": "10.04=lucid 12.04=precise 14.04=trusty 16.04=xenial 18.04=bionic 20.04=focal 22.04=jammy 24.04=noble",
}
_LEGACY_NAMES = """architecture=os.architecture hardwaremodel=os.hardware operatingsystem=os.name osfamily=os.family
    operatingsystemrelease=os.release.full operatingsystemmajrelease=os.release.major selinux=os.selinux.enabled
    lsbdistid=os.distro.id lsbdistcodename=os.distro.codename lsbdistdescription=os.distro.description
    lsbdistrelease=os.distro.release.full lsbmajdistrelease=os.distro.release.major system32=os.windows.system32
    fqdn=networking.fqdn hostname=networking.hostname domain=networking.domain ipaddress=networking.ip
    ipaddress6=networking.ip6 macaddress=networking.mac netmask=networking.netmask network=networking.network
    ipaddress_eth0=networking.ip macaddress_eth0=networking.mac netmask_eth0=networking.netmask
    network_eth0=networking.network ipaddress_lo=networking.interfaces.lo.ip processorcount=processors.count
    physicalprocessorcount=processors.physicalcount hardwareisa=processors.isa memorysize=memory.system.total
    memoryfree=memory.system.available id=identity.user gid=identity.group rubyversion=ruby.version
    rubysitedir=ruby.sitedir uptime_seconds=system_uptime.seconds uptime_days=system_uptime.days"""
_ON_ALL: Facts = {
    **dict.fromkeys(["puppetversion", "clientversion", "aio_agent_version"], "8.10.0"),
    **{"facterversion": "4.10.0", "timezone": "UTC", "fips_enabled": False, "is_pe": False, "interfaces": "eth0,lo"},
}


class System(NamedTuple):
    name: str
    release: str

    def __str__(self) -> str:
        return f"{self.name}-{self.release}".removesuffix("-")

    @staticmethod
    def named(text: str) -> System:
        """From 'Debian-12', or from 'Debian' for its newest release. Case does not count."""
        name, release = (*re.split(r"[- ]", text, maxsplit=1), "")[:2]
        name = next((each for each in _PRODUCTS if each.lower() == name.lower()), name)
        newest = _PRODUCTS[name].releases.split()[0] if name in _PRODUCTS else ""
        return System(name, release.removeprefix("Server ") or newest)

    @property
    def numbers(self) -> list[int]:
        return [int(each) for each in re.findall(r"\d+", self.release)] or [0]

    @property
    def major(self) -> str:
        return self.release if self.name in ("Ubuntu", "windows") else str(self.numbers[0])

    def is_among(self, names: Sequence[str]) -> bool:
        """A name is that of a system, of one release of it, or of a family."""
        family = _PRODUCTS[self.name].family if self.name in _PRODUCTS else ""
        return any(name.lower() in (self.name.lower(), str(self).lower(), family.lower()) for name in names)


USUAL_SYSTEMS = [System(name, release) for name, each in _PRODUCTS.items() for release in each.releases.split()]


def read_metadata(module: Path) -> dict[str, Any]:
    path = module / "metadata.json"
    try:
        return dict(json.loads(path.read_text(encoding="utf-8-sig"))) if path.is_file() else {}
    except (ValueError, TypeError) as fault:
        raise PuppetError(f"this is not a JSON object: {fault}", Position(str(path))) from None


def supported_systems(module: str | Path) -> list[System]:
    """Those that the module's metadata.json lists."""
    listed = [
        System.named(f"{entry['operatingsystem']}-{release}")
        for entry in read_metadata(Path(module)).get("operatingsystem_support", [])
        for release in entry.get("operatingsystemrelease") or [""]
    ]
    return list(dict.fromkeys(listed))


def usual_system(module: str | Path) -> System:
    """The newest release of the first system that the module supports and the table has, or else Debian."""
    known = [each for each in supported_systems(module) if each.name in _PRODUCTS] or USUAL_SYSTEMS
    return max((each for each in known if each.name == known[0].name), key=lambda each: each.numbers)


def facts_for(
    system: str | System,
    node: str = NODE,
    *,
    folder: str | Path | None = None,
    ip: str = "192.0.2.10",
    processors: int = 2,
    megabytes: int = 4096,
    virtual: str = "kvm",
) -> Facts:
    """Structured and legacy facts that agree with each other. A set in `folder` wins, and takes only `node`."""
    system = System.named(str(system))
    own = names_of(node)
    if real := folder and _real_sets(Path(folder)).get((system.name, system.major)):
        return with_facts(real, own)
    if system.name not in _PRODUCTS:
        raise PuppetError(f"there are no facts for the system '{system}'{did_you_mean(system.name, _PRODUCTS)}")
    facts = _software(system) | _hardware(system, processors, megabytes, virtual) | _ON_ALL
    facts |= own | {"networking": _networking(ip) | own["networking"]}
    for pair in _LEGACY_NAMES.split():
        name, path = pair.split("=")
        value: Any = facts
        for key in path.split("."):
            value = value.get(key, {})
        facts |= {} if value == {} else {name: value}
    return facts


def names_of(node: str) -> Facts:
    hostname, _, domain = node.partition(".")
    names = {"fqdn": node, "hostname": hostname} | ({"domain": domain} if domain else {})
    return {"clientcert": node, **names, "networking": names}


def node_name(facts: Mapping[str, Any]) -> str:
    return str(facts.get("clientcert") or facts.get("networking", {}).get("fqdn") or NODE)


def with_facts(facts: Mapping[str, Any], changes: Mapping[str, Any]) -> Facts:
    """A copy with `changes` merged in deeply. A name may be dotted, and None removes a fact."""
    nested = MapFacts(changes)
    merged = MapFacts({"all": facts}, {"all": nested})["all"]  # a level down, a dot in a fact's own name is plain
    return _without_removed(to_python(from_python(merged)), nested)


def _without_removed(facts: Facts, changes: Mapping[str, Any]) -> Facts:
    return {
        name: _without_removed(value, changes[name]) if isinstance(changes.get(name), Mapping) else value
        for name, value in facts.items()
        if name not in changes or value is not None
    }


def external_facts(module: Path) -> Facts:
    """Those of the data files in the module's facts.d, which an agent is sent. Programs there are not run."""
    facts: Facts = {}
    for path in sorted(module.glob("facts.d/*")):
        if path.suffix == ".txt":
            facts |= re.findall(r"(?m)^([^=\n]+)=(.+)$", path.read_text(encoding="utf-8-sig"))
        elif path.suffix in (".json", ".yaml"):
            facts |= to_python(read_facts(path))
    return facts


@cache
def _real_sets(folder: Path) -> dict[tuple[str, str], Mapping[str, Any]]:
    """By name and major release. Of several, one for x86_64 wins."""
    if not folder.is_dir():
        raise PuppetError("there is no such folder of facts", Position(str(folder)))
    paths = [each for each in folder.iterdir() if each.suffix in (".json", ".yaml", ".yml", ".facts")]
    sets = [read_facts(path) for path in sorted(paths, key=lambda path: ("x86_64" in path.name, path.name))]
    found = [(each, each["os"]) for each in sets if "os" in each]
    return {(System.named(os["name"]).name, os.get("release", {}).get("major")): each for each, os in found}


def _software(system: System) -> Facts:
    name = system.name
    product = _PRODUCTS[system.name]
    first, minor, *_ = [*system.numbers, 0]
    release = {"major": system.major, "full": system.major}
    if name not in ("Ubuntu", "windows"):
        release |= {"full": f"{first}.{minor}", "minor": str(minor)}
    kernel, version = (*product.kernel.split(), release["full"])[:2]
    init = "systemd" if first >= product.systemd_from else product.older_init
    os: Facts = {"name": name, "family": product.family, "release": release, "architecture": product.architecture}
    os["hardware"] = "x86_64" if kernel in ("Linux", "windows") else product.architecture
    facts: Facts = {"os": os, "kernel": kernel, "kernelversion": version, "kernelrelease": version}
    facts |= {"kernelmajversion": ".".join(version.split(".")[:2]), "service_provider": init}
    facts["ruby"] = {"version": "3.2.5", "sitedir": "/opt/puppetlabs/puppet/lib/ruby/site_ruby/3.2.0"}
    if kernel == "windows":
        os["windows"] = {"system32": r"C:\Windows\system32"}
        return facts | {"path": r"C:\Windows\system32;C:\Windows", "identity": {"user": "SYSTEM", "privileged": True}}
    if kernel == "Linux":
        codename = dict(each.split("=") for each in _CODENAMES.get(name, "").split()).get(system.major, "n/a")
        os["distro"] = {"id": name, "codename": codename, "description": str(system), "release": dict(release)}
        os["selinux"] = {"enabled": False}
        facts["systemd"] = init == "systemd"
    if init == "systemd":
        facts |= {"systemd_version": "252", "systemd_internal_services": {"systemd-journald.service": "static"}}
    return facts | {
        "path": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "identity": {"user": "root", "uid": 0, "group": "root", "gid": 0, "privileged": True},
        "root_home": "/root",
        "puppet_vardir": "/opt/puppetlabs/puppet/cache",
        "mountpoints": {"/": {"device": "/dev/sda1", "filesystem": "ext4", "size_bytes": 2**35, "options": ["rw"]}},
        "disks": {"sda": {"size": "32.00 GiB", "size_bytes": 2**35}},
    }


def _hardware(system: System, processors: int, megabytes: int, virtual: str) -> Facts:
    memory: Facts = {"capacity": "50.00%"}
    for name, size in (("total", megabytes), ("available", megabytes / 2), ("used", megabytes / 2)):
        memory[name] = f"{size / 1024:.2f} GiB" if size >= 1024 else f"{size:.2f} MiB"
        memory[f"{name}_bytes"] = int(size * 2**20)
    isa = _PRODUCTS[system.name].architecture
    return {
        "processors": {"count": processors, "physicalcount": 1, "isa": isa, "models": ["CPU"] * processors},
        "memory": {"system": memory},
        "memorysize_mb": float(megabytes),
        "memoryfree_mb": megabytes / 2,
        "virtual": virtual,
        "is_virtual": virtual != "physical",
        "system_uptime": {"seconds": 86400, "hours": 24, "days": 1, "uptime": "1 day"},
    }


def _networking(ip: str) -> Facts:
    def interface(address: str) -> Facts:
        own = ipaddress.ip_interface(address)
        network = {"netmask": str(own.netmask), "network": str(own.network.network_address)}
        return {"ip": str(own.ip), **network, "mtu": 1500, "bindings": [{"address": str(own.ip), **network}]}

    more = {"mac": "02:00:00:00:00:01", "ip6": "2001:db8::10"}
    interfaces = {"eth0": interface(f"{ip}/24") | more, "lo": interface("127.0.0.1/8")}
    primary = {name: value for name, value in interfaces["eth0"].items() if name != "bindings"}
    return primary | {"primary": "eth0", "interfaces": interfaces}
