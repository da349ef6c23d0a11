"""What a plan may not do, beyond the rules for all code."""

from language_puppet.syntax import ast
from language_puppet.syntax.source import SourceFault

_ONLY_IN_APPLY = {
    ast.ResourceDeclaration: "declare a resource",
    ast.ResourceDefaults: "set resource defaults",
    ast.ResourceOverride: "override a resource",
    ast.Relationship: "chain resources",
    ast.Collector: "collect resources",
    ast.NodeDefinition: "define a node",
}


def validate_plan(node: ast.Node, in_apply: bool = False) -> None:
    if isinstance(node, (ast.ClassDefinition, ast.DefinedType)):
        raise SourceFault("a plan cannot define a class or a resource type; put it in manifests/", node.start)
    if not in_apply and type(node) in _ONLY_IN_APPLY:
        raise SourceFault(f"a plan can only {_ONLY_IN_APPLY[type(node)]} inside an apply block", node.start)
    if isinstance(node, ast.Collector) and node.exported:
        raise SourceFault("an apply block cannot collect exported resources", node.start)
    if isinstance(node, ast.Apply):
        if in_apply:
            raise SourceFault("an apply block cannot stand inside another", node.start)
        for part in node.arguments:
            validate_plan(part)
        for part in node.body:
            validate_plan(part, in_apply=True)
    else:
        for part in ast.children(node):
            validate_plan(part, in_apply)
