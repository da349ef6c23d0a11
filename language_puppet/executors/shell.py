"""A job as a script for a POSIX shell, with an archive of the files that it needs.

Both travel on standard input, so that nothing of a job is in a command line. That input then stays open: when it
ends, on a time-out, Ctrl-C or a lost connection, the script stops the job and removes its folder.
"""

import gzip
import json
import os
import posixpath
import secrets
import tarfile
from collections.abc import Callable, Iterator
from functools import cache
from shlex import join, quote

from language_puppet.executors.outcomes import NO_PUPPET, file_fault
from language_puppet.functions.plans.executor import Folders, Job
from language_puppet.functions.plans.values import plain
from language_puppet.values.model import Hash, Value, encode, flatten

READY = "language-puppet: ready"
PROMPT = "language-puppet: password"
STARTED = "language-puppet: started"
_READER = f"""echo {READY} >&2; IFS= read -r script && eval "$(printf %b "$script")\""""
_USE_LOGIN_SHELL = 'case $SHELL in */bash|*/ksh|*/zsh) set -- "$SHELL";; esac; '  # $1 is the shell for a command
_SCRIPT = f"""
trap 'exit 143' HUP INT PIPE TERM
{{set_up}}
exec 3<&0 </dev/null
(trap '' HUP TERM; read -r _ <&3; kill -TERM 0; sleep 2; {{clean_up}}; kill -KILL 0) >/dev/null 2>&1 &
watcher=$!
echo {STARTED}; echo {STARTED} >&2
({{body}}
) 3<&-
status=$?
{{{{ kill -KILL $watcher; wait $watcher; }}}} 2>/dev/null
exit $status
"""
_UNPACK = """
folder={folder}
mkdir -m 700 -- "$folder" || exit
trap 'rm -rf -- "$folder"' EXIT
head -c {size} | gzip -dc | tar -xmf - -C "$folder" && [ -f "$folder/input" ] || exit
"""
_FIND_PUPPET = f"PATH=$PATH:/opt/puppetlabs/bin; command -v puppet >/dev/null || exit {NO_PUPPET}\n"
_PUPPET_FILES = {  # the target's own configuration and state are neither read nor changed
    "puppet/puppet.conf": "[main]\n"
    + "".join(f"{name}dir = $confdir/{name}\n" for name in ("code", "log", "public", "run", "ssl", "var"))
    + "color = false\nreports = plan\nbasemodulepath = $confdir/../files/modules:$confdir/modules\n",
    # With `puppet apply --catalog`, sources in modules would not be found.
    "puppet/modules/plan/lib/puppet/indirector/catalog/plan.rb": """
require 'puppet/indirector/code'
class Puppet::Resource::Catalog::Plan < Puppet::Indirector::Code
  def find(request)
    text = File.read(File.join(Puppet[:confdir], '../input'))
    model.convert_from(model.default_format, text).tap { |catalog| catalog.environment_instance = request.environment }
  end
end
""",
    "puppet/modules/plan/lib/puppet/reports/plan.rb": """
Puppet::Reports.register_report(:plan) do
  def process
    File.write(File.join(Puppet[:confdir], 'report.json'), to_json)
  end
end
""",
}


def sudo_user(job: Job, login: str) -> str | None:
    """None if the job needs no sudo. A wait only asks whether the target answers."""
    user: str | None = job.run_as or job.target.options.get("run-as")
    return None if user == login or job.action == "wait" else user


def command_line(job: Job, user: str | None) -> list[str]:
    """It prints READY, and then runs the script that it reads. `user` is for sudo."""
    sudo = [job.target.options.get("sudo-executable") or "sudo", "-S", "-H", "-u", user, "-p", PROMPT] if user else []
    first = "" if job.target.transport == "local" else "cd; " if user else _USE_LOGIN_SHELL
    return [*sudo, "sh", "-c", first + _READER]


