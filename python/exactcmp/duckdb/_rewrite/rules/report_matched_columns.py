"""Reports each column that USING, NATURAL, INTERSECT or EXCEPT can round."""

from exactcmp.duckdb._rewrite.analysis.matched_columns import (
    matched_columns,
    matches_columns,
    operation_of,
)
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.traversal import walk


def report_matched_columns(context: Context) -> None:
    nodes = list(filter(matches_columns, walk(context.own_part())))
    for node, columns in matched_columns(context.binder, context.query, nodes).items():
        operation = operation_of(node)
        for name, left, right, can_round in columns:
            if can_round:
                context.report(node, f"{operation} ({name})", operation, (left.type, right.type))
