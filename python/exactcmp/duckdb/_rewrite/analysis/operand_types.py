"""Learns the types at each comparison and conversion, by binding the query with a probe in each."""

from collections.abc import Sequence
from functools import partial

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.sites import Site
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.probes import Ask, Question, answers
from exactcmp.duckdb._rewrite.syntax.nodes import BinaryComparison, Constant, Node, Query, Select
from exactcmp.duckdb._rewrite.syntax.serialization import MARKER, fingerprint
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import find_all, walk

#: Separates the types in a probe's answer.
_SEPARATOR = "\x1f"
#: A site can round only if one of its types matches this. NULL may be a parameter.
_MAY_ROUND = "FLOAT|DOUBLE|DECIMAL|BIGNUM|NULL|UHUGEINT"


def _link_group_keys(query: Query, sites: Sequence[Site]) -> None:
    """Makes a site that repeats a GROUP BY key share its list of types with that key.

    DuckDB accepts `SELECT a = b ... GROUP BY a = b` only while the two expressions are the same. So
    both must get the same probe, and later the same exact form.
    """
    by_node: dict[Node, Site] = {each.node: each for each in sites}

    def within(*roots: Node | None) -> list[Site]:
        return [by_node[node] for node in walk(*roots) if node in by_node]

    for select in find_all(query, Select):
        if not select.group_by and not select.is_group_by_all:
            continue
        keys, items = within(*select.group_by), within(*select.items)
        after_grouping = within(select.having, select.qualify, *select.modifiers)
        # A select item may be a key too, by its position, by its alias or by GROUP BY ALL.
        repeated = {fingerprint(each.node) for each in after_grouping}
        keys += [item for item in items if fingerprint(item.node) in repeated]
        first_keys = {fingerprint(key.node): key for key in reversed(keys)}
        for each in [*keys, *items, *after_grouping] if keys else ():
            if key := first_keys.get(fingerprint(each.node)):
                each.types, each.is_condition = key.types, False
                each.group_key = key


def _with_probe(site: Site, ask: Ask, copy: Node) -> Node:
    """Wraps a copy of the site in a probe whose answer is the types, unless they cannot round."""
    # The type of a bare NULL is known only when the query runs, but that of a list of it at once.
    values = [f"_{n + 1}" for n in range(len(site.probed))]
    if isinstance(site, Comparison) and site.form == "subquery":
        values[1] = f"(SELECT {MARKER} FROM _2 AS {MARKER})"
    types = [f"typeof([{value}])" for value in values]
    answer = f"concat_ws('{_SEPARATOR}', {', '.join(types)})"
    may_round = f"regexp_matches({answer}, '{_MAY_ROUND}')"
    # Two operands of one type cannot round, unless one is a literal that was rounded to that type.
    if len(types) == 2 and not any(isinstance(n, Constant) and n.digits for n in site.operands):
        may_round += f" AND {types[0]} <> {types[1]}"
    template = f"CASE WHEN {ask(answer, may_round)} THEN _0 END"
    if isinstance(site, Comparison) and site.is_in_asof and isinstance(copy, BinaryComparison):
        # An ASOF join's condition must remain a comparison, so the probe goes around one side.
        copy.left = expression(template, copy.left, *site.probed)
        return copy
    return expression(template, copy, *site.probed)


def find_types(binder: Binder, query: Query, sites: Sequence[Site]) -> None:
    """Fills in the `types` of those sites, all within `query`, that might round."""
    _link_group_keys(query, sites)
    numbers = {id(each.types): number for number, each in enumerate(sites)}
    questions = [Question(numbers[id(it.types)], it.node, partial(_with_probe, it)) for it in sites]
    for number, found in answers(binder, query, questions).items():
        sites[number].types += ([it[:-2] for it in each.split(_SEPARATOR)] for each in found)
