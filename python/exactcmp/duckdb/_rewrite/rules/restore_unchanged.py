"""Puts back the parameters, and the names of the views and macros that needed no fix."""

from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import Query, expect
from exactcmp.duckdb._rewrite.syntax.traversal import restore


def restore_unchanged(context: Context) -> None:
    """This removes the binder's guards too, so no rule may bind the query after this one."""
    context.query = expect(restore(context.query), Query)
