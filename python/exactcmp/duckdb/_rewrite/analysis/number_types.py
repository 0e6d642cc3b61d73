"""DuckDB's number types, by their SQL names."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from exactcmp import _native
from exactcmp.duckdb._tokens import members


class FloatType(NamedTuple):
    #: The bits of precision.
    bits: int
    #: The greatest `n` for which it holds 10^n exactly.
    exact_powers_of_ten: int
    #: Every decimal of so many digits comes back from it.
    safe_digits: int


class ExactType(NamedTuple):
    """An integer or decimal type."""

    #: The type's name in `xc.bound`.
    dtype: str
    #: No value's magnitude exceeds this.
    largest: int | float
    scale: int = 0
    #: None for an integer type.
    precision: int | None = None


FLOATS = {"FLOAT": FloatType(24, 10, 6), "DOUBLE": FloatType(53, 22, 15)}
_INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64, "HUGEINT": 128}


def exact_type(name: str) -> ExactType | None:
    if match := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", name):
        precision, scale = int(match[1]), int(match[2])
        largest = 10 ** (precision - scale)
        return ExactType(f"decimal({precision}, {scale})", largest, scale, precision)
    if bits := _INTEGER_BITS.get(name.removeprefix("U")):
        is_unsigned = name[0] == "U"
        return ExactType(f"{'u' * is_unsigned}int{bits}", 2 ** (bits - 1 + is_unsigned))
    return ExactType("bigint", math.inf) if name == "BIGNUM" else None


def is_number(name: str) -> bool:
    return name in FLOATS or exact_type(name) is not None


def common_float(types: list[str]) -> str | None:
    """The float type to which DuckDB converts operands of these types, if it converts to one."""
    is_too_wide = {"HUGEINT", "UHUGEINT"} <= set(types)
    return "DOUBLE" if is_too_wide or "DOUBLE" in types else "FLOAT" if "FLOAT" in types else None


def has_fraction(name: str) -> bool:
    """Whether it is a decimal type with places. Any other exact type holds only integers."""
    exact = exact_type(name)
    return exact is not None and exact.scale > 0


def fits_in_float(name: str, float_type: str) -> bool:
    """Whether DuckDB converts each value of the type to a float that prints as it.

    For a decimal, it divides the digits by a power of ten. With few enough digits, the float holds
    both exactly, so the quotient is the nearest float. docs/sql.md has the rest of the proof.
    """
    exact, (bits, _, safe_digits) = exact_type(name), FLOATS[float_type]
    if exact and exact.scale:
        return bool(exact.precision and exact.precision <= safe_digits)
    return exact is None or exact.largest <= 2**bits


def member_pairs(left: str, right: str) -> list[tuple[str, str]]:
    """The members of two nested types that may meet, by position or by name."""
    first, second = members(left), members(right)
    pairs = [(x, y) for (_, x), (_, y) in zip(first, second, strict=False)]
    return pairs + [(x, y) for m, x in first for n, y in second if m and m.lower() == n.lower()]


def printed(value: float, float_type: str) -> Decimal:
    """What a float prints as."""
    return Decimal(_native.printed(value, float_type == "FLOAT"))


def nearest_float(value: Fraction | Decimal | float, float_type: str) -> float:
    """Rounds once to the type. Reaching a FLOAT by way of a DOUBLE would round twice."""
    if float_type == "DOUBLE" or not math.isfinite(value) or not value:
        return float(value)
    step = Fraction(2) ** max(math.frexp(value)[1] - 24, -149)
    rounded = float(round(Fraction(value) / step) * step)
    return rounded if abs(rounded) < 2.0**128 else math.copysign(math.inf, rounded)
