"""What SQL's comparisons should give, in exact rationals. It shares no code with exactcmp.

`docs/sql.md` states the rules. A comparison with a null is false here, as it is in a WHERE.
"""

import math
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

PRECISION = {"DOUBLE": 53, "FLOAT": 24}


def nearest(value: Fraction | float, float_type: str) -> float:
    """Rounds once, to nearest and ties to even."""
    if float_type == "DOUBLE" or not math.isfinite(value) or not value:
        return float(value)
    step = Fraction(2) ** max(math.frexp(value)[1] - 24, -149)
    rounded = float(round(Fraction(value) / step) * step)
    return rounded if abs(rounded) < 2.0**128 else math.copysign(math.inf, rounded)


def printed(value: float, float_type: str) -> Fraction | float:
    """What a float prints as: the closest of the shortest decimals that round to it."""
    if not math.isfinite(value) or abs(value) >= 2 ** PRECISION[float_type] or not value:
        return value
    exact = Fraction(value)
    for digits in range(1, 18):
        step = Fraction(10) ** (Decimal(value).adjusted() - digits + 1)
        below = math.floor(exact / step)
        fitting = [n for n in (below, below + 1) if nearest(n * step, float_type) == value]
        if fitting:
            return min(fitting, key=lambda n: (abs(n * step - exact), n % 2)) * step
    raise AssertionError(f"17 digits do not identify {value!r}")


def neighbour(value: float, float_type: str, steps: int) -> float:
    """The float that is so many steps further from zero."""
    float_code, integer_code = "dq" if float_type == "DOUBLE" else "fi"
    (bits,) = struct.unpack(integer_code, struct.pack(float_code, value))
    return float(struct.unpack(float_code, struct.pack(integer_code, bits + steps))[0])


def _comparing(test: Callable[[Any, Any], bool]) -> Callable[["Value", object], bool]:
    def compare(left: "Value", right: object) -> bool:
        other = right if isinstance(right, Value) else Value("BIGINT", Fraction(str(right)))
        if left.number is None or other.number is None:
            return False
        return test(left.rank(other), other.rank(left))

    return compare


@dataclass(eq=False)
class Value:
    #: An SQL type, or "literal" for one with a point or an exponent.
    type: str
    number: Fraction | float | None

    def rank(self, other: "Value") -> tuple[bool, Fraction | float]:
        """What it counts as against `other`. NaN equals NaN, and is above every number."""
        assert self.number is not None
        if self.number != self.number:
            return True, 0
        if self.type == "literal" and other.type in PRECISION:
            return False, nearest(self.number, other.type)
        if self.type in PRECISION and other.type.startswith("DECIMAL"):
            return False, printed(float(self.number), self.type)
        return False, self.number

    __eq__, __ne__ = _comparing(operator.eq), _comparing(operator.ne)
    __lt__, __le__ = _comparing(operator.lt), _comparing(operator.le)
    __gt__, __ge__ = _comparing(operator.gt), _comparing(operator.ge)


class LostError(Exception):
    """A conversion lost the value, whose digits are the argument."""


def value(text: str, sql_type: str) -> Value:
    if text == "NULL":
        return Value(sql_type, None)
    if sql_type not in PRECISION:
        return Value(sql_type, Fraction(text))
    is_finite = math.isfinite(float(text))
    return Value(sql_type, nearest(Fraction(text), sql_type) if is_finite else float(text))


def digits_of(number: Fraction) -> str:
    """A number that has finitely many digits, with no exponent and no padding."""
    places = next(n for n in range(400) if (number * 10**n).denominator == 1)
    return f"{Decimal(f'{number * 10**places}e-{places}'):f}"


def cast(source: Value, float_type: str = "DOUBLE") -> Value:
    """The user's own cast, which may round."""
    return Value(float_type, None if source.number is None else nearest(source.number, float_type))


def converted(source: Value, float_type: str = "DOUBLE") -> Value:
    """A conversion that the engine makes on its own, which must lose nothing."""
    result = cast(source, float_type)
    if (
        source.number is not None
        and source.type not in (*PRECISION, "literal")
        and result != source
    ):
        raise LostError(digits_of(Fraction(source.number)))
    return result


def coalesce(*values: Value) -> Value:
    return converted(next((it for it in values if it.number is not None), values[0]))


#: The names that a case's `oracle` line may use, beside its tables.
NAMES = {
    "lit": lambda text: Value("literal", Fraction(text)),
    "dec": lambda text: Value("DECIMAL", Fraction(text)),
    "double": lambda number: Value("DOUBLE", float(number)),
    "cast": cast,
    "converted": converted,
    "coalesce": coalesce,
}
