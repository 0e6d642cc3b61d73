"""The right answers, from CPython's operators and from `Fraction`. Never imports exactcmp."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np

OPERATORS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
FUNCTIONS = (*OPERATORS, "distinct", "not_distinct", "compare", "classify", "eq_rounded")

# Bits of precision, and the largest exponent as `frexp` counts it.
FLOAT_FORMATS = {"float16": (11, 16), "float32": (24, 128), "float64": (53, 1024)}


def is_nan(value):
    return value != value


def is_finite(value):
    return not is_nan(value) and value not in (math.inf, -math.inf)


def sign(value):
    return (value > 0) - (value < 0)


def frexp_exponent(value):
    """The `e` with `2**(e - 1) <= abs(value) < 2**e`."""
    size = abs(Fraction(value))
    guess = size.numerator.bit_length() - size.denominator.bit_length()
    return guess + (size >= Fraction(2) ** guess)


def float_spacing(value, type_name):
    """The gap between the type's floats at `value`."""
    precision, top = FLOAT_FORMATS[type_name]
    lowest = 3 - top
    return Fraction(2) ** (max(frexp_exponent(value) if value else lowest, lowest) - precision)


def nearest_float(value, type_name):
    """A finite value rounded once to the type, with ties to even."""
    spacing = float_spacing(value, type_name)
    rounded = round(Fraction(value) / spacing) * spacing
    if abs(rounded) >= 2 ** FLOAT_FORMATS[type_name][1]:
        return math.inf * sign(rounded)
    return float(rounded)


def apply(name, a, b, nan="ieee"):
    """One of `OPERATORS` on two values that are not null."""
    if not is_nan(a) and not is_nan(b):
        return OPERATORS[name](a, b)
    if nan == "greatest":
        return OPERATORS[name](is_nan(a), is_nan(b))
    # Decimal raises rather than order a NaN.
    return OPERATORS[name](math.nan, 0)


def branch(a, b):
    if isinstance(a, float) == isinstance(b, float):
        return None
    real, exact = (a, Fraction(b)) if isinstance(a, float) else (b, Fraction(a))
    if not math.isfinite(real):
        return "non_finite"
    if sign(real) != sign(exact):
        return "sign"
    if exact.denominator == 1 and exact.numerator.bit_length() > 1024:
        return "huge"
    if exact.denominator == 1 and exact.numerator.bit_length() <= 48:
        return "fits_48"
    return "equal_exponent" if math.frexp(real)[1] == frexp_exponent(exact) else "exponent"


def is_rounded(a, b, types):
    """Whether the narrower float is what the other side rounds to."""
    if not is_finite(a) or not is_finite(b):
        return False
    floats = [
        (type_name if type_name in FLOAT_FORMATS else "float64", value, other)
        for type_name, value, other in zip(types, (a, b), (b, a), strict=True)
        if isinstance(value, float)
    ]
    if not floats:
        return False
    type_name, value, other = min(floats, key=lambda side: FLOAT_FORMATS[side[0]])
    return nearest_float(other, type_name) == value


def answer(function, a, b, nan="ieee", types=("mixed", "mixed")):
    """What the function of this name gives for one row. `types` gives the floats' widths."""
    has_null = a is None or b is None
    if function in ("distinct", "not_distinct"):
        same = a is b if has_null else apply("eq", a, b, nan)
        return same == (function == "not_distinct")
    if has_null:
        return None
    if function == "compare":
        outcomes = {"lt": -1, "eq": 0, "gt": 1}
        return next((code for name, code in outcomes.items() if apply(name, a, b, nan)), None)
    if function == "classify":
        return branch(a, b)
    if function == "eq_rounded":
        return apply("eq", a, b, nan) or is_rounded(a, b, types)
    return apply(function, a, b, nan)


def answers(function, left, right, nan="ieee", types=("mixed", "mixed")):
    return [answer(function, a, b, nan, types) for a, b in zip(left, right, strict=True)]


def exact_decimal(unscaled, scale):
    """`unscaled / 10**scale`, which Decimal's own arithmetic would round to 28 digits."""
    return Decimal(f"{unscaled}E{-scale}")


def prints_as(value, type_name="float64"):
    """By CPython's `repr`, and by NumPy's for the narrower types."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    if abs(value) >= 2 ** FLOAT_FORMATS[type_name][0]:
        return Decimal(value)
    if type_name == "float64":
        return Decimal(repr(value))
    return Decimal(np.format_float_scientific(np.dtype(type_name).type(value), unique=True))


def is_lost(value, type_name="float64"):
    return prints_as(nearest_float(value, type_name) if value else 0.0, type_name) != value


def cell_value(cell, type_name="float64"):
    """A float if a printer of this type could have written the cell, else the number written."""
    written = Decimal(cell)
    if not any(mark in cell for mark in ".eE"):
        return int(written)
    nearest = nearest_float(written, type_name) if written else 0.0
    if not math.isfinite(nearest):
        return written
    place = Fraction(10) ** written.as_tuple().exponent
    if round(Fraction(nearest) / place) * place == Fraction(written):
        return nearest
    own = np.dtype(type_name).type(nearest)
    shortest = {
        np.format_float_positional(own, trim="0"),
        np.format_float_scientific(own, trim="-").partition("e")[0],
    }
    return nearest if cell.lower().partition("e")[0] in shortest else written
