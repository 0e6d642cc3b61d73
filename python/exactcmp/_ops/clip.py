"""`clip`: keeps values within bounds, and in their own type."""

from functools import partial
from typing import Any

from exactcmp import _native
from exactcmp._columns.base import Request
from exactcmp._columns.containers import RowWise
from exactcmp._columns.kinds import kind_of
from exactcmp._ops.rows import Unit, holds_columns, run_on_parts, run_with_bounds, with_unit
from exactcmp._ops.signatures import gives_values


@gives_values
def clip(a: object, low: object = None, high: object = None, *, unit: Unit | None = None) -> Any:
    """`a` with each value below `low` raised, and each above `high` lowered, in its own type.

    A value inside the bounds never changes. A bound that the type cannot hold moves inward.

    Args:
        low, high: Numbers or times, as scalars or columns. A null or NaN is no bound.
        unit: What a number counts where it meets a time.

    Raises:
        ValueError: The type has no value between the two bounds.

    >>> clip([0, 2**60 + 1, 2**62], 0.5, 2.0**61)
    [1, 1152921504606846977, 2305843009213693952]
    """
    if holds_columns(a, low, high):
        return run_on_parts(RowWise("clip", partial(clip, unit=unit)), a, low, high)
    request: Request = {"operation": "clip"}
    if not all(kind_of(bound).is_scalar(bound) for bound in (low, high)):
        if kind_of(a).is_scalar(a) and any(kind_of(it).is_expression for it in (low, high)):
            raise TypeError("cannot clip a scalar by an expression; give it a type with pl.lit")
        # Whether it fails then depends on the rows.
        request["errors"] = "raise"
    return run_with_bounds(
        "clip {} to {} and {}",
        [a, low, high],
        lambda rows, lows, highs: _native.clip(rows, lows, highs, unit),
        with_unit(request, unit),
    )
