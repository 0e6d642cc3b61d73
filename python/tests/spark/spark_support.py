"""Starts Spark, and makes and reads its frames."""

import contextlib
import io
import os
import sys
from functools import reduce
from unittest import mock

import exactcmp as xc
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from support import arrow_type

SPARK_TYPES = ("int8", "int16", "int32", "int64", "float32", "float64", "decimal64", "decimal128")
SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ODD = 'a.b `c` "d" e\'s'

ENVIRONMENT = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
# Short runs are quicker without the optimising compiler.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": JAVA_OPTIONS,
    "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    "spark.executorEnv.SPARK_LOCAL_IP": "127.0.0.1",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
    "spark.cores.max": "2",
    "spark.locality.wait": "0",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.maxMetadataStringLength": "1000",
}
PLAIN = {"spark.exactcmp.enabled": "false"}
SHUFFLED = {"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.adaptive.enabled": "false"}
# Compiling a wide query would take longer than running it.
INTERPRETED = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


def builder_for(master):
    return SparkSession.builder.master(master).config(map=SETTINGS)


def start(master, is_exact=False):
    builder = builder_for(master)
    with mock.patch.dict(os.environ, ENVIRONMENT):
        return (xc.spark.make_exact(builder) if is_exact else builder).getOrCreate()


@contextlib.contextmanager
def configured(session, settings):
    for name, value in settings.items():
        session.conf.set(name, value)
    try:
        yield
    finally:
        for name in settings:
            session.conf.unset(name)


def column(values, type_name):
    """An Arrow column that Spark reads. All its decimals are 128 bits wide."""
    to = arrow_type(type_name)
    return pa.array(values, pa.decimal128(to.precision, to.scale) if "decimal" in type_name else to)


def plan_of(frame):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        frame.explain()
    return text.getvalue()


def frame_of(session, columns):
    """A frame that Spark reads as it would a file's, and cannot work out while it plans."""
    with configured(session, {"spark.sql.execution.arrow.localRelationThreshold": "0"}):
        return session.createDataFrame(pa.table(columns))


def col(name):
    return F.col("`" + name.replace("`", "``") + "`")


def rows_of_each(frames):
    """The rows of frames that have one schema, from a single query."""
    tagged = [frame.select(F.lit(number), "*") for number, frame in enumerate(frames)]
    found = [[] for _ in frames]
    for number, *row in reduce(lambda a, b: a.union(b), tagged).collect():
        found[number].append(tuple(row))
    return found


def columns_of(frame, expressions):
    """The values of SQL expressions or Columns, from a single query."""
    named = [
        (F.expr(e) if isinstance(e, str) else e).alias(f"c{n}") for n, e in enumerate(expressions)
    ]
    return [cells.to_pylist() for cells in frame.select(*named).toArrow().columns]


def counts_of(report):
    """A report without its examples, which depend on the order of the rows."""
    return {
        name: counts_of(value) if isinstance(value, dict) else value
        for name, value in report.items()
        if not name.endswith("examples") and name != "collision"
    }
