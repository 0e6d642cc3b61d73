"""The row-wise functions on xarray's objects, which xarray itself aligns and broadcasts."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from exactcmp._columns.containers import Container, RowWise
from exactcmp._columns.kinds import SEQUENCE, kind_of
from exactcmp._libraries.numpy.columns import NUMPY, as_objects, on_blocks


def _without_mask(name: str, result: Any) -> Any:
    """Each null becomes the value that xarray itself gives for NaT or NaN."""
    if name == "compare":
        result = result.astype(np.float32)
    if not isinstance(result, np.ma.MaskedArray):
        return result
    if result.dtype.kind in "iu" and result.mask.any():
        raise ValueError(f"xarray has no null for the {result.dtype} that {name} gives")
    if result.dtype.kind == "O":
        return np.where(result.mask, np.array(None), result.data)
    missing = {"b": name == "!=", "f": np.nan, "M": "NaT", "m": "NaT"}.get(result.dtype.kind, 0)
    return np.where(result.mask, np.array(missing, result.dtype), result.data)


def as_numpy(array: Any) -> Any:
    """NumPy's own conversion of a pandas array would round its integers if it has a null."""
    if isinstance(getattr(array, "dtype", None), np.dtype):
        return np.asanyarray(array)
    own = getattr(array, "array", array)
    return np.where(own.isna(), np.array(None), np.asarray(own.astype(object)))


def _as_operand(operand: Any) -> Any:
    kind = kind_of(operand)
    if kind is SEQUENCE:
        return as_objects(operand)
    if kind is LABELLED or kind is NUMPY or hasattr(operand, "map_blocks"):
        return operand
    raise TypeError(
        f"xarray's objects go with arrays and scalars, not with a {kind.describe(operand)}; "
        "convert that to a DataArray"
    )


def _on_arrays(function: RowWise, *arrays: Any) -> Any:
    """The arrays are NumPy's or Dask's, and broadcast against each other."""
    unmasked = partial(_without_mask, function.name)
    arrays = tuple(it if kind_of(it).depth else as_numpy(it) for it in arrays)
    if not any(kind_of(array).depth for array in arrays):
        return unmasked(on_blocks(function.call, False, *arrays))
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
        operands = list(map(_as_operand, operands))
        # A variable that cannot be taken is named.
        for dataset in (it for it in operands if isinstance(it, xr.Dataset)):
            for name, variable in dataset.data_vars.items():
                if variable.dtype.kind in "USTbc" and function.name != "parse":
                    raise TypeError(f"cannot take variable {name!r}: {variable.dtype} is no number")
        return xr.apply_ufunc(
            partial(_on_arrays, function),
            *operands,
            join=join,
            dataset_join=join,
            dask="allowed",
            keep_attrs=function.name == "clip",
        )


LABELLED = _Labelled()
