"""Inlines the views and macros that matter, and marks what is unsafe to bind."""

from exactcmp.duckdb._rewrite.definitions.expand import expand
from exactcmp.duckdb._rewrite.rules.context import Context


def inline_definitions(context: Context) -> None:
    """No rule may bind the query before this one, since the binder's guards rely on its marks."""
    context.query, context.file_sources = expand(context.binder, context.catalog, context.query)
