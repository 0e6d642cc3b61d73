"""The exact forms of IN, ANY and ALL with a subquery."""

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.analysis.rounding import rounding_pair
from exactcmp.duckdb._rewrite.exact.building import (
    equality_keys,
    evaluated_once,
    exact_function,
    node_of,
    unordered_tuples,
    with_literal_rule,
)
from exactcmp.duckdb._rewrite.syntax.nodes import AnySubquery, Expression, expect
from exactcmp.duckdb._rewrite.syntax.templates import column, expression, select
from exactcmp.duckdb._rewrite.syntax.traversal import shallow_copy


def exact_subquery(comparison: Comparison, groups: list[list[Operand]]) -> Expression:
    """`groups` has a pair of operands for each of the subquery's columns."""
    node = expect(comparison.node, AnySubquery)
    names = [f"exactcmp_{n}" for n in range(len(groups))]
    source = f"FROM _0 AS exactcmp_rows({', '.join(names)})"
    null_is_false = comparison.is_condition and len(groups) == 1
    outer, inner = [], []
    for name, (a, item) in zip(names, groups, strict=True):
        b = Operand(column(name), item.type)
        x, y = node_of(with_literal_rule(a, b)), node_of(b)
        if node.symbol == "=" and rounding_pair(comparison, [a, item]):
            x, y = equality_keys(a, b, null_is_false=null_is_false)
        outer.append(x)
        inner.append(y)
    if node.symbol == "=":
        keys = select(f"SELECT 1 {source}", node.query)
        keys.items = inner
        exact = shallow_copy(node)
        exact.left = expression(f"({', '.join(f'_{n}' for n in range(len(outer)))})", *outer)
        exact.query = keys
        return exact
    if len(groups) > 1:
        raise unordered_tuples()
    # Some row satisfies the comparison exactly when the least or the greatest row does. If none
    # does, the answer is false, or NULL if a row is NULL.
    summary = "low := min(_1), high := max(_1), size := count(*), known := count(_1)"
    ends = {"<": ["high"], ">": ["low"]}.get(node.symbol.rstrip("="), ["low", "high"])
    function = exact_function(node.symbol, with_literal_rule(*groups[0]), groups[0][1])
    some = " OR ".join(f"{function}(_0, _1['{end}'])" for end in ends)
    otherwise = "CASE WHEN _1['known'] = _1['size'] THEN false END"
    extremes = expression(f"(SELECT struct_pack({summary}) {source})", node.query, inner[0])
    return evaluated_once(f"_1['size'] > 0 AND ({some} OR {otherwise})", outer[0], extremes)
