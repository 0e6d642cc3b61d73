"""What a diff lets pass, as the native module takes it."""

from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from exactcmp import _native
from exactcmp._key_names import Keys, key_names
from exactcmp._libraries.kinds import kind_of

Tolerance: TypeAlias = float | Decimal | Mapping[Any, float | Decimal]
Columns: TypeAlias = str | Iterable[Hashable]


def read_tolerance(name: str, limit: object) -> _native.Column:
    kind = kind_of(limit)
    if limit is None or isinstance(limit, str | bool) or not kind.is_scalar(limit):
        raise TypeError(f"{name} must be a number, not {kind.describe(limit)}")
    return kind.read(limit)


def names_in(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(map(str, columns))


class Gate(NamedTuple):
    """The caller's arguments, which Spark can send to its executors."""

    ignore: list[str]
    rel_tol: Tolerance
    abs_tol: Tolerance
    allow_rounded: bool | list[str]

    @classmethod
    def of(
        cls, ignore: Columns, rel_tol: Tolerance, abs_tol: Tolerance, allow_rounded: bool | Columns
    ) -> "Gate":
        rounded = (
            names_in(allow_rounded) if isinstance(allow_rounded, Iterable) else bool(allow_rounded)
        )
        return cls(names_in(ignore), rel_tol, abs_tol, rounded)

    def rules(self, on: Keys) -> "_native._Rules":
        def limits(name: str, given: Tolerance) -> list[tuple[str | None, _native.Column]]:
            if isinstance(given, Mapping):
                return [(str(key), read_tolerance(name, limit)) for key, limit in given.items()]
            return [(None, read_tolerance(name, given))]

        return (
            key_names(on),
            self.ignore,
            limits("rel_tol", self.rel_tol),
            limits("abs_tol", self.abs_tol),
            self.allow_rounded if isinstance(self.allow_rounded, list) else [],
            self.allow_rounded is True,
        )
