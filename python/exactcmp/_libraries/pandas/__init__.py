"""pandas."""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd
from pandas.api.extensions import ExtensionArray

from exactcmp import _native
from exactcmp._columns.base import Frames, Kind, Library, Role
from exactcmp._columns.containers import FRAME
from exactcmp._columns.types import read_type
from exactcmp._libraries.pandas.columns import ARRAY, INDEX, SERIES
from exactcmp._libraries.pandas.frames import FRAMES

_KINDS = {pd.Series: SERIES, pd.Index: INDEX, pd.DataFrame: FRAME, ExtensionArray: ARRAY}
_ROLES: dict[type, Role] = {type(pd.NA): "null", type(pd.NaT): "no time"}


def _may_be_at_risk(labels: Any) -> bool:
    """Whether an audit must read an unnamed index, since a float might round its labels."""
    if isinstance(labels, pd.RangeIndex) and len(labels):
        labels = labels[[0, -1]]
    if labels.dtype.kind in "iu":
        return bool(((labels > 2**53) | (labels < -(2**53))).any())
    return bool(labels.inferred_type.startswith(("integer", "floating", "decimal", "mixed-")))


class _Pandas(Library):
    def kind_of(self, cls: type[Any]) -> Kind | None:
        return next((kind for base, kind in _KINDS.items() if issubclass(cls, base)), None)

    def role_of(self, cls: type[Any]) -> Role | None:
        return _ROLES.get(cls)

    def read_type(self, dtype: Any) -> _native.Type:
        if hasattr(dtype, "pyarrow_dtype"):
            return read_type(dtype.pyarrow_dtype)
        if getattr(dtype, "categories", None) is not None:
            return read_type(dtype.categories.dtype)
        return _native.type_named(str(dtype.name))

    def columns_of(self, frame: Any, for_audit: bool) -> Iterable[tuple[Hashable, Any]] | None:
        if not isinstance(frame, pd.DataFrame):
            return None
        index = []
        for n, name in enumerate(frame.index.names):
            # A named index holds data, and an unnamed one usually just counts rows.
            if name is not None and name not in frame.columns:
                index.append((name, frame.index.get_level_values(n)))
            elif for_audit and _may_be_at_risk(level := frame.index.get_level_values(n)):
                index.append((f"__index_level_{n}__", level))
        return [*index, *frame.items()]

    def column_from(self, column: _native.Column) -> Any:
        if column.is_numeric and not column.is_untyped:
            try:
                return SERIES.write(column.decoded().pending(), None)
            except TypeError:
                # pandas has no nullable float16, and a float32 holds each such value exactly.
                return SERIES.write(_native.cast(column, _native.type_named("float32"), True), None)
        import pyarrow as pa

        stored = pa.chunked_array(column.pending().to_arrow())
        values = stored.type.value_type if pa.types.is_dictionary(stored.type) else stored.type
        if pa.types.is_boolean(stored.type) and stored.null_count:
            return stored.to_pandas().astype("boolean")
        converts_exactly = str(values).startswith(
            ("string", "large_string", "bool", "timestamp", "duration")
        )
        # Other types stay in Arrow: `to_pandas` would round nested integers, or drop nanoseconds.
        return (
            stored.to_pandas()
            if converts_exactly
            else pd.Series(stored, dtype=pd.ArrowDtype(stored.type))
        )

    def frame_from(self, columns: dict[str, Any]) -> Any:
        return pd.DataFrame(columns, copy=False)

    def extended(self, frame: Any, columns: dict[str, Any]) -> Any:
        return frame.assign(**{name: column.array for name, column in columns.items()})

    def frames_for(self, frame: Any) -> Frames | None:
        return FRAMES if isinstance(frame, pd.DataFrame) else None


LIBRARY = _Pandas()
