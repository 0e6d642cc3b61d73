"""Picks the exact form for a comparison."""

from functools import partial

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.analysis.rounding import rounding_pair
from exactcmp.duckdb._rewrite.exact.building import (
    EQUALITIES,
    equality_key,
    is_volatile,
    joined,
    node_of,
    unordered_tuples,
)
from exactcmp.duckdb._rewrite.exact.lists import exact_in_list, exact_list_search
from exactcmp.duckdb._rewrite.exact.pairs import compare_pair
from exactcmp.duckdb._rewrite.exact.subqueries import exact_subquery
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import (
    BinaryComparison,
    Expression,
    InList,
    Node,
    function_name,
)
from exactcmp.duckdb._rewrite.syntax.serialization import fingerprint
from exactcmp.duckdb._rewrite.syntax.templates import column, expression
from exactcmp.duckdb._rewrite.syntax.traversal import in_place_of, transform
from exactcmp.duckdb._tokens import members


def _exact_tuples(comparison: Comparison, groups: list[list[Operand]]) -> Expression:
    """The same comparison of tuples, with keys in place of the members that can round."""
    node = comparison.node
    is_equality = isinstance(node, BinaryComparison) and node.symbol in EQUALITIES
    if not is_equality and not isinstance(node, InList):
        raise unordered_tuples()
    keys: dict[Node, Node] = {}
    for first, *others in filter(partial(rounding_pair, comparison), groups):
        own = [equality_key(first, other, null_is_false=False) for other in others]
        if len(set(map(fingerprint, own))) > 1:
            raise Refusal("its tuples mix floats with decimals: compare their members")
        keys[node_of(first)] = in_place_of(node_of(first), own[0])
        for other in others:
            key = equality_key(other, first, null_is_false=False)
            keys[node_of(other)] = in_place_of(node_of(other), key)
    transform(node, lambda each: keys.get(each, each))
    return node


def exact_form(comparison: Comparison, groups: list[list[Operand]]) -> Expression:
    """The expression that replaces the comparison. `groups` is from `operand_groups`."""
    for group in groups:
        if (pair := rounding_pair(comparison, group)) and members(pair[0].type):
            raise Refusal("it compares nested values: compare their members")
    if comparison.form == "map_search":
        raise Refusal("it searches a map: search its map_keys or map_values with list_position")
    if comparison.form == "subquery":
        return exact_subquery(comparison, groups)
    if function_name(comparison.operands[0]) == "row":
        return _exact_tuples(comparison, groups)
    node, (first, *others) = comparison.node, groups[0]
    if comparison.form == "list_search":
        return exact_list_search(comparison, first, others[0])
    if isinstance(node, BinaryComparison):
        null_is_false = comparison.is_condition
        return compare_pair(comparison, node.symbol, first, others[0], null_is_false=null_is_false)
    if not is_volatile(node_of(first)):
        return _repeating_form(comparison, first, others)
    body = _repeating_form(comparison, Operand(column("exactcmp_first"), first.type), others)
    return expression("list_transform([_0], lambda exactcmp_first: _1)[1]", node_of(first), body)


def _repeating_form(comparison: Comparison, first: Operand, others: list[Operand]) -> Expression:
    """IN, BETWEEN or NULLIF, whose exact forms have the first operand more than once."""
    if comparison.form == "in_list":
        return exact_in_list(comparison, first, others)
    if comparison.form == "between":
        ends = zip((">=", "<="), others, strict=True)
        return joined("AND", [compare_pair(comparison, symbol, first, end) for symbol, end in ends])
    same = compare_pair(comparison, "=", first, others[0], null_is_false=True)
    return expression("CASE WHEN _0 THEN NULL ELSE _1 END", same, node_of(first))
