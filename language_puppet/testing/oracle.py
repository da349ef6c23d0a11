"""Runs a case through real Puppet or through language_puppet, and compares the two answers.

A case has an `id`, and `files` (path to text) or a `directory`. It may have `node`, `facts`, `settings`, and `expect`,
which is Puppet's recorded answer.
"""

import contextlib
import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from returns.pipeline import is_successful

from language_puppet.compiler import Compiler, Folder
from language_puppet.errors import PuppetError

Data = dict[str, Any]
DRIVER = Path(__file__).with_name("compile.rb")
SERVER_FACTS = {"serverversion": "8.10.0", "servername": "puppet.example.com", "serverip": "192.0.2.1"}


def read_cases(path: Path) -> list[Data]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    return [each | {"directory": path.parent / each["directory"]} if "directory" in each else each for each in cases]


def write_files(directory: Path, files: Mapping[str, str | bytes]) -> None:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode() if isinstance(text, str) else text)


@contextlib.contextmanager
def laid_out(case: Data, more_modules: Iterable[Folder] = ()) -> Iterator[Data]:
    """The case as an environment on disk, and the request that compiles it."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(case.get("directory", scratch)).resolve()
        write_files(directory, case.get("files", {}))
        yield {
            "directory": str(directory),
            "modulepath": [str(each) for each in (directory / "site", directory / "modules", *more_modules)],
            "node": case.get("node", "node.example.com"),
            "facts": case.get("facts", {}),
            "settings": case.get("settings", {}),
        }


def portable(answer: Data, request: Data) -> Data:
    return dict(json.loads(json.dumps(answer).replace(request["directory"], "<env>")))


def refusal(message: str) -> Data:
    """Only the places that Puppet names are kept of its error: the wording is ours to choose."""
    return {"error": {"places": [list(each) for each in re.findall(r"\(file: ([^()]*?\.pp), line: (\d+)", message)]}}


class Puppet:
    """One long-lived Puppet. `ruby` is a Ruby that can `require 'puppet'`, and `arguments` go to the driver."""

    complaint = ""  # the words of its last answer, if that was a refusal

    def __init__(self, ruby: Folder, *arguments: Folder) -> None:
        line = [ruby, DRIVER, *arguments]
        try:
            self._child: Any = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        except OSError as fault:
            raise PuppetError(f"{ruby} cannot be run: {fault.strerror}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._child.communicate()

    def timed(self, request: Data) -> tuple[Data, float]:
        """The answer, and the seconds that Puppet took by its own clock."""
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(request), file=self._child.stdin, flush=True)
        if not (line := self._child.stdout.readline()):
            raise PuppetError(f"{self._child.args[0]} ended without an answer; it must be able to require 'puppet'")
        answer = portable(json.loads(line), request)
        seconds = answer.pop("seconds")
        self.complaint = answer.get("error", {}).get("message", "")
        return refusal(answer["error"]["message"]) if "error" in answer else answer, seconds


def open_compiler(request: Data, **options: Any) -> Compiler:
    return Compiler(request["directory"], request["modulepath"], request["settings"], SERVER_FACTS, **options)


def our_answer(compiler: Compiler, request: Data) -> Data:
    """In the shape of Puppet's answer."""
    run = compiler.run(request["node"], request["facts"])
    if not is_successful(run.result):
        error = run.result.failure()
        place = [error.position.file, str(error.position.line)] if error.position else ["", ""]
        return portable({"error": {"kind": error.kind, "message": error.message, "place": place}}, request)
    compiled = run.result.unwrap()
    arrows = {"before": "->", "require": "->", "notify": "~>", "subscribe": "~>"}
    links = [link for each in compiled.edges.values() for link in each]
    answer = {
        "logs": [[entry.level, entry.message] for entry in run.logs if entry.origin == "manifest"],
        "catalog": compiled.to_data(),
        "exported": [resource.to_data() for resource in compiled.exported.values()],
        "links": sorted({f"{each.link_src} {arrows[each.link_type.value]} {each.link_dst}" for each in links}),
    }
    return portable(answer, request)


def differences(puppets: Data, ours: Data) -> list[str]:
    """Every way in which our answer departs from Puppet's. A refusal must be at a line that Puppet names."""
    if error := ours.get("error"):
        if "error" not in puppets or error["kind"] in ("unsupported", "internal"):
            return [f"{error['kind']}: {error['message']}"]
        places = puppets["error"]["places"]
        is_placed = not places or error["place"] in places or error["place"][0].endswith(_NOT_MANIFESTS)
        return [] if is_placed else [f"refused at {error['place']}, and Puppet at {places}"]
    if "error" in puppets:
        return ["compiled, and Puppet refuses"]
    wanted, got = _comparable(puppets), _comparable(ours)
    parts = [part for part in wanted | got if wanted.get(part) != got.get(part)]
    return [f"{part}: Puppet has {wanted.get(part)}, and we have {got.get(part)}" for part in parts]


_NOT_MANIFESTS = (".epp", ".erb", ".rb", ".yaml", ".json", ".conf")


def _comparable(answer: Data) -> Data:
    """Tags and the order of a resource's attributes are free; the order of a hash inside a value is not."""
    catalog = answer["catalog"]
    parts = {"logs": answer["logs"], "links": answer["links"], "classes": catalog["classes"]}
    parts["tags"] = sorted(catalog["tags"])
    parts["containment"] = sorted((edge["source"], edge["target"]) for edge in catalog["edges"])
    for group, resources in (("catalog", catalog["resources"]), ("exports", answer["exported"])):
        parts[f"the order of the {group}"] = [(each["type"], each["title"]) for each in resources]
        for each in resources:
            parts[f"{each['type']}[{each['title']}] in the {group}"] = each | {
                "tags": sorted(each["tags"]),
                "sensitive_parameters": sorted(each.get("sensitive_parameters", [])),
                "parameters": {name: json.dumps(value) for name, value in each.get("parameters", {}).items()},
            }
    return parts
