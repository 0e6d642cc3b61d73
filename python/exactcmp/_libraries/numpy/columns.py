"""NumPy's arrays and scalars."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from exactcmp import _native
from exactcmp._columns.base import Comparison, Kind
from exactcmp._columns.kinds import SEQUENCE, read_cells
from exactcmp._native import Column, PendingColumn

_BRANCH_NAMES = np.array(_native.BRANCHES, dtype=object)
_UNITS = ("s", "ms", "us", "ns")


def read_array(values: Any, mask: Any = None) -> Column:
    """The elements in C order, with nulls where `mask` is true."""
    column = _native.from_numpy(values, mask)
    if column is not None:
        return column
    dtype = values.dtype
    if dtype.kind == "O":
        return read_cells(
            (values if mask is None else np.where(mask, np.array(None), values)).ravel()
        )
    if dtype.kind in "Mm":
        return read_times(values, mask)
    if dtype.kind in "iuf" and dtype.itemsize <= 8:
        values = np.array(values, dtype=dtype.newbyteorder("="), order="C")
        column = _native.from_numpy(values, None if mask is None else np.ascontiguousarray(mask))
    if column is None:
        raise TypeError(_refusal(dtype))
    return column


def _refusal(dtype: Any) -> str:
    if dtype.kind == "f":
        return (
            "longdouble has more bits than exactcmp reads; convert it to Decimal or float64 first"
        )
    for_text = "parse it first, with xc.parse"
    advice = {
        "b": "convert it to an integer type first",
        "U": for_text,
        "T": for_text,
    }.get(dtype.kind, "convert it to integers or floats first")
    return f"{dtype} is not a real number type; {advice}"


def _read_as(dtype: Any) -> Any:
    """The dtype in which Arrow holds these times: days for dates, or else one of its units."""
    unit, step = np.datetime_data(dtype)
    if (unit, step, dtype.kind) == ("D", 1, "M") or (unit in _UNITS and step == 1):
        return dtype.newbyteorder("=")
    return np.dtype(f"{dtype.kind}8[{unit if unit in _UNITS else 's'}]")


def read_times(values: Any, mask: Any = None, is_utc: bool = False) -> Column:
    """Reads an array of datetimes or timedeltas as the matching Arrow type. NaT is a null."""
    dtype = _read_as(values.dtype)
    if np.datetime_data(values.dtype)[0] == "generic" and not np.isnat(values).all():
        raise TypeError(
            f"its {values.dtype} has no unit; give it one, as in np.timedelta64(1, 's')"
        )
    if dtype != values.dtype:
        is_held = np.can_cast(values.dtype, dtype)
        if not is_held or not np.array_equal(
            values.astype(dtype).astype(values.dtype), values, equal_nan=True
        ):
            raise TypeError(f"no unit from s to ns holds its {values.dtype}; convert it first")
        values = values.astype(dtype)
    unit, zone = np.datetime_data(dtype)[0], ', "UTC"' if is_utc else ""
    name = f"Timestamp({unit}{zone})" if dtype.kind == "M" else f"Duration({unit})"
    ticks = read_array(values.view(np.int64), mask)
    return _native.as_times(ticks, "Date32" if unit == "D" else name)


def write_times(pending: PendingColumn, dtype: Any) -> Any:
    """Computes times that were read from an array of this dtype, with NaT for a null."""
    if dtype.kind not in "Mm" or _read_as(dtype) != dtype.newbyteorder("="):
        raise TypeError(f"cannot write times as {dtype}; convert them to a unit from s to ns")
    ticks, mask = pending.to_numpy()
    times = ticks.view(_read_as(dtype))
    if np.any(np.isnat(times) if mask is None else np.isnat(times) & ~mask):
        raise ValueError(f"a result is the count that {dtype} takes for NaT")
    return times if mask is None else np.where(mask, np.array("NaT", times.dtype), times)


def read_bools(array: Any) -> Column:
    mask = np.ma.getmaskarray(array) if isinstance(array, np.ma.MaskedArray) else None
    return _native.viewed_as(read_array(np.asarray(array).view(np.uint8), mask), "Boolean")


def on_blocks(call: Callable[..., Any], is_masked: bool, *arrays: Any) -> Any:
    """A row-wise function of arrays, as an array even if they have no dimensions."""
    shape = np.broadcast_shapes(*map(np.shape, arrays))
    result = call(*map(np.atleast_1d, arrays)).reshape(shape)
    return np.ma.asarray(result) if is_masked else result


def write_array(pending: PendingColumn) -> tuple[Any, Any]:
    """Computes a result as `(values, mask)`. The mask is `None` if there are no nulls.

    The values are Python objects if NumPy has no type for them, as for decimals.
    """
    if pending.result != "object":
        return pending.to_numpy()
    cells = pending.to_list()
    mask = np.array([cell is None for cell in cells], dtype=bool)
    return np.array(cells, dtype=object), mask if mask.any() else None


def as_objects(rows: Any) -> Any:
    """Nested lists as an array. Left to itself, NumPy would turn its own scalars into Python's."""

    def nested(item: Any) -> Any:
        has_rows = isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim)
        return [nested(each) for each in item] if has_rows else item

    return np.array(nested(rows), dtype=object)


