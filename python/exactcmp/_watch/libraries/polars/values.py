"""The checks of Polars Series, which are also what a query's operands come to."""

from typing import Any

import numpy as np
import polars as pl

from exactcmp import _native
from exactcmp._libraries.polars.columns import SERIES
from exactcmp._watch import checks
from exactcmp._watch.places import Place
from exactcmp._watch.reporting import report

_BITS = {pl.Float16: 16, pl.Float32: 32, pl.Float64: 64}
_FUNCTIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_ROUNDING_FIXES = {
    "cast": 'keep the integers; xc.cast(column, "float64") refuses to round',
    "concat": "cast to one integer type first, or use xc.concat(frames) on collected frames",
    "when": "give every branch an integer type, with None for a gap",
    "fill_null": "fill with a value of the column's own type",
    "coalesce": "give every column an integer type",
    "to_numpy": "convert the integer columns apart, after fill_null with an integer",
    "to_pandas": "to_pandas(use_pyarrow_extension_array=True)",
}
_KEY_FIX = "keep the keys as integers from where they are read, as xc.read does"


def bits_of(dtype: Any) -> int | None:
    """The width of a float type."""
    return _BITS.get(dtype.base_type())


def narrowest(*dtypes: Any) -> int | None:
    """The width of the narrowest float, if integers and floats are both among the types."""
    widths = [bits for bits in map(bits_of, dtypes) if bits]
    return min(widths) if widths and any(dtype.is_integer() for dtype in dtypes) else None


def reaches(column: pl.Series, bits: int) -> bool:
    """Whether any value is so large that floats skip integers there."""
    return checks.reaches([column.min(), column.max()], bits)


def _may_differ(*columns: pl.Series) -> bool:
    bits = narrowest(*(column.dtype for column in columns))
    return bits is not None and all(reaches(each, bits) for each in sorted(columns, key=len))


def _name(*columns: pl.Series) -> str | None:
    return next((each.name for each in columns if each.name not in ("", "literal")), None)


def _bools(answer: pl.Series) -> Any:
    return answer.fill_null(False).to_numpy()


def rounded(operation: str, column: pl.Series, bits: int | None, place: Place | None) -> None:
    if bits and column.dtype.is_integer() and reaches(column, bits):
        evidence = checks.rounded(column, bits)
        report("rounded", operation, evidence, _ROUNDING_FIXES[operation], _name(column), place)


def compared(
    symbol: str, a: pl.Series, b: pl.Series, answer: pl.Series, place: Place | None
) -> None:
    if _may_differ(a, b):
        sides = [each.item() if len(each) == 1 else each for each in (a, b)]
        evidence = checks.miscompared(symbol, sides[0], sides[1], _bools(answer), "greatest")
        report(
            "miscompared", symbol, evidence, f"xc.{_FUNCTIONS[symbol]}(a, b)", _name(a, b), place
        )


def between(operands: list[pl.Series], closed: str, answer: pl.Series, place: Place | None) -> None:
    column, low, high = operands
    if not (_may_differ(column, low) or _may_differ(column, high)):
        return
    # Only a pair of an integer and a float is in doubt. For any other, Polars' rule stands.
    above = _holds(">=" if closed in ("both", "left") else ">", column, low)
    exact = above & _holds("<=" if closed in ("both", "right") else "<", column, high)
    given = _bools(answer)

    def describe(row: int) -> str:
        value, least, most = (checks.cell(each, row) for each in operands)
        return f"{value} between {least} and {most} gave {given[row]}"

    evidence = checks.differing(np.where(_bools(answer.is_null()), given, exact), given, describe)
    report("miscompared", "is_between", evidence, "xc.between(a, low, high)", _name(column), place)


def _holds(symbol: str, a: pl.Series, b: pl.Series) -> Any:
    if narrowest(a.dtype, b.dtype) is None:
        return _bools(getattr(a, _FUNCTIONS[symbol])(b))
    left, right = (SERIES.read(x).scalar() if len(x) == 1 else SERIES.read(x) for x in (a, b))
    return _native.compare(symbol, left, right, "greatest", "auto").to_numpy()[0]


def _suspect(operation: str, a: pl.Series, b: pl.Series, place: Place | None) -> None:
    floats, integers = (a, b) if a.dtype.is_float() else (b, a)
    evidence = checks.suspect_keys(floats, integers)
    report("suspect_key", operation, evidence, _KEY_FIX, _name(floats, integers), place)


def found(column: pl.Series, values: pl.Series, answer: pl.Series, place: Place | None) -> None:
    if _may_differ(column, values):
        evidence = checks.misfound(column, values, _bools(answer))
        report("miscompared", "is_in", evidence, "xc.isin(a, values)", _name(column), place)
        _suspect("is_in", column, values, place)


def searched(
    ascending: pl.Series, values: pl.Series, side: str, answer: pl.Series, place: Place | None
) -> None:
    if not (_may_differ(ascending, values) and ascending.drop_nulls().is_sorted()):
        return
    # "any" may answer with any row from the left one to the right one.
    sides = ("left", "right") if side == "any" else (side, side)
    columns = SERIES.read(ascending), SERIES.read(values)
    first, last = (_native.searchsorted(*columns, each).to_numpy()[0] for each in sides)
    given = answer.to_numpy()
    exact = np.where(_bools(values.is_null()), given, np.clip(given, first, last))
    evidence = checks.differing(
        exact, given, lambda n: f"searching for {values[n]} gave {given[n]}, not {exact[n]}"
    )
    fix = "xc.searchsorted(a, values)"
    report("miscompared", "search_sorted", evidence, fix, _name(ascending), place)
    _suspect("search_sorted", ascending, values, place)
