"""The comparisons, for SQL and for columns."""

from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, DecimalType, DoubleType, FloatType, LongType

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._common.conditions import MIRRORED, OPERATORS, WORDS
from exactcmp._ops.bounds import Operator
from exactcmp.spark._columns import core_function, named, of_arrays, safely_scanned, widened
from exactcmp.spark._conditions import against_number
from exactcmp.spark._session import is_exact, running_session
from exactcmp.spark._versions import current

Operand: TypeAlias = Column | str | int | float | Decimal | None

_FLOATS = ("float", "double")
_INTEGERS = ("tinyint", "smallint", "int", "bigint")
_IN_DOUBLE = (*_FLOATS, "tinyint", "smallint", "int")


def register(session: SparkSession) -> None:
    """Adds `exact_eq`, `exact_ne`, `exact_lt`, `exact_le`, `exact_gt` and `exact_ge` to SQL.

    A session from `make_exact` already has them, in Scala, and is left as it is.
    """
    if is_exact(session):
        return
    for symbol, name in WORDS.items():
        run = of_arrays(partial(_plan, symbol), f"exact_{name}")
        session.udf.register(f"exact_{name}", current.sql_function(run, BooleanType()))


def _plan(symbol: str, left: _native.Column, right: _native.Column) -> _native.PendingColumn:
    return _native.compare(symbol, left, right, "greatest", "auto")


def _plan_with(symbol: str, value: object, column: _native.Column) -> _native.PendingColumn:
    return _plan(symbol, column, kind_of(value).read(value).numbers())


def _in_core(symbol: str) -> Any:
    return core_function(partial(_plan, symbol), BooleanType(), f"exact_{WORDS[symbol]}")


def _compare(symbol: Operator, a: Operand, b: Operand) -> Column:
    left, right = _as_column(a), _as_column(b)
    if left is not None:
        answer = _with_number(symbol, left, b) if right is None else _columns(symbol, left, right)
    elif right is not None:
        answer = _with_number(MIRRORED[symbol], right, a)
    else:
        answer = F.lit(_plan_with(symbol, b, kind_of(a).read(a)).to_list()[0])
    return answer.alias(f"exact_{WORDS[symbol]}")


def _as_column(operand: Any) -> Column | None:
    """The operand as a Column, or `None` if it is a number."""
    if isinstance(operand, Column):
        return operand
    if isinstance(operand, str):
        return named(operand)
    kind = kind_of(operand)
    if not kind.is_scalar(operand):
        raise TypeError(f"expected a Column, a name or a number, not {kind.describe(operand)}")
    is_null = _plan_with("==", 0, kind.read(operand)).to_list() == [None]
    return F.lit(None).cast("int") if is_null else None


def _with_number(symbol: Operator, column: Column, value: object) -> Column:
    """Compares a column, whose type is not known yet, with a number.

    There is a branch for each type. Spark evaluates `typeof` while it plans, and drops the others.
    """
    in_core = core_function(
        partial(_plan_with, symbol, value), BooleanType(), f"exact_{WORDS[symbol]}"
    )
    literal = _as_literal(value) if is_exact(running_session()) else None
    as_long, as_float, as_double = (
        against_number(current.try_cast(column, to), to, symbol, value)
        for to in (LongType(), FloatType(), DoubleType())
    )
    return (
        F.when(F.typeof(column).isin(*_INTEGERS), as_long)
        .when(F.typeof(column) == "float", as_float)
        .when(F.typeof(column) == "double", as_double)
        .otherwise(in_core(column) if literal is None else _extension_call(symbol, column, literal))
    )


def _as_literal(value: object) -> Column | None:
    """The number as a Spark literal, or `None` if none of Spark's types holds it exactly."""
    if isinstance(value, float):
        return F.lit(float(value))
    if isinstance(value, int | Decimal) and (number := Decimal(value)).is_finite():
        whole, fraction = max(number.adjusted() + 1, 0), max(-int(number.as_tuple().exponent), 0)
        if whole + fraction <= 38:
            return F.lit(f"{number:f}").cast(DecimalType(38, fraction))
    return None


def _extension_call(symbol: Operator, left: Column, right: Column) -> Column:
    return F.call_function(f"exact_{WORDS[symbol]}", left, right)


def _columns(symbol: Operator, left: Column, right: Column) -> Column:
    if is_exact(running_session()):
        return _extension_call(symbol, safely_scanned(left), safely_scanned(right))

    def are(left_types: tuple[str, ...], right_types: tuple[str, ...]) -> Column:
        return F.typeof(left).isin(*left_types) & F.typeof(right).isin(*right_types)

    apply, in_core = OPERATORS[symbol], _in_core(symbol)
    return (
        F.when(
            are(_INTEGERS, _INTEGERS),
            apply(current.try_cast(left, "long"), current.try_cast(right, "long")),
        )
        .when(are(_IN_DOUBLE, _IN_DOUBLE), apply(widened(left), widened(right)))
        .when(are(_INTEGERS, _FLOATS), _integer_against_float(symbol, left, right))
        .when(are(_FLOATS, _INTEGERS), _integer_against_float(MIRRORED[symbol], right, left))
        .otherwise(in_core(left, right))
    )


def _integer_against_float(symbol: str, integer: Column, floating: Column) -> Column:
    """Compares a bigint with a float exactly, using only Spark's own functions.

    Rounding keeps order, so casting the integer to a double gives the right answer unless the two
    are then equal. In that case the float is a whole number, so the two are compared as bigints.
    """
    apply = OPERATORS[symbol]
    integer, floating = current.try_cast(integer, "long"), widened(floating)
    promoted = integer.cast("double")
    # Spark casts 2^63 to the greatest long with no error, so 2^63 is handled apart: it is above
    # every long.
    on_tie = F.when(floating < 2.0**63, apply(integer, current.try_cast(floating, "long")))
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
