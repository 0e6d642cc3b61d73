"""Puts pandas' columns and indexes end to end."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def chained(pieces: list[Any]) -> Any:
    """Concatenates Series that have one dtype, or are not all numeric, without rounding."""
    dtypes = {piece.dtype for piece in pieces}
    # `pd.concat` casts these dtypes to a common one, which may round. Objects are left alone.
    may_round = any(
        dtype.kind in "iufc" or isinstance(dtype, pd.ArrowDtype | pd.CategoricalDtype)
        for dtype in dtypes
    )
    if len(dtypes) > 1 and may_round:
        pieces = [_as_objects(piece) for piece in pieces]
    return pd.concat(pieces, ignore_index=True)


def _as_objects(piece: Any) -> Any:
    # For some dtypes, `astype(object)` converts integers with nulls to floats on the way.
    return pd.Series(np.fromiter(piece.array, object, len(piece)), dtype=object)


def stacked_index(indexes: list[Any], of_numbers: Callable[[list[Any]], Any]) -> Any:
    """Concatenates indexes, level by level.

    `of_numbers` concatenates numeric labels of different dtypes exactly, and raises `TypeError` for
    labels that are not numbers.
    """
    first = indexes[0]
    if any(index.nlevels != first.nlevels for index in indexes):
        raise ValueError(
            "the indexes differ in their number of levels; call .reset_index() on each"
        )

    def level(depth: int) -> Any:
        pieces = [_labels(index, depth) for index in indexes]
        names = {index.names[depth] for index in indexes}
        try:
            has_one_dtype = len({piece.dtype for piece in pieces}) == 1
            labels = chained(pieces) if has_one_dtype else of_numbers(pieces)
        except TypeError:
            labels = chained(pieces)
        return pd.Index(labels, dtype=labels.dtype).rename(names.pop() if len(names) == 1 else None)

    levels = [level(depth) for depth in range(first.nlevels)]
    return pd.MultiIndex.from_arrays(levels) if isinstance(first, pd.MultiIndex) else levels[0]


def _labels(index: Any, depth: int) -> Any:
    if isinstance(index, pd.MultiIndex) and (index.codes[depth] < 0).any():
        # `get_level_values` would turn integers into floats if any label is missing.
        labels: Any = index.levels[depth]
        if labels.dtype.kind in "iu":
            return pd.Series(pd.array(labels).take(index.codes[depth], allow_fill=True))
    return pd.Series(index.get_level_values(depth))
