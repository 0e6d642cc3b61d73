"""Reads a column of any type. Only nested values need pyarrow."""

from typing import Any

from exactcmp._columns.kinds import kind_of
from exactcmp._columns.objects import of_objects
from exactcmp._native import Column, UntypedColumn


def read_column(column: Any, numbers_only: bool) -> Column | UntypedColumn:
    """With `numbers_only`, a column without numbers need not be read, and so cannot fail."""
    kind = kind_of(column)
    if kind.is_scalar(column) or getattr(column, "ndim", 1) != 1:
        raise TypeError(f"{kind.describe(column)} is not a column")
    # Numbers may be pandas objects, and lists may be anything, so just try.
    try:
        return kind.read(column)
    except TypeError:
        pass
    other = kind.read_other(column, numbers_only)
    return of_objects(list(column), numbers_only) if other is None else other
