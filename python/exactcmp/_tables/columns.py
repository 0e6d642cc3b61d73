"""Reads a column of any type. Only nested values need pyarrow."""

import sys
from datetime import date, time, timedelta
from importlib.util import find_spec
from numbers import Number
from typing import Any
from uuid import UUID

from exactcmp import _native
from exactcmp._kinds import kind_of
from exactcmp._kinds.objects import read_objects
from exactcmp._native import Column, UntypedColumn

_UNITS = ("s", "ms", "us", "ns")


def read_column(column: Any) -> Column | UntypedColumn:
    kind = kind_of(column)
    if kind.is_scalar(column) or getattr(column, "ndim", 1) != 1:
        raise TypeError(f"{kind.describe(column)} is not a column")
    dtype: Any = getattr(column, "dtype", None)
    # Numbers may be pandas objects, and lists may be anything, so just try.
    try:
        return kind.read(column)
    except TypeError:
        pass
    if kind.is_arrow and str(dtype) != "Object":
        return _native.from_arrow_any(column)
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return _native.from_arrow_any(getattr(column, "array", column).__arrow_array__())
    if getattr(dtype, "categories", None) is not None:
        return _categorical(getattr(column, "array", column))
    if str(dtype) == "bool" or getattr(dtype, "kind", None) in ("M", "m"):
        return _viewed(column)
    return _of_objects(list(column))


def _categorical(array: Any) -> Column | UntypedColumn:
    from exactcmp._kinds.numpy import read_array

    categories = read_column(array.categories)
    if isinstance(categories, UntypedColumn):
        return _of_objects(list(array))
    return categories.at(read_array(array.codes.astype("int64"), array.codes < 0))


def _viewed(column: Any) -> Column:
    """NumPy's and pandas' booleans and times."""
    import numpy as np

    from exactcmp._kinds.numpy import read_array

    mask = np.ma.getmaskarray(column) if isinstance(column, np.ma.MaskedArray) else None
    is_zoned = getattr(column.dtype, "tz", None) is not None
    values = np.asarray(column, dtype=f"M8[{column.dtype.unit}]" if is_zoned else None)
    if values.dtype.kind == "b":
        return _native.viewed_as(read_array(values.view(np.uint8), mask), "Boolean")
    unit, step = np.datetime_data(values.dtype)
    if unit not in _UNITS or step != 1:
        values, unit = values.astype(f"{values.dtype.kind}8[s]", casting="safe"), "s"
    zone = ', "UTC"' if is_zoned else ""
    name = f"Timestamp({unit}{zone})" if values.dtype.kind == "M" else f"Duration({unit})"
    nulls = np.isnat(values) if mask is None else np.isnat(values) | mask
    return _native.viewed_as(read_array(values.astype(np.int64), nulls), name)


def _of_objects(cells: list[Any]) -> Column | UntypedColumn:
    """A column that holds something other than numbers. There, NaN marks a missing value."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    missing = {id(getattr(pandas, name, None)) for name in ("NA", "NaT")}
    missing.add(id(getattr(getattr(numpy, "ma", None), "masked", None)))
    cells = [
        None if id(cell) in missing or (isinstance(cell, float) and cell != cell) else cell
        for cell in cells
    ]
    classes = {type(cell) for cell in cells} - {type(None)}
    booleans = (bool, getattr(numpy, "bool_", bool))
    numeric = {cls for cls in classes if issubclass(cls, Number)} - {bool}

    def are_all(*bases: Any) -> bool:
        return all(issubclass(cls, bases) for cls in classes)

    if classes == numeric:
        return read_objects(cells)
    if are_all(str):
        return _native.string_column(cells)
    if are_all(bytes):
        return _native.binary_column(cells)
    if are_all(booleans):
        integers = read_objects(None if cell is None else int(cell) for cell in cells)
        as_bytes = _native.cast(integers, _native.type_named("uint8"), True).to_arrow()
        return _native.viewed_as(_native.from_arrow_any(as_bytes), "Boolean")
    if are_all(str, Number, booleans, date, time, timedelta, UUID):
        # Among strings, `True` must not pass for "True".
        spell = repr if any(issubclass(cls, str) for cls in classes) else str
        words = [
            None if cell is None or type(cell) in numeric
            else cell if isinstance(cell, str) else spell(cell)
            for cell in cells
        ]  # fmt: skip
        numbers = read_objects(cell if type(cell) in numeric else None for cell in cells)
        return _native.untyped_column(numbers, words)
    return _through_pyarrow(cells, sorted(cls.__name__ for cls in classes))


def _through_pyarrow(cells: list[Any], classes: list[str]) -> Column:
    described = f"its cells are of type {', '.join(classes)}"
    if find_spec("pyarrow") is None:
        raise TypeError(f"{described}; install pyarrow to read them, or drop the column")
    import pyarrow as pa

    try:
        return _native.from_arrow_any(pa.array(cells))
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(f"{described}, which no one Arrow type holds ({error})") from None
