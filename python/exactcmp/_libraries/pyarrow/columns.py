"""pyarrow's arrays, chunked arrays and scalars."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from exactcmp import _native
from exactcmp._columns.base import Kind
from exactcmp._native import Column, PendingColumn


class _Array(Kind):
    library = "pyarrow"
    is_arrow = True
    wide_integers = "decimal(38, 0)"

    def cells(self, value: Any) -> Iterable[object]:
        return list(value.to_pylist())

    def describe(self, value: Any) -> str:
        return f"pyarrow {value.type} array"

    def read(self, value: Any) -> Column:
        return _native.from_arrow_array(value)

    def write(self, pending: PendingColumn, like: Any) -> Any:
        return pa.array(pending.to_arrow())


class _Chunked(_Array):
    def read(self, value: Any) -> Column:
        return _native.from_arrow_stream(value)

    def write(self, pending: PendingColumn, like: Any) -> Any:
        return pa.chunked_array(pending.to_arrow())


class _Scalar(Kind):
    library = "pyarrow"

    def describe(self, value: Any) -> str:
        return f"pyarrow {value.type} scalar"

    def is_scalar(self, value: Any) -> bool:
        return True

    def read(self, value: Any) -> Column:
        return _native.from_arrow_array(pa.repeat(value, 1)).scalar()


ARRAY = _Array()
CHUNKED = _Chunked()
SCALAR = _Scalar()
