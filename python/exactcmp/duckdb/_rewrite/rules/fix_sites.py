"""Replaces each comparison that can round by its exact form, and guards each conversion."""

from collections.abc import Callable, Iterator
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
    Guard,
    guarded_columns,
    guarded_conversion,
    guarded_extreme,
)
from exactcmp.duckdb._rewrite.refusal import Refusal, refusing_at
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.places import (
    converted_columns,
    text_of,
    typed_sites,
)
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Column,
    Function,
    Node,
    Query,
    Select,
    Star,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.templates import as_written
from exactcmp.duckdb._rewrite.syntax.traversal import (
    contains,
    find_all,
    rewritten,
    transform_query,
    walk,
    walk_scope,
)

#: A node, and a function from what it has become so far to what replaces that.
_Fix: TypeAlias = tuple[Node, Callable[[Node], Node]]


def fix_sites(context: Context) -> None:
    """All is analysed before the tree changes. It then changes from the leaves up."""
    fixes: dict[Node, list[tuple[int, Callable[[Node], Node]]]] = {}
    fixed: dict[Node | None, Node] = {}
    steady = set(_beside_reused_aliases(context.query))
    for site in typed_sites(context):
        with refusing_at(position := context.position_of(site.node) if site.types else 0):
            for node, fix in _fixes(site, fixed, site.node not in steady):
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


def _fixes(site: Site, fixed: dict[Node | None, Node], may_be_volatile: bool) -> list[_Fix]:
    fixes: list[_Fix] = []
    for types in site.types:
        if isinstance(site, Conversion):
            fixes += _guards(site, types, may_be_volatile)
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


def _guards(conversion: Conversion, types: list[str], may_be_volatile: bool) -> list[_Fix]:
    if not (losing := losing_operands(conversion, types)):
        return []
    # The texts are part of the guard, which must be the same as its key's.
    shown = conversion.group_key or conversion
    place, twins = text_of(shown), dict(zip(conversion.operands, shown.operands, strict=True))
    guards = {
        node_of(it): Guard(
            it.type, types[-1], as_written(twins[node_of(it)]), place, may_be_volatile
        )
        for it in losing
    }
    if conversion.operation in ("greatest", "least") and is_number(types[-1]):
        arguments = expect(conversion.node, Function).arguments
        by_place = {arguments.index(node): guard for node, guard in guards.items()}
        return [(conversion.node, partial(guarded_extreme, by_place))]
    return [(node, partial(guarded_conversion, guard)) for node, guard in guards.items()]


def _beside_reused_aliases(query: Query) -> Iterator[Node]:
    """The nodes of each SELECT that may use an item's alias again, other than as a whole key."""
    for select in find_all(query, Select):
        keys = {*select.group_by, *(key for it in select.modifiers for key in it.other_children)}
        owners = {it.alias.lower(): set(walk(it)) for it in select.items if it.alias}
        columns = (it for it in walk_scope(select) if isinstance(it, Column) and it not in keys)
        if any(it not in owners.get(it.names[0].lower(), {it}) for it in columns):
            yield from walk_scope(select)
