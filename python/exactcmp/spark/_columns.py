"""Finds columns, and calls the core on them."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType

from exactcmp import _native
from exactcmp._frames.base import require_column


def named(name: str) -> Column:
    """The column with just this name, whatever dots or backticks are in it."""
    return F.col("`" + name.replace("`", "``") + "`")


def position(frame: DataFrame, name: str, place: str) -> int:
    """An exact match wins. Otherwise case does not matter, as by default in Spark."""
    names = frame.columns
    alike = [other for other in names if other.lower() == str(name).lower()]
    name = alike[0] if name not in names and len(alike) == 1 else name
    require_column(name, names, place)
    return names.index(name)


def numbered(frame: DataFrame, stem: str) -> DataFrame:
    """The frame with names that need no quotes, and that no other frame in the query has."""
    return frame.toDF(*(f"{stem}{index}" for index in range(len(frame.columns))))


def core_function(plan: Callable[..., _native.Job], result: DataType, name: str) -> Any:
    """An Arrow UDF. It declares no argument types, so Spark casts nothing."""

    def run(*columns: pa.Array) -> pa.Array:
        try:
            operands = [_native.from_arrow_array(column) for column in columns]
        except TypeError as error:
            types = " and ".join(str(column.type) for column in columns)
            raise TypeError(f"{name} cannot take {types}: {error}") from None
        return pa.array(plan(*operands).to_arrow())

    run.__name__ = name
    return F.arrow_udf(run, result)  # type: ignore[attr-defined]
