"""Reads a column of any type, numeric or not. Only lists and dicts in cells need pyarrow."""

from typing import Any

from exactcmp._columns.kinds import kind_of
from exactcmp._columns.objects import of_objects
from exactcmp._native import Column, UntypedColumn


def read_column(column: Any, numbers_only: bool) -> Column | UntypedColumn:
    """The column as the native module holds it.

    An audit passes `numbers_only`. A column that holds no numbers may then be skipped, so that a
    type which cannot be read is no error.
    """
    kind = kind_of(column)
    if kind.is_scalar(column) or getattr(column, "ndim", 1) != 1:
        raise TypeError(f"{kind.describe(column)} is not a column")
    # The dtype does not tell whether a list or an object column holds numbers, so try that first.
    try:
        return kind.read(column)
    except TypeError:
        pass
    other = kind.read_other(column, numbers_only)
    return of_objects(list(column), numbers_only) if other is None else other
