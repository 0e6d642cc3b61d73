"""Learns the types of each comparison's operands, by binding the query with a probe around each."""

from functools import partial

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison, find_comparisons
from exactcmp.duckdb._rewrite.database.binder import Binder, Guarded, guarded, probe
from exactcmp.duckdb._rewrite.syntax.nodes import BinaryComparison, Constant, Node, Query, Select
from exactcmp.duckdb._rewrite.syntax.serialization import MARKER, fingerprint
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import copy_with, find_all, walk

#: Separates the comparison's number and its types in a probe's answer.
_SEPARATOR = "\x1f"
#: A comparison can round only if one of its types matches this. NULL may be a parameter.
_MAY_ROUND = "FLOAT|DOUBLE|DECIMAL|BIGNUM|NULL|UHUGEINT"


def _link_group_keys(query: Query, comparisons: list[Comparison]) -> None:
    """Makes a comparison that repeats a GROUP BY key share its list of types with that key.

    DuckDB accepts `SELECT a = b ... GROUP BY a = b` only while the two expressions are the same. So
    both must get the same probe, and later the same exact form.
    """
    by_node: dict[Node, Comparison] = {each.node: each for each in comparisons}

    def within(*roots: Node | None) -> list[Comparison]:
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


def _answered_list(number: int) -> str:
    """The start of the string in which a probe lists the answers that it has already given."""
    return f"{MARKER}seen{number};"


def _with_probe(comparison: Comparison, number: int, copy: Node) -> Node:
    """Wraps a copy of the comparison in a probe whose answer is `number` and the operands' types.

    The probe is silent if the types cannot round, or if it has given that answer before.
    """
    operands = comparison.operands
    types = [f"typeof(_{n + 1})" for n in range(len(operands))]
    if comparison.form == "subquery":
        types[1] = f"typeof((SELECT {MARKER} FROM _2 AS {MARKER}))"
    answer = f"concat_ws('{_SEPARATOR}', '{number}', {', '.join(types)})"
    is_new = f"NOT contains('{_answered_list(number)}', ';' || hex({answer}) || ';')"
    may_round = f"regexp_matches({answer}, '{_MAY_ROUND}')"
    # Two operands of one type cannot round, unless one is a literal that was rounded to that type.
    if len(types) == 2 and not any(isinstance(n, Constant) and n.digits for n in walk(*operands)):
        may_round += f" AND {types[0]} <> {types[1]}"
    template = f"CASE WHEN {probe(answer, f'{is_new} AND {may_round}')} THEN _0 END"
    if comparison.is_in_asof and isinstance(copy, BinaryComparison):
        # An ASOF join's condition must remain a comparison, so the probe goes around one side.
        copy.left = expression(template, copy.left, *operands)
        return copy
    return expression(template, copy, *operands)


def typed_comparisons(binder: Binder, query: Query, part: Query) -> list[Comparison]:
    """The comparisons in `part` of `query`, with the types of those that might round.

    The query is bound once for each answer, and once more to learn that there are no others.
    """
    comparisons = find_comparisons(part)
    if not comparisons:
        return []
    _link_group_keys(query, comparisons)
    numbers = {id(each.types): number for number, each in enumerate(comparisons)}
    probed = copy_with(
        query,
        {each.node: partial(_with_probe, each, numbers[id(each.types)]) for each in comparisons},
    )
    sql = guarded(probed)
    while (answer := binder.first_answer(sql)) is not None:
        number, *types = answer.split(_SEPARATOR)
        comparisons[int(number)].types.append(types)
        answered = _answered_list(int(number))
        sql = Guarded(sql.replace(answered, f"{answered}{answer.encode().hex().upper()};"))
    return comparisons
