"""Replaces each comparison that can round by its exact form."""

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.operand_types import typed_comparisons
from exactcmp.duckdb._rewrite.analysis.operands import Operand, operand_groups
from exactcmp.duckdb._rewrite.analysis.rounding import rounding_pair
from exactcmp.duckdb._rewrite.exact.expressions import exact_form
from exactcmp.duckdb._rewrite.refusal import Refusal, refusing_at
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import Node, Star
from exactcmp.duckdb._rewrite.syntax.traversal import contains, rewritten, transform_query


def fix_comparisons(context: Context) -> None:
    # All operands are analysed before the tree changes. There are groups for each list of types.
    analysed: dict[Node, tuple[Comparison, list[list[list[Operand]]]]] = {
        each.node: (each, [operand_groups(each, types) for types in each.types])
        for each in typed_comparisons(context.binder, context.query, context.own_part())
        if each.types
    }
    fixed: dict[Node | None, Node] = {}

    def fix(node: Node) -> Node:
        if node not in analysed:
            return node
        comparison, variants = analysed[node]
        groups = [group for variant in variants for group in variant]
        with refusing_at(context.position_of(node)):
            if not any(rounding_pair(comparison, group) for group in groups):
                return node
            if len(variants) > 1 or contains(node, Star):
                raise Refusal("COLUMNS or * makes several comparisons of it: write them out")
            # An operand may itself be a comparison that has just been fixed, such as a NULLIF.
            for group in groups:
                for operand in group:
                    operand.node = fixed.get(operand.node, operand.node)
            fixed[node] = rewritten(node, exact_form(comparison, groups))
            return fixed[node]

    if analysed:
        context.query = transform_query(context.query, fix)
