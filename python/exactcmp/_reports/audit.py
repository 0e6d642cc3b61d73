"""Audits and explanations."""

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.registry import packages_of
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import attempting
from exactcmp._tables.inputs import read_input
from exactcmp._tables.report_types import AuditReport, ExplainReport


def audit(frame: object) -> AuditReport:
    """What floats would do to each integer or decimal column, and which floats look rounded.

    Args:
        frame: A pandas, Polars, pyarrow or Spark frame, a DuckDB relation, any Arrow stream, a dict
            of columns, or the path of a file or folder that the `exactcmp` command reads.

    >>> report = audit({"id": [2**53, 2**53 + 1]})
    >>> report["ok"], report["columns"]["id"]["changed_by_float64"]
    (False, 1)
    """
    if "pyspark" in packages_of(frame):
        from exactcmp import spark

        return spark.audit(frame)  # type: ignore[arg-type]
    return AuditReport._of(_native.audit(read_input(frame, numbers_only=True), True))


def explain(a: object, b: object, *, nan: NanRule = "ieee") -> ExplainReport:
    """Why two numbers compare as they do.

    >>> report = explain(2**53 + 1, 2.0**53)
    >>> report["branch"], report["verdict"], report["promoted"]
    ('equal_exponent', 'greater', 'equal')
    """
    a_kind, b_kind = kind_of(a), kind_of(b)
    with attempting(f"explain {a_kind.describe(a)} against {b_kind.describe(b)}"):
        if not (a_kind.is_scalar(a) and b_kind.is_scalar(b)):
            raise TypeError("pass two scalars")
        return ExplainReport._of(_native.explain(a_kind.read(a), b_kind.read(b), nan))
