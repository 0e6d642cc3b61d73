"""What `xc.duckdb.check` and `xc.spark.check` find, and how a watch reports it."""

from collections.abc import Iterable
from dataclasses import dataclass

from exactcmp._watch.findings import Evidence, printable
from exactcmp._watch.places import place_at
from exactcmp._watch.reporting import report


@dataclass(frozen=True)
class QueryFinding:
    """A comparison whose types let the engine round a value. No row was looked at."""

    #: The comparison, as SQL.
    text: str
    #: Such as `=`, `IN` or `USING`.
    operation: str
    left_type: str
    right_type: str
    #: An index into the SQL text, in characters from 0.
    position: int | None = None
    #: The Python line that made the comparison.
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}:{self.line}: "
        return printable(f"{place}{self.text} can round: {_reason(self)}")


def _reason(found: QueryFinding) -> str:
    at = "" if found.position is None else f", at position {found.position}"
    return f"it compares {found.left_type} with {found.right_type}{at}"


def report_to_watch(findings: Iterable[QueryFinding], fix: str) -> None:
    """Reports each at its own file and line, or else at the user's line that is running."""
    for found in findings:
        place = None
        if found.file is not None and found.line is not None:
            place = place_at(found.file, found.line)
            if place is None:
                continue
        report("miscompared", found.operation, Evidence(0, _reason(found)), fix, found.text, place)
