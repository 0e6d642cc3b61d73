"""Turns USING and NATURAL into ON, whose comparisons a later rule makes exact.

USING also merges each pair of matched columns into one, which `*` lists once and a bare name can
refer to. ON does not, so `*` is written out, and each such name is replaced by its expression.
"""

from collections.abc import Iterator
from typing import TypeAlias

from exactcmp.duckdb._rewrite.analysis.matched_columns import shared_names
from exactcmp.duckdb._rewrite.database import probes
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Column,
    Expression,
    Join,
    NamedTable,
    Node,
    Query,
    Select,
    Star,
    Table,
    TableFunction,
)
from exactcmp.duckdb._rewrite.syntax.templates import column, expression
from exactcmp.duckdb._rewrite.syntax.traversal import (
    deep_copy,
    find_all,
    rewritten,
    shallow_copy,
    transform,
    walk,
    walk_scope,
)

#: The name of each column of a FROM clause, with an expression for it that needs no USING.
_Columns: TypeAlias = list[tuple[str, Expression]]
#: The merged column of each kind of join, from the left and right ones. Other kinds keep the left.
_MERGED = {"RIGHT": "_1", "FULL": "coalesce(_0, _1)"}


def replace_using_with_on(binder: Binder, query: Query, join: Join) -> None:
    """Rewrites, in place, each USING and NATURAL in the FROM clause that has `join`."""
    select = next(each for each in find_all(query, Select) if join in walk_scope(each.source))
    tables = list(_joined_tables(select.source))
    known = probes.columns_of(binder, query, tables)
    merged: dict[str, Expression] = {}

    def columns_of(source: Table) -> _Columns:
        if not isinstance(source, Join):
            qualifier = _ensure_name(source, tables)
            return [(name, column(qualifier, name)) for name, _ in known[source]]
        left, right = columns_of(source.left), columns_of(source.right)
        shared = _rewrite_join(source, left, right)
        merged.update(shared)
        left = [(name, shared.get(name.lower(), node)) for name, node in left]
        if source.kind in ("SEMI", "ANTI"):
            return left
        return left + [(name, node) for name, node in right if name.lower() not in shared]

    columns = columns_of(select.source)
    select.items = [each for item in select.items for each in _expand_star(item, columns)]
    _replace_merged_names(select, merged)


def _joined_tables(source: Table) -> Iterator[Table]:
    if isinstance(source, Join):
        yield from _joined_tables(source.left)
        yield from _joined_tables(source.right)
    else:
        yield source


def _ensure_name(source: Table, tables: list[Table]) -> str:
    """The name that qualifies the table's columns. A table that has none is given an alias."""
    name = source.name if isinstance(source, NamedTable) else ""
    if source.alias or (name and "." not in name):
        return source.alias or name
    # DuckDB calls a table function by its name, and a file by its name without folder or suffix.
    name = source.call.name if isinstance(source, TableFunction) else name
    stem = name.rpartition("/")[2].partition(".")[0]
    is_free = all(other.alias != stem for other in tables)
    source.alias = stem if stem and is_free else f"exactcmp_{tables.index(source)}"
    return source.alias


def _rewrite_join(join: Join, left: _Columns, right: _Columns) -> dict[str, Expression]:
    """Gives the join an ON in place of its USING, and returns the merged columns by name."""
    lefts, rights = ({name.lower(): node for name, node in side} for side in (left, right))
    shared = shared_names(join, lefts, rights)
    if shared:
        symbols = ["="] * (len(shared) - 1) + [">=" if join.is_asof else "="]
        tests = " AND ".join(f"_{2 * n} {symbol} _{2 * n + 1}" for n, symbol in enumerate(symbols))
        operands = (side[name] for name in shared for side in (lefts, rights))
        join.condition = expression(tests, *operands)
        for node in walk(join.condition):
            node.position = join.position
        join.using, join.is_natural, join.is_changed = (), False, True
    template = _MERGED.get(join.kind, "_0")
    return {name: expression(template, lefts[name], rights[name]) for name in shared}


def _expand_star(item: Expression, columns: _Columns) -> list[Expression]:
    """The select items that an unqualified `*` stands for. Any other item stays as it is."""
    if not isinstance(item, Star) or item.table:
        return [item]
    if item.is_columns or item.has_qualified_exclude or item.has_rename:
        raise Refusal("its query has COLUMNS, RENAME or a qualified EXCLUDE: list the columns")
    excluded = {name.lower() for name in item.excluded}
    replaced = {entry.name.lower(): entry.expression for entry in item.replacements}
    items = []
    for name, node in columns:
        if name.lower() not in excluded:
            items.append(shallow_copy(replaced.get(name.lower(), node)))
            items[-1].alias = name
    return items


def _replace_merged_names(select: Select, merged: dict[str, Expression]) -> None:
    """Replaces each bare name of a merged column in the SELECT's own clauses."""
    aliases = {item.alias.lower() for item in select.items}
    # As a whole key of ORDER BY or DISTINCT ON, a name is first an alias, and a star is ALL.
    sort_keys = {
        key
        for modifier in select.modifiers
        if modifier.kind in ("ORDER BY", "DISTINCT")
        for key in modifier.other_children
    }
    replacements: dict[Node, Node] = {}
    for node in walk_scope(select):
        if isinstance(node, Star) and not node.table:
            is_all = node.is_columns and not node.selector and not node.excluded
            if not (is_all and node in sort_keys):
                raise Refusal("its query has a * or COLUMNS within an expression: list the columns")
        elif isinstance(node, Column) and len(node.names) == 1:
            name = node.names[0]
            if name.lower() in merged and not (node in sort_keys and name.lower() in aliases):
                replacements[node] = new = rewritten(node, deep_copy(merged[name.lower()]))
                if node in select.items:
                    new.alias = node.alias or name
    transform(select, lambda node: replacements.get(node, node))
