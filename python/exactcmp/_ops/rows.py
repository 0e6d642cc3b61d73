"""Runs a row-wise operation on columns, scalars or expressions of any library."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from exactcmp import _native
from exactcmp._columns.base import Request
from exactcmp._columns.containers import Container, RowWise
from exactcmp._columns.kinds import kind_of
from exactcmp._common.errors import attempting
from exactcmp._native import Column, PendingColumn

Unit: TypeAlias = Literal["s", "ms", "us", "ns"]


def with_unit(request: Request, unit: str | None) -> Request:
    return request if unit is None else {**request, "unit": unit}


def holds_columns(*operands: object) -> bool:
    """Whether one is a frame, or an object of Dask or xarray."""
    return any(kind_of(operand).depth for operand in operands)


def run_on_parts(function: RowWise, *operands: Any) -> Any:
    """Has the outermost container among the operands apply the function to their parts."""
    kinds = list(map(kind_of, operands))
    outermost = max(kinds, key=lambda kind: kind.depth)
    assert isinstance(outermost, Container)
    scalars = {at: it for at, it in enumerate(operands) if kinds[at].is_scalar(it)}
    others = [it for at, it in enumerate(operands) if at not in scalars]
    with attempting(f"take a {outermost.describe(operands[kinds.index(outermost)])}"):
        values = [kinds[at].read(it) for at, it in scalars.items()]
    has_null = any(value.has_nulls for value in values)
    return outermost.mapped(function.with_scalars(scalars), others, has_null)


def run_unary(
    action: str, a: object, plan: Callable[[Column], PendingColumn], request: Callable[[], Request]
) -> Any:
    """Reads `a`, runs `plan` on it, and writes a result of the same kind.

    `action` is for error messages, and has a `{}` where the operand's type goes. If `a` is a Polars
    expression, `request()` describes the same operation to our Polars plugin.
    """
    kind = kind_of(a)
    with attempting(action.replace("{}", kind.describe(a), 1)):
        if kind.is_expression:
            # Run the plan on no rows, so that a type that Polars lacks fails now, not in mid-query.
            kind.write(plan(_native.nulls(0)), None)
            return kind.defer(request(), {"a": a})
        column, like = kind.read_alone(a)
        pending = plan(column)
        return pending.to_list()[0] if kind.is_scalar(a) else kind.write(pending, like)


def run_with_bounds(
    action: str,
    operands: list[Any],
    plan: Callable[[Column, Column, Column], PendingColumn],
    request: Request,
) -> Any:
    """Like `run_unary`, for a column and its two bounds. `action` has a `{}` for each."""
    kinds = list(map(kind_of, operands))
    pairs = list(zip(operands, kinds, strict=True))
    with attempting(action.format(*(kind.describe(operand) for operand, kind in pairs))):
        for kind in kinds:
            if kind.is_expression:
                plan(_native.nulls(0), _native.nulls(0), _native.nulls(0))
                return kind.defer(request, dict(zip(("a", "low", "high"), operands, strict=True)))
        first, kind = next((it for it in pairs if not it[1].is_scalar(it[0])), pairs[0])
        columns, like = kind.read_with(first, pairs)
        pending = plan(*columns)
        if request["operation"] == "clip":
            result = kind.write_in_type_of(pending, like, operands[0] if kind is kinds[0] else None)
            return result[0] if kind.is_scalar(first) else result
        return pending.to_list()[0] if kind.is_scalar(first) else kind.write(pending, like)
