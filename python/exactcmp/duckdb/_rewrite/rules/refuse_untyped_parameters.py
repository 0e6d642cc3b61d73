"""Refuses a parameter of unknown type that may come to be rounded by way of other expressions."""

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.operands import listed_items
from exactcmp.duckdb._rewrite.analysis.rounding import untyped_parameter
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.places import sites_of
from exactcmp.duckdb._rewrite.syntax.nodes import Constant, Node
from exactcmp.duckdb._rewrite.syntax.traversal import find_all, walk


def refuse_untyped_parameters(context: Context) -> None:
    """A parameter that is itself an operand is left to `can_round` and `can_lose`."""
    constants = find_all(context.query, Constant)
    untyped = [node for node in constants if node.is_untyped and node.position is not None]
    if not untyped:
        return
    operands: set[Node] = set()
    sites = sites_of(context)
    for site in sites:
        # A searched list is not compared itself. Its items are.
        is_search = isinstance(site, Comparison) and site.form == "list_search"
        operands.update(site.operands[:1] if is_search else site.operands)
    # What is stored in a column that is no float is not looked at.
    places = {site.node for site in sites}
    for item in listed_items(context.own_part()) if context.fragment.store else ():
        is_alone = context.fragment.role == "values" and places.isdisjoint(walk(item))
        operands.update(walk(item) if is_alone else [item])
    for parameter in untyped:
        if parameter not in operands:
            raise untyped_parameter(parameter)
