"""Polars."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import polars as pl

from exactcmp import _native
from exactcmp._columns.base import Filter, Frames, Kind, Library
from exactcmp._columns.containers import FRAME
from exactcmp._columns.registry import packages_of
from exactcmp._columns.streams import Stream
from exactcmp._libraries.polars.columns import SERIES
from exactcmp._libraries.polars.expressions import EXPRESSION
from exactcmp._libraries.polars.filters import predicate
from exactcmp._libraries.polars.frames import FRAMES, LAZY_FRAMES

_KINDS = {pl.Series: SERIES, pl.Expr: EXPRESSION, pl.DataFrame: FRAME, pl.LazyFrame: FRAME}


class _Stream:
    """Offers a column to Polars only as an Arrow stream.

    If `__arrow_c_array__` were offered too, Polars would use it, and the chunks would be copied
    into one array.
    """

    def __init__(self, column: _native.ArrowColumn) -> None:
        self._column = column

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._column.__arrow_c_stream__(requested_schema)


class _Polars(Library):
    def kind_of(self, cls: type[Any]) -> Kind | None:
        return next((kind for base, kind in _KINDS.items() if issubclass(cls, base)), None)

    def read_type(self, dtype: Any) -> _native.Type:
        if dtype in (pl.Datetime, pl.Duration, pl.Date):
            return _native.type_of_column(SERIES.read(pl.Series(dtype=dtype)))
        if isinstance(dtype, pl.Decimal):
            return _native.type_named(f"decimal({dtype.precision}, {dtype.scale})")
        return _native.type_named((dtype if isinstance(dtype, type) else type(dtype)).__name__)

    def columns_of(self, frame: Any, for_audit: bool) -> Iterable[tuple[Hashable, Any]] | None:
        return frame.to_dict().items() if isinstance(frame, pl.DataFrame) else None

    def stream_of(self, table: Any) -> Stream | None:
        if not isinstance(table, pl.LazyFrame):
            return None
        head = pl.DataFrame(schema=table.collect_schema())
        # Python objects show their type only in their values.
        if pl.Object in head.dtypes:
            return Stream("polars LazyFrame", table.collect())
        return Stream("polars LazyFrame", head, table.collect_batches(lazy=True))

    def column_from(self, column: _native.Column) -> Any:
        if column.is_numeric and not column.is_untyped:
            return SERIES.write(column.decoded().pending(), None)
        try:
            return pl.Series(_Stream(column.pending().to_arrow()))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise TypeError(
                f"Polars does not take its type ({error}); use pyarrow for this column"
            ) from None

    def frame_from(self, columns: dict[str, Any]) -> Any:
        return pl.DataFrame(columns)

    def extended(self, frame: Any, columns: dict[str, Any]) -> Any:
        return frame.with_columns(column.alias(name) for name, column in columns.items())

    def frames_for(self, frame: Any) -> Frames | None:
        if isinstance(frame, pl.LazyFrame):
            return LAZY_FRAMES
        return FRAMES if isinstance(frame, pl.DataFrame) else None

    def filters_for(self, schema: Any) -> tuple[list[tuple[str, Any]], Filter] | None:
        is_schema = isinstance(schema, Mapping) and all(
            "polars" in packages_of(dtype) for dtype in schema.values()
        )
        return (list(schema.items()), predicate) if is_schema else None


LIBRARY = _Polars()
