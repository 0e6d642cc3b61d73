"""Starts Spark, and makes and reads its frames."""

import contextlib
import io
import os
import re
import socket
import sys
import tempfile
from functools import reduce
from unittest import mock

import exactcmp as xc
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from support import arrow_type, release_of

RELEASE = release_of(pyspark)
# It is removed when the tests end.
SCRATCH = tempfile.TemporaryDirectory()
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
    "spark.sql.warehouse.dir": f"{SCRATCH.name}/warehouse",
    "spark.sql.maxMetadataStringLength": "1000",
}
PLAIN = {"spark.exactcmp.enabled": "false"}
SHUFFLED = {"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.adaptive.enabled": "false"}
# Compiling a wide query would take longer than running it.
INTERPRETED = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


def since(*release):
    """Skips a test of what an earlier Spark does not have."""
    return pytest.mark.skipif(release > RELEASE, reason=f"needs Spark {release}")


def builder_for(master):
    return SparkSession.builder.master(master).config(map=SETTINGS)


def start(master, is_exact=False, settings=None):
    builder = builder_for(master).config(map=settings or {})
    with mock.patch.dict(os.environ, ENVIRONMENT):
        return (xc.spark.make_exact(builder) if is_exact else builder).getOrCreate()


@contextlib.contextmanager
def remote_builder(is_exact):
    """A builder for a Spark Connect server of our own, on a free port of this machine."""
    pytest.importorskip("grpc")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    binding = {"spark.connect.grpc.binding.address": "127.0.0.1"}
    binding["spark.connect.grpc.binding.port"] = str(port)
    with start("local[1]", is_exact, binding) as host, mock.patch.dict(os.environ):
        server = host._jvm.org.apache.spark.sql.connect.service.SparkConnectService
        nothing = host._jvm.scala.Option.empty()
        server.start(host._jsc.sc())
        try:
            # `getOrCreate` refuses to connect from a process that has a classic session.
            with (
                mock.patch.object(pyspark.SparkContext, "_active_spark_context", None),
                mock.patch.object(SparkSession, "_instantiatedSession", None),
            ):
                yield SparkSession.builder.remote(f"sc://127.0.0.1:{port}")
        finally:
            server.stop(nothing, nothing)


@contextlib.contextmanager
def connected(builder):
    """Spark Connect's session is a context manager itself only from 4.1 on."""
    client = builder.create()
    try:
        yield client
    finally:
        client.stop()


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
    if RELEASE < (4, 0):
        path = f"{tempfile.mkdtemp(dir=SCRATCH.name)}/t.parquet"
        pq.write_table(table := pa.table(columns), path, write_statistics=False)
        # Spark reads Parquet's null type as an integer.
        nulls = {field.name: F.lit(None) for field in table.schema if field.type == pa.null()}
        return session.read.parquet(path).withColumns(nulls).coalesce(1).localCheckpoint()
    with configured(session, {"spark.sql.execution.arrow.localRelationThreshold": "0"}):
        return session.createDataFrame(pa.table(columns))


def local_frame(session, query):
    """The query's rows as a constant of the plan, which the optimizer filters with no job."""
    inner = session.sql(query)._jdf
    rows = session._jsparkSession.createDataFrame(inner.collectAsList(), inner.schema())
    return DataFrame(rows, session)


def arrow_of(frame):
    if RELEASE < (4, 0):
        return pa.Table.from_batches(frame._collect_as_arrow(), to_arrow_schema(frame.schema))
    return frame.toArrow()


def error_of(run):
    """Our message, out of whichever exception Spark wraps it in."""
    with pytest.raises(Exception, match="exactcmp: ") as raised:
        run()
    return re.search("exactcmp: .*", str(raised.value))[0]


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
    return [cells.to_pylist() for cells in arrow_of(frame.select(*named)).columns]


def counts_of(report):
    """A report without its examples, which depend on the order of the rows."""
    return {
        name: counts_of(value) if isinstance(value, dict) else value
        for name, value in report.items()
        if not name.endswith("examples") and name != "collision"
    }
