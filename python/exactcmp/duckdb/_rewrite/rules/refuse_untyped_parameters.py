"""Refuses a parameter of unknown type that may reach a comparison by way of other expressions."""

from exactcmp.duckdb._rewrite.analysis.comparisons import find_comparisons
from exactcmp.duckdb._rewrite.analysis.rounding import untyped_parameter
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import Constant
from exactcmp.duckdb._rewrite.syntax.traversal import find_all


def refuse_untyped_parameters(context: Context) -> None:
    """A parameter that is itself an operand is left to `can_round`, which sees the other's type."""
    constants = find_all(context.query, Constant)
    untyped = [node for node in constants if node.is_untyped and node.position is not None]
    if not untyped:
        return
    comparisons = find_comparisons(context.own_part())
    operands = {operand for each in comparisons for operand in each.operands}
    # A searched list is not compared itself. Its items are.
    operands -= {each.operands[1] for each in comparisons if each.form == "list_search"}
    for parameter in untyped:
        if parameter not in operands:
            raise untyped_parameter(parameter)
