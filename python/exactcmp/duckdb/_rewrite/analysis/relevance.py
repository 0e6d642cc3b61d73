"""Tells from the syntax alone whether a tree needs to be bound."""

from exactcmp.duckdb._rewrite.analysis.comparisons import find_comparisons
from exactcmp.duckdb._rewrite.analysis.conversions import find_conversions
from exactcmp.duckdb._rewrite.analysis.matched_columns import matches_columns
from exactcmp.duckdb._rewrite.analysis.merged_columns import merged_parts
from exactcmp.duckdb._rewrite.syntax.nodes import Node
from exactcmp.duckdb._rewrite.syntax.traversal import walk


def compares_anything(root: Node) -> bool:
    """Whether the tree has a comparison, or matches columns."""
    return any(map(matches_columns, walk(root))) or bool(find_comparisons(root))


def may_round(root: Node) -> bool:
    """Whether it compares or converts any values or columns."""
    return (
        compares_anything(root) or any(map(merged_parts, walk(root))) or any(find_conversions(root))
    )
