"""Adds the exact functions to the connection, if the rewritten query needs them to bind."""

from exactcmp.duckdb._functions.macros import register
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import Function
from exactcmp.duckdb._rewrite.syntax.traversal import find_all


def register_functions(context: Context) -> None:
    calls = find_all(context.query, Function)
    is_needed = any(call.name.startswith(("exact_", "exactcmp_")) for call in calls)
    if is_needed and not context.binder.has_exact_functions():
        register(context.binder.connection)
