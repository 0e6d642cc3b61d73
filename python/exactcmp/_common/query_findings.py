"""What `xc.duckdb.check` and `xc.spark.check` find."""

from dataclasses import dataclass

from exactcmp._common.errors import printable


@dataclass(frozen=True)
class QueryFinding:
    """A comparison or conversion whose types let the engine round a value. No row was looked at."""

    #: The expression, as SQL.
    text: str
    #: The SQL operation, such as `=`, `USING`, `coalesce` or `INSERT`.
    operation: str
    left_type: str
    right_type: str
    #: An index into the SQL text, in characters from 0.
    position: int | None = None
    #: The Python line that made the comparison.
    file: str | None = None
    line: int | None = None
    #: Whether a value of `left_type` becomes one of `right_type`, and is not just compared with it.
    is_conversion: bool = False

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}:{self.line}: "
        return printable(f"{place}{self.text} can round: {reason_of(self)}")


def reason_of(found: QueryFinding) -> str:
    at = "" if found.position is None else f", at position {found.position}"
    if found.is_conversion:
        return f"it converts {found.left_type} to {found.right_type}{at}"
    return f"it compares {found.left_type} with {found.right_type}{at}"
