"""Starts a session with the extension in it. Spark itself only logs a failure to load one."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from exactcmp.spark._jar import jar

_EXTENSION = "exactcmp.spark.ExactExtension"
#: An SQL function that only the extension has.
FINDINGS = "exactcmp_findings"
#: Whether the server of each Spark Connect session has the extension.
_SERVERS = WeakKeyDictionary[SparkSession, bool]()


def make_exact(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Sets up the builder so that its session compares numbers exactly, and returns it.

    The extension joins any other `spark.jars` and `spark.sql.extensions`, set before or after.
    A Spark Connect server must have been started with it, and the builder checks that.

    Raises:
        RuntimeError: Spark is already running without the extension. `getOrCreate` raises it too,
            also for a server without the extension, and never returns an inexact session.
    """
    if not isinstance(builder, SparkSession.Builder):
        found = f"{type(builder).__module__}.{type(builder).__name__}"
        raise TypeError(f"expected SparkSession.builder, before getOrCreate(), not {found}")
    if not _is_remote(builder):
        _refuse_other_sessions()
    builder.getOrCreate = partial(_start, builder, builder.getOrCreate)  # type: ignore[method-assign]
    builder.create = partial(_start, builder, builder.create)  # type: ignore[method-assign]
    return builder


def _start(builder: SparkSession.Builder, start: Callable[[], SparkSession]) -> SparkSession:
    if not _is_remote(builder):
        _refuse_other_sessions()
        if pyspark.SparkContext._active_spark_context is None:
            _add_extension(builder, jar())
    earlier = running_session() if is_remote() else None
    session = start()
    if is_remote_session(session):
        try:
            require_exact_server(session)
        except RuntimeError:
            # Or the next `getOrCreate` would give it.
            if session is not earlier:
                session.stop()
            raise
    elif not is_exact(session):
        raise RuntimeError(f"Spark did not load {_EXTENSION} from {jar()}; its log says why")
    return session


def require_exact_server(session: SparkSession) -> None:
    # Spark Connect 3.5 does not tell a Column's `cast` from the casts that Spark adds.
    if session.version.startswith("3."):
        raise RuntimeError(f"an exact Spark Connect server needs Spark 4, not {session.version}")
    if not is_exact(session):
        raise RuntimeError(
            "this Spark Connect server does not have exactcmp's extension, and a client cannot add "
            f"it. Build the jar for Spark {session.version} with xc.spark.jar(), and start the "
            f"server with --jars JAR --conf spark.sql.extensions={_EXTENSION}"
        )


def is_exact(session: SparkSession | None) -> bool:
    """Whether the session has the extension."""
    if session is None:
        return False
    if not is_remote_session(session):
        rules = session._jsparkSession.sessionState().planNormalizationRules()
        return "exactcmp.spark.ExactComparisons" in rules.toString()
    if session not in _SERVERS:
        _SERVERS[session] = session.catalog.functionExists(FINDINGS)
    return _SERVERS[session]


def is_remote_session(session: SparkSession) -> bool:
    return "_jsparkSession" not in vars(session)


def running_session() -> SparkSession | None:
    """This thread's active session, or else the one that `getOrCreate` would give."""
    return SparkSession.getActiveSession() or SparkSession._instantiatedSession


def load_on_driver(jvm: Any, path: str) -> None:
    """Adds the jar to the driver's class path, since a running JVM ignores `spark.jars`."""
    loader = jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader()
    loader.addURL(jvm.java.io.File(path).toURI().toURL())


def _is_remote(builder: SparkSession.Builder) -> bool:
    options = builder._options
    is_named = "spark.remote" in options or "SPARK_REMOTE" in os.environ
    return is_named or is_remote() or options.get("spark.api.mode") == "connect"


def _refuse_other_sessions() -> None:
    context = pyspark.SparkContext._active_spark_context
    if context is None:
        return
    session = running_session()
    extensions = context.getConf().get("spark.sql.extensions") or ""
    if not (_EXTENSION in extensions if session is None else is_exact(session)):
        raise RuntimeError(
            "Spark is already running, and takes no new extension: stop it with spark.stop(), "
            "or call make_exact before anything starts it"
        )


def _add_extension(builder: SparkSession.Builder, path: str) -> None:
    # Only the JVM knows what spark-submit and spark-defaults.conf have set.
    settings = pyspark.SparkConf().setAll(list(builder._options.items()))
    pyspark.SparkContext._ensure_initialized(conf=settings)
    load_on_driver(pyspark.SparkContext._jvm, path)
    defaults = pyspark.SparkConf()
    for name, ours in {
        "spark.jars": Path(path).as_uri(),
        "spark.sql.extensions": _EXTENSION,
    }.items():
        listed = builder._options.get(name) or defaults.get(name) or ""
        theirs = [item.strip() for item in listed.split(",") if item.strip()]
        # Spark refuses two jars of one name.
        has_ours = any(Path(item).name == Path(ours).name for item in theirs)
        builder.config(name, ",".join(theirs if has_ours else [*theirs, ours]))
