"""Gives a column of Python objects the type that its cells share, if they share one."""

from collections import defaultdict
from importlib.util import find_spec
from numbers import Number
from typing import Any
from uuid import UUID

from exactcmp import _native
from exactcmp._columns.kinds import read_objects
from exactcmp._columns.registry import role_of
from exactcmp._columns.times import TIME_TYPES, nanoseconds, of_nanoseconds, time_class, viewed
from exactcmp._native import Column, UntypedColumn

_NULLS = ("null", "no time")
_MISSING = (*_NULLS, "masked")


def of_objects(cells: list[Any], numbers_only: bool) -> Column | UntypedColumn:
    """Reads Python objects that may not all be numbers. As in pandas, NaN is a missing value."""
    cells = [
        None if role_of(cell) in _MISSING or (isinstance(cell, float) and cell != cell) else cell
        for cell in cells
    ]
    classes = {_class_of(cell) for cell in cells if cell is not None}
    if classes <= {"number"}:
        return read_objects(cells)
    # Strings of digits may be damaged IDs.
    may_be_digits = classes == {"str"} and all(cell is None or cell.isascii() for cell in cells)
    if numbers_only and not may_be_digits and not any(map(_may_hold_numbers, cells)):
        return _placeholder(len(cells))
    if classes == {"str"}:
        return _native.string_column(
            [None if cell is None else str.__str__(cell) for cell in cells]
        )
    if classes == {"UUID"}:
        return _native.string_column([None if cell is None else str(cell) for cell in cells])
    if classes == {"bytes"}:
        return _native.binary_column(cells)
    if classes == {"bool"}:
        return viewed([None if cell is None else int(cell) for cell in cells], "uint8", "Boolean")
    if len(classes) == 1 and classes <= TIME_TYPES.keys():
        return of_nanoseconds([None if it is None else nanoseconds(it) for it in cells], *classes)
    if classes <= {"list", "dict"}:
        return _nested(cells)
    if classes <= {"number", "str", "bytes", "bool", "UUID", "Period", "Interval", *TIME_TYPES}:
        return _mixed(cells)
    raise TypeError(
        f"its cells are of type {', '.join(sorted(classes))}; convert or drop the column"
    )


def _may_hold_numbers(cell: object) -> bool:
    if cell is None or isinstance(cell, str | bytes | bool) or role_of(cell) == "bool":
        return False
    if isinstance(cell, dict | list | tuple | set | frozenset):
        return any(map(_may_hold_numbers, cell.items() if isinstance(cell, dict) else cell))
    return hasattr(cell, "__iter__") or hasattr(cell, "__float__")


def _placeholder(rows: int) -> Column:
    """A column of nulls, in place of one that an audit need not read since it holds no numbers."""
    return _native.string_column([None] * rows)


def _class_of(cell: Any) -> str:
    """The cell's broad class, such as "number". Cells of two classes are never equal."""
    if isinstance(cell, str):
        return "str"
    role = role_of(cell)
    if isinstance(cell, bool) or role == "bool":
        return "bool"
    if isinstance(cell, Number):
        return "number"
    if of_time := time_class(cell):
        return of_time
    if isinstance(cell, list | tuple) or role in ("list", "masked"):
        return "list"
    bases = (bytes, UUID, dict)
    return next((base for base in bases if isinstance(cell, base)), type(cell)).__name__


def _mixed(cells: list[Any]) -> UntypedColumn:
    """Reads cells of several classes: numbers stay numbers, and the others become text."""

    def word(cell: Any) -> str | None:
        cell_class = "number" if cell is None else _class_of(cell)
        if cell_class in ("number", "str"):
            return None if cell_class == "number" else cell
        # The angle brackets keep the bool `True` from equalling the string "True".
        return f"<{bool(cell) if cell_class == 'bool' else cell!r}>"

    words = [word(cell) for cell in cells]
    pairs = zip(cells, words, strict=True)
    numbers = read_objects(cell if text is None else None for cell, text in pairs)
    return _native.untyped_column(numbers, words)


def _nested(cells: list[Any]) -> Column:
    if find_spec("pyarrow") is None:
        raise TypeError("its cells are nested; install pyarrow to read them, or drop the column")
    import pyarrow as pa

    _require_one_class(cells)
    try:
        return _native.from_arrow_any(pa.array(cells))
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"no one Arrow type holds its nested cells ({error}); flatten or drop the column"
        ) from None


def _require_one_class(cells: list[Any]) -> None:
    """Refuses nested cells that `pa.array` would change in order to give them one type.

    It would make `True` a float among floats, and cut a datetime down to a date.
    """
    cells = [cell for cell in cells if cell is not None and role_of(cell) not in _NULLS]
    classes = set(map(_class_of, cells))
    if len(classes) > 1:
        raise TypeError(
            f"no one Arrow type holds its nested {' and '.join(sorted(classes))} values; "
            "convert them to one type, or drop the column"
        )
    has_nanoseconds = classes & TIME_TYPES.keys() and any(
        nanoseconds(cell) % 1000 for cell in cells
    )
    if has_nanoseconds or "zoned time" in classes:
        raise TypeError(
            "pyarrow would drop the nanoseconds or the time zones of its nested times; "
            "pass a pyarrow array that has their type"
        )
    if classes == {"list"}:
        _require_one_class([item for cell in cells for item in cell])
    if classes == {"dict"}:
        fields = defaultdict(list)
        for cell in cells:
            for name, value in cell.items():
                fields[name].append(value)
        for values in fields.values():
            _require_one_class(values)
