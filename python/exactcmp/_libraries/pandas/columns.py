"""pandas' Series, Index and extension arrays.

They are read through their own buffers: the Arrow capsule needs pyarrow, and turns NaN into null.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.base import Comparison, Kind
from exactcmp._columns.kinds import read_objects
from exactcmp._libraries.numpy.columns import (
    read_array,
    read_bools,
    read_times,
    write_array,
    write_times,
)
from exactcmp._libraries.pandas.encoded import decoded
from exactcmp._libraries.pandas.stacking import stacked_index
from exactcmp._native import Column, PendingColumn, UntypedColumn

_NULLABLE_NUMBERS = (pd.arrays.IntegerArray, pd.arrays.FloatingArray)
_BRANCH = pd.CategoricalDtype(_native.BRANCHES)
# The NumPy fast path with no fallback: it gives `None` for operands that it does not handle.
_compare_arrays = partial(_native.compare_numpy, lambda *_: None)


def _array(column: Any) -> Any:
    return column if isinstance(column, ExtensionArray) else column.array


def _codes(categorical: Any) -> Column:
    return read_array(categorical.codes.astype(np.int64), categorical.codes < 0)


def _read(column: Any) -> Column:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return read_array(
            np.asarray(column) if isinstance(column, ExtensionArray) else column.values
        )
    if isinstance(dtype, pd.DatetimeTZDtype):
        return read_times(np.asarray(column, dtype=f"M8[{dtype.unit}]"), is_utc=True)
    array: Any = column if isinstance(column, ExtensionArray) else column.array
    if isinstance(array, _NULLABLE_NUMBERS):
        # `_data` and `_mask` are private, but the public methods below copy both buffers.
        values, mask = getattr(array, "_data", None), getattr(array, "_mask", None)
        if values is None or mask is None:
            values, mask = array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna()
        return read_array(values, mask)
    if isinstance(dtype, pd.ArrowDtype):
        return _native.from_arrow_stream(array.__arrow_array__())
    if isinstance(dtype, pd.CategoricalDtype):
        return _read(dtype.categories).at(_codes(array))
    if isinstance(dtype, pd.SparseDtype):
        # Making it dense the usual way turns integers into floats if the fill value is NaN.
        cells = np.full(len(array), dtype.fill_value, dtype=object)
        cells[array.sp_index.indices] = np.fromiter(array.sp_values, object, len(array.sp_values))
        return read_objects(cells)
    if isinstance(array, pd.arrays.NumpyExtensionArray) and not isinstance(dtype, pd.StringDtype):
        return read_array(np.asarray(array))
    if isinstance(dtype, pd.StringDtype):
        raise TypeError(f"{dtype} is not a number; parse it first, with xc.parse")
    raise TypeError(f"{dtype} is not a number; convert it to integers or floats first")


def _write(pending: PendingColumn) -> Any:
    result = pending.result
    values, mask = write_array(pending)
    if result == "branch":
        codes = values if mask is None else np.where(mask, -1, values)
        return pd.Categorical.from_codes(codes, dtype=_BRANCH)
    if mask is None or result == "object":
        return values
    if values.dtype == np.float16:
        raise TypeError("pandas has no float16 with nulls; use float32")
    return _masked(values, mask)


def _masked(values: Any, mask: Any) -> Any:
    nullable = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
    return nullable.get(values.dtype.kind, pd.arrays.IntegerArray)(values, mask)


def as_nullable(column: Any) -> Any:
    """A Series or an Index in a dtype that holds nulls. A NaN stays NaN."""
    dtype = column.dtype
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biuf" or dtype == np.float16:
        return column
    array = _masked(column.to_numpy(), np.zeros(len(column), bool))
    if isinstance(column, pd.Index):
        return pd.Index(array, name=column.name)
    return pd.Series(array, index=column.index, name=column.name, copy=False)


def _write_as(pending: PendingColumn, dtype: Any) -> Any:
    """The values as an array of the dtype that they were read from, without any categories."""
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        return pd.arrays.ArrowExtensionArray(pa.chunked_array(pending.to_arrow()))
    if isinstance(dtype, pd.DatetimeTZDtype):
        naive = pd.DatetimeIndex(write_times(pending, np.dtype(f"M8[{dtype.unit}]")), copy=False)
        return naive.tz_localize("UTC").tz_convert(dtype.tz).array
    if pending.result == "time":
        return write_times(pending, dtype)
    if dtype == np.dtype(object):
        return np.array(pending.to_list(), dtype=object)
    values = _write(pending)
    is_nullable = issubclass(
        getattr(dtype, "construct_array_type", lambda: object)(), _NULLABLE_NUMBERS
    )
    if is_nullable and isinstance(values, np.ndarray):
        return _masked(values, np.zeros(len(values), bool))
    return values


def _with_nan_as_null(column: Column) -> Column:
    is_nan, _ = _native.compare("IS DISTINCT FROM", column, column, "ieee", "auto").to_numpy()
    if not is_nan.any():
        return column
    return column.decoded().at(read_array(np.arange(len(column), dtype=np.int64), is_nan))


def index_of_all(parts: list[Any]) -> Any:
    """The indexes of these Series or frames, end to end."""

    def of_numbers(pieces: list[Any]) -> Any:
        return SERIES.write(SERIES.concatenated(list(map(_read, pieces))).pending(), None)

    indexes = [part.index for part in parts]
    return indexes[0] if len(parts) == 1 else stacked_index(indexes, of_numbers)


class _Pandas(Kind):
    library = "pandas"

    def describe(self, value: Any) -> str:
        return f"pandas {value.dtype} {type(value).__name__}"

    def read(self, value: Any) -> Column:
        return _read(value)

    def wrapped(self, values: Any, like: Any) -> Any:
        """An array as a column of this kind, in its own dtype."""
        raise NotImplementedError

    def write(self, pending: PendingColumn, like: Any) -> Any:
        return self.wrapped(_write(pending), like)

    def write_in_type_of(self, pending: PendingColumn, like: Any, original: Any) -> Any:
        if original is None:
            return super().write_in_type_of(pending, like, original)
        return self.wrapped(_write_as(pending, original.dtype), like)

    def concatenated(self, columns: list[Column]) -> Column:
        try:
            return super().concatenated(columns)
        except ValueError:
            # No type holds both NaN and the other values. pandas uses NaN for a missing float, so
            # try again with each NaN as a null, which any type can hold.
            return super().concatenated([_with_nan_as_null(column) for column in columns])

    def read_other(self, value: Any, numbers_only: bool) -> Column | UntypedColumn | None:
        dtype = value.dtype
        if isinstance(dtype, pd.ArrowDtype) or getattr(dtype, "storage", None) == "pyarrow":
            return _native.from_arrow_any(_array(value).__arrow_array__())
        if isinstance(dtype, pd.CategoricalDtype):
            categories = read_column(dtype.categories, numbers_only)
            return categories.at(_codes(_array(value))) if isinstance(categories, Column) else None
        return read_bools(value) if str(dtype) == "bool" else None

    def cells(self, value: Any) -> Iterable[object]:
        value = decoded(value)
        return np.where(pd.isna(value), np.array(None), np.asarray(value.astype(object)))


class Labels(NamedTuple):
    """The index and the name that a result takes from its input Series."""

    rows: Any
    name: Any


class _Series(_Pandas):
    def fast_path(self, general: Comparison) -> Comparison:
        def by_numpy(operation: str, a: Any, b: Any, nan: str, strategy: str) -> Any:
            mask, name = None, a.name
            if isinstance(a.dtype, np.dtype):
                if type(b) in (int, float):
                    mask = _compare_arrays(operation, a.values, b, nan, strategy)
                elif type(b) is pd.Series and isinstance(b.dtype, np.dtype) and _is_aligned(a, b):
                    mask = _compare_arrays(operation, a.values, b.values, nan, strategy)
                    name = name if _same_name(name, b.name) else None
            if mask is None:
                return general(operation, a, b, nan, strategy)
            return _mask_series(mask, a.index, name)

        return by_numpy

    def read_pair(self, value: Any, other: Any, other_kind: Kind) -> tuple[Column, Column, Any]:
        index, name = value.index, value.name
        if other_kind is self:
            _require_aligned(value, other)
            name = name if _same_name(name, other.name) else None
        return _read(value), other_kind.read(other), Labels(index, name)

    def read_with(self, value: Any, operands: list[tuple[Any, Kind]]) -> tuple[list[Column], Any]:
        # `read_pair` would read `value` again for each operand.
        for other, kind in operands:
            if kind is self and other is not value:
                _require_aligned(value, other)
        return [kind.read(each) for each, kind in operands], Labels(value.index, value.name)

    def like(self, values: list[Any]) -> Any:
        name = values[0].name
        if not all(isinstance(value, pd.Series) for value in values):
            return Labels(None, name)
        is_shared = all(_same_name(name, value.name) for value in values)
        return Labels(index_of_all(values), name if is_shared else None)

    def read_alone(self, value: Any) -> tuple[Column, Any]:
        return _read(value), Labels(value.index, value.name)

    def wrapped(self, values: Any, like: Any) -> Any:
        index, name = like or (None, None)
        if index is not None and values.dtype.kind == "b":
            return _mask_series(values, index, name)
        return pd.Series(values, index=index, name=name, dtype=values.dtype, copy=False)


def _mask_series(mask: Any, index: Any, name: Any) -> Any:
    """Wraps a boolean array in a Series, through pandas' private API where that is there.

    The public constructor takes longer than comparing 40,000 rows.
    """
    private: Any = pd
    try:
        manager = private.core.internals.managers.SingleBlockManager.from_array(mask, index)
        series = private.Series._from_mgr(manager, [index])
    except (AttributeError, TypeError):
        return pd.Series(mask, index=index, name=name, copy=False)
    object.__setattr__(series, "_name", name)
    return series


def _require_aligned(a: Any, b: Any) -> None:
    if len(a) != len(b):
        raise ValueError(f"the lengths differ, {len(a)} and {len(b)} rows")
    if not same_index(a.index, b.index):
        raise ValueError("their indexes differ; align them, or pass one's `.array`")


def _is_aligned(a: Any, b: Any) -> bool:
    """Whether the two indexes are known to be equal, without reading their labels."""
    left, right = a.index, b.index
    return bool(
        left.is_(right) or (type(left) is type(right) is pd.RangeIndex and left.equals(right))
    )


def same_index(left: Any, right: Any) -> bool:
    if not left.equals(right):
        return False
    if isinstance(left, pd.MultiIndex) and isinstance(right, pd.MultiIndex):
        levels = range(left.nlevels)
        return all(same_index(left.get_level_values(n), right.get_level_values(n)) for n in levels)
    stored = [getattr(index.dtype, "categories", index).dtype for index in (left, right)]
    if stored[0] == stored[1] or any(dtype.kind not in "iuf" for dtype in stored):
        return True
    # `equals` cast both indexes to one type, which may have rounded them. Compare them exactly.
    pending = _native.compare("IS DISTINCT FROM", _read(left), _read(right), "greatest", "auto")
    return not pending.to_numpy()[0].any()


def _same_name(left: object, right: object) -> bool:
    try:
        return left is right or bool(left == right)
    except (TypeError, ValueError):
        # A name with `pd.NA` in it is neither equal nor unequal. pandas then drops the name.
        return False


class _Index(_Pandas):
    def wrapped(self, values: Any, like: Any) -> Any:
        return pd.Index(values, name=getattr(like, "name", None), copy=False)


class _Array(_Pandas):
    def wrapped(self, values: Any, like: Any) -> Any:
        return pd.array(values, dtype=object if values.dtype == object else None, copy=False)


SERIES = _Series()
INDEX = _Index()
ARRAY = _Array()
