"""The facts of a node."""

from pathlib import Path

from hypothesis import strategies as st

from language_puppet.testing import systems


def facts(*names: str | systems.System, folder: str | Path | None = None) -> st.SearchStrategy[systems.Facts]:
    """The facts of one of these systems, or of any usual one, on a machine whose name, address and size vary."""
    chosen = [each for name in names for each in _releases(name)] or systems.USUAL_SYSTEMS
    for system in chosen if names else ():
        systems.facts_for(system, folder=folder)
    label = st.from_regex(r"[a-z][a-z0-9]{0,7}(-[a-z0-9]{1,4})?", fullmatch=True)
    return st.builds(
        systems.facts_for,
        st.sampled_from(chosen),
        st.builds("{}.{}".format, label, st.sampled_from(["example.com", "dc1.example.org"])),
        folder=st.just(folder),
        ip=st.builds("{}.{}".format, st.sampled_from(["192.0.2", "10.0.0", "172.16.5"]), st.integers(1, 254)),
        processors=st.integers(1, 128),
        megabytes=st.integers(256, 2**20),
        virtual=st.sampled_from(["physical", "kvm", "vmware", "docker"]),
    )


def _releases(name: str | systems.System) -> list[systems.System]:
    usual = [each for each in systems.USUAL_SYSTEMS if each.name.lower() == str(name).lower()]
    return usual or [systems.System.named(str(name))]
