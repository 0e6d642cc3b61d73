"""Rewrites each USING, NATURAL, INTERSECT and EXCEPT that can round."""

from exactcmp.duckdb._rewrite.analysis.matched_columns import (
    MatchedColumn,
    Matcher,
    matched_columns,
    matches_columns,
)
from exactcmp.duckdb._rewrite.exact.joins import replace_using_with_on
from exactcmp.duckdb._rewrite.exact.set_operations import exact_set_operation
from exactcmp.duckdb._rewrite.refusal import refusing_at
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.register_functions import register_functions
from exactcmp.duckdb._rewrite.syntax.nodes import Join
from exactcmp.duckdb._rewrite.syntax.traversal import rewritten, transform_query, walk


def fix_matched_columns(context: Context) -> None:
    # Inner ones come first, since a fix may change the types that an outer one sees.
    nodes = list(filter(matches_columns, walk(context.own_part())))
    columns = matched_columns(context.binder, context.query, nodes)
    while nodes:
        node = nodes.pop()
        if matches_columns(node) and any(column.can_round for column in columns[node]):
            with refusing_at(context.position_of(node)):
                _fix(context, node, columns[node])
            if not isinstance(node, Join):
                columns = matched_columns(context.binder, context.query, nodes)


def _fix(context: Context, node: Matcher, columns: list[MatchedColumn]) -> None:
    if isinstance(node, Join):
        replace_using_with_on(context.binder, context.query, node)
        return
    exact = rewritten(node, exact_set_operation(node, columns))
    context.query = transform_query(context.query, lambda each: exact if each is node else each)
    register_functions(context)  # The query now calls `exact_key`, and will be bound again.
