"""Compares a column with a constant through a bound in the column's own type.

`id > 1.5` becomes `id >= 2`, by which DuckDB can still skip row groups.
"""

from decimal import Decimal

from exactcmp._common.conditions import WORDS, Condition, within_precision
from exactcmp._ops.bounds import bound
from exactcmp.duckdb._rewrite.analysis.number_types import FLOATS, exact_type
from exactcmp.duckdb._rewrite.analysis.operands import KnownValue, Operand
from exactcmp.duckdb._rewrite.exact.building import OPERATORS, evaluated_once, node_of
from exactcmp.duckdb._rewrite.syntax.nodes import Expression
from exactcmp.duckdb._rewrite.syntax.templates import expression


def bound_in_type(symbol: str, column_type: str, constant: KnownValue) -> tuple[str, str] | bool:
    """An operator, in Python's spelling, and the SQL of a value of the column's type.

    It is a bool instead if every row that is not NULL has the same answer.
    """
    exact = exact_type(column_type)
    dtype = exact.dtype if exact else "float32" if column_type == "FLOAT" else "float64"
    number = constant.against(column_type)
    condition: Condition = bound(OPERATORS[symbol], number, dtype, nan="greatest")
    if exact and exact.precision:
        condition = within_precision(condition, exact.precision, exact.scale)
    if isinstance(condition, bool):
        return condition
    operator, value = condition
    digits = f"{Decimal(value):f}" if exact else repr(value)
    return operator, f"CAST('{digits}' AS {column_type})"


def compare_with_constant(symbol: str, column: Operand, constant: KnownValue) -> Expression:
    if symbol.startswith("IS"):
        same = expression("coalesce(_0, false)", compare_with_constant("=", column, constant))
        return same if "NOT" in symbol else expression("NOT _0", same)
    condition, node = bound_in_type(symbol, column.type, constant), node_of(column)
    if isinstance(condition, bool):
        return expression(f"CASE WHEN _0 IS NOT NULL THEN {condition} END", node)
    operator, value = condition
    if column.type not in FLOATS:
        return expression(f"_0 {operator} {value}", node)
    # Parquet's statistics may leave NaN out. The plain comparison lets DuckDB skip row groups by
    # them, so it is added only where no NaN can match.
    exact = f"exact_{WORDS[operator]}(_0, {value})"
    may_skip = operator in ("==", "<", "<=") and "nan" not in value
    return evaluated_once(f"_0 {operator} {value} AND {exact}" if may_skip else exact, node)
