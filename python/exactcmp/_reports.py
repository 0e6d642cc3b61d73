"""Audits, diffs and explanations."""

from exactcmp import _native
from exactcmp._conditions import NanRule
from exactcmp._errors import attempting
from exactcmp._key_names import Keys, key_names
from exactcmp._libraries import packages_of
from exactcmp._libraries.kinds import kind_of
from exactcmp._report_types import AuditReport, DiffReport, ExplainReport
from exactcmp._report_types import Report as Report  # Pickles look for it here.
from exactcmp._tables import read_input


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
    return AuditReport._of(_native.audit(read_input(frame, numbers_only=True)))


def diff(left: object, right: object, on: Keys = None) -> DiffReport:
    """How two tables differ. Numbers compare exactly, and NaN matches NaN.

    Args:
        left, right: Tables as for `audit`, of the same library or not.
        on: The key column, or a list of them. Without it, rows pair up by position.

    >>> column = diff({"id": [1, 2**60 + 1]}, {"id": [1.0, 2.0**60]})["columns"]["id"]
    >>> column["equal"], column["rounded"], column["different"]
    (1, 1, 0)
    """
    libraries = packages_of(left), packages_of(right)
    if "pyspark" in libraries[0] & libraries[1]:
        from exactcmp import spark

        return spark.diff(left, right, on)  # type: ignore[arg-type]
    left_table = read_input(left)
    # A DuckDB connection serves one result at a time, and a lazy frame may be a query on it.
    may_query = "duckdb" in libraries[1] or hasattr(type(right), "collect")
    must_finish = ("duckdb" in libraries[0] and may_query) or left is right
    if must_finish and isinstance(left_table, _native.Table):
        left_table = left_table.collected()
    return DiffReport._of(_native.diff(left_table, read_input(right), key_names(on)))


def assert_frame_equal(
    left: object, right: object, on: Keys = None, *, allow_rounded: bool = False
) -> None:
    """Raises `AssertionError`, with the report of `diff`, unless the tables hold the same values.

    The types and the order of the columns do not matter.

    Args:
        allow_rounded: Accepts a float that is the nearest of its type to the other side's value.

    >>> assert_frame_equal({"id": [2**60 + 1]}, {"id": [2.0**60]}, allow_rounded=True)
    """
    __tracebackhide__ = True
    report = diff(left, right, on)
    if not report["ok_if_rounded" if allow_rounded else "ok"]:
        raise AssertionError(str(report))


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
