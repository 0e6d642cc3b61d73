"""The row-wise functions on Dask's arrays, block by block."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from exactcmp._columns.containers import Container, RowWise
from exactcmp._columns.kinds import SEQUENCE, kind_of
from exactcmp._libraries.numpy.columns import NUMPY, as_objects, on_blocks

# Dask has few type annotations.
da: Any = import_module("dask.array")


def _as_array(operand: Any) -> Any:
    kind = kind_of(operand)
    if kind not in (ARRAY, NUMPY, SEQUENCE):
        raise TypeError(
            f"a Dask array goes with arrays and scalars, not with a {kind.describe(operand)}; "
            "convert that to an array"
        )
    return da.asanyarray(as_objects(operand) if kind is SEQUENCE else operand)


class _Array(Container):
    depth = 2
    advice = "its .compute()"

    def describe(self, value: Any) -> str:
        return f"Dask {value.dtype} array"

    def mapped(self, function: RowWise, operands: list[Any], has_null_scalar: bool) -> Any:
        arrays = list(map(_as_array, operands))
        metas = [np.empty_like(it._meta, dtype=it.dtype, shape=(0,)) for it in arrays]
        # Every block is masked if any may be, as the array's meta says.
        if function.name == "clip":
            is_masked = np.ma.isMaskedArray(metas[0])
        else:
            gets_nulls = any(np.ma.isMaskedArray(it) or it.dtype.kind in "OMm" for it in metas)
            is_masked = function.can_give_nulls(gets_nulls or has_null_scalar)
        call = partial(on_blocks, function.call, is_masked)
        # `blockwise` matches the blocks by the last axes, as NumPy broadcasts.
        axes = [tuple(reversed(range(it.ndim))) for it in arrays]
        da.core.broadcast_shapes(*(it.shape for it in arrays))
        placed = [each for pair in zip(arrays, axes, strict=True) for each in pair]
        return da.blockwise(call, max(axes, key=len), *placed, meta=call(*metas), token="exactcmp")


ARRAY = _Array()
