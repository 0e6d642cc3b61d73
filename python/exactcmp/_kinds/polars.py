"""Polars' Series."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from exactcmp import _native
from exactcmp._kinds.base import Kind
from exactcmp._kinds.objects import EXPRESSION, FRAME, read_objects
from exactcmp._native import Column, Job

BRANCH = pl.Enum(_native.BRANCHES)


def kind_of_class(cls: type[Any]) -> Kind | None:
    if issubclass(cls, pl.Series):
        return SERIES
    if issubclass(cls, pl.DataFrame | pl.LazyFrame):
        return FRAME
    return EXPRESSION if issubclass(cls, pl.Expr) else None


class _Series(Kind):
    is_arrow = True

    def describe(self, value: Any) -> str:
        return f"Polars {value.dtype} Series"

    def read(self, value: Any) -> Column:
        if type(value.dtype) is pl.Object:
            return read_objects(value.to_list())
        return _native.from_polars(value)

    def cells(self, value: Any) -> Iterable[object]:
        return list(value.to_list())

    def write(self, job: Job, like: Any) -> Any:
        first, *others = map(pl.Series, job.to_polars())
        for chunk in others:
            first.append(chunk)
        if job.result == "branch":
            first = pl.Series(_native.BRANCHES, dtype=BRANCH).gather(first)
        name = "" if like is None else like.name
        return first.alias(name) if name else first


SERIES = _Series()
