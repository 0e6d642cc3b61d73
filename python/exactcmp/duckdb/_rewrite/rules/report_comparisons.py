"""Reports each comparison that can round."""

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.operand_types import typed_comparisons
from exactcmp.duckdb._rewrite.analysis.operands import operand_groups
from exactcmp.duckdb._rewrite.analysis.rounding import rounding_pair
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.templates import expression_to_sql
from exactcmp.duckdb._rewrite.syntax.traversal import deep_copy, replace_children, restore


def report_comparisons(context: Context) -> None:
    for comparison in typed_comparisons(context.binder, context.query, context.own_part()):
        for types in comparison.types:
            for group in operand_groups(comparison, types):
                if pair := rounding_pair(comparison, group):
                    text, (a, b) = _text(comparison), pair
                    context.report(comparison.node, text, comparison.operation, a.type, b.type)


def _text(comparison: Comparison) -> str:
    """The comparison as SQL, with its operands as the user wrote them, such as `$1` for a value."""
    copy = deep_copy(comparison.quoted)
    replace_children(copy, restore)
    return expression_to_sql(copy)
