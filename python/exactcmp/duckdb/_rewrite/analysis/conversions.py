"""Finds the expressions whose result is one of their operands, converted to a common type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from exactcmp.duckdb._rewrite.analysis.sites import Site
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Carrier,
    Case,
    Coalesce,
    Constant,
    Expression,
    Function,
    Node,
    Unpacking,
    Values,
)
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import walk

_CARRYING = re.compile(
    r"greatest|least|concat|\|\||(list|array)_(value|pack|append|prepend|push_\w+|(con)?cat)"
)


@dataclass(kw_only=True)
class Conversion(Site):
    """Such as `coalesce(a, b)`. For a column of VALUES, `node` is one of its cells."""

    #: An expression of the type that the operands are converted to.
    result: Node
    #: What a finding calls it, if not `quoted`.
    text: str | None = None

    @property
    def probed(self) -> list[Node]:
        """An operand that stands for several is probed as a row of those."""
        rows = (
            expression("row(_0)", it) if isinstance(it, Unpacking) else it for it in self.operands
        )
        return [*rows, self.result]


def _kind(node: Node) -> str:
    return node.kind if isinstance(node, Constant) and node.parameter is None else "other"


def may_be_lost(node: Node) -> bool:
    """A literal with a fraction is not, since it stands for the nearest float."""
    return _kind(node) == "other"


def _mixing(operands: list[Expression]) -> list[Expression]:
    """The operands that have a say in the type, if one of them may make another lose digits."""
    numbers = [it for it in operands if _kind(it) in ("fraction", "other")]
    are_several = len(numbers) > 1 or any(isinstance(it, Unpacking) for it in numbers)
    return numbers if are_several and any(map(may_be_lost, numbers)) else []


def _shape(node: Node) -> tuple[str, list[Expression]]:
    match node:
        case Coalesce():
            return "coalesce", node.operands
        case Case():
            return "CASE", [*(branch.result for branch in node.branches), node.otherwise]
        case Function(name="if"):
            return "CASE", node.arguments[1:]
        case Function(name="list_resize" | "array_resize"):
            return node.name, node.arguments[::2]
        case Function() if _CARRYING.fullmatch(node.name):
            return node.name, node.arguments
        case Carrier():
            carried = (node.other_children[place] for place in node.carried)
            return node.name, [it for it in carried if isinstance(it, Expression)]
    return "", []


def find_conversions(root: Node) -> Iterator[Conversion]:
    for node in walk(root):
        name, operands = _shape(node)
        if isinstance(node, Expression) and (mixing := _mixing(operands)):
            yield Conversion(
                node=node, operation=name, operands=[*mixing], quoted=node, result=node
            )
        rows = [row.values for row in node.rows] if isinstance(node, Values) else []
        for cells in filter(None, (_mixing([*it]) for it in zip(*rows, strict=False))):
            common = Coalesce(operands=cells, opaque=expression("coalesce(1, 1)").opaque)
            yield Conversion(
                node=cells[0],
                operation="VALUES",
                operands=[*cells],
                quoted=cells[0],
                result=common,
                text="VALUES",
            )
