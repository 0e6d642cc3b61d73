"""pandas' frames."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from exactcmp._columns.base import Frames
from exactcmp._common.names import unused_names
from exactcmp._libraries.pandas.columns import index_of_all
from exactcmp._libraries.pandas.encoded import decoded, restored, with_row_numbers
from exactcmp._libraries.pandas.stacking import chained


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


def _nullable_dtypes(frame: pd.DataFrame) -> dict[str, Any]:
    """A nullable dtype for each column that an unmatched row would turn into floats or objects."""
    stored = {str(name): getattr(dtype, "subtype", dtype) for name, dtype in frame.dtypes.items()}
    return {
        name: object
        if isinstance(frame[name].dtype, pd.IntervalDtype)
        else pd.array(np.empty(0, dtype)).dtype
        for name, dtype in stored.items()
        if isinstance(dtype, np.dtype) and dtype.kind in "iub"
    }


class _Frames(Frames):
    name = "pandas"

    def names(self, frame: Any) -> list[Hashable]:
        return list(frame.columns)

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        # By position, since pandas takes a list of `bool` labels for a mask.
        return frame.iloc[:, [self.names(frame).index(name) for name in names]]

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
