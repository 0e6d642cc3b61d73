"""The comparisons, for SQL and for columns."""

from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from exactcmp import _native
from exactcmp._frames.base import OPERATORS
from exactcmp._kinds import kind_of
from exactcmp.spark._columns import core_function, named

Operand: TypeAlias = Column | str | int | float | Decimal

_NAMES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_FLOATS = ("float", "double")
_INTEGERS = ("tinyint", "smallint", "int", "bigint")
_IN_DOUBLE = (*_FLOATS, "tinyint", "smallint", "int")


def register(session: SparkSession) -> None:
    """Adds `exact_eq`, `exact_ne`, `exact_lt`, `exact_le`, `exact_gt` and `exact_ge` to SQL."""
    for symbol, name in _NAMES.items():
        session.udf.register(f"exact_{name}", _in_core(symbol))


def _plan(symbol: str, left: _native.Column, right: _native.Column) -> _native.Job:
    return _native.compare(symbol, left, right, "greatest", "auto")


def _plan_with(symbol: str, value: object, column: _native.Column) -> _native.Job:
    return _plan(symbol, column, kind_of(value).read(value))


def _in_core(symbol: str) -> Any:
    return core_function(partial(_plan, symbol), BooleanType(), f"exact_{_NAMES[symbol]}")


def _mirrored(symbol: str) -> str:
    return symbol.translate(str.maketrans("<>", "><"))


def _compare(symbol: str, a: Operand, b: Operand) -> Column:
    """Spark knows `typeof` while it plans, and drops the cases that do not apply."""
    left, right = _as_column(a), _as_column(b)
    name = f"exact_{_NAMES[symbol]}"
    if left is None and right is None:
        return F.lit(_plan_with(symbol, b, kind_of(a).read(a)).to_list()[0])
    if left is None:
        return _compare(_mirrored(symbol), b, a)
    if right is None:
        answers: Column = core_function(partial(_plan_with, symbol, b), BooleanType(), name)(left)
        return answers.alias(name)

    def are(left_types: tuple[str, ...], right_types: tuple[str, ...]) -> Column:
        return F.typeof(left).isin(*left_types) & F.typeof(right).isin(*right_types)

    apply = OPERATORS[symbol]
    return (
        F.when(are(_INTEGERS, _INTEGERS), apply(left.try_cast("long"), right.try_cast("long")))
        .when(are(_IN_DOUBLE, _IN_DOUBLE), apply(left.try_cast("double"), right.try_cast("double")))
        .when(are(_INTEGERS, _FLOATS), _integer_against_float(symbol, left, right))
        .when(are(_FLOATS, _INTEGERS), _integer_against_float(_mirrored(symbol), right, left))
        .otherwise(_in_core(symbol)(left, right))
        .alias(name)
    )


def _as_column(operand: Any) -> Column | None:
    """`None` for a number that has no literal in Spark."""
    if isinstance(operand, Column):
        return operand
    if isinstance(operand, str):
        return named(operand)
    kind = kind_of(operand)
    if not kind.is_scalar(operand):
        raise TypeError(f"expected a Column, a name or a number, not {kind.describe(operand)}")
    scalar = kind.read(operand)
    for type_name in ("int64", "float64"):
        [value] = _native.cast(scalar, _native.type_named(type_name), False).to_list()
        if value is not None:
            return F.lit(value)
    return None


def _integer_against_float(symbol: str, integer: Column, floating: Column) -> Column:
    """Rounding keeps order, so promotion is wrong only on a tie, where the float is whole."""
    apply = OPERATORS[symbol]
    integer, floating = integer.try_cast("long"), floating.try_cast("double")
    promoted = integer.cast("double")
    # Spark casts 2^63 to the greatest long, and reports no overflow.
    on_tie = F.when(floating < 2.0**63, apply(integer, floating.try_cast("long")))
    return F.when(promoted == floating, on_tie.otherwise(apply(0, 1))).otherwise(
        apply(promoted, floating)
    )


def eq(a: Operand, b: Operand) -> Column:
    """Whether `a == b`, exactly. Each is a Column, a column's name, or a number of any size."""
    return _compare("==", a, b)


def ne(a: Operand, b: Operand) -> Column:
    """Whether `a != b`, exactly. Takes the arguments of `eq`."""
    return _compare("!=", a, b)


def lt(a: Operand, b: Operand) -> Column:
    """Whether `a < b`, exactly. Takes the arguments of `eq`."""
    return _compare("<", a, b)


def le(a: Operand, b: Operand) -> Column:
    """Whether `a <= b`, exactly. Takes the arguments of `eq`."""
    return _compare("<=", a, b)


def gt(a: Operand, b: Operand) -> Column:
    """Whether `a > b`, exactly. Takes the arguments of `eq`."""
    return _compare(">", a, b)


def ge(a: Operand, b: Operand) -> Column:
    """Whether `a >= b`, exactly. Takes the arguments of `eq`."""
    return _compare(">=", a, b)
