"""What comes with Bolt and not with us. Each is refused by name, where the module path does not have it."""

from language_puppet.errors import unsupported

_NAMES = {
    "function": """add_to_group background dir::children get_resources prompt prompt::menu puppetdb_command
        puppetdb_fact remove_from_group resolve_references resource run_container run_task_with set_config
        set_resources system::env wait with_timeout write_file""",
    "data type": "containerresult future resourceinstance task",
    "resource type": """augeas cron host mount scheduled_task selboolean selmodule ssh_authorized_key sshkey yumrepo
        zfs zone zpool""",
    "module": """aggregate aws_inventory azure_inventory bash_task_helper canary facts gcloud_inventory http_request
        openvox_bootstrap package pkcs7 powershell_task_helper puppet_agent puppet_conf puppetdb_fact
        python_task_helper reboot ruby_plugin_helper ruby_task_helper secure_env_vars service terraform vault yaml""",
}


def refuse_bundled(kind: str, name: str) -> None:
    """For a name that was not found."""
    if name in _NAMES[kind].split():
        shown = f"{name}()" if kind == "function" else f"'{name}'"
        raise unsupported(f"the {kind} {shown}, which comes with Bolt and is not on the module path,")
