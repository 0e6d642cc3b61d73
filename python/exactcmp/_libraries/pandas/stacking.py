"""Puts pandas' columns and indexes end to end."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def chained(pieces: list[Any]) -> Any:
    """Series that are of one type, or are not all numbers."""
    dtypes = {piece.dtype for piece in pieces}
    # pandas looks for a common type among these, and may round on the way to it.
    may_round = any(
        dtype.kind in "iufc" or isinstance(dtype, pd.ArrowDtype | pd.CategoricalDtype)
        for dtype in dtypes
    )
    if len(dtypes) > 1 and may_round:
        pieces = [_as_objects(piece) for piece in pieces]
    return pd.concat(pieces, ignore_index=True)


def _as_objects(piece: Any) -> Any:
    # `astype(object)` takes integers with gaps through floats in some encodings.
    return pd.Series(np.fromiter(piece.array, object, len(piece)), dtype=object)


def stacked_index(indexes: list[Any], of_numbers: Callable[[list[Any]], Any]) -> Any:
    """The labels of each in turn. `of_numbers` raises `TypeError` for other labels."""
    first = indexes[0]
    if any(index.nlevels != first.nlevels for index in indexes):
        raise ValueError("the indexes differ in their number of levels; reset them")

    def level(depth: int) -> Any:
        pieces = [_labels(index, depth) for index in indexes]
        names = {index.names[depth] for index in indexes}
        try:
            is_even = len({piece.dtype for piece in pieces}) == 1
            labels = chained(pieces) if is_even else of_numbers(pieces)
        except TypeError:
            labels = chained(pieces)
        return pd.Index(labels, dtype=labels.dtype).rename(names.pop() if len(names) == 1 else None)

    levels = [level(depth) for depth in range(first.nlevels)]
    return pd.MultiIndex.from_arrays(levels) if isinstance(first, pd.MultiIndex) else levels[0]


def _labels(index: Any, depth: int) -> Any:
    if isinstance(index, pd.MultiIndex) and (index.codes[depth] < 0).any():
        # `get_level_values` would make floats of integers with a gap.
        labels: Any = index.levels[depth]
        if labels.dtype.kind in "iu":
            return pd.Series(pd.array(labels).take(index.codes[depth], allow_fill=True))
    return pd.Series(index.get_level_values(depth))
