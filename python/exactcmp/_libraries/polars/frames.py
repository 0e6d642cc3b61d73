"""Polars' frames."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import polars as pl

from exactcmp import _native
from exactcmp._columns.base import Frames, Request
from exactcmp._common.names import unused_names
from exactcmp._libraries.polars.columns import SERIES
from exactcmp._libraries.polars.expressions import EXPRESSION
from exactcmp._libraries.polars.filters import column_named
from exactcmp._native import Column


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    """Builds a frame through a dict: given a list, Polars renames a column whose name is empty."""
    return pl.DataFrame({column.name: column for column in columns})


def _joinable(key: pl.Series, other: pl.Series) -> pl.Series:
    """Casts a key so that Polars can join it with `other`: an Enum to String, for example."""
    if key.dtype == other.dtype:
        return key
    key = key.cast(other.dtype) if key.dtype == pl.Null else key
    return key.cast(pl.String) if isinstance(key.dtype, pl.Categorical | pl.Enum) else key


def _joined(left: pl.LazyFrame, right: pl.LazyFrame, keys: list[str], how: str) -> pl.LazyFrame:
    """Joins, and drops the temporary keys. The query is lazy so that Polars never copies them."""
    kind: Any = "full" if how == "outer" else how
    return left.join(right, keys, kind, coalesce=True).drop(keys)


class _Frames(Frames):
    name = "Polars"
    nearest = "last_nearest"

    def names(self, frame: Any) -> list[Hashable]:
        return list(frame.columns)

    def column(self, frame: Any, name: Hashable) -> Any:
        return frame.get_column(name)

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        return _frame([frame.get_column(name) for name in names])

    def without(self, frame: Any, names: list[Hashable]) -> Any:
        return self.select(frame, [name for name in frame.columns if name not in names])

    def columns(self, frame: Any) -> list[Any]:
        return list(frame.get_columns())

    def with_values(self, frame: Any, columns: list[Any]) -> Any:
        return pl.DataFrame(dict(zip(frame.columns, columns, strict=True)))

    def taken(self, frame: Any, rows: Column) -> Any:
        places = cache(lambda: SERIES.write(rows.pending(), None).cast(pl.get_index_type()))

        def gathered(column: pl.Series) -> Any:
            is_string = column.dtype == pl.String
            is_native = is_string or column.dtype in (pl.Int64, pl.UInt64, pl.Float64, pl.Datetime)
            found = _native.gather(_native.from_polars_any(column), rows) if is_native else None
            if found is None:
                # Polars would take a name such as "^a$" for a pattern.
                return column.alias("").gather(places()).alias(column.name)
            if is_string:
                return pl.Series(found.pending().to_arrow()).alias(column.name)
            return SERIES.write(found.pending(), column)

        return _frame(list(map(gathered, frame)))

    def beside(self, left: Any, right: Any) -> Any:
        return _frame([*left, *right])

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        return pl.DataFrame(dict(zip(map(str, names), frame.get_columns(), strict=True)))

    def row_bytes(self, frame: Any) -> int:
        return int(frame.estimated_size()) // max(len(frame), 1)

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        names = unused_names([*left.columns, *right.columns], len(left_keys))

        def keyed(frame: pl.DataFrame, keys: list[pl.Series]) -> pl.LazyFrame:
            return _frame([*frame, *map(pl.Series.alias, keys, names)]).lazy()

        left_keys, right_keys = (
            list(map(_joinable, left_keys, right_keys)),
            list(map(_joinable, right_keys, left_keys)),
        )
        return _joined(keyed(left, left_keys), keyed(right, right_keys), names, how).collect()

    def chained(self, pieces: list[Any], lengths: list[int]) -> Any:
        dtypes = {piece.dtype for piece in pieces if piece is not None} - {pl.Null()}
        if len(dtypes) > 1:
            raise TypeError(
                f"its types differ: {', '.join(sorted(map(str, dtypes)))}; "
                "cast it to one type in every frame"
            )
        dtype = dtypes.pop() if dtypes else pl.Null
        return pl.concat(
            pl.Series(dtype=dtype).clear(rows) if piece is None else piece.cast(dtype)
            for piece, rows in zip(pieces, lengths, strict=True)
        )

    def stacked(self, columns: dict[Any, Any], parts: list[Any]) -> Any:
        return pl.DataFrame(columns)

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        return frame.with_columns(counts.alias(name)).filter(counts > 0), int(counts.sum())


class _LazyFrames(Frames):
    name = "Polars lazy"
    is_lazy = True

    def names(self, frame: Any) -> list[Hashable]:
        return list(frame.collect_schema())

    def column(self, frame: Any, name: Hashable) -> Any:
        return pl.Series(str(name), dtype=frame.collect_schema()[name])

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        return frame.select(column_named(str(name)) for name in names)

    def columns(self, frame: Any) -> list[Any]:
        return [column_named(name) for name in frame.collect_schema()]

    def with_values(self, frame: Any, columns: list[Any]) -> Any:
        return frame.select(map(pl.Expr.alias, columns, frame.collect_schema()))

    def mapped_at_once(self, call: Callable[..., Any], frames: list[Any]) -> Any:
        """Only tries the function on no rows, so that a column's type is refused now, by name."""
        call(pl.DataFrame(schema=frames[0].collect_schema()))

    def deferred_key(self, column: Any, request: Request | None, other: Any) -> Any:
        if column.dtype == pl.Object:
            raise TypeError(f"a query cannot join on the Object column {column.name!r}; collect it")
        # The key gets a plain name, since Polars cannot pass every column name to a plugin.
        key = column_named(column.name).alias("key")
        if request is not None:
            return EXPRESSION.defer(request, {"a": key})
        return key.cast(_joinable(column, other).dtype)

    def join_lazily(
        self, left: Any, right: Any, keys: list[Any], how: str, right_names: list[Hashable] | None
    ) -> Any:
        kept = [pl.nth(place).alias(str(name)) for place, name in enumerate(right_names or [])]
        names = unused_names([*self.names(left), *(right_names or [])], len(keys))
        left_keys, right_keys = (
            map(pl.Expr.alias, side, names) for side in zip(*keys, strict=True)
        )
        return _joined(left.with_columns(left_keys), right.select(*kept, *right_keys), names, how)


FRAMES = _Frames()
LAZY_FRAMES = _LazyFrames()
