"""Polars' Series."""

from typing import Any

import polars as pl

from exactcmp import _native
from exactcmp._kinds.base import Kind, Output
from exactcmp._kinds.objects import EXPRESSION, read_objects
from exactcmp._native import Column, Job

_DTYPES: dict[Output, pl.DataType] = {
    "bool": pl.Boolean(),
    "int8": pl.Int8(),
    "branch": pl.Enum(_native.BRANCHES),
}


def kind_of_class(cls: type[Any]) -> Kind | None:
    if issubclass(cls, pl.Series):
        return SERIES
    return EXPRESSION if issubclass(cls, pl.Expr) else None


def dtype_of(output: Output) -> pl.DataType:
    return _DTYPES[output]


class _Series(Kind):
    def describe(self, value: Any) -> str:
        return f"Polars {value.dtype} Series"

    def read(self, value: Any) -> Column:
        if type(value.dtype) is pl.Object:
            return read_objects(value.to_list())
        return _native.from_polars(value)

    def write(self, job: Job, output: Output, like: Any) -> Any:
        series = pl.Series(like.name, job.to_arrow())
        return series.cast(pl.String).cast(_DTYPES[output]) if output == "branch" else series


SERIES = _Series()
