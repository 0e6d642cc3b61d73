"""Reports what `xc.duckdb.check` and `xc.spark.check` find."""

from collections.abc import Iterable

from exactcmp._common.query_findings import QueryFinding, reason_of
from exactcmp._watch.findings import Evidence
from exactcmp._watch.places import place_at
from exactcmp._watch.reporting import report


def report_to_watch(findings: Iterable[QueryFinding], fix: str) -> None:
    """Reports each at its own file and line, or else at the user's line that is running."""
    for found in findings:
        place = None
        if found.file is not None and found.line is not None:
            place = place_at(found.file, found.line)
            if place is None:
                continue
        report(
            "miscompared", found.operation, Evidence(0, reason_of(found)), fix, found.text, place
        )
