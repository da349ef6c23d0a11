"""What plans run on. Names are imported on first use."""

lazy from language_puppet.executors.inventory import read_inventory
lazy from language_puppet.executors.local import LocalExecutor
lazy from language_puppet.executors.scripted import ScriptedExecutor
lazy from language_puppet.executors.ssh import SshExecutor

__all__ = ["LocalExecutor", "ScriptedExecutor", "SshExecutor", "read_inventory"]
