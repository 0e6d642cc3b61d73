"""Replaces each comparison that can round by its exact form, and guards each conversion."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.conversions import Conversion
from exactcmp.duckdb._rewrite.analysis.losses import losing_operands
from exactcmp.duckdb._rewrite.analysis.merged_columns import MergedColumn
from exactcmp.duckdb._rewrite.analysis.number_types import is_number
from exactcmp.duckdb._rewrite.analysis.operands import Operand, operand_groups
from exactcmp.duckdb._rewrite.analysis.rounding import rounding_pair
from exactcmp.duckdb._rewrite.analysis.sites import Site
from exactcmp.duckdb._rewrite.exact.building import node_of
from exactcmp.duckdb._rewrite.exact.expressions import exact_form
from exactcmp.duckdb._rewrite.exact.guards import (
    guarded_columns,
    guarded_conversion,
    guarded_extreme,
)
from exactcmp.duckdb._rewrite.refusal import Refusal, refusing_at
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.places import (
    as_written,
    converted_columns,
    text_of,
    typed_sites,
)
from exactcmp.duckdb._rewrite.syntax.nodes import Function, Node, Query, Star, expect
from exactcmp.duckdb._rewrite.syntax.traversal import contains, rewritten, transform_query

#: A node, and a function from what it has become so far to what replaces that.
_Fix: TypeAlias = tuple[Node, Callable[[Node], Node]]


def fix_sites(context: Context) -> None:
    """All is analysed before the tree changes. It then changes from the leaves up."""
    fixes: dict[Node, list[tuple[int, Callable[[Node], Node]]]] = {}
    fixed: dict[Node | None, Node] = {}
    for site in typed_sites(context):
        with refusing_at(position := context.position_of(site.node) if site.types else 0):
            for node, fix in _fixes(site, fixed):
                # A node gets its own exact form first, and then the guard of what takes its value.
                is_own = node is site.node and not (isinstance(site, Conversion) and site.text)
                waiting = fixes.setdefault(node, [])
                waiting.insert(0 if is_own else len(waiting), (position, fix))
    by_part: dict[tuple[Node, Query], list[MergedColumn]] = {}
    for column in converted_columns(context):
        by_part.setdefault((column.owner, column.part), []).append(column)
    for (owner, part), columns in by_part.items():
        fix = partial(guarded_columns, columns)
        fixes.setdefault(part, []).append((context.position_of(owner), fix))

    def apply(node: Node) -> Node:
        new = node
        for position, fix in fixes.get(node, ()):
            with refusing_at(position):
                new = fixed[node] = rewritten(new, fix(new))
        return new

    if fixes:
        context.query = transform_query(context.query, apply)


def _fixes(site: Site, fixed: dict[Node | None, Node]) -> list[_Fix]:
    fixes: list[_Fix] = []
    for types in site.types:
        if isinstance(site, Conversion):
            fixes += _guards(site, losing_operands(site, types), types[-1])
        elif isinstance(site, Comparison):
            groups = operand_groups(site, types)
            if any(rounding_pair(site, group) for group in groups):
                fixes.append((site.node, partial(_exact_comparison, site, groups, fixed)))
    if fixes and (len(site.types) > 1 or contains(site.node, Star)):
        raise Refusal("COLUMNS or * makes several expressions of it: write them out")
    return fixes


def _exact_comparison(
    comparison: Comparison, groups: list[list[Operand]], fixed: dict[Node | None, Node], _: Node
) -> Node:
    # An operand may itself have just been fixed, such as a NULLIF.
    for group in groups:
        for operand in group:
            operand.node = fixed.get(operand.node, operand.node)
    return exact_form(comparison, groups)


def _guards(conversion: Conversion, losing: list[Operand], target: str) -> list[_Fix]:
    # The texts are part of the guard, which must be the same as its key's.
    shown = conversion.group_key or conversion
    place, twins = (
        text_of(shown) if losing else "",
        dict(zip(conversion.operands, shown.operands, strict=True)),
    )
    texts = [as_written(twins[node_of(it)]) for it in losing]
    if losing and conversion.operation in ("greatest", "least") and is_number(target):
        arguments = expect(conversion.node, Function).arguments
        places = [arguments.index(node_of(it)) for it in losing]
        by_place = dict(zip(places, zip(losing, texts, strict=True), strict=True))
        return [(conversion.node, partial(guarded_extreme, by_place, target, place))]
    return [
        (node_of(it), partial(guarded_conversion, it.type, target, text, place))
        for it, text in zip(losing, texts, strict=True)
    ]
