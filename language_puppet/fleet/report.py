"""How a fleet's run went."""

import re
from collections import defaultdict
from typing import Any, NamedTuple
lazy from xml.etree.ElementTree import Element, SubElement, tostring

from language_puppet.errors import PuppetError
from language_puppet.interpreter.state import LogEntry


class NodeResult(NamedTuple):
    """`logs` are its warnings and worse. `resources` and `exports` are counts."""

    node: str
    error: PuppetError | None
    resources: int = 0
    exports: int = 0
    logs: tuple[LogEntry, ...] = ()
    seconds: float = 0


class FleetReport(NamedTuple):
    """`unsettled` are the nodes whose collected resources were still changing after the last round."""

    nodes: tuple[NodeResult, ...]
    rounds: int
    unsettled: tuple[str, ...]
    compiles: int
    seconds: float

    @property
    def is_fine(self) -> bool:
        return not (self.unsettled or any(each.error for each in self.nodes))

    def errors(self) -> list[tuple[PuppetError, list[str]]]:
        """Each error with its nodes, the most common first. Those that differ only in the node's name are one."""
        groups: dict[PuppetError, dict[str, PuppetError]] = defaultdict(dict)
        for each in self.nodes:
            if each.error:
                groups[_without_name(each.error, each.node)][each.node] = each.error
        largest_first = sorted(groups.items(), key=lambda pair: -len(pair[1]))
        return [
            (shared if len(group) > 1 else next(iter(group.values())), list(group)) for shared, group in largest_first
        ]

    def warnings(self) -> list[tuple[LogEntry, list[str]]]:
        groups: dict[LogEntry, list[str]] = defaultdict(list)
        for each in self.nodes:
            for entry in dict.fromkeys(each.logs):
                groups[entry].append(each.node)
        return list(groups.items())

    def to_data(self) -> dict[str, Any]:
        nodes = [
            {"node": each.node, "resources": each.resources, "exports": each.exports}
            | {"error": each.error and each.error.to_data()}
            for each in self.nodes
        ]
        return {
            "nodes": nodes,
            "errors": [error.to_data() | {"nodes": names} for error, names in self.errors()],
            "warnings": [entry.to_data() | {"nodes": names} for entry, names in self.warnings()],
            "rounds": self.rounds,
            "unsettled": list(self.unsettled),
        }

    def to_junit(self) -> str:
        def legal(text: str) -> str:
            return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)

        suite = Element(
            "testsuite", name="language-puppet fleet", tests=str(len(self.nodes)), time=f"{self.seconds:.3f}"
        )
        never_settles = PuppetError("what this node collects never settles")
        unsettled = set(self.unsettled)
        for each in self.nodes:
            case = SubElement(suite, "testcase", classname="catalog", name=legal(each.node), time=f"{each.seconds:.3f}")
            if error := each.error or (each.node in unsettled and never_settles):
                tag = "error" if error.kind in ("unsupported", "internal") else "failure"
                details = "\n".join([str(error), *(f"  in {frame}" for frame in error.stack)])
                SubElement(case, tag, type=error.kind, message=legal(error.message)).text = legal(details)
        for tag in ("failure", "error"):
            suite.set(f"{tag}s", str(len(suite.findall(f"*/{tag}"))))
        return tostring(suite, encoding="unicode")


def _without_name(error: PuppetError, node: str) -> PuppetError:
    message = re.sub(rf"(?<![\w.-]){re.escape(node)}(?![\w-]|\.\w)", "<node>", error.message)
    return PuppetError(message, error.position, error.kind)
