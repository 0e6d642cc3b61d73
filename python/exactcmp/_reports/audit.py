"""`audit`: which of a table's numbers a float would change, or has already changed."""

from exactcmp import _native
from exactcmp._common.file_advice import advising_read
from exactcmp._reports.engines import engine_for
from exactcmp._reports.progress import showing_progress
from exactcmp._tables import spread
from exactcmp._tables.inputs import read_input
from exactcmp._tables.matching import Matching, Types
from exactcmp._tables.report_types import AuditReport


def audit(frame: object, *, types: Types = None) -> AuditReport:
    """What floats would do to each integer or decimal column, and which floats look rounded.

    Args:
        frame: A pandas, Polars, pyarrow, Dask or Spark frame, an xarray Dataset, a DuckDB
            relation, any Arrow stream, a cursor or a SQLAlchemy result, a pyarrow dataset, a Delta
            or Iceberg table, a dict of columns, or the path of a file or folder that the `exactcmp`
            command reads.
        types: How to read some columns of text, as for `read`.

    >>> report = audit({"id": [2**53, 2**53 + 1]})
    >>> report["ok"], report["columns"]["id"]["changed_by_float64"]
    (False, 1)
    """
    matching = Matching.of(types=types)
    if engine := engine_for(frame):
        return spread.audit(engine, frame, matching)
    with advising_read(), showing_progress("audit"):
        return AuditReport._of(_native.audit(read_input(frame, numbers_only=True), matching, True))
