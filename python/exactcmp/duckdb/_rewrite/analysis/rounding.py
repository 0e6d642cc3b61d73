"""Decides whether DuckDB's conversion to a common type can change the answer of a comparison."""

import math
from fractions import Fraction

from exactcmp.duckdb._rewrite.analysis.comparisons import Comparison
from exactcmp.duckdb._rewrite.analysis.number_types import (
    FLOATS,
    common_float,
    exact_type,
    fits_in_float,
    has_fraction,
    is_number,
    member_pairs,
    nearest_float,
    printed,
)
from exactcmp.duckdb._rewrite.analysis.operands import KnownValue, Operand
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Constant, function_name


def _is_harmless(constant: KnownValue, column_type: str, common: str) -> bool:
    """Whether each value of `column_type` compares correctly with the constant in type `common`.

    Rounding keeps order, so only the column's values next to the constant need to be tried.
    """
    intended, converted = constant.against(column_type), constant.floats[common]
    exact = exact_type(column_type)
    if converted is None or column_type == "BIGNUM" or constant.type == "BIGNUM":
        return False
    if exact is None:
        return converted == intended or math.isnan(converted)
    if not math.isfinite(converted) or abs(converted) > 2 * exact.largest:
        return True
    is_kept = intended == (printed(converted, common) if exact.scale else converted)
    if is_kept and fits_in_float(column_type, common):
        return True
    # The constant, in units of the column's last decimal place.
    units = Fraction(intended) * 10**exact.scale
    # DuckDB divides a decimal's units by a power of ten. That is one correct rounding only if the
    # float type holds both exactly.
    bits, exact_powers_of_ten, _ = FLOATS[common]
    if exact.scale > exact_powers_of_ten or abs(units) >= 2**bits - 1:
        return False
    for neighbour in range(math.floor(units) - 1, math.ceil(units) + 2):
        rounded = nearest_float(Fraction(neighbour, 10**exact.scale), common)
        if (rounded < converted, rounded > converted) != (neighbour < units, neighbour > units):
            return False
    return True


def has_constant_last(a: Operand, b: Operand) -> bool:
    """False if `a` is the operand to treat as the constant, so that the two should be swapped."""
    return (b.constant is not None, b.is_literal) >= (a.constant is not None, a.is_literal)


def untyped_parameter(parameter: Constant, example: str = "DOUBLE") -> Refusal:
    name = f"${parameter.parameter}"
    reason = (
        f"the type of {name} is unknown: cast it to the type of its value, "
        f"as in {name}::{example} for a float or {name}::BIGINT for an integer"
    )
    return Refusal(reason, parameter.position)


def can_round(
    a: Operand, b: Operand, common: str | None = None, *, like_union: bool = False
) -> bool:
    """Whether comparing these two can give a wrong answer.

    Args:
        common: The float type that both are converted to, if other operands have a say in it.
        like_union: Whether DuckDB picks the common type as it does for a UNION. It then drops
            decimal places where two decimals need over 38 digits together.
    """
    for one, other in ((a, b), (b, a)):
        may_be_number = is_number(other.type) or "NULL" in other.type
        if isinstance(one.node, Constant) and one.node.is_untyped and may_be_number:
            raise untyped_parameter(one.node, "FLOAT" if other.type == "FLOAT" else "DOUBLE")
    if pairs := member_pairs(a.type, b.type):
        return any(can_round(Operand(None, x), Operand(None, y), like_union=True) for x, y in pairs)
    if not is_number(a.type) or not is_number(b.type):
        return False
    common = common or common_float([a.type, b.type])
    if common is None:
        return like_union and "DECIMAL" in a.type and "DECIMAL" in b.type and overflows(a, b)
    a, b = (a, b) if has_constant_last(a, b) else (b, a)
    if b.constant is not None:
        return not _is_harmless(b.constant, a.type, common)
    # A FLOAT that is widened to a DOUBLE prints as another number.
    if needs_printed_digits(a, b) and common not in (a.type, b.type):
        return True
    return not (fits_in_float(a.type, common) and fits_in_float(b.type, common))


def overflows(a: Operand, b: Operand) -> bool:
    """Whether they are exact types, one with places, that need over 38 digits together."""
    x, y = exact_type(a.type), exact_type(b.type)
    scale = max(x.scale, y.scale) if x and y else 0
    return bool(x and y and scale and max(x.largest, y.largest) * 10**scale > 10**38)


def needs_printed_digits(a: Operand, b: Operand) -> bool:
    """Whether one is a float, and the other a type for which it matters what that prints as."""
    return any(x.type in FLOATS and has_fraction(y.type) for x, y in ((a, b), (b, a)))


def rounding_pair(comparison: Comparison, group: list[Operand]) -> tuple[Operand, Operand] | None:
    """The first two operands of the group whose comparison can be wrong, if there are any."""
    common = common_float([operand.type for operand in group])
    is_tuple = function_name(comparison.operands[0]) == "row"
    like_union = is_tuple or comparison.form in ("subquery", "list_search", "map_search")
    first, *others = group
    rounding = (other for other in others if can_round(first, other, common, like_union=like_union))
    return next(((first, other) for other in rounding), None)
