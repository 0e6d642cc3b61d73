"""The row-wise functions on Dask's Series and frames, partition by partition."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from exactcmp._columns.containers import Container, RowWise
from exactcmp._columns.kinds import kind_of
from exactcmp._libraries.pandas.columns import as_nullable
from exactcmp._libraries.pandas.frames import FRAMES

# Dask has few type annotations.
dd: Any = import_module("dask.dataframe")
_expressions: Any = import_module("dask.dataframe.dask_expr._expr")


def with_nullable(result: Any, flags: list[bool]) -> Any:
    """Gives a nullable dtype to each flagged column, so that every partition has the same."""
    if not isinstance(result, pd.DataFrame):
        return as_nullable(result) if flags[0] else result
    pairs = zip(FRAMES.columns(result), flags, strict=True)
    return FRAMES.with_values(result, [as_nullable(it) if flag else it for it, flag in pairs])


def _of_partitions(function: RowWise, flags: list[bool], *parts: Any) -> Any:
    return with_nullable(function.call(*parts), flags)


def _may_have_nulls(meta: Any) -> list[bool]:
    dtypes = meta.dtypes if isinstance(meta, pd.DataFrame) else [meta.dtype]
    return [not isinstance(dtype, np.dtype) or dtype.kind in "OMm" for dtype in dtypes]


def _lined_up(first: Any, other: Any) -> Any:
    """`other` in the partitions of `first`. pandas' rule for their indexes applies in each."""
    if not np.ndim(other._meta) or first.divisions == other.divisions:
        return other
    if first.known_divisions and other.known_divisions:
        return other.repartition(divisions=first.divisions, force=True)
    if first.npartitions != other.npartitions:
        raise ValueError("their partitions differ; put both in one frame first")
    return other


class _Partitioned(Container):
    depth = 2
    advice = "its .compute()"

    def describe(self, value: Any) -> str:
        return f"Dask {type(value).__name__}"

    def mapped(self, function: RowWise, operands: list[Any], has_null_scalar: bool) -> Any:
        for operand in operands:
            if (kind := kind_of(operand)) is not self:
                raise TypeError(
                    "Dask's Series and frames go with their like and with scalars, not with a "
                    f"{kind.describe(operand)}; convert that with dask.dataframe.from_pandas"
                )
        # A reduction such as `max` gives a lazy scalar, which has no partitions of its own.
        whole = [it for it in operands if np.ndim(it._meta)]
        if not whole:
            self.read(operands[0])
        if not _expressions.are_co_aligned(*(it.expr for it in whole)):
            # Dask would later merge the partitions that it reads from files, each side in its way.
            operands = [it.optimize(fuse=False) for it in operands]
            whole = [it for it in operands if np.ndim(it._meta)]
        operands = [_lined_up(whole[0], it) for it in operands]
        meta = function.call(*(it._meta for it in operands))
        gets_nulls = np.any([_may_have_nulls(it._meta) for it in whole], axis=0)
        has_null_scalar |= len(whole) < len(operands)
        flags = [
            function.name != "clip" and function.can_give_nulls(it or has_null_scalar)
            for it in gets_nulls.tolist()
        ]
        call = partial(_of_partitions, function, flags)
        return dd.map_partitions(
            call, *operands, meta=with_nullable(meta, flags), enforce_metadata=False
        )


PARTITIONED = _Partitioned()
