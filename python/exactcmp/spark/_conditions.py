"""Restates the comparison of a column with a number as a Spark condition in the column's type."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp._common.conditions import OPERATORS, Condition, holds_for_nan, within_precision
from exactcmp._ops.bounds import Operator, bound
from exactcmp.spark._columns import FLOATS, safely_scanned, type_name

_LEAST_FLOATS = {"float": 2.0**-149, "double": 2.0**-1074}


def against_number(cells: Column, data_type: T.DataType, op: Operator, value: object) -> Column:
    """`cells op value`, in a form that loses no row when Spark pushes it into a scan."""
    condition: Condition = bound(op, value, type_name(data_type), nan="greatest")
    if isinstance(data_type, T.DecimalType):
        condition = within_precision(condition, data_type.precision, data_type.scale)
    if isinstance(data_type, FLOATS):
        cells = safely_scanned(cells)
    if isinstance(condition, bool):
        return F.when(cells.isNotNull(), condition)
    symbol, limit = condition
    plain: Column = OPERATORS[symbol](cells, F.lit(limit).cast(data_type))
    if not isinstance(data_type, FLOATS):
        return plain
    if limit == 0:
        plain = _against_zero(cells, data_type, symbol)
    # Most writers leave NaN out of Parquet's statistics, so a scan could skip a row group that
    # holds one. A condition that NaN satisfies must therefore not be pushed down, and `OR isnan`
    # prevents that. Any other condition gets `AND NOT isnan`, so that its negation has `OR isnan`
    # too.
    is_nan = F.isnan(cells)
    return plain | is_nan if holds_for_nan(symbol, limit, "greatest") else plain & ~is_nan


def _against_zero(cells: Column, data_type: T.DataType, symbol: str) -> Column:
    """Compares with zero by way of the smallest floats on either side of it.

    Parquet's filters take -0.0 to be below 0.0, so a bound at zero itself would lose rows.
    """
    least = F.lit(_LEAST_FLOATS[data_type.simpleString()]).cast(data_type)
    below, above = cells <= -least, cells >= least
    outside = {"<": below, ">": above, "!=": below | above}
    return (outside | {">=": ~below, "<=": ~above, "==": ~below & ~above})[symbol]
