"""UNION and INSERT, which convert a query's columns without an expression for it."""

from collections.abc import Iterator
from typing import NamedTuple

from exactcmp.duckdb._rewrite.analysis.conversions import may_be_lost
from exactcmp.duckdb._rewrite.analysis.losses import can_lose
from exactcmp.duckdb._rewrite.analysis.operands import Operand, listed_items, operands_of
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.probes import Columns, columns_of
from exactcmp.duckdb._rewrite.syntax.nodes import Node, Query, RecursiveQuery, SetOperation
from exactcmp.duckdb._rewrite.syntax.traversal import walk


class MergedColumn(NamedTuple):
    """A column of the query `part` that can lose a value when it becomes a `target`."""

    #: The node at which it is reported.
    owner: Node
    operation: str
    #: What a finding quotes, such as `UNION (id)`.
    text: str
    part: Query
    name: str
    operand: Operand
    target: str


def merged_parts(node: Node) -> list[Query]:
    """The queries whose rows the node puts together."""
    if isinstance(node, SetOperation) and node.kind.startswith("UNION"):
        return node.operands
    children = node.other_children if isinstance(node, RecursiveQuery) else []
    return [it for it in children if isinstance(it, Query)]


def losing_columns(
    part: Query, columns: Columns, targets: list[str]
) -> Iterator[tuple[int, Operand]]:
    """The place of each column of `part` that can lose a value in its type among `targets`."""
    items = listed_items(part)
    for place, ((_, own), target) in enumerate(zip(columns, targets, strict=False)):
        item = items[place] if len(items) == len(columns) else None
        # Its type alone is asked first, which spares the evaluation of most constants.
        if (item is None or may_be_lost(item)) and can_lose(Operand(item, own), target):
            (operand,) = operands_of([item], [own])
            if can_lose(operand, target):
                yield place, operand


def merged_columns(binder: Binder, query: Query, own_part: Query) -> Iterator[MergedColumn]:
    """The columns of each UNION in `own_part` of `query` that can lose a value."""
    unions = {node: parts for node in walk(own_part) if (parts := merged_parts(node))}
    # A recursive query has the types of its first part.
    results = {it: it if isinstance(it, SetOperation) else parts[0] for it, parts in unions.items()}
    every_part = (part for parts in unions.values() for part in parts)
    columns = columns_of(binder, query, [*every_part, *results.values()])
    for union, parts in unions.items():
        result = columns[results[union]]
        by_name = {name.lower(): sql_type for name, sql_type in result}
        for part in parts:
            own, targets = columns[part], [sql_type for _, sql_type in result]
            if isinstance(union, SetOperation) and union.kind == "UNION_BY_NAME":
                targets = [by_name.get(name.lower(), "") for name, _ in own]
            for place, operand in losing_columns(part, own, targets):
                name, target = own[place][0], targets[place]
                yield MergedColumn(union, "UNION", f"UNION ({name})", part, name, operand, target)
