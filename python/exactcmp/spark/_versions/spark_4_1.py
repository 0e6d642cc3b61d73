"""PySpark 4.1 and later. The modules for earlier releases replace the functions that they lack."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

Work = Callable[[pa.Table, pa.Table], pa.Table]


def column_function(run: Callable[..., pa.Array], result: T.DataType) -> Callable[..., Column]:
    """Makes a function of Columns from one of Arrow arrays.

    It declares no argument types, so Spark does not cast, and cannot round, its arguments.
    """
    return F.arrow_udf(run, result)  # type: ignore[attr-defined, no-any-return]


def sql_function(run: Callable[..., pa.Array], result: T.DataType) -> Any:
    """The same, as a UDF that a session can register."""
    return column_function(run, result)


def try_cast(cells: Column, to: T.DataType | str) -> Column:
    return cells.try_cast(to)


def no_rows(frame: DataFrame) -> pa.Table:
    """An empty table with the frame's columns."""
    return frame.limit(0).toArrow()


def cogrouped(sides: Sequence[DataFrame], work: Work, schema: T.StructType) -> DataFrame:
    """Calls `work` on the left and right rows that agree in each frame's last column."""
    left, right = (side.groupBy(side.columns[-1]) for side in sides)
    return left.cogroup(right).applyInArrow(work, schema)


def frame_of_plan(session: SparkSession, plan: Any) -> DataFrame:
    """The frame of a logical plan in the JVM."""
    jvm: Any = session._jvm
    dataset = jvm.org.apache.spark.sql.classic.Dataset.ofRows(session._jsparkSession, plan)
    return DataFrame(dataset, session)


def column_of_expression(session: SparkSession, expression: Any) -> Column:
    """The Column of an expression in the JVM."""
    jvm: Any = session._jvm
    return Column(jvm.org.apache.spark.sql.classic.ExpressionUtils.column(expression))
