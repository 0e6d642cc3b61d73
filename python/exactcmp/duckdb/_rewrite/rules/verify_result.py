"""Makes sure that the rewritten query binds, and that its result columns keep their names."""

from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import Query, expect
from exactcmp.duckdb._rewrite.syntax.traversal import deep_copy, has_changes


def keep_original(context: Context) -> None:
    context.original = deep_copy(context.query)


def verify_result(context: Context) -> None:
    if not has_changes(context.query):
        return
    # This binds the query, so a form that DuckDB rejects fails here, and not when the user runs it.
    names = _names(context, context.query)
    original = expect(context.original, Query)
    if context.fragment.names_columns and names != _names(context, original):
        raise Refusal("its columns' names would change: give them aliases", context.fragment.start)


def _names(context: Context, query: Query) -> list[str]:
    return [name for name, _ in context.binder.result_columns(query)]
