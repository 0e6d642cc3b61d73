"""Conditions on a column, restated in the column's own type."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.registry import ask
from exactcmp._columns.types import read_compared_type, read_type
from exactcmp._common.conditions import OPERATORS, NanRule
from exactcmp._common.errors import attempting
from exactcmp._common.names import require_column
from exactcmp._ops.rows import Unit
from exactcmp._ops.signatures import gives_filter

Operator: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]


def bound(
    op: Operator, value: object, dtype: object, *, nan: NanRule = "ieee"
) -> tuple[Operator, int | float | Decimal] | bool:
    """Restates `column op value` with a value of the column's own type, `dtype`.

    Gives `(operator, value)`, to be evaluated under the same NaN rule, or a `bool` that is the
    answer for every row that is not null.

    >>> bound(">", 1.5, "int64"), bound("==", 1.5, "int64"), bound("<", 1e100, "int64")
    (('>', 1), False, True)
    """
    return _bound(op, value, dtype, read_type, nan, None)


def _bound(
    op: Operator,
    value: object,
    dtype: object,
    read: Callable[[object], _native.Type],
    nan: NanRule,
    unit: Unit | None,
) -> tuple[Operator, int | float | Decimal] | bool:
    kind = kind_of(value)
    with attempting(f"bound {dtype} by {kind.describe(value)}"):
        if not isinstance(op, str) or op not in OPERATORS:
            raise ValueError(f"unknown operator {op!r}: expected one of {', '.join(OPERATORS)}")
        if not kind.is_scalar(value):
            raise TypeError("the value must be a scalar")
        return _native.bound(op, kind.read(value), read(dtype), nan, unit)


@gives_filter
def predicate(
    schema: Any,
    column: str,
    op: Operator,
    value: object,
    *,
    nan: NanRule = "ieee",
    unit: Unit | None = None,
) -> Any:
    """`column op value` as a native filter that is exact, and still skips Parquet row groups.

    A Polars schema gives a Polars expression, and a pyarrow schema one for `pyarrow.dataset`. A
    null row gives a null. `unit` is what a number counts where it meets a time.

    >>> import polars as pl
    >>> frame = pl.DataFrame({"id": [2**53, 2**53 + 1]})
    >>> frame.filter(predicate(frame.schema, "id", ">", 2.0**53))["id"].to_list()
    [9007199254740993]
    """
    sample = schema
    if isinstance(schema, Mapping):
        # A dict belongs to the library of the types in it.
        require_column(column, list(schema), "the schema")
        sample = schema[column]
    filters = ask(type(sample), lambda library: library.filters_for(schema))
    if filters is None:
        raise TypeError(f"expected a Polars or pyarrow schema, not {type(schema).__name__}")
    dtypes, make_filter = filters
    require_column(column, [name for name, _ in dtypes], "the schema")
    dtype = dict(dtypes)[column]
    with attempting(f"filter on {column!r}"):
        condition = _bound(op, value, dtype, read_compared_type, nan, unit)
        return make_filter(column, dtype, condition, nan)
