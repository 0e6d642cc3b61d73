"""PySpark 4.0 has no Arrow UDFs, and a pandas UDF gets integers with a null as floats."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp.spark._versions.spark_4_1 import (
    cogrouped,
    column_of_expression,
    frame_of_plan,
    no_rows,
    try_cast,
)

__all__ = ["cogrouped", "column_of_expression", "frame_of_plan", "no_rows", "try_cast"]

_TYPES = {
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
}


def column_function(run: Callable[..., pa.Array], result: T.DataType) -> Callable[..., Column]:
    """Each argument goes through pandas as its type's name and its text, which loses nothing."""

    def of_text(*parts: Any) -> Any:
        import pandas as pd

        answer = run(*map(_parsed, parts[::2], parts[1::2]))
        return pd.Series(pd.arrays.ArrowExtensionArray(answer))

    of_text.__name__, of_text.__annotations__ = run.__name__, {}
    udf = F.pandas_udf(of_text, result)  # type: ignore[attr-defined]

    def call(*columns: Column | str) -> Column:
        cells = [F.col(it) if isinstance(it, str) else it for it in columns]
        called: Column = udf(*(part for it in cells for part in (F.typeof(it), it.cast("string"))))
        return called

    return call


def _parsed(names: Any, texts: Any) -> pa.Array:
    name, cells = next(iter(names), "void"), pa.array(texts, pa.string())
    if name.startswith("decimal("):
        # Arrow refuses a zero such as 0E-38 at that precision, so the wider type parses it.
        digits = [int(it) for it in name[len("decimal(") : -1].split(",")]
        return cells.cast(pa.decimal256(76, digits[1])).cast(pa.decimal128(*digits))
    return pa.nulls(len(cells)) if name == "void" else cells.cast(_TYPES.get(name, pa.string()))


def sql_function(run: Callable[..., pa.Array], result: T.DataType) -> Any:
    """SQL passes the arguments as they are, and only a UDF of single rows gets them unrounded."""

    def of_row(*values: object) -> object:
        return run(*(pa.array([value]) for value in values))[0].as_py()

    of_row.__name__ = run.__name__
    return F.udf(of_row, result, useArrow=False)
