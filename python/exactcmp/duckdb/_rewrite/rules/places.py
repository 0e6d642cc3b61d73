"""Lists the places in a fragment that may round, for the rules that report and fix them."""

from exactcmp.duckdb._rewrite.analysis.comparisons import find_comparisons
from exactcmp.duckdb._rewrite.analysis.conversions import Conversion, find_conversions
from exactcmp.duckdb._rewrite.analysis.merged_columns import MergedColumn, merged_columns
from exactcmp.duckdb._rewrite.analysis.operand_types import find_types
from exactcmp.duckdb._rewrite.analysis.sites import Site
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.stores import stored_columns, stored_values
from exactcmp.duckdb._rewrite.syntax.templates import as_written
from exactcmp.duckdb._rewrite.syntax.traversal import deep_copy


def sites_of(context: Context) -> list[Site]:
    """Where two have the same node, the one that takes the other's result comes later."""
    own = context.own_part()
    if context.skips_conversions:
        return [*find_comparisons(own)]
    conversions = sorted(find_conversions(own), key=lambda it: it.result is not it.node)
    return [*find_comparisons(own), *conversions, *stored_values(context)]


def typed_sites(context: Context) -> list[Site]:
    sites = sites_of(context)
    find_types(context.binder, context.query, sites)
    return sites


def converted_columns(context: Context) -> list[MergedColumn]:
    if context.skips_conversions:
        return []
    merged = merged_columns(context.binder, context.query, context.own_part())
    return [*merged, *stored_columns(context)]


def text_of(site: Site) -> str:
    if isinstance(site, Conversion) and site.text:
        return site.text
    # If it is a macro's whole body, that is shown, and not the macro's call.
    body = deep_copy(site.quoted)
    body.stands_for = None
    return as_written(body)
