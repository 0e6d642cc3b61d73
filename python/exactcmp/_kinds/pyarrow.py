"""pyarrow's arrays, chunked arrays and scalars."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from exactcmp import _native
from exactcmp._kinds.base import Kind
from exactcmp._kinds.objects import FRAME
from exactcmp._native import Column, Job


def kind_of_class(cls: type[Any]) -> Kind | None:
    if issubclass(cls, pa.Array):
        return ARRAY
    if issubclass(cls, pa.ChunkedArray):
        return CHUNKED
    if issubclass(cls, pa.Table | pa.RecordBatch):
        return FRAME
    return SCALAR if issubclass(cls, pa.Scalar) else None


class _Array(Kind):
    is_arrow = True

    def cells(self, value: Any) -> Iterable[object]:
        return list(value.to_pylist())

    def describe(self, value: Any) -> str:
        return f"pyarrow {value.type} array"

    def read(self, value: Any) -> Column:
        return _native.from_arrow_array(value)

    def write(self, job: Job, like: Any) -> Any:
        return pa.array(job.to_arrow())


class _Chunked(_Array):
    def read(self, value: Any) -> Column:
        return _native.from_arrow_stream(value)

    def write(self, job: Job, like: Any) -> Any:
        return pa.chunked_array(job.to_arrow())


class _Scalar(Kind):
    def describe(self, value: Any) -> str:
        return f"pyarrow {value.type} scalar"

    def is_scalar(self, value: Any) -> bool:
        return True

    def read(self, value: Any) -> Column:
        return _native.from_arrow_array(pa.repeat(value, 1)).scalar()


ARRAY = _Array()
CHUNKED = _Chunked()
SCALAR = _Scalar()
