"""Exact sessions, comparisons, joins, filters, audits and diffs in Spark.

NaN equals NaN and is above every number, as elsewhere in Spark. The executors need this package
installed for `audit` and `diff`, and in a plain session for the SQL functions and decimals.
"""

from exactcmp.spark._check import check
from exactcmp.spark._engine import audit, diff
from exactcmp.spark._functions import eq, ge, gt, le, lt, ne, register
from exactcmp.spark._jar import jar
from exactcmp.spark._queries import filter, join
from exactcmp.spark._session import make_exact

__all__ = [
    "audit",
    "check",
    "diff",
    "eq",
    "filter",
    "ge",
    "gt",
    "jar",
    "join",
    "le",
    "lt",
    "make_exact",
    "ne",
    "register",
]
