"""pandas' frames."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from exactcmp import _native
from exactcmp._columns.base import Frames
from exactcmp._common.names import unused_names
from exactcmp._libraries.pandas.columns import SERIES, index_of_all, same_index
from exactcmp._libraries.pandas.encoded import decoded, restored, with_row_numbers
from exactcmp._libraries.pandas.stacking import chained
from exactcmp._native import Column

#: Up to this many rows, a call for each column takes longer than a copy of the frame.
_SHORT_COLUMN = 2**14


def _key_frame(keys: list[Any], names: list[str], null_mark: int | None) -> pd.DataFrame:
    """One side's join keys as a frame.

    pandas matches a null key with a null key, and we must not. So an extra key column holds
    `null_mark`, which differs between the sides, in each row with a null key, and 0 elsewhere.
    """
    columns = [key.reset_index(drop=True) for key in keys]
    if null_mark is not None:
        has_null = np.logical_or.reduce([key.isna().to_numpy() for key in columns])
        columns.append(pd.Series(has_null.astype(np.int8) * np.int8(null_mark)))
    plain = [
        key.fillna(0).astype(np.int64) if isinstance(key.dtype, pd.Int64Dtype) else key
        for key in columns
    ]
    return pd.DataFrame(dict(zip(names, plain, strict=False)), copy=False)


def _nullable_dtype(dtype: Any) -> Any:
    """A nullable dtype, if an unmatched row would turn this one into floats or objects."""
    stored = getattr(dtype, "subtype", dtype)
    if not (isinstance(stored, np.dtype) and stored.kind in "iub"):
        return None
    return object if isinstance(dtype, pd.IntervalDtype) else pd.array(np.empty(0, stored)).dtype


def _nullable_dtypes(frame: pd.DataFrame) -> dict[str, Any]:
    dtypes = {str(name): _nullable_dtype(dtype) for name, dtype in frame.dtypes.items()}
    return {name: dtype for name, dtype in dtypes.items() if dtype is not None}


def able_to_miss(frame: Any, places: Iterable[int]) -> Any:
    """The frame with the columns at these places in dtypes that can gain a missing row."""
    frame, dtypes = frame.copy(deep=False), list(frame.dtypes)
    for place in places:
        if (dtype := _nullable_dtype(dtypes[place])) is not None:
            frame.isetitem(place, frame.iloc[:, place].astype(dtype))
    return frame


class _Frames(Frames):
    name = "pandas"

    def names(self, frame: Any) -> list[Hashable]:
        return list(frame.columns)

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        # By position, since pandas takes a list of `bool` labels for a mask.
        return frame.iloc[:, [self.names(frame).index(name) for name in names]]

    def without(self, frame: Any, names: list[Hashable]) -> Any:
        kept = [at for at, name in enumerate(frame.columns) if name not in names]
        return frame.iloc[:, kept] if names else frame

    def columns(self, frame: Any) -> list[Any]:
        return [column for _, column in frame.items()]

    def with_values(self, frame: Any, columns: list[Any]) -> Any:
        # The columns' own index may have repeats, by which pandas cannot align them.
        arrays = (it.to_numpy() if isinstance(it.dtype, np.dtype) else it.array for it in columns)
        result = pd.DataFrame(dict(enumerate(arrays)), frame.index, copy=False)
        result.columns = frame.columns
        return result

    def require_same_labels(self, frame: Any, other: Any) -> None:
        if not frame.columns.equals(other.columns) or not same_index(frame.index, other.index):
            raise ValueError("the frames' labels differ; align them first, as pandas' == needs")

    def mapped_at_once(self, call: Callable[..., Any], frames: list[Any]) -> Any:
        if len(frames[0]) > _SHORT_COLUMN or frames[0].empty:
            return None
        for frame in frames:
            dtype, *others = set(frame.dtypes.to_numpy())
            if others or not isinstance(dtype, np.dtype) or dtype.kind not in "iuf":
                return None
        try:
            values = call(*(frame.to_numpy() for frame in frames))
        except ValueError:
            return None  # The other way names the column.
        if type(values) is not np.ndarray or values.dtype.kind == "O":
            return None
        return pd.DataFrame(values, frames[0].index, frames[0].columns, copy=False)

    def taken(self, frame: Any, rows: Column) -> Any:
        numbered, has_gaps = with_row_numbers(frame), rows.has_nulls

        @cache
        def places() -> Any:
            found, is_missing = rows.pending().to_numpy()
            return found if is_missing is None else np.where(is_missing, -1, found)

        def gathered(column: Any) -> Any:
            is_word = str(column.dtype) in ("int64", "uint64", "float64")
            words = _native.gather(SERIES.read(column), rows) if is_word else None
            if words is None:
                dtype = _nullable_dtype(column.dtype) if has_gaps else None
                column = column if dtype is None else column.astype(dtype)
                taken = column.array.take(places(), allow_fill=has_gaps)
                # Given the dtype, pandas looks for no other among objects.
                return pd.Series(taken, dtype=column.dtype, copy=False)
            values, is_missing = words.pending().to_numpy()
            if is_missing is None:
                return values
            if values.dtype.kind == "f":
                return np.where(is_missing, np.nan, values)
            return pd.arrays.IntegerArray(values, is_missing)

        arrays = [gathered(column) for _, column in numbered.items()]
        taken = pd.DataFrame(dict(enumerate(arrays)), pd.RangeIndex(len(rows)), copy=False)
        taken = restored(taken, frame).set_axis(frame.columns, axis="columns")
        # These are pandas' hooks for a subclass, such as a GeoDataFrame, and for `attrs`.
        return frame._constructor(taken).__finalize__(frame)

    def beside(self, left: Any, right: Any) -> Any:
        left = left.reset_index(drop=True)
        if not right.shape[1]:
            return left
        names = [*left.columns, *right.columns]
        places = range(left.shape[1]), range(left.shape[1], len(names))
        sides = left.set_axis(places[0], axis="columns"), right.set_axis(places[1], axis="columns")
        return pd.concat(sides, axis="columns").set_axis(names, axis="columns")

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        return frame.set_axis(names, axis="columns")

    def row_bytes(self, frame: Any) -> int:
        return int(frame.memory_usage(index=False).sum()) // max(len(frame), 1)

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        keys = list(map(decoded, left_keys)), list(map(decoded, right_keys))
        joined = self._join(with_row_numbers(left), with_row_numbers(right), *keys, how)
        return restored(joined, left, right)

    def _join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        has_nulls = any(key.hasnans for key in (*left_keys, *right_keys))
        names = unused_names((), len(left_keys) + has_nulls)
        keys = [
            _key_frame(keys, names, mark if has_nulls else None)
            for keys, mark in ((left_keys, 1), (right_keys, 2))
        ]
        if how in ("semi", "anti"):
            marked = keys[0].merge(keys[1].drop_duplicates(), "left", names, indicator=True)
            is_matched = (marked["_merge"] == "both").to_numpy()
            return left[is_matched == (how == "semi")].reset_index(drop=True)

        # Join under temporary column names, since the user's may repeat, or be of any type.
        sides = []
        originals: dict[str, Any] = {}
        for frame, key_frame, side, other in zip(
            (left, right), keys, ("left", "right"), ("right", "left"), strict=True
        ):
            labels = [f"{side}{index}" for index in range(frame.shape[1])]
            frame = frame.set_axis(labels, axis="columns").reset_index(drop=True)
            nullable = _nullable_dtypes(frame) if how in (other, "outer") else {}
            originals |= {label: frame[label].dtype for label in nullable}
            sides.append(pd.concat([frame.astype(nullable), key_frame], axis="columns"))
        kind: Any = how
        joined = sides[0].merge(sides[1], kind, names).drop(columns=names)
        whole = {label: dtype for label, dtype in originals.items() if not joined[label].hasnans}
        return joined.astype(whole).set_axis([*left.columns, *right.columns], axis="columns")

    def chained(self, pieces: list[Any], lengths: list[int]) -> Any:
        no_rows = (
            next(piece for piece in pieces if piece is not None).iloc[:0].reset_index(drop=True)
        )
        pairs = zip(pieces, lengths, strict=True)
        return chained(
            [no_rows.reindex(range(rows)) if each is None else each for each, rows in pairs]
        )

    def stacked(self, columns: dict[Any, Any], parts: list[Any]) -> Any:
        index = index_of_all(parts)
        frame = pd.DataFrame(
            dict(enumerate(columns.values())), pd.RangeIndex(len(index)), copy=False
        )
        names = parts[0].columns if len(columns) == parts[0].shape[1] else pd.Index(list(columns))
        return frame.set_axis(index).set_axis(names, axis="columns")

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        counts = counts.to_numpy()
        frame = frame.set_axis(frame.columns.to_flat_index(), axis="columns")
        picked = with_row_numbers(frame).assign(**{name: counts})[counts > 0]
        return restored(picked, frame), int(counts.sum())


FRAMES = _Frames()
