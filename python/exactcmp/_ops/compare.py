"""The row-by-row comparisons."""

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, Literal, TypeAlias

from exactcmp import _native
from exactcmp._columns.base import Comparison, Request
from exactcmp._columns.containers import RowWise
from exactcmp._columns.kinds import kind_of, kind_of_class, read_tolerance
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import with_action
from exactcmp._ops.rows import Unit, holds_columns, run_on_parts, run_with_bounds, with_unit
from exactcmp._ops.signatures import (
    gives_branches,
    gives_mask,
    gives_mask_without_nulls,
    gives_membership,
    gives_order,
)

Strategy: TypeAlias = Literal["auto", "cascade"]


def _find_comparison(cls: type) -> Comparison:
    return kind_of_class(cls).fast_path(_general_comparison)


# The comparison function for each class of first operand. It is cached because, on a short column,
# the Python calls that find it would take longer than the comparison.
_comparison_for: Callable[[Any], Comparison] = lru_cache(maxsize=256)(_find_comparison)


def _in(unit: str) -> Comparison:
    """The comparison function if a unit is given. No fast path takes one."""
    return partial(_general_comparison, unit=unit)


def _comparison(operation: str, nan: str, strategy: str, unit: str | None, a: Any, b: Any) -> Any:
    chosen = _comparison_for(type(a)) if unit is None else _in(unit)
    return chosen(operation, a, b, nan, strategy)


def _general_comparison(
    operation: str, a: Any, b: Any, nan: str, strategy: str, unit: str | None = None
) -> Any:
    if holds_columns(a, b):
        call = partial(_comparison, operation, nan, strategy, unit)
        return run_on_parts(RowWise(operation, call, makes_nulls=operation == "compare"), a, b)
    return _run_binary(
        a,
        b,
        lambda left, right: _native.compare(operation, left, right, nan, strategy, unit),
        with_unit({"operation": operation, "nan": nan, "strategy": strategy}, unit),
    )


def _run_binary(
    a: Any,
    b: Any,
    plan: Callable[[_native.Column, _native.Column], _native.PendingColumn],
    request: Request,
) -> Any:
    """Reads both operands, runs `plan` on them, and writes a result of the first column's kind.

    If an operand is a Polars expression, the result is an expression too. `request` describes the
    same operation to our Polars plugin.
    """
    a_kind, b_kind = kind_of(a), kind_of(b)
    try:
        if a_kind.is_expression or b_kind.is_expression:
            kind = a_kind if a_kind.is_expression else b_kind
            # Run the plan on no rows, so that a bad option fails now and not in the middle of a
            # query.
            plan(_native.nulls(0), _native.nulls(0))
            return kind.defer(request, {"left": a, "right": b})
        a_is_scalar = a_kind.is_scalar(a)
        if a_is_scalar and not b_kind.is_scalar(b):
            kind = b_kind
            right, left, like = kind.read_pair(b, a, a_kind)
        else:
            kind = a_kind
            left, right, like = kind.read_pair(a, b, b_kind)
        pending = plan(left, right)
    except (TypeError, ValueError) as error:
        raise with_action(
            error, f"compare {a_kind.describe(a)} with {b_kind.describe(b)}"
        ) from None
    if a_is_scalar and b_kind.is_scalar(b):
        return pending.to_list()[0]
    return kind.write(pending, like)


@gives_mask
def eq(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Whether `a == b` in each row, exactly. A null on either side gives a null.

    Args:
        a, b: Columns of equal length, frames or scalars, of numbers or times. The result is of the
            first column's kind, and two scalars give a `bool` or `None`.
        nan: With "ieee", NaN is unordered, as in Python. With "greatest", it equals NaN and is
            above every number, as in Polars.
        strategy: Which kernels run. The answers are the same.
        unit: What a number counts where it meets a time: from 1970 in UTC, or for a duration from
            zero.

    Raises:
        TypeError: A side holds neither numbers nor times, or a time meets a number with no `unit`.
        ValueError: The lengths, shapes or pandas indexes differ.

    >>> eq([2**53, 2**53 + 1, None], float(2**53))
    [True, False, None]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))("==", a, b, nan, strategy)


@gives_mask
def ne(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Whether `a != b` in each row, exactly. Takes the arguments of `eq`.

    >>> ne([2**53, 2**53 + 1], float(2**53))
    [False, True]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))("!=", a, b, nan, strategy)


@gives_mask
def lt(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Whether `a < b` in each row, exactly. Takes the arguments of `eq`.

    >>> lt([2**53, 2**53 + 1], float(2**53))
    [False, False]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))("<", a, b, nan, strategy)


@gives_mask
def le(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Whether `a <= b` in each row, exactly. Takes the arguments of `eq`.

    >>> le([2**53, 2**53 + 1], float(2**53))
    [True, False]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))("<=", a, b, nan, strategy)


