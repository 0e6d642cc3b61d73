"""Starts a session with the extension in it. Spark itself only logs a failure to load one."""

from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from exactcmp.spark._jar import jar

_EXTENSION = "exactcmp.spark.ExactExtension"
_RULE = "exactcmp.spark.ExactComparisons"


def make_exact(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Sets up the builder so that its session compares numbers exactly, and returns it.

    The extension joins any other `spark.jars` and `spark.sql.extensions`, set before or after.

    Raises:
        RuntimeError: Spark is already running without the extension. `getOrCreate` raises it too,
            and never returns an inexact session.
    """
    if not isinstance(builder, SparkSession.Builder):
        found = f"{type(builder).__module__}.{type(builder).__name__}"
        raise TypeError(f"expected SparkSession.builder, before getOrCreate(), not {found}")
    _refuse_other_sessions(builder)
    path, get_or_create = jar(), builder.getOrCreate

    def get_or_create_exact() -> SparkSession:
        _refuse_other_sessions(builder)
        if pyspark.SparkContext._active_spark_context is None:
            _add_extension(builder, path)
        session = get_or_create()
        if not is_exact(session):
            raise RuntimeError(f"Spark did not load {_EXTENSION} from {path}; its log says why")
        return session

    builder.getOrCreate = get_or_create_exact  # type: ignore[method-assign]
    return builder


def is_exact(session: SparkSession | None) -> bool:
    """Whether the session has the extension."""
    inner = getattr(session, "_jsparkSession", None)
    return inner is not None and _RULE in inner.sessionState().planNormalizationRules().toString()


def running_session() -> SparkSession | None:
    """This thread's active session, or else the one that `getOrCreate` would give."""
    return SparkSession.getActiveSession() or SparkSession._instantiatedSession


def load_on_driver(jvm: Any, path: str) -> None:
    """Adds the jar to the driver's class path, since a running JVM ignores `spark.jars`."""
    loader = jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader()
    loader.addURL(jvm.java.io.File(path).toURI().toURL())


def _refuse_other_sessions(builder: SparkSession.Builder) -> None:
    options = builder._options
    if is_remote() or "spark.remote" in options or options.get("spark.api.mode") == "connect":
        raise RuntimeError(
            "make_exact cannot add an extension to a Spark Connect server; use a classic session"
        )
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
