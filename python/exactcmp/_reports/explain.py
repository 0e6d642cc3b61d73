"""`explain`: why two numbers compare as they do."""

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import attempting
from exactcmp._tables.report_types import ExplainReport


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
