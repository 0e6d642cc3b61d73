"""`hash`, `isin` and `searchsorted`: finding a number among others, whatever their types."""

from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from typing import Any, Literal

from exactcmp import _native
from exactcmp._columns.base import Request
from exactcmp._columns.containers import RowWise
from exactcmp._columns.kinds import SCALAR, kind_of, read_cells
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import attempting
from exactcmp._ops.rows import Unit, holds_columns, run_on_parts, run_unary, with_unit
from exactcmp._ops.signatures import (
    gives_hashes,
    gives_membership,
    gives_positions,
)


@gives_hashes
def hash(a: object) -> Any:
    """Python's `hash()` of each value, as int64. NaN gives 0, and a null stays null.

    Equal values hash alike whatever their types, and the hashes will never change, so they suit
    partitioning.

    >>> hash([7, 7.0, 0.5, None])
    [7, 7, 1152921504606846976, None]
    """
    if holds_columns(a):
        return run_on_parts(RowWise("hash", hash), a)
    return run_unary("hash {}", a, _native.hash, lambda: {"operation": "hash"})


class ValueSet:
    """The values of `isin`, prepared once for any number of columns, batches and threads.

    It keeps its own copy of them, and can be pickled.

    >>> wanted = ValueSet({2**53, 0.5})
    >>> isin([2.0**53, 2**53 + 1], wanted)
    [True, False]
    """

    def __init__(self, values: object, *, nan: NanRule = "ieee", unit: Unit | None = None) -> None:
        self._nan, self._unit = nan, unit
        self._set = _prepare(values, nan, unit, copy=True)

    def __getstate__(self) -> tuple[bytes, NanRule, Unit | None]:
        return self._set.to_ipc(), self._nan, self._unit

    def __setstate__(self, state: tuple[bytes, NanRule, Unit | None]) -> None:
        values, self._nan, self._unit = state
        self._set = _native.ValueSet(_native.from_ipc(values), self._nan, self._unit)


def _prepare(values: object, nan: NanRule, unit: Unit | None, copy: bool) -> _native.ValueSet:
    kind = kind_of(values)
    with attempting(f"make a set of {kind.describe(values)}"):
        if kind is SCALAR and isinstance(values, Iterable) and not isinstance(values, str | bytes):
            column = read_cells(list(values))
        elif kind.is_scalar(values):
            raise TypeError("pass a column, a list or a set")
        else:
            column, _ = kind.read_alone(values)
        return _native.ValueSet(column.copied() if copy else column, nan, unit)


@gives_membership
def isin(a: object, values: object, *, nan: NanRule | None = None, unit: Unit | None = None) -> Any:
    """Whether each row equals one of the values. A null row gives a null.

    Args:
        values: A column, list, set or `ValueSet`. It may mix types, and its nulls match nothing.
        nan: With "greatest", NaN is in a set that has one. The default is a `ValueSet`'s own rule,
            and otherwise "ieee".
        unit: What a number counts where it meets a time. A `ValueSet` has its own.

    >>> isin([1, 2, 3, None], [2.0, 2.5, 10**400])
    [False, True, False, None]
    """
    if isinstance(values, ValueSet):
        for name, given, own in (("nan", nan, values._nan), ("unit", unit, values._unit)):
            if given not in (None, own):
                raise ValueError(
                    f"the ValueSet was made with {name}={own!r}, not {given!r}; "
                    f"leave {name} out, or make it with ValueSet(values, {name}={given!r})"
                )
    rule = "ieee" if nan is None else nan
    if holds_columns(a):
        shared = values if isinstance(values, ValueSet) else ValueSet(values, nan=rule, unit=unit)
        return run_on_parts(RowWise("isin", partial(isin, values=shared)), a)
    if isinstance(values, ValueSet):
        rule, unit, prepared = values._nan, values._unit, values._set
    else:
        prepared = _prepare(values, rule, unit, copy=kind_of(a).is_expression)
    action = f"look up {{}} in {kind_of(values).describe(values)}"
    return run_unary(
        action, a, prepared.contains, lambda: _membership_request(prepared, rule, unit)
    )


def _membership_request(prepared: _native.ValueSet, nan: NanRule, unit: Unit | None) -> Request:
    """The `isin` request for our Polars plugin.

    The plugin caches the sets that it has built, by their digest, which must be the first entry.
    """
    values = prepared.to_ipc()
    digest = f"{nan} {unit} {sha256(values).hexdigest()}"
    return with_unit({"digest": digest, "operation": "isin", "nan": nan, "values": values}, unit)


@gives_positions
def searchsorted(
    sorted_column: object,
    values: object,
    side: Literal["left", "right"] = "left",
    *,
    unit: Unit | None = None,
) -> Any:
    """For each value, the row before which to insert it. A scalar gives an `int`.

    Args:
        sorted_column: Ascending, with NaN last. That is not checked. Nulls may be at either end.
        side: Whether a value goes before or after the rows that equal it.
        unit: What a number counts where it meets a time.

    >>> searchsorted([2**62 + n for n in range(100)], [2**62 + 25, 2.0**62, None])
    [25, 0, None]
    """
    kind, values_kind = kind_of(sorted_column), kind_of(values)
    with attempting(f"search {kind.describe(sorted_column)} for {values_kind.describe(values)}"):
        if kind.is_scalar(sorted_column):
            raise TypeError("the first argument must be a column")
        if values_kind is kind:
            wanted, like = kind.read_alone(values)
        else:
            wanted, like = values_kind.read(values), None
        pending = _native.searchsorted(kind.read(sorted_column), wanted, side, unit)
        return pending.to_list()[0] if values_kind.is_scalar(values) else kind.write(pending, like)