class Arrangement(NamedTuple):
    """The shape and memory order that turn a flat result into an array."""

    shape: tuple[int, ...]
    order: Literal["C", "F"]


def _read(array: Any) -> Column:
    if type(array) is np.ndarray:
        return read_array(array)
    # `recordmask` tells a masked array. An `isinstance` check would make NumPy import `np.ma`.
    mask = array.mask if hasattr(array, "recordmask") else None
    return read_array(
        np.asarray(array), mask if isinstance(mask, np.ndarray) else _full_mask(mask, array)
    )


def _full_mask(masked: Any, array: Any) -> Any:
    """Expands the single bool that a masked array may have in place of a mask."""
    return np.ones(array.shape, bool) if masked else None


def _broadcast(array: Any, arrangement: Arrangement) -> Column:
    """Broadcasts the array to the result's shape, and reads it flat in the result's order."""
    if array.shape != arrangement.shape:
        if array.size == 1:
            return _read(array).scalar()
        if isinstance(array, np.ma.MaskedArray):
            mask = np.broadcast_to(np.ma.getmaskarray(array), arrangement.shape)
            array = np.ma.MaskedArray(np.broadcast_to(array.data, arrangement.shape), mask)
        else:
            array = np.broadcast_to(array, arrangement.shape)
    return _read(array if arrangement.order == "C" else array.T)


def arrangement_of(*arrays: Any) -> Arrangement:
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    # If every operand is in Fortran order, reading them in that order saves a copy.
    is_fortran = len(shape) > 1 and all(array.flags.f_contiguous for array in arrays)
    return Arrangement(shape, "F" if is_fortran else "C")


class _NumPy(Kind):
    library = "numpy"

    def fast_path(self, general: Comparison) -> Comparison:
        return partial(_native.compare_numpy, general)

    def describe(self, value: Any) -> str:
        if isinstance(value, np.generic):
            return f"NumPy {value.dtype} scalar"
        return f"NumPy {value.dtype} array of shape {value.shape}"

    def is_scalar(self, value: Any) -> bool:
        return not value.ndim

    def read(self, value: Any) -> Column:
        if value.ndim == 1:
            return _read(value)
        if value.ndim == 0:
            return _read(np.asanyarray(value)).scalar()
        raise ValueError(
            "only NumPy arrays and scalars go with an array of several dimensions; "
            "convert the other side with np.asarray, or flatten this one with .ravel()"
        )

    def read_pair(self, value: Any, other: Any, other_kind: Kind) -> tuple[Column, Column, Any]:
        if other_kind is SEQUENCE and value.ndim > 1:
            other, other_kind = as_objects(other), self
        if other_kind.is_scalar(other) and value.ndim > 1:
            arrangement = arrangement_of(value)
            return _broadcast(value, arrangement), other_kind.read(other), arrangement
        if (
            other_kind is not self
            or (value.ndim == 1 and value.shape == other.shape)
            or not other.ndim
        ):
            return self.read(value), other_kind.read(other), None
        arrangement = arrangement_of(value, other)
        return _broadcast(value, arrangement), _broadcast(other, arrangement), arrangement

    def read_with(self, value: Any, operands: list[tuple[Any, Kind]]) -> tuple[list[Column], Any]:
        if not all(kind is self or kind.is_scalar(each) for each, kind in operands):
            return [kind.read(each) for each, kind in operands], None
        arrangement = arrangement_of(*(each for each, kind in operands if kind is self))
        columns = [
            kind.read(each) if kind.is_scalar(each) else _broadcast(each, arrangement)
            for each, kind in operands
        ]
        return columns, arrangement

    def read_alone(self, value: Any) -> tuple[Column, Any]:
        if value.ndim <= 1:
            return self.read(value), None
        arrangement = Arrangement(value.shape, "C")
        return _broadcast(value, arrangement), arrangement

    def read_other(self, value: Any, numbers_only: bool) -> Column | None:
        return read_bools(value) if value.dtype.kind == "b" else None

    def cells(self, value: Any) -> Iterable[object]:
        return [None if cell is np.ma.masked else cell for cell in value]

    def write(self, pending: PendingColumn, like: Any) -> Any:
        result = pending.result
        values, mask = write_array(pending)
        if result == "branch":
            values = _BRANCH_NAMES.take(values, mode="clip")
        if mask is not None:
            values = np.ma.MaskedArray(values, mask, fill_value=False if result == "bool" else None)
        return _arranged(values, like)

    def write_in_type_of(self, pending: PendingColumn, like: Any, original: Any) -> Any:
        if original is None:
            return super().write_in_type_of(pending, like, original)
        if pending.result != "time":
            values = self.write(pending, like)
            return values.astype(object) if original.dtype == object else values
        times = _arranged(write_times(pending, original.dtype), like)
        return np.ma.array(times, mask=original.mask) if hasattr(original, "recordmask") else times


def _arranged(values: Any, like: Any) -> Any:
    return values.reshape(like.shape, order=like.order) if isinstance(like, Arrangement) else values


NUMPY = _NumPy()
