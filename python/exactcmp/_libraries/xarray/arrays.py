"""The row-wise functions on xarray's objects, which xarray itself aligns and broadcasts."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from exactcmp._columns.containers import Container, RowWise
from exactcmp._columns.kinds import kind_of
from exactcmp._libraries.numpy.columns import on_blocks


def _without_mask(name: str, result: Any) -> Any:
    """xarray has no nulls, so each gets the value that xarray itself gives for NaT or NaN."""
    if name == "compare":
        result = result.astype(np.float32)
    if not isinstance(result, np.ma.MaskedArray):
        return result
    if result.dtype.kind in "iu" and result.mask.any():
        raise ValueError(f"xarray has no null for the {result.dtype} that {name} gives")
    if result.dtype.kind == "O":
        return np.where(result.mask, np.array(None), result.data)
    missing = {"b": name == "!=", "f": np.nan, "M": "NaT", "m": "NaT"}.get(result.dtype.kind, 0)
    return result.filled(np.array(missing, result.dtype)[()])


def _on_arrays(function: RowWise, *arrays: Any) -> Any:
    """The arrays are NumPy's or Dask's, and broadcast against each other."""
    unmasked = partial(_without_mask, function.name)
    if not any(kind_of(array).depth for array in arrays):
        return unmasked(on_blocks(function.call, False, *map(np.asarray, arrays)))
    result = function.call(*arrays)
    return result.map_blocks(unmasked, meta=unmasked(result._meta))


class _Labelled(Container):
    depth = 3
    advice = "its .to_numpy()"

    def describe(self, value: Any) -> str:
        return f"xarray {type(value).__name__}"

    def mapped(self, function: RowWise, operands: list[Any], has_null_scalar: bool) -> Any:
        join = xr.get_options()["arithmetic_join"]
        if join not in ("inner", "exact") and len(operands) > 1:
            # Those joins add missing values, for which xarray turns integers into floats.
            join = "exact"
        return xr.apply_ufunc(
            partial(_on_arrays, function),
            *operands,
            join=join,
            dataset_join=join,
            dask="allowed",
            keep_attrs=function.name == "clip",
        )


LABELLED = _Labelled()
