"""The exact forms of `x IN (a, b)`, and of a search in a list value."""

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS, is_number
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.exact.building import equality_keys, evaluated_once, joined, node_of
from exactcmp.duckdb._rewrite.exact.constants import bound_in_type
from exactcmp.duckdb._rewrite.exact.pairs import compare_pair
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, InList, expect, function_name
from exactcmp.duckdb._rewrite.syntax.templates import column, expression


def exact_in_list(comparison: Comparison, sought: Operand, items: list[Operand]) -> Expression:
    """The constants stay in one IN list, in the type of `sought`. Each other item gets an `=`."""
    is_negated = expect(comparison.node, InList).is_negated
    null_is_false = comparison.is_condition and not is_negated
    tests, values = [], []
    for item in items:
        if item.constant and not sought.is_literal and is_number(sought.type):
            # A constant that the type cannot hold equals no row, and is left out.
            if not isinstance(condition := bound_in_type("=", sought.type, item.constant), bool):
                values.append(condition[1])
        else:
            tests.append(compare_pair(comparison, "=", sought, item, null_is_false=null_is_false))
    in_values = f"IN ({', '.join(values)})"
    if values and sought.type in FLOATS:
        # Parquet's statistics may leave NaN out, and DuckDB does not carry them through a union.
        # The plain test lets it skip row groups, so that is added only if NaN is not listed.
        without_statistics = "union_extract(union_value(number := _0), 'number')"
        test = f"{without_statistics} {in_values}"
        if "nan" not in in_values:
            test += f" AND _0 {in_values}"
        tests.append(evaluated_once(test, node_of(sought)))
    elif values or not tests:
        test = f"_0 {in_values}" if values else "CASE WHEN _0 IS NOT NULL THEN false END"
        tests.append(expression(test, node_of(sought)))
    return expression("NOT _0" if is_negated else "_0", joined("OR", tests))


def exact_list_search(comparison: Comparison, sought: Operand, items: Operand) -> Expression:
    """The same search, for the key of `sought` among the keys of the list's items."""
    if comparison.types[0][1].startswith("MAP"):
        raise Refusal("it searches a map: search its map_keys")
    item = Operand(column("exactcmp_item"), items.type)
    key, item_key = equality_keys(sought, item, null_is_false=False)
    keys = "list_transform(_0, lambda exactcmp_item: _1)"
    call = f"{function_name(comparison.node)}({keys}, _2)"
    return expression(call, node_of(items), item_key, key)
