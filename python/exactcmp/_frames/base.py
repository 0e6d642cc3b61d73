"""What the package needs to know about each library's frames."""

import operator
from collections.abc import Callable, Collection, Hashable, Sequence
from decimal import Decimal
from itertools import count, islice
from typing import Any, TypeAlias

from exactcmp._kinds.base import NanRule

Condition: TypeAlias = tuple[str, int | float | Decimal] | bool

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Library:
    """Frames are never changed: each method gives a new one."""

    name: str
    classes: tuple[type, ...]

    def frame(self, value: Any) -> Any:
        """An instance of one of `classes`, as the one that the other methods take."""
        return value

    def names(self, frame: Any) -> list[Hashable]:
        raise NotImplementedError

    def column(self, frame: Any, name: Hashable) -> Any:
        return frame[name]

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def row_bytes(self, frame: Any) -> int:
        raise NotImplementedError

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        """Joins on columns that are not in the frames. No name is in both frames."""
        raise NotImplementedError

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        """The rows whose count is not zero, with it as a column, and the sum of the counts."""
        raise NotImplementedError

    def predicate(self, name: str, dtype: Any, condition: Condition, nan: NanRule) -> Any:
        """A bound as the library's own filter."""
        raise NotImplementedError


def require_column(name: Hashable, names: Sequence[Hashable], place: str) -> None:
    if name not in names:
        present = ", ".join(map(repr, names)) or "none"
        raise ValueError(f"{place} has no column {name!r}; it has {present}")
    if names.count(name) > 1:
        raise ValueError(f"{place} has more than one column {name!r}")


def unused_names(taken: Collection[Hashable], how_many: int, stem: str = "key") -> list[str]:
    names = (f"{stem}_{number}" for number in count(1))
    return list(islice((name for name in names if name not in taken), how_many))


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
