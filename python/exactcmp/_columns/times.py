"""Reads Python's dates, times and timedeltas, and pandas' subclasses of them."""

import math
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from exactcmp import _native
from exactcmp._native import Column

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
#: The nanoseconds in each unit, from the most usual unit to the least.
_TICKS = {"us": 10**3, "ns": 1, "ms": 10**6, "s": 10**9}
#: The Arrow type for each class of time, with a place for its unit.
TIME_TYPES = {
    "date": "Date64",
    "datetime": "Timestamp({})",
    "zoned datetime": 'Timestamp({}, "UTC")',
    "time": "Time64({})",
    "timedelta": "Duration({})",
}


def time_class(cell: object) -> str | None:
    """The cell's class, such as "zoned datetime", if it is a time of any kind."""
    if isinstance(cell, datetime | time):
        zoned = "" if cell.utcoffset() is None else "zoned "
        return zoned + ("time" if isinstance(cell, time) else "datetime")
    return next((base.__name__ for base in (date, timedelta) if isinstance(cell, base)), None)


def class_of_column(column: Column) -> str:
    """The class of the times in a column, by its type."""
    name = column.type_name
    if "Timestamp" in name:
        return "zoned datetime" if '"' in name else "datetime"
    return "timedelta" if "Duration" in name else "date"


def nanoseconds(cell: Any) -> int:
    # Only pandas' subclasses count finer than microseconds.
    finer: int = getattr(cell, "nanosecond", 0) + getattr(cell, "nanoseconds", 0)
    if isinstance(cell, time):
        cell = datetime.combine(_EPOCH, cell)
    if isinstance(cell, datetime):
        epoch = _EPOCH if cell.utcoffset() is None else _EPOCH.replace(tzinfo=UTC)
        cell = cell - epoch
    elif isinstance(cell, date):
        cell = cell - _EPOCH.date()
    if hasattr(cell, "asm8"):
        # A pandas duration may have more days than Python's can.
        return int(cell.asm8.view("i8")) * _TICKS[cell.unit]
    return int(cell // _MICROSECOND) * 1000 + finer


def viewed(integers: list[int | None], storage: str, arrow_type: str) -> Column:
    """Stores the integers in the type `storage`, and relabels that memory as `arrow_type`."""
    column = _native.from_objects(integers, repr)
    stored = _native.cast(column, _native.type_named(storage), True).to_arrow()
    return _native.viewed_as(_native.from_arrow_any(stored), arrow_type)


def of_nanoseconds(counts: list[int | None], cell_class: str) -> Column:
    given = [count for count in counts if count]
    step, largest = math.gcd(*given), max(map(abs, given), default=0)
    for unit, tick in ({"ms": 10**6} if cell_class == "date" else _TICKS).items():
        if step % tick == 0 and largest // tick < 2**63:
            ticks = [None if count is None else count // tick for count in counts]
            return viewed(ticks, "int64", TIME_TYPES[cell_class].format(unit))
    raise ValueError("no one unit holds these times in 64 bits; round them to a coarser one")
