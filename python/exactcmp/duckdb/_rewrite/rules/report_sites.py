"""Reports each comparison and conversion that can round."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.conversions import Conversion
from exactcmp.duckdb._rewrite.analysis.losses import losing_operands
from exactcmp.duckdb._rewrite.analysis.number_types import (
    FLOATS,
    common_float,
    fits_in_float,
    has_fraction,
)
from exactcmp.duckdb._rewrite.analysis.operands import operand_groups
from exactcmp.duckdb._rewrite.analysis.rounding import rounding_pair
from exactcmp.duckdb._rewrite.analysis.sites import Site
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.places import converted_columns, text_of, typed_sites
from exactcmp.duckdb._rewrite.syntax.nodes import Function, Node, expect
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import copy_with, find_all

#: For each operation that makes a DOUBLE of exact numbers, one that keeps their types.
_KEPT_EXACT = {"avg": "max(_0)", "mean": "max(_0)", "/": "_0 + _1"}
#: For each operation that widens a decimal type, one that adds a digit at most.
_KEPT_NARROW = {"sum": "max(_0)", "*": "_0 + _1"}


def report_sites(context: Context) -> None:
    """Leaves out a sum of short decimals against a mean, as in `sum(price) > avg(total)`.

    The decimal is wide only by its type, and the user's own arithmetic has rounded the DOUBLE by
    as much as the decimal would be to meet it.
    """
    sites = typed_sites(context)
    found = [list(_rounding_types(site)) for site in sites]
    if any(_is_decimal_with_double(types) for each in found for types in each):
        with suppress(Refusal, ValueError):
            pairs = zip(
                *(_rounds_with(context, it) for it in (_KEPT_EXACT, _KEPT_NARROW)), strict=True
            )
            found = [
                [types for types in each if any(remains) or not _is_decimal_with_double(types)]
                for each, remains in zip(found, pairs, strict=True)
            ]
    for site, each in zip(sites, found, strict=True):
        for types in each:
            converts = isinstance(site, Conversion)
            context.report(site.node, text_of(site), site.operation, types, converts=converts)
    for it in converted_columns(context):
        context.report(it.owner, it.text, it.operation, (it.operand.type, it.target), converts=True)


def _rounding_types(site: Site) -> Iterator[tuple[str, str]]:
    for types in site.types:
        if isinstance(site, Conversion):
            yield from dict.fromkeys((it.type, types[-1]) for it in losing_operands(site, types))
        elif isinstance(site, Comparison):
            for group in operand_groups(site, types):
                if pair := rounding_pair(site, group):
                    yield _named_types([it.type for it in pair], [it.type for it in group])


def _named_types(pair: list[str], group: list[str]) -> tuple[str, str]:
    """Two integers round only because of a float beside them, so that is named."""
    common = common_float(group)
    if common not in group or common is None or FLOATS.keys() & pair:
        return pair[0], pair[1]
    return min(pair, key=lambda it: fits_in_float(it, common)), common


def _is_decimal_with_double(types: tuple[str, str]) -> bool:
    return "DOUBLE" in types and any(map(has_fraction, types))


def _rounds_with(context: Context, twins: dict[str, str]) -> list[bool]:
    """For each site, whether it can still round once these operations are replaced."""

    def twin(copy: Node) -> Node:
        call = expect(copy, Function)
        exact = expect(expression(twins[call.name], *call.arguments), Function)
        exact.filter = call.filter
        return exact

    calls = [it for it in find_all(context.query, Function) if it.name in twins]
    exact = replace(context, query=copy_with(context.query, ((it, twin) for it in calls)))
    return [not calls or any(_rounding_types(site)) for site in typed_sites(exact)]
