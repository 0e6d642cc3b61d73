"""Exact joins and filters, written so that Spark still uses hash joins and filter pushdown."""

from functools import partial, reduce
from operator import and_
from typing import Literal, get_args

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from exactcmp import _native
from exactcmp._common.errors import attempting
from exactcmp._common.names import Keys
from exactcmp._ops.bounds import Operator
from exactcmp._ops.join import How
from exactcmp.spark._columns import (
    FLOATS,
    core_function,
    named,
    numbered,
    position,
    require_frames,
    safely_scanned,
    type_name,
    widened,
)
from exactcmp.spark._conditions import against_number
from exactcmp.spark._session import is_exact


def filter(frame: DataFrame, column: str, op: Operator, value: object) -> DataFrame:
    """The rows where `column op value`, for a number of any type and size.

    The condition is in the column's own type, so Spark pushes it into the scan, unless NaN
    satisfies it: Parquet's statistics may not show NaN.
    """
    require_frames(frame)
    field = frame.schema[position(frame, column, "the frame")]
    with attempting(f"filter on {column!r}"):
        if not isinstance(field.dataType, T.NumericType):
            raise TypeError(f"{field.dataType.simpleString()} is not a number; cast it first")
        condition = against_number(named(field.name), field.dataType, op, value)
    return frame.filter(condition)


def join(
    left: DataFrame,
    right: DataFrame,
    on: Keys = None,
    *,
    left_on: Keys = None,
    right_on: Keys = None,
    how: How = "inner",
    suffix: str = "_right",
) -> DataFrame:
    """Joins two frames on exactly equal keys, by hash or by sort and merge.

    The result has the left frame's columns and then the right's, keys included, each in its own
    type. A key with a null in it matches nothing.

    Args:
        on: The key column, or a list of them. If their names differ, give `left_on` and `right_on`.
        how: "semi" and "anti" give the left rows that have a partner, and that have none.
        suffix: Goes after the name of a right column that the left frame has too.
    """
    require_frames(left, right)
    if how not in get_args(How):
        raise ValueError(f"how must be one of {', '.join(get_args(How))}, not {how!r}")
    if on is not None and (left_on is not None or right_on is not None):
        raise ValueError("pass either on, or left_on and right_on")
    keys = [_listed(side if on is None else on) for side in (left_on, right_on)]
    if not keys[0] or len(keys[0]) != len(keys[1]):
        raise ValueError("pass on, or as many names in left_on as in right_on")

    frames, pairs = [numbered(left, "left_"), numbered(right, "right_")], []
    for number, (left_name, right_name) in enumerate(zip(*keys, strict=True)):
        left_key = frames[0].schema[position(left, left_name, "the left frame")]
        right_key = frames[1].schema[position(right, right_name, "the right frame")]
        are_numbers = all(isinstance(key.dataType, T.NumericType) for key in (left_key, right_key))
        if are_numbers and left_key.dataType != right_key.dataType and is_exact(left.sparkSession):
            pairs.append(F.call_function("exact_eq", _scanned(left_key), _scanned(right_key)))
            continue
        with attempting(f"join {left_name!r} with {right_name!r}"):
            exact = _exact_keys(left_key, right_key)
        # The keys become columns first: with a UDF in the join condition, Spark would use a nested
        # loop.
        names = f"left_key_{number}", f"right_key_{number}"
        frames = [
            f.withColumn(name, key) for f, name, key in zip(frames, names, exact, strict=True)
        ]
        pairs.append(F.col(names[0]) == F.col(names[1]))

    columns = [F.col(f"left_{index}").alias(name) for index, name in enumerate(left.columns)]
    if how not in ("semi", "anti"):
        names_on_right = _suffixed(right.columns, left.columns, suffix)
        columns += [F.col(f"right_{n}").alias(name) for n, name in enumerate(names_on_right)]
    return frames[0].join(frames[1], reduce(and_, pairs), how).select(*columns)


def _scanned(key: T.StructField) -> Column:
    cells = F.col(key.name)
    return safely_scanned(cells) if isinstance(key.dataType, FLOATS) else cells


def _listed(names: Keys) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _suffixed(names: list[str], left_names: list[str], suffix: str) -> list[str]:
    taken = {name.lower() for name in left_names}
    all_taken = taken | {name.lower() for name in names}
    for name in names:
        if name.lower() in taken and (name + suffix).lower() in all_taken:
            raise ValueError(f"two columns would be named {name + suffix!r}; pass another suffix")
    return [name + suffix if name.lower() in taken else name for name in names]


def _exact_keys(left: T.StructField, right: T.StructField) -> tuple[Column, Column]:
    """Two columns of one type that are equal exactly where the fields are."""
    keys, types = [F.col(left.name), F.col(right.name)], [left.dataType, right.dataType]
    numeric = [isinstance(data_type, T.NumericType | T.NullType) for data_type in types]
    is_nested = [isinstance(data_type, T.ArrayType | T.StructType) for data_type in types]
    names = [data_type.simpleString() for data_type in types]
    if (numeric[0] != numeric[1] and "void" not in names) or (
        any(is_nested) and names[0] != names[1]
    ):
        raise TypeError(f"{names[0]} and {names[1]} have no exact comparison; cast one first")
    classes = [_number_class(data_type) for data_type in types]
    if names[0] == names[1] and isinstance(types[0], FLOATS):
        # `greatest(x, x)` stops Spark from pushing a constant on one side into the other side's
        # scan. That scan could lose NaN rows, since Parquet's statistics leave NaN out.
        return F.greatest(keys[0], keys[0]), F.greatest(keys[1], keys[1])
    if not all(numeric) or names[0] == names[1] or "void" in names or classes == ["integer"] * 2:
        return keys[0], keys[1]
    if classes == ["float"] * 2:
        return widened(keys[0]), widened(keys[1])

    # Convert one key to the other's type: a float to a decimal or an integer, or a decimal to an
    # integer. A value that the type cannot hold exactly can match nothing, so it becomes null.
    order = ["integer", "decimal", "float"]
    converted = int(order.index(classes[1]) >= order.index(classes[0]))
    if "decimal" in classes:
        target = types[1 - converted]
        convert = core_function(partial(_cast, type_name(target)), target, "exact_key")
        keys[converted] = convert(keys[converted])
    else:
        whole = widened(keys[converted])
        # Spark casts 2^63 to the greatest long, and reports no overflow.
        fits = (F.rint(whole) == whole) & (whole >= -(2.0**63)) & (whole < 2.0**63)
        keys[converted] = F.when(fits, whole.cast("long"))
    return keys[0], keys[1]


def _number_class(data_type: T.DataType) -> Literal["integer", "decimal", "float"]:
    if isinstance(data_type, T.DecimalType):
        return "decimal"
    return "float" if isinstance(data_type, FLOATS) else "integer"


def _cast(to: str, column: _native.Column) -> _native.PendingColumn:
    return _native.cast(column, _native.type_named(to), False)
