"""USING, NATURAL, INTERSECT and EXCEPT, which compare columns without an expression for it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias, TypeGuard

from exactcmp.duckdb._rewrite.analysis.operands import Operand, listed_items, operands_of
from exactcmp.duckdb._rewrite.analysis.rounding import can_round
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.probes import Columns, columns_of
from exactcmp.duckdb._rewrite.syntax.nodes import Join, Node, Query, SetOperation, Table

#: A node that may match the columns of its two sides.
Matcher: TypeAlias = Join | SetOperation


class MatchedColumn(NamedTuple):
    """A column of the left side, which is compared with one of the right side."""

    name: str
    left: Operand
    right: Operand
    can_round: bool


def matches_columns(node: Node) -> TypeGuard[Matcher]:
    if isinstance(node, Join):
        return bool(node.using) or node.is_natural
    return isinstance(node, SetOperation) and node.kind in ("INTERSECT", "EXCEPT")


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


def _sides(node: Matcher) -> list[Query | Table]:
    return [*node.operands] if isinstance(node, SetOperation) else [node.left, node.right]


def matched_columns(
    binder: Binder, query: Query, nodes: list[Matcher]
) -> dict[Matcher, list[MatchedColumn]]:
    """The columns that each of `nodes`, which are within `query`, compares."""
    columns = columns_of(binder, query, (side for node in nodes for side in _sides(node)))
    return {it: list(_pairs(it, *(columns[side] for side in _sides(it)))) for it in nodes}


def _pairs(node: Matcher, left: Columns, right: Columns) -> Iterator[MatchedColumn]:
    if isinstance(node, SetOperation):
        sides = list(map(listed_items, node.operands))
        for place, ((name, x), (_, y)) in enumerate(zip(left, right, strict=False)):
            a, b = operands_of([items[place] if items else None for items in sides], [x, y])
            # The result has the left side's values, so its types matter even if it is a constant.
            is_literal = a.is_literal or b.is_literal
            pair = (a, b) if is_literal else (Operand(None, x), Operand(None, y))
            yield MatchedColumn(name, a, b, can_round(*pair, like_union=True))
        return
    lefts, rights = (
        {name.lower(): Operand(None, it) for name, it in side} for side in (left, right)
    )
    for name in shared_names(node, lefts, rights):
        if name in lefts and name in rights:
            yield MatchedColumn(
                name, lefts[name], rights[name], can_round(lefts[name], rights[name])
            )
