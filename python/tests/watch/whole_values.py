"""Turns a result into plain data that has every bit of every cell, to be compared with `==`.

`repr` will not do: it leaves out a float's last digits and a long frame's middle rows.
"""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

# The `repr` of these is exact, and unlike `==` it tells -0.0 from 0.0 and finds NaN equal to NaN.
_SCALARS = (int, float, complex, Decimal, str, bytes, type(None), type(pd.NA), np.dtype)
_TIMES = (datetime.date, datetime.time, datetime.timedelta)


def whole(value):
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        # `itertuples` makes a new class at each call.
        return whole(dict(zip(value._fields, value, strict=True)))
    return type(value), _contents(value)


def _each(values):
    return [whole(value) for value in values]


def _contents(value):
    if isinstance(value, np.ma.MaskedArray):
        return _each([value.data, np.ma.getmaskarray(value)])
    if isinstance(value, np.ndarray | np.generic):
        cells = _each(value.flat) if value.dtype == object else value.tobytes()
        return value.dtype, value.shape, cells
    if isinstance(value, _SCALARS + _TIMES):
        return repr(value)
    if isinstance(value, list | tuple):
        return _each(value)
    if isinstance(value, dict):
        return _each(value.items())
    if isinstance(value, Exception):
        return str(value)
    if isinstance(value, pd.DataFrame):
        return _each([value.index, value.columns, *(column.array for _, column in value.items())])
    if isinstance(value, pd.Series):
        return _each([value.name, value.index, value.array])
    if isinstance(value, pd.Index):
        return str(value.dtype), _each(value.names), _each(value)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return str(value.dtype), _each(value)
    if isinstance(value, pl.DataFrame):
        return _each(value.get_columns())
    if isinstance(value, pl.Series):
        return value.name, value.dtype, _each(value.to_list())
    if isinstance(value, pa.Table | pa.RecordBatch):
        return value.schema, _each(value.columns)
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return value.type, _each(value.to_pylist())
    if isinstance(value, pa.Scalar):
        return value.type, whole(value.as_py())
    raise TypeError(f"cannot compare a {type(value)} in full; add a case for it here")
