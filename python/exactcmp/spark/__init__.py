"""Exact comparison, joins, filters, audits and diffs in Spark.

NaN equals NaN and is above every number, as elsewhere in Spark. The executors need this package
installed, for the SQL functions, decimals, `audit` and `diff`.
"""

from exactcmp.spark._functions import eq, ge, gt, le, lt, ne, register
from exactcmp.spark._queries import filter, join
from exactcmp.spark._reports import audit, diff

__all__ = ["audit", "diff", "eq", "filter", "ge", "gt", "join", "le", "lt", "ne", "register"]