class Packer:
    """Files are packed once for all targets: gzip's and tar's pieces can be laid end to end."""

    def __init__(self, files: Folders) -> None:
        self._files = files
        self._packed = cache(lambda name, path: gzip.compress(b"".join(self._entries(name, path)), 1))

    def input_for(self, job: Job, tmpdir: str) -> list[bytes]:
        """The script on one line, and then the archive."""
        folder = f"{job.target.options.get('tmpdir') or tmpdir}/language-puppet-{secrets.token_hex(12)}"
        body, given = _work(job, folder)
        set_up, clean_up, archive = "", ":", []
        if given is not None:
            texts = {**(_PUPPET_FILES if job.action in ("apply", "facts") else {}), "input": given}
            archive = [self._packed(f"files/{name}", path) for name, path in job.files.items()]
            last = b"".join(_entry(name, encode(text), 0o600) for name, text in texts.items())
            archive.append(gzip.compress(last + bytes(tarfile.RECORDSIZE), 1))
            set_up = _UNPACK.format(folder=quote(folder), size=sum(map(len, archive)))
            clean_up = 'rm -rf -- "$folder"'
        script = _SCRIPT.format(set_up=set_up, clean_up=clean_up, body=_exports(job.environment) + body)
        if "\0" in script:
            raise file_fault("a command, an argument or an environment variable cannot hold a NUL character")
        return [encode(script.replace("\\", "\\\\").replace("\n", "\\n") + "\n"), *archive]

    def _entries(self, name: str, path: str) -> Iterator[bytes]:
        inside = self._files.entries(path)
        mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o644 if inside is None else 0o755
        if inside is not None:
            yield _entry(name, None, mode | 0o700)
            for each in inside:
                yield from self._entries(f"{name}/{each}", f"{path}/{each}")
        elif (data := self._files.read(path)) is not None:
            yield _entry(name, data, mode)


def _entry(name: str, data: bytes | None, mode: int) -> bytes:
    header = tarfile.TarInfo(name)
    header.mode = mode
    header.size = len(data or b"")
    header.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
    return header.tobuf(tarfile.GNU_FORMAT) + (data or b"") + bytes(-header.size % tarfile.BLOCKSIZE)


def _text(value: Value) -> str:
    data = plain(value, reveal=True)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _word(value: Value) -> str:
    """Only for a task's parameter is undef 'null'."""
    return "" if value is None else _text(value)


def _exports(variables: Hash, text_of: Callable[[Value], str] = _word, prefix: str = "") -> str:
    return "".join(f"export {quote(f'{prefix}{name}={text_of(value)}')}\n" for name, value in variables.items())


def _work(job: Job, folder: str) -> tuple[str, str | None]:
    """The code, and the text of the file `input`; None if the job needs no folder."""
    puppet = f"--confdir {quote(folder)}/puppet"
    match job.action:
        case "command":
            return f"""printf %s {quote(job.object)} | "${{1:-sh}}" -c 'eval "$(cat)"'""", None
        case "script":
            return _program(job, folder, *map(_word, job.parameters["arguments"])), ""
        case "task":
            own = {"_task": job.object} | ({"_installdir": f"{folder}/files"} if len(job.files) > 1 else {})
            parameters = job.parameters.merged(Hash({**own, **({"_noop": True} if job.noop else {})}))
            exports = "" if job.input_method == "stdin" else _exports(parameters, _text, "PT_")
            return exports + _program(job, folder), "" if job.input_method == "environment" else _text(parameters)
        case "upload":
            return join(
                ["mv", "-f", "--", f"{folder}/files/{next(iter(job.files))}", job.parameters["destination"]]
            ), ""
        case "download":
            parent, name = posixpath.split(posixpath.normpath(job.object))
            return join(["tar", "-chf", "-", "-C", parent or ".", f"./{name}"]), None
        case "facts":
            return f"{_FIND_PUPPET}exec puppet facts find {puppet} --render-as json", ""
        case "apply" if job.compiled:
            apply = f"puppet apply {puppet} --catalog_terminus plan -e '' {'--noop' * job.noop} >&2"
            catalog = json.dumps(job.compiled.to_data() | {"environment": "production"})
            return f"{_FIND_PUPPET}{apply}\ncat {quote(folder)}/puppet/report.json 2>/dev/null", catalog
    return ":", None


def _program(job: Job, folder: str, *arguments: str) -> str:
    path = f"{folder}/files/{job.program}"
    interpreters = job.target.options.get("interpreters", {}) if job.uses_interpreters else {}
    extension = posixpath.splitext(path)[1]
    interpreter = flatten([interpreters.get(extension) or interpreters.get(extension[1:]) or ()])
    return f"chmod u+x -- {quote(path)}\n{join([*interpreter, path, *arguments])} <{quote(folder)}/input"
