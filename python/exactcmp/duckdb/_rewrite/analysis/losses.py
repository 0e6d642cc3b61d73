"""Decides whether a conversion that DuckDB makes on its own can lose a value."""

import re

from exactcmp.duckdb._rewrite.analysis.conversions import Conversion
from exactcmp.duckdb._rewrite.analysis.number_types import (
    FLOATS,
    exact_type,
    fits_in_float,
    is_number,
    member_pairs,
    nearest_float,
    printed,
)
from exactcmp.duckdb._rewrite.analysis.operands import Operand, operands_of
from exactcmp.duckdb._rewrite.analysis.rounding import untyped_parameter
from exactcmp.duckdb._rewrite.syntax.nodes import Constant, Unpacking
from exactcmp.duckdb._tokens import members


def item_type(sql_type: str) -> str:
    """The type within any lists."""
    return re.sub(r"(\[\d*\])+$", "", sql_type)


def can_lose(operand: Operand, target: str) -> bool:
    """A list on either side counts as its items, as in `list_append(floats, id)`."""
    source, target = item_type(operand.type), item_type(target)
    if isinstance(node := operand.node, Constant) and node.is_untyped:
        exact = exact_type(target)
        if target in FLOATS or (exact and not fits_in_float(target, "DOUBLE")):
            raise untyped_parameter(node, target if target in FLOATS else "DOUBLE")
    if pairs := member_pairs(source, target):
        return any(can_lose(Operand(None, x), y) for x, y in pairs)
    if (exact := exact_type(source)) is None or not is_number(target):
        return False
    if (wanted := exact_type(target)) is not None:
        return wanted.scale < exact.scale
    if (constant := operand.constant) is None:
        return not fits_in_float(source, target)
    kept = printed(nearest_float(constant.value, target), target)
    return constant.digits is None and kept != constant.value


def losing_operands(conversion: Conversion, types: list[str]) -> list[Operand]:
    """`types` are those of the operands, and last that of the result."""
    operands = [
        Operand(node, each)
        for node, own in zip(conversion.operands, types, strict=False)
        for each in ([it for _, it in members(own)] if isinstance(node, Unpacking) else [own])
    ]
    # The types alone are asked first, which spares the evaluation of most constants.
    doubtful = [it for it in operands if can_lose(it, types[-1])]
    known = operands_of([it.node for it in doubtful], [it.type for it in doubtful])
    return [it for it in known if can_lose(it, types[-1])]
