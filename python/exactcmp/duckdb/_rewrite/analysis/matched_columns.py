"""USING, NATURAL, INTERSECT and EXCEPT, which compare columns without an expression for it."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias, TypeGuard

from exactcmp.duckdb._rewrite.analysis.comparisons import find_comparisons
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.analysis.rounding import can_round
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.syntax.nodes import Join, Node, Query, SetOperation
from exactcmp.duckdb._rewrite.syntax.traversal import walk

#: A node that may match the columns of its two sides.
Matcher: TypeAlias = Join | SetOperation


class MatchedColumn(NamedTuple):
    """A column of the left side, which is compared with one of the right side."""

    name: str
    left_type: str
    right_type: str
    can_round: bool


def matches_columns(node: Node) -> TypeGuard[Matcher]:
    if isinstance(node, Join):
        return bool(node.using) or node.is_natural
    return isinstance(node, SetOperation) and node.kind in ("INTERSECT", "EXCEPT")


def compares_anything(root: Node) -> bool:
    """Whether the tree has a comparison, or matches columns."""
    return any(map(matches_columns, walk(root))) or bool(find_comparisons(root))


def operation_of(node: Matcher) -> str:
    """The keyword by which a finding names it."""
    if isinstance(node, SetOperation):
        return node.kind
    return "USING" if node.using else "NATURAL"


def shared_names(join: Join, left: Iterable[str], right: Iterable[str]) -> list[str]:
    """The names that the join matches, given those of its two sides. All are in lower case."""
    if join.is_natural:
        right = set(right)
        return [name for name in left if name in right]
    return [name.lower() for name in join.using]


def matched_columns(binder: Binder, query: Query, node: Matcher) -> list[MatchedColumn]:
    """The columns that `node`, which is within `query`, compares."""
    is_set_operation = isinstance(node, SetOperation)
    if isinstance(node, SetOperation):
        first, second = (binder.columns(query, side) for side in node.operands)
        pairs = [(name, x, y) for (name, x), (_, y) in zip(first, second, strict=False)]
    else:
        left, right = (
            {name.lower(): sql_type for name, sql_type in binder.columns(query, side)}
            for side in (node.left, node.right)
        )
        names = shared_names(node, left, right)
        pairs = [(name, left[name], right[name]) for name in names if name in left.keys() & right]
    return [
        MatchedColumn(
            name, x, y, can_round(Operand(None, x), Operand(None, y), like_union=is_set_operation)
        )
        for name, x, y in pairs
    ]
