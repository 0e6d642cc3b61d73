"""Asks the extension which comparisons of a query can round."""

import json
from typing import Any

from pyspark.sql import DataFrame

from exactcmp._common.query_findings import QueryFinding
from exactcmp.spark._columns import require_frames
from exactcmp.spark._jar import jar
from exactcmp.spark._session import load_on_driver


def check(frame: DataFrame) -> list[QueryFinding]:
    """The frame's comparisons that can round in a plain session. It runs no job."""
    require_frames(frame)
    return [finding for finding, _ in findings_of(frame)]


def findings_of(frame: DataFrame) -> list[tuple[QueryFinding, bool]]:
    """Each finding, and whether it stays inexact in an exact session."""
    jvm: Any = frame.sparkSession._jvm
    load_on_driver(jvm, jar())
    plan = frame._jdf.queryExecution().analyzed()
    found = json.loads(jvm.exactcmp.spark.Check.findingsAsJson(plan))
    return list(dict.fromkeys((_finding(fields), fields["stays"]) for fields in found))


def _finding(fields: dict[str, Any]) -> QueryFinding:
    operation, (left, right) = fields["operation"], fields["sides"]
    file, _, line = (fields["call_site"] or "").partition("\n")[0].rpartition(":")
    has_line = line.isdecimal()
    return QueryFinding(
        text=f"{left} {operation} {right}",
        operation=operation,
        left_type=fields["types"][0],
        right_type=fields["types"][1],
        position=fields["position"],
        file=file if has_line else None,
        line=int(line) if has_line else None,
    )
