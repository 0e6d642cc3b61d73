"""The exact comparison of two numbers, from which BETWEEN, IN and NULLIF are built too."""

from exactcmp._common.conditions import MIRRORED
from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.number_types import exact_type
from exactcmp.duckdb._rewrite.analysis.operands import Operand
from exactcmp.duckdb._rewrite.analysis.rounding import can_round, has_constant_last, overflows
from exactcmp.duckdb._rewrite.exact.building import (
    EQUALITIES,
    equality_keys,
    evaluated_once,
    exact_function,
    node_of,
)
from exactcmp.duckdb._rewrite.exact.constants import compare_with_constant
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression
from exactcmp.duckdb._rewrite.syntax.templates import expression


def _ordered_key(operand: Operand) -> Expression:
    """A struct of the number's nearest DOUBLE and the remainder, which sorts as the number does."""
    exact = exact_type(operand.type)
    if exact and (exact.scale or exact.largest > 2**64):
        raise Refusal(
            f"ASOF needs an ordered key, and {operand.type} has none against a float: cast one side"
        )
    rest = "_0::HUGEINT - _0::DOUBLE::HUGEINT" if exact else "0"
    key = f"struct_pack(nearest := _0::DOUBLE, rest := ({rest})::SMALLINT)"
    return evaluated_once(f"CASE WHEN _0 IS NOT NULL THEN {key} END", node_of(operand))


def compare_pair(
    comparison: Comparison, symbol: str, a: Operand, b: Operand, *, null_is_false: bool = False
) -> Expression:
    """The exact form of `a symbol b`, which is all or a part of `comparison`.

    With `null_is_false`, the result may be NULL where two numbers are merely unequal.
    """
    # Two decimals that overflow were compared as floats in the form that this is a part of.
    if not can_round(a, b) and not overflows(a, b):
        return expression(f"_0 {symbol} _1", node_of(a), node_of(b))
    if not has_constant_last(a, b):
        a, b, symbol = b, a, symbol if symbol in EQUALITIES else MIRRORED[symbol]
    if b.constant:
        return compare_with_constant(symbol, a, b.constant)
    if symbol.startswith("IS") or (symbol == "=" and null_is_false):
        return expression(f"_0 {symbol} _1", *equality_keys(a, b, null_is_false=symbol == "="))
    if comparison.is_in_asof and symbol != "<>":
        return expression(f"_0 {symbol} _1", _ordered_key(a), _ordered_key(b))
    test = evaluated_once(f"{exact_function(symbol, a, b)}(_0, _1)", node_of(a), node_of(b))
    # DuckDB filters by a comparison without a branch for each row, so `= true` is faster.
    return expression("_0 = true", test) if comparison.is_condition else test
