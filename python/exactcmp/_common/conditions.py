"""Conditions of the form `column op value`, as every library's and engine's filters need them."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from exactcmp import _native

NanRule: TypeAlias = Literal["ieee", "greatest"]
# `(operator, value)`, or a bool that is the answer for every row that is not null.
Condition: TypeAlias = tuple[str, int | float | Decimal] | bool

# Each of Python's six comparison symbols, and its name in the `operator` module: "==" is "eq".
WORDS = {symbol: word for word, symbol, _ in _native.OPERATORS if hasattr(operator, word)}
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    symbol: getattr(operator, word) for symbol, word in WORDS.items()
}
# For each symbol, the one that means the same with the sides swapped: "<" gives ">".
MIRRORED: dict[str, Any] = {symbol: mirrored for _, symbol, mirrored in _native.OPERATORS}


def within_precision(condition: Condition, precision: int, scale: int) -> Condition:
    """Replaces a condition by a bool if its value is outside the range of the decimal type.

    A library cannot write such a value as a literal of that type. Every row is on the same side of
    it as zero is, so every row has the same answer.
    """
    if isinstance(condition, bool):
        return condition
    symbol, value = condition
    fits = Decimal(value).copy_abs() < Decimal(f"1E{precision - scale}")
    return condition if fits else bool(OPERATORS[symbol](0, value))


def holds_for_nan(symbol: str, value: int | float | Decimal, nan: NanRule) -> bool:
    """Whether `NaN symbol value` is true under the NaN rule."""
    if nan == "ieee":
        return symbol == "!="
    return bool(OPERATORS[symbol](True, value != value))
