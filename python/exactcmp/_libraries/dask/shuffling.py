"""Brings the rows of two frames that have equal keys into one partition, by Dask's own shuffle."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import pandas as pd

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.kinds import kind_of
from exactcmp._libraries.dask.series import PARTITIONED, dd

dask: Any = import_module("dask")

#: The column that says which bucket a row goes to.
HASH = "exactcmp hash"


def as_dask(frame: Any) -> Any:
    if kind_of(frame) is PARTITIONED and frame.ndim == 2:
        return frame
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"a Dask frame goes with a Dask or pandas frame, not with a {type(frame).__name__}; "
            "read that with dask.dataframe, or pass the Dask frame's .compute()"
        )
    # Dask would turn every object, such as a Decimal, into a string.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(frame, npartitions=1, sort=False)


def mapped(function: Callable[..., Any], meta: Any, *frames: Any) -> Any:
    """Calls the function on the frames' partitions, by their places. A lone one goes with all."""
    frames = tuple(frame.clear_divisions() for frame in frames)
    return dd.map_partitions(function, *frames, meta=meta, enforce_metadata=False)


def hashes_of(columns: Sequence[Any], unit: str | None) -> Any:
    """A hash for each row, on which equal keys agree whatever their types."""
    keys = _native.table_of_columns([("key", read_column(it, False)) for it in columns])
    return _native.key_hashes(keys, unit).pending().to_numpy()[0]


def _with_hash(names: Sequence[Hashable], unit: str | None, part: Any) -> Any:
    return part.assign(**{HASH: hashes_of([part[name] for name in names], unit)})


def hashed(frame: Any, names: Sequence[Hashable], unit: str | None) -> Any:
    add = partial(_with_hash, names, unit)
    return mapped(add, add(frame._meta), frame)


def shuffled(frames: Sequence[Any]) -> list[Any]:
    """Frames that have the column `HASH`, in as many partitions each, and without that column."""
    count = max(frame.npartitions for frame in frames)
    return [frame.shuffle(HASH, npartitions=count).drop(columns=HASH) for frame in frames]


def _text_of(work: Callable[..., str], *parts: Any) -> Any:
    return pd.Series([work(*parts)], dtype=object)


def texts(work: Callable[..., str], *frames: Any) -> list[str]:
    """Computes what `work` gives for each partition of the frames."""
    return list(mapped(partial(_text_of, work), pd.Series(dtype=object), *frames).compute())
