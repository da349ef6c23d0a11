"""Which of Bolt's transports, and which of their settings, we have."""

from language_puppet.errors import PuppetError, unsupported
from language_puppet.functions.plans.inventory import TargetInfo
from language_puppet.pcore.names import parse_type

_SECONDS = "Variant[Integer[1], Float[0.001]]"
_SHELL_SETTINGS = {
    "run-as sudo-password sudo-executable": "String",
    "tmpdir": r"Pattern[/\A\//]",
    "interpreters": "Hash[String, Variant[String, Array[String]]]",
}
_SSH_SETTINGS = {
    "host user password": "String",
    "port": "Integer[1, 65535]",
    "connect-timeout disconnect-timeout": _SECONDS,
    "host-key-check load-config": "Boolean",
    "private-key": "Variant[String, Struct[{'key-data' => String}]]",
}
_TYPES = {
    transport: {name: parse_type(text) for names, text in table.items() for name in names.split()}
    for transport, table in (("local", _SHELL_SETTINGS), ("ssh", _SHELL_SETTINGS | _SSH_SETTINGS))
}
_AS_WE_DO: dict[str, list[bool | str]] = {  # with any other value, these are unsupported
    "batch-mode": [True],
    "bundled-ruby": [False],
    "cleanup": [True],
    "login-shell": ["sh", "bash", "dash", "ksh", "zsh"],
    "native-ssh": [False],
    "tty": [False],
}


def check_settings(target: TargetInfo) -> None:
    if not (types := _TYPES.get(target.transport)):
        raise unsupported(f"the transport '{target.transport}', of {target.safe_name},")
    for name, value in target.settings.items():
        if name not in types and value not in _AS_WE_DO.get(name, ()):
            raise unsupported(f"the {target.transport} setting '{name}', of {target.safe_name},")
        if name in types and not types[name].accepts(value):
            raise PuppetError(f"the setting '{name}' of {target.safe_name} must be of the type {types[name]}")
