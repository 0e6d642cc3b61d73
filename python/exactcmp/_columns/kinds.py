"""Finds the `Kind` of an operand, and has the kinds that belong to no library.

Those are Python's scalars and sequences, and any object with the Arrow capsule methods.
"""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from exactcmp import _native
from exactcmp._columns.base import Kind
from exactcmp._columns.registry import ask, role_of
from exactcmp._columns.times import class_of_column, nanoseconds, of_nanoseconds, time_class
from exactcmp._native import Column, PendingColumn


def kind_of(value: object) -> Kind:
    """The value's `Kind`. An unknown object counts as a scalar, and is refused when it is read."""
    cls: type = type(value)
    return kind_of_class(cls)


@lru_cache(maxsize=256)
def kind_of_class(cls: type[Any]) -> Kind:
    kind = ask(cls, lambda library: library.kind_of(cls))
    if kind is not None:
        return kind
    if hasattr(cls, "__arrow_c_array__") or hasattr(cls, "__arrow_c_stream__"):
        return CAPSULE
    if issubclass(cls, Sequence) and not issubclass(cls, str | bytes | bytearray):
        return SEQUENCE
    return SCALAR


def read_objects(cells: Iterable[object]) -> Column:
    """Reads Python numbers as a column in which each stays an int, a float or a Decimal."""
    return _native.from_objects(cells, _plain_cell)


def read_cells(cells: Collection[object]) -> Column:
    """Reads Python objects that are numbers, or else times of one class."""
    try:
        return read_objects(cells)
    except TypeError:
        if (times := _read_times(cells)) is None:
            raise
        return times


def _read_times(cells: Iterable[Any]) -> Column | None:
    """`None` unless each cell is missing, or a date, datetime or duration like the others."""
    classes: set[str | None] = set()
    counts: list[int | None] = []
    for cell in cells:
        kind = kind_of(cell)
        is_nan = isinstance(cell, float) and cell != cell
        if cell is None or is_nan or role_of(cell) in ("null", "no time"):
            counts.append(None)
        elif time_class(cell) in ("date", "datetime", "zoned datetime", "timedelta"):
            classes.add(time_class(cell))
            counts.append(nanoseconds(cell))
        elif kind is not SCALAR and kind.is_scalar(cell) and (own := kind.read(cell)).is_time:
            (count,) = own.nanoseconds().pending().to_list()
            classes |= set() if count is None else {class_of_column(own)}
            counts.append(None if count is None else int(count))
        else:
            return None
    if len(classes) > 1:
        return None
    return of_nanoseconds(counts, str(*classes)) if classes else _native.nulls(len(counts))


def read_tolerance(name: str, limit: object) -> Column:
    kind = kind_of(limit)
    if limit is None or isinstance(limit, str | bool) or not kind.is_scalar(limit):
        raise TypeError(f"{name} must be a number, not {kind.describe(limit)}")
    if (column := kind.read(limit)).is_time:
        raise TypeError(f"{name} must be a number that counts `unit`, not {kind.describe(limit)}")
    return column


def _plain_cell(cell: Any) -> object:
    """Converts a cell that the core does not know, such as a NumPy scalar or a subclass of `int`.

    Gives an `int`, a `float`, a `Decimal`, `None` or a column of one row.
    """
    if isinstance(cell, bool):
        raise TypeError("a bool is not a number; convert it to int first")
    if isinstance(cell, int):
        return int.__index__(cell)
    if isinstance(cell, float):
        return float.__float__(cell)
    if isinstance(cell, Decimal):
        return Decimal(cell)
    if cell is None or role_of(cell) == "null":
        return None
    kind = kind_of(cell)
    if kind is not SCALAR and kind.is_scalar(cell):
        return kind.read(cell).numbers()
    advice = "pass an int, a float or a Decimal"
    if isinstance(cell, str):
        advice = "parse it first, with xc.parse, or for a time with pandas or datetime"
    elif time_class(cell):
        advice = "a column of times holds only dates, only datetimes or only timedeltas"
    raise TypeError(f"{type(cell).__name__} is not a number that exactcmp reads; {advice}")


class _Scalar(Kind):
    def is_scalar(self, value: Any) -> bool:
        return True

    def read(self, value: Any) -> Column:
        if type(value) not in (int, float):
            if not isinstance(value, float) and (time := _read_times([value])) is not None:
                return time.scalar()
            value = _plain_cell(value)
        return read_objects((value,)).scalar()


class _Sequence(Kind):
    def read(self, value: Any) -> Column:
        return read_cells(value)


class _Capsule(Kind):
    is_arrow = True
    wide_integers = "decimal(38, 0)"

    def cells(self, value: Any) -> Iterable[object]:
        raise TypeError(
            "keys that are not numbers go only with another Arrow column; "
            "convert the other side with pyarrow.array"
        )

    def read(self, value: Any) -> Column:
        if hasattr(value, "__arrow_c_stream__"):
            return _native.from_arrow_stream(value)
        return _native.from_arrow_array(value)

    def write(self, pending: PendingColumn, like: Any) -> Any:
        return pending.to_arrow()


SCALAR = _Scalar()
SEQUENCE = _Sequence()
CAPSULE = _Capsule()
