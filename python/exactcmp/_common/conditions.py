"""Conditions of the form `column op value`, as every library's and engine's filters need them."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from exactcmp import _native

NanRule: TypeAlias = Literal["ieee", "greatest"]
Condition: TypeAlias = tuple[str, int | float | Decimal] | bool

# The operators that Python has too, by symbol. Their words are those of the `operator` module.
WORDS = {symbol: word for word, symbol, _ in _native.OPERATORS if hasattr(operator, word)}
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    symbol: getattr(operator, word) for symbol, word in WORDS.items()
}
MIRRORED: dict[str, Any] = {symbol: mirrored for _, symbol, mirrored in _native.OPERATORS}


def within_precision(condition: Condition, precision: int, scale: int) -> Condition:
    """A library has no literal beyond a decimal type's precision, and no such value either."""
    if isinstance(condition, bool):
        return condition
    symbol, value = condition
    fits = Decimal(value).copy_abs() < Decimal(f"1E{precision - scale}")
    return condition if fits else bool(OPERATORS[symbol](0, value))


def holds_for_nan(symbol: str, value: int | float | Decimal, nan: NanRule) -> bool:
    """What a NaN row should give."""
    if nan == "ieee":
        return symbol == "!="
    return bool(OPERATORS[symbol](True, value != value))
