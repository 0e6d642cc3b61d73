"""Finds columns, and calls the core on them."""

from collections.abc import Callable

import pyarrow as pa
import pyspark
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DoubleType, FloatType

from exactcmp import _native
from exactcmp._common.names import require_column
from exactcmp._common.versions import is_at_least, require_version
from exactcmp.spark._versions import current

FLOATS = (FloatType, DoubleType)
_TYPE_NAMES = {
    "tinyint": "int8",
    "smallint": "int16",
    "int": "int32",
    "bigint": "int64",
    "float": "float32",
    "double": "float64",
}


def type_name(data_type: DataType) -> str:
    """The core's name for a numeric type."""
    return _TYPE_NAMES.get(data_type.simpleString(), data_type.simpleString())


def require_frames(*frames: object) -> None:
    for frame in frames:
        if not isinstance(frame, DataFrame):
            found = f"{type(frame).__module__}.{type(frame).__name__}"
            raise TypeError(f"expected a pyspark.sql.DataFrame, not {found}")


def named(name: str) -> Column:
    """The column with just this name, whatever dots or backticks are in it."""
    return F.col("`" + name.replace("`", "``") + "`")


def widened(cells: Column) -> Column:
    """The column as doubles. `greatest(x, x)` is just `x`, but it blocks two Spark optimisations.

    Spark would merge the casts from integer to float to double into one, which rounds differently.
    It would also push a comparison with a literal into the scan, which can lose NaN and -0.0.
    """
    return current.try_cast(F.greatest(cells, cells), "double")


def safely_scanned(cells: Column) -> Column:
    """A float column, hidden from filter pushdown before Spark 4.3.

    For floats with NaN, Polars 1 writes a Parquet page index that makes Spark 4.1 skip whole pages.
    """
    return cells if is_at_least(pyspark, "4.3") else F.greatest(cells, cells)


def position(frame: DataFrame, name: str, place: str) -> int:
    """The index of the named column. An exact match wins; otherwise case is ignored."""
    names = frame.columns
    alike = [other for other in names if other.lower() == str(name).lower()]
    name = alike[0] if name not in names and len(alike) == 1 else name
    require_column(name, names, place)
    return names.index(name)


def numbered(frame: DataFrame, stem: str) -> DataFrame:
    """Renames the columns to `stem` and a number. Such names need no quotes, and cannot clash."""
    return frame.toDF(*(f"{stem}{index}" for index in range(len(frame.columns))))


def _numbers(column: pa.Array) -> _native.Column:
    return _native.from_arrow_array(column).numbers()


def core_function(
    plan: Callable[..., _native.PendingColumn],
    result: DataType,
    name: str,
    read: Callable[[pa.Array], _native.Column] = _numbers,
) -> Callable[..., Column]:
    """Wraps a function of the core as a function of Columns."""
    return current.column_function(of_arrays(plan, name, read), result)


def of_arrays(
    plan: Callable[..., _native.PendingColumn],
    name: str,
    read: Callable[[pa.Array], _native.Column] = _numbers,
) -> Callable[..., pa.Array]:
    """Wraps a function of the core as a function of Arrow arrays."""
    require_version(pyspark, "3.5", name)

    def run(*columns: pa.Array) -> pa.Array:
        try:
            operands = [read(column) for column in columns]
        except TypeError as error:
            types = " and ".join(str(column.type) for column in columns)
            raise TypeError(f"{name} cannot take {types}: {error}") from None
        return pa.array(plan(*operands).to_arrow())

    run.__name__ = name
    return run