@gives_mask
def gt(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Whether `a > b` in each row, exactly. Takes the arguments of `eq`.

    >>> gt([2**53, 2**53 + 1], float(2**53))
    [False, True]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))(">", a, b, nan, strategy)


@gives_mask
def ge(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Whether `a >= b` in each row, exactly. Takes the arguments of `eq`.

    >>> ge([2**53, 2**53 + 1], float(2**53))
    [True, True]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))(">=", a, b, nan, strategy)


@gives_mask_without_nulls
def distinct(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Like `ne`, but never null: a null differs from a value, and not from a null.

    >>> distinct([1, None, None], [1.0, 1.0, None])
    [False, True, False]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))(
        "IS DISTINCT FROM", a, b, nan, strategy
    )


@gives_mask_without_nulls
def not_distinct(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """Like `eq`, but never null: a null equals a null, and nothing else.

    >>> not_distinct([1, None, None], [1.0, 1.0, None])
    [True, False, True]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))(
        "IS NOT DISTINCT FROM", a, b, nan, strategy
    )


@gives_order
def compare(
    a: object,
    b: object,
    *,
    nan: NanRule = "ieee",
    strategy: Strategy = "auto",
    unit: Unit | None = None,
) -> Any:
    """-1, 0 or 1 as `a` is below, equal to or above `b`. Null if a row is null or unordered.

    >>> compare([0.5, 1.0, 1.5, float("nan")], 1)
    [-1, 0, 1, None]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))("compare", a, b, nan, strategy)


@gives_branches
def classify(a: object, b: object, *, unit: Unit | None = None) -> Any:
    """The name of the branch of CPython's float comparison that decides each row.

    Null if a side is null, if both are floats and if neither is.

    >>> classify([-1.0, 1.0, 1e18], 10**18)
    ['sign', 'exponent', 'equal_exponent']
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))(
        "classify", a, b, "ieee", "auto"
    )


@gives_mask
def eq_rounded(a: object, b: object, *, nan: NanRule = "ieee", unit: Unit | None = None) -> Any:
    """Whether the sides are equal, or the float is the nearest of its type to the other side.

    >>> eq_rounded([2**60 + 1, 2**60 + 200], float(2**60))
    [True, False]
    """
    return (_comparison_for(type(a)) if unit is None else _in(unit))(
        "eq_rounded", a, b, nan, "auto"
    )


@gives_mask
def isclose(
    a: object,
    b: object,
    *,
    rel_tol: float | Decimal = 1e-9,
    abs_tol: float | Decimal = 0,
    unit: Unit | None = None,
) -> Any:
    """Whether `abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)`, with nothing rounded.

    That is `math.isclose`'s rule. An infinity is close only to itself, and NaN to nothing. Times
    count `unit`, and so does `abs_tol`.

    >>> isclose([2**60 + 1, 2**60 + 2], 2.0**60, rel_tol=0, abs_tol=1)
    [True, False]
    """
    if holds_columns(a, b):
        call = partial(isclose, rel_tol=rel_tol, abs_tol=abs_tol, unit=unit)
        return run_on_parts(RowWise("isclose", call), a, b)
    limits = {"rel_tol": rel_tol, "abs_tol": abs_tol}
    scalars = {name: read_tolerance(name, limit) for name, limit in limits.items()}
    texts = {name: _native.scalar_text(scalar) for name, scalar in scalars.items()}
    return _run_binary(
        a,
        b,
        lambda left, right: _native.isclose(
            left, right, scalars["rel_tol"], scalars["abs_tol"], unit
        ),
        with_unit({"operation": "isclose", **texts}, unit),
    )


@gives_membership
def between(
    a: object,
    low: object,
    high: object,
    *,
    closed: Literal["both", "left", "right", "none", "neither"] = "both",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
) -> Any:
    """Whether `low <= a <= high` in each row, exactly, in one pass over the column.

    A null gives a null, unless the other bound already rules the row out, as in SQL.

    Args:
        a, low, high: Columns or scalars, as for `eq`.
        closed: Which bounds are in the range. "neither" is pandas' word for "none".

    >>> between([2**53, 2**53 + 1, None], 0.5, float(2**53))
    [True, False, None]
    """
    if holds_columns(a, low, high):
        call = partial(between, closed=closed, nan=nan, unit=unit)
        return run_on_parts(RowWise("between", call), a, low, high)
    return run_with_bounds(
        "compare {} with {} and {}",
        [a, low, high],
        lambda rows, lows, highs: _native.between(rows, lows, highs, closed, nan, unit),
        with_unit({"operation": "between", "closed": closed, "nan": nan}, unit),
    )
