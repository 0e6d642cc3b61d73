"""`cast` and `parse`: conversions to a numeric type that never round."""

from functools import partial
from typing import Any, Literal

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.containers import RowWise
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.types import read_type
from exactcmp._common.errors import attempting
from exactcmp._native import Column
from exactcmp._ops.rows import holds_columns, run_on_parts, run_unary
from exactcmp._ops.signatures import (
    gives_parsed,
    gives_values,
)


@gives_values
def cast(a: object, to: object, *, errors: Literal["raise", "null"] = "raise") -> Any:
    """The same values in another numeric type. Nothing is ever rounded.

    Args:
        to: A name such as "float32", "uint128", "decimal(38, 2)" or "bigint", or a type of NumPy,
            pandas, Polars or pyarrow.
        errors: What to do about a value that the type cannot hold.

    Raises:
        ValueError: Names the first row and value that would change.

    >>> cast([2**54, 2**54 + 1], "float64", errors="null")
    [1.8014398509481984e+16, None]
    """
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    if holds_columns(a):
        call = partial(cast, to=to, errors=errors)
        return run_on_parts(RowWise("cast", call, makes_nulls=errors == "null"), a)
    target = read_type(to)
    name = getattr(to, "__name__", to)
    kind_of(a).require_type(str(name))
    return run_unary(
        f"cast {{}} to {name}",
        a,
        lambda rows: _native.cast(rows, target, errors == "raise"),
        lambda: {"operation": "cast", "to": target.name, "errors": errors},
    )


@gives_parsed
def parse(strings: object, to: object = None, *, errors: Literal["raise", "null"] = "raise") -> Any:
    """The numbers that a column of text spells. No integer is rounded, and a blank is a null.

    Args:
        to: A type, as for `cast`. With a float type, a cell such as "0.1" or "1e-3" becomes the
            float that prints that way. The default is the first of these that holds every value:
            int64, uint64, a wider integer, a decimal. For a Polars expression, a frame, Dask and
            xarray it is int64.
        errors: What to do about a cell that is not a number, or that `to` cannot hold.

    Raises:
        ValueError: Names the first such row.

    >>> parse(["9007199254740993", None, " 7.0"])
    [9007199254740993, None, 7]
    """
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    if holds_columns(strings):
        # Every part must give the same type.
        call = partial(parse, to="int64" if to is None else to, errors=errors)
        return run_on_parts(RowWise("parse", call, makes_nulls=True), strings)
    kind = kind_of(strings)
    if kind.is_expression:
        # A query needs the type before it has seen a row.
        fixed = read_type("int64" if to is None else to)
        kind.require_type(fixed.name)
        return run_unary(
            "parse {}",
            strings,
            lambda rows: _native.cast(rows, fixed, False),
            lambda: {"operation": "parse", "to": fixed.name, "errors": errors},
        )
    if strings is None or isinstance(strings, str):
        return parse([strings], to, errors=errors)[0]
    target = None if to is None else read_type(to)
    kind.require_type(str(getattr(to, "__name__", to)))
    with attempting(f"parse {kind.describe(strings)}"):
        text = kind.read_text(strings) or read_column(strings, numbers_only=False)
        if not isinstance(text, Column):
            raise TypeError("some of its cells are not text; convert those with str")
        wide, raises = _native.type_named(kind.wide_integers), errors == "raise"
        numbers = _native.parse(text, target, wide, raises)
        pending = numbers.pending() if target is None else _native.cast(numbers, target, raises)
        return kind.write(pending, kind.like([strings]))
