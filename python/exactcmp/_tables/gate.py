"""The options that say which differences `diff` accepts. Together they are called a gate."""

from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from exactcmp import _native
from exactcmp._columns.kinds import read_tolerance
from exactcmp._common.names import Keys, key_names

Tolerance: TypeAlias = float | Decimal | Mapping[Any, float | Decimal]
Columns: TypeAlias = str | Iterable[Hashable]


def names_in(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(map(str, columns))


#: A choice of columns: a list of names, and a flag that chooses every column.
Chosen: TypeAlias = tuple[list[str], bool]
#: Pairs of a column's name and its tolerance. The name `None` means every column.
Limits: TypeAlias = list[tuple[str | None, _native.Column]]


def _chosen(columns: bool | Columns) -> Chosen:
    return (names_in(columns), False) if isinstance(columns, Iterable) else ([], bool(columns))


def _limits(name: str, given: Tolerance) -> Limits:
    if isinstance(given, Mapping):
        return [(str(key), read_tolerance(name, limit)) for key, limit in given.items()]
    return [(None, read_tolerance(name, given))]


class Rules(NamedTuple):
    """A `Gate` and the key columns, as the native module takes them. It cannot be pickled."""

    on: list[str]
    ignore: list[str]
    rel_tol: Limits
    abs_tol: Limits
    allow_rounded: Chosen
    as_printed: Chosen
    empty_is_null: bool


class Gate(NamedTuple):
    """The options of `diff` as plain Python values, so that Spark can pickle them for executors."""

    ignore: list[str]
    rel_tol: Tolerance
    abs_tol: Tolerance
    allow_rounded: Chosen
    as_printed: Chosen
    empty_is_null: bool

    @classmethod
    def of(
        cls,
        ignore: Columns = (),
        rel_tol: Tolerance = 0,
        abs_tol: Tolerance = 0,
        allow_rounded: bool | Columns = False,
        as_printed: bool | Columns = False,
        empty_is_null: bool = False,
    ) -> "Gate":
        rounding = _chosen(allow_rounded), _chosen(as_printed)
        return cls(names_in(ignore), rel_tol, abs_tol, *rounding, bool(empty_is_null))

    def rules(self, on: Keys) -> Rules:
        return Rules(
            key_names(on),
            self.ignore,
            _limits("rel_tol", self.rel_tol),
            _limits("abs_tol", self.abs_tol),
            self.allow_rounded,
            self.as_printed,
            self.empty_is_null,
        )
