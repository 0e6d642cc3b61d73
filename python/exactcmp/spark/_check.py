"""Asks the extension which comparisons and conversions of a query can round."""

import json
import uuid
from typing import Any, Literal

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from exactcmp._common.query_findings import QueryFinding
from exactcmp.spark._columns import require_frames
from exactcmp.spark._jar import jar
from exactcmp.spark._session import (
    FINDINGS,
    is_remote_session,
    load_on_driver,
    require_exact_server,
    running_session,
)

#: What an exact session does about a finding. It fails if a guarded conversion loses a value.
Remedy = Literal["rewritten", "guarded", "stays"]


def check(frame: DataFrame | str, session: SparkSession | None = None) -> list[QueryFinding]:
    """The comparisons and conversions that can round in a plain session. It reads no row.

    Args:
        frame: A frame, or the text of a statement. Pass an INSERT as text, which is never run:
            `session.sql` would run it at once.
        session: The session that knows the statement's tables. The default is the active one.
    """
    if not isinstance(frame, str):
        require_frames(frame)
        return [finding for finding, _ in findings_of(frame)]
    if (session := session or running_session()) is None:
        raise RuntimeError("no Spark session is active; pass the one to check the statement in")
    return [finding for finding, _ in _parsed(_ask_of_statement(session, frame))]


def findings_of(frame: DataFrame) -> list[tuple[QueryFinding, Remedy]]:
    session = frame.sparkSession
    if not is_remote_session(session):
        plan = frame._jdf.queryExecution().analyzed()
        return _parsed(_checker(session).ofPlan(session._jsparkSession, plan))
    view = f"exactcmp_{uuid.uuid4().hex}"
    frame.createTempView(view)
    try:
        return _parsed(_ask_of_statement(session, f"TABLE {view}"))
    finally:
        session.catalog.dropTempView(view)


def _ask_of_statement(session: SparkSession, sql: str) -> str:
    if not is_remote_session(session):
        return str(_checker(session).ofStatement(session._jsparkSession, sql))
    require_exact_server(session)
    return str(session.range(1).select(F.call_function(FINDINGS, F.lit(sql))).collect()[0][0])


def _checker(session: SparkSession) -> Any:
    jvm: Any = session._jvm
    load_on_driver(jvm, jar())
    return jvm.exactcmp.spark.Check


def _parsed(answer: str) -> list[tuple[QueryFinding, Remedy]]:
    return list(dict.fromkeys((_finding(it), it["remedy"]) for it in json.loads(answer)))


def _finding(fields: dict[str, Any]) -> QueryFinding:
    file, _, line = fields.get("call_site", "").partition("\n")[0].rpartition(":")
    has_line = line.isdecimal()
    return QueryFinding(
        text=fields["text"],
        operation=fields["operation"],
        left_type=fields["left_type"],
        right_type=fields["right_type"],
        position=fields.get("position"),
        file=file if has_line else None,
        line=int(line) if has_line else None,
        is_conversion=fields["remedy"] == "guarded",
    )
