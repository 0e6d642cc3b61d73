"""Runs an operation that takes one column, of any library, and gives a result for each row."""

from collections.abc import Callable
from typing import Any

from exactcmp import _native
from exactcmp._columns.base import Request
from exactcmp._columns.kinds import kind_of
from exactcmp._common.errors import attempting
from exactcmp._native import Column, PendingColumn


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
