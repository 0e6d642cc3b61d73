"""Reads the key columns of a join, numeric or not, in a form that the core can match."""

from collections.abc import Sequence
from typing import Any

from exactcmp import _native
from exactcmp._columns.kinds import kind_of, read_objects
from exactcmp._columns.registry import role_of
from exactcmp._columns.times import time_class
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import attempting
from exactcmp._native import Column


def read_numbers(left: object, right: object) -> tuple[Column, Column] | None:
    """Reads two key columns if both hold numbers or times, and gives `None` if neither does.

    A column of only nulls goes with either. Numbers against anything else raise `TypeError`.
    """
    columns, refusal = [], None
    for column in (left, right):
        kind = kind_of(column)
        if kind.is_scalar(column):
            raise TypeError(f"a key is a column, not {kind.describe(column)}")
        try:
            columns.append(kind.read(column))
        except TypeError as error:
            refusal = error
    if refusal is None:
        return columns[0], columns[1]
    if all(column.is_untyped for column in columns):
        return None
    raise refusal


def _read_arrow(column: object) -> Column:
    """Reads an Arrow key of any type.

    The numeric reader is tried first, since only it accepts the way Polars exports its Null type.
    """
    try:
        return kind_of(column).read(column)
    except TypeError:
        return _native.from_arrow_any(column)


def read_others(left: object, right: object) -> tuple[Column, Column]:
    """Two columns that are not numeric, in a form that the core can match."""
    kinds = kind_of(left), kind_of(right)
    if all(kind.is_arrow for kind in kinds):
        return _read_arrow(left), _read_arrow(right)
    codes: dict[object, int] = {}
    is_one_library = kinds[0].library == kinds[1].library

    def encode(cells: Any) -> Column:
        """Numbers each distinct value, with one numbering for both sides."""
        # Each library has its own objects for times, and some drop the nanoseconds.
        if not is_one_library and any(map(time_class, cells)):
            raise TypeError("times of day match only within one library; convert one side")
        # NaN and NaT stand for a missing value among strings and dates.
        return read_objects(
            None
            if cell is None or role_of(cell) == "null" or cell != cell
            else codes.setdefault(cell, len(codes))
            for cell in cells
        )

    return encode(kinds[0].cells(left)), encode(kinds[1].cells(right))


def read_keys(
    left: Sequence[object], right: Sequence[object], nan: NanRule, unit: str | None
) -> _native.JoinKeys:
    if len(left) != len(right):
        raise ValueError(
            f"cannot join {len(left)} key columns with {len(right)}; pass as many on each side"
        )
    pairs = []
    for a, b in zip(left, right, strict=True):
        with attempting(f"join {kind_of(a).describe(a)} with {kind_of(b).describe(b)}"):
            pairs.append(read_numbers(a, b) or read_others(a, b))
    with attempting("join the keys"):
        return _native.JoinKeys([a for a, _ in pairs], [b for _, b in pairs], nan, unit)
