"""Gives unusual spellings of a comparison the usual form, so that later rules know only that."""

from typing import get_args

from exactcmp.duckdb._rewrite.analysis.comparisons import LIST_SEARCHES
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import Function, Node, Symbol, TableFunction
from exactcmp.duckdb._rewrite.syntax.templates import column, expression
from exactcmp.duckdb._rewrite.syntax.traversal import find_all, substituted, transform_query

_METHODS = {"nullif", *LIST_SEARCHES}
_OPERATORS = {"==", "!=", *get_args(Symbol)}


def normalize_calls(context: Context) -> None:
    """`a.nullif(b)` becomes `nullif(a, b)`, and `"="(a, b)` becomes `a = b`."""
    table_calls = {table.call for table in find_all(context.query, TableFunction)}

    def normalize(node: Node) -> Node:
        if not isinstance(node, Function) or node in table_calls:
            return node
        if node.name in _METHODS and len(node.arguments) == 1 and node.qualifiers:
            first = column(*node.qualifiers)
            return substituted(node, expression(f"{node.name}(_0, _1)", first, *node.arguments))
        if node.name in _OPERATORS and len(node.arguments) == 2:
            return substituted(node, expression(f"_0 {node.name} _1", *node.arguments))
        return node

    context.query = transform_query(context.query, normalize)
