"""Expands a call of a scalar or table function, and marks it if binding it may have an effect."""

from exactcmp._common.conditions import WORDS
from exactcmp.duckdb._rewrite.database.catalog import built_in_volatility
from exactcmp.duckdb._rewrite.database.sources import only_reads
from exactcmp.duckdb._rewrite.definitions.macros import inline_macro
from exactcmp.duckdb._rewrite.definitions.scope import Scope, catalog_is_unreadable
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Function, Node, TableFunction

# Table functions that run a string as SQL.
_RUN_TEXT = ("query", "query_table", "json_execute_serialized_sql")
_OUR_FUNCTIONS = {f"exact_{word}" for word in (*WORDS.values(), "key", "bigint")}
_OUR_FUNCTIONS |= {f"exactcmp_{word}" for word in (*WORDS.values(), "double", "float")}
# Syntax that the parser turns into calls, such as `(a, b)`, `[a, b]` and `count(*)`.
_SYNTAX = ("row", "list_value", "unnest", "count_star")


def expand_call(scope: Scope, node: Function | TableFunction) -> Node:
    """The node that takes the call's place, which is the call itself unless it is a macro's."""
    is_table = isinstance(node, TableFunction)
    name = node.call.name if isinstance(node, TableFunction) else node.name
    if is_table and name in _RUN_TEXT:
        reason = f"{name}() runs SQL that is not in the text: write that SQL in its place"
        raise Refusal(reason, node.position)
    if name in _OUR_FUNCTIONS or name in _SYNTAX:
        return node
    volatility = built_in_volatility()
    if not scope.binder.may_read_catalog and (
        name not in volatility or name in scope.catalog.functions().macros
    ):
        raise catalog_is_unreadable(name, node.position)
    added = scope.catalog.functions()
    macros = [macro for macro in added.macros.get(name, ()) if macro.is_table_macro == is_table]
    if isinstance(node, Function):
        # A name that is neither built in nor a macro may be an extension's, and do anything.
        node.has_effect = name in added.scalars or volatility.get(name, not macros)
    elif only_reads(name):
        scope.file_sources.append(node)
    elif name in volatility or not macros:
        node.unbindable = (
            f"{name}() might do more than read while DuckDB binds it: store its result in a table"
        )
    return inline_macro(scope, node, macros)
