"""`audit`: which of a table's numbers a float would change, or has already changed."""

from exactcmp import _native
from exactcmp._common.file_advice import advising_read
from exactcmp._tables.inputs import are_spark_frames, read_input
from exactcmp._tables.report_types import AuditReport


def audit(frame: object) -> AuditReport:
    """What floats would do to each integer or decimal column, and which floats look rounded.

    Args:
        frame: A pandas, Polars, pyarrow or Spark frame, a DuckDB relation, any Arrow stream, a dict
            of columns, or the path of a file or folder that the `exactcmp` command reads.

    >>> report = audit({"id": [2**53, 2**53 + 1]})
    >>> report["ok"], report["columns"]["id"]["changed_by_float64"]
    (False, 1)
    """
    if are_spark_frames(frame):
        from exactcmp.spark import audit as on_executors

        return on_executors(frame)  # type: ignore[arg-type]
    with advising_read():
        return AuditReport._of(_native.audit(read_input(frame, numbers_only=True), True))
