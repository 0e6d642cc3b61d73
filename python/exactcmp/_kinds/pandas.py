"""pandas' Series, Index and extension arrays.

They are read through their own buffers: the Arrow capsule needs pyarrow, and turns NaN into null.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from exactcmp import _native
from exactcmp._kinds.base import Kind, Output
from exactcmp._kinds.numpy import read_array
from exactcmp._kinds.objects import read_objects
from exactcmp._native import Column, Job

_NULLABLE_NUMBERS = (pd.arrays.IntegerArray, pd.arrays.FloatingArray)
_BRANCH = pd.CategoricalDtype(_native.BRANCHES)


def kind_of_class(cls: type[Any]) -> Kind | None:
    if issubclass(cls, pd.Series):
        return SERIES
    if issubclass(cls, pd.Index):
        return INDEX
    if issubclass(cls, pd.DataFrame):
        return FRAME
    return ARRAY if issubclass(cls, ExtensionArray) else None


def _read(column: Any) -> Column:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return read_array(column.values)
    array: Any = column if isinstance(column, ExtensionArray) else column.array
    if isinstance(array, _NULLABLE_NUMBERS):
        # The public ways to these two buffers copy them.
        buffers = vars(array)
        return read_array(buffers["_data"], buffers["_mask"])
    if isinstance(dtype, pd.ArrowDtype):
        return _native.from_arrow_stream(array.__arrow_array__())
    if isinstance(dtype, pd.CategoricalDtype):
        codes = read_array(array.codes.astype(np.int64), array.codes < 0)
        return _read(dtype.categories).at(codes)
    if isinstance(dtype, pd.SparseDtype):
        # Making it dense the usual way turns integers into floats if the fill value is NaN.
        cells = np.full(len(array), dtype.fill_value, dtype=object)
        cells[array.sp_index.indices] = np.fromiter(array.sp_values, object, len(array.sp_values))
        return read_objects(cells)
    if isinstance(array, pd.arrays.NumpyExtensionArray) and not isinstance(dtype, pd.StringDtype):
        return read_array(np.asarray(array))
    raise TypeError(f"{dtype} is not a number; convert it to integers or floats first")


def _write(job: Job, output: Output) -> Any:
    values, mask = job.to_numpy()
    if output == "branch":
        codes = values if mask is None else np.where(mask, -1, values)
        return pd.Categorical.from_codes(codes, dtype=_BRANCH)
    if mask is None:
        return values
    return (pd.arrays.BooleanArray if output == "bool" else pd.arrays.IntegerArray)(values, mask)


class _Pandas(Kind):
    def describe(self, value: Any) -> str:
        return f"pandas {value.dtype} {type(value).__name__}"

    def read(self, value: Any) -> Column:
        return _read(value)


class Labels(NamedTuple):
    """What a result takes from its Series."""

    rows: Any
    name: Any


class _Series(_Pandas):
    def read_pair(self, value: Any, other: Any, other_kind: Kind) -> tuple[Column, Column, Any]:
        index, name = value.index, value.name
        if other_kind is self:
            if len(index) != len(other):
                raise ValueError(f"the lengths differ, {len(index)} and {len(other)} rows")
            if not _same_index(index, other.index):
                raise ValueError("their indexes differ; align them, or pass one's `.array`")
            name = name if _same_name(name, other.name) else None
        return _read(value), other_kind.read(other), Labels(index, name)

    def write(self, job: Job, output: Output, like: Any) -> Any:
        index, name = like if isinstance(like, Labels) else (like.index, like.name)
        return pd.Series(_write(job, output), index=index, name=name, copy=False)


def _same_index(left: Any, right: Any) -> bool:
    if not left.equals(right):
        return False
    if left.dtype == right.dtype or left.dtype.kind not in "iuf" or right.dtype.kind not in "iuf":
        return True
    # pandas found them equal after promotion, which is the mistake we are here to avoid.
    job = _native.compare("IS DISTINCT FROM", _read(left), _read(right), "greatest", "auto")
    return not job.to_numpy()[0].any()


def _same_name(left: object, right: object) -> bool:
    return left is right or (type(left) is type(right) and left == right)


class _Index(_Pandas):
    def write(self, job: Job, output: Output, like: Any) -> Any:
        return pd.Index(_write(job, output), name=like.name, copy=False)


class _Array(_Pandas):
    def write(self, job: Job, output: Output, like: Any) -> Any:
        return pd.array(_write(job, output), copy=False)


class _Frame(Kind):
    def describe(self, value: Any) -> str:
        return "pandas DataFrame"

    def read(self, value: Any) -> Column:
        raise TypeError("a DataFrame is not a column; pass one of its columns")


SERIES = _Series()
INDEX = _Index()
ARRAY = _Array()
FRAME = _Frame()
