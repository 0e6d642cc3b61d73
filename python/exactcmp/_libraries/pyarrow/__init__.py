"""pyarrow. Frames and filters load on first use, since its compute modules are slow to import."""

import sys
from typing import Any

import pyarrow as pa

from exactcmp._columns.base import Filter, Frames, Kind, Library
from exactcmp._columns.containers import FRAME
from exactcmp._columns.streams import Stream
from exactcmp._common.versions import require_version
from exactcmp._libraries.pyarrow.columns import ARRAY, CHUNKED, SCALAR
from exactcmp._native import Column

_KINDS = {
    pa.Array: ARRAY,
    pa.ChunkedArray: CHUNKED,
    pa.Scalar: SCALAR,
    pa.Table: FRAME,
    pa.RecordBatch: FRAME,
}


class _PyArrow(Library):
    def kind_of(self, cls: type[Any]) -> Kind | None:
        return next((kind for base, kind in _KINDS.items() if issubclass(cls, base)), None)

    def column_from(self, column: Column) -> Any:
        return CHUNKED.write(column.pending(), None)

    def frame_from(self, columns: dict[str, Any]) -> Any:
        return pa.table(columns)

    def stream_of(self, table: Any) -> Stream | None:
        if isinstance(table, pa.RecordBatchReader):
            # Through Python, so that what its producer raises, or Ctrl-C, arrives as it is.
            head = pa.RecordBatchReader.from_batches(table.schema, [])
            return Stream("pyarrow RecordBatchReader", head, table)
        datasets = sys.modules.get("pyarrow.dataset")
        if datasets is None or not isinstance(table, datasets.Dataset | datasets.Scanner):
            return None
        from exactcmp._libraries.pyarrow.datasets import stream_of

        return stream_of(table)

    def extended(self, frame: Any, columns: dict[str, Any]) -> Any:
        for name, column in columns.items():
            frame = frame.append_column(name, column)
        return frame

    def frames_for(self, frame: Any) -> Frames | None:
        if not isinstance(frame, pa.Table | pa.RecordBatch):
            return None
        require_version(pa, "16", "a merge")
        from exactcmp._libraries.pyarrow.frames import FRAMES

        return FRAMES

    def filters_for(self, schema: Any) -> tuple[list[tuple[str, Any]], Filter] | None:
        if not isinstance(schema, pa.Schema):
            return None
        from exactcmp._libraries.pyarrow.filters import predicate

        return list(zip(schema.names, schema.types, strict=True)), predicate


LIBRARY = _PyArrow()
