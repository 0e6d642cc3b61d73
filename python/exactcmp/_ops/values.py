"""The functions that give a result for each row of one column."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any, Literal

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.base import Request
from exactcmp._columns.kinds import SCALAR, kind_of, read_objects
from exactcmp._columns.types import read_type
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import attempting
from exactcmp._native import Column, PendingColumn
from exactcmp._ops.signatures import (
    gives_hashes,
    gives_membership,
    gives_parsed,
    gives_positions,
    gives_values,
)


def _run(
    action: str, a: object, plan: Callable[[Column], PendingColumn], request: Callable[[], Request]
) -> Any:
    """`action` has a `{}` for the operand. `request` gives `plan` as the Polars plugin takes it."""
    kind = kind_of(a)
    with attempting(action.replace("{}", kind.describe(a), 1)):
        if kind.is_expression:
            # A type that Polars lacks should fail here, not in the middle of a query.
            kind.write(plan(_native.nulls(0)), None)
            return kind.defer(request(), {"a": a})
        column, like = kind.read_alone(a)
        pending = plan(column)
        return pending.to_list()[0] if kind.is_scalar(a) else kind.write(pending, like)


@gives_hashes
def hash(a: object) -> Any:
    """Python's `hash()` of each value, as int64. NaN gives 0, and a null stays null.

    Equal values hash alike whatever their types, and the hashes will never change, so they suit
    partitioning.

    >>> hash([7, 7.0, 0.5, None])
    [7, 7, 1152921504606846976, None]
    """
    return _run("hash {}", a, _native.hash, lambda: {"operation": "hash"})


@gives_values
def cast(a: object, to: object, *, errors: Literal["raise", "null"] = "raise") -> Any:
    """The same values in another numeric type. Nothing is ever rounded.

    Args:
        to: A name such as "float32", "uint128", "decimal(38, 2)" or "bigint", or a type of NumPy,
            pandas, Polars or pyarrow.
        errors: What to do about a value that the type cannot hold.

    Raises:
        ValueError: Names the first row and value that would change.

    >>> cast([2**54, 2**54 + 1], "float64", errors="null")
    [1.8014398509481984e+16, None]
    """
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    target = read_type(to)
    name = getattr(to, "__name__", to)
    kind_of(a).require_type(str(name))
    return _run(
        f"cast {{}} to {name}",
        a,
        lambda rows: _native.cast(rows, target, errors == "raise"),
        lambda: {"operation": "cast", "to": target.name, "errors": errors},
    )


@gives_parsed
def parse(strings: object, to: object = None, *, errors: Literal["raise", "null"] = "raise") -> Any:
    """The numbers that a column of text spells. No integer is rounded, and a blank is a null.

    Args:
        to: A type, as for `cast`. A float type takes a cell with a point or an exponent as the
            float that prints so. The default is the first of int64, uint64, a wider integer and a
            decimal that holds every value, and int64 for an expression.
        errors: What to do about a cell that is not a number, or that `to` cannot hold.

    Raises:
        ValueError: Names the first such row.

    >>> parse(["9007199254740993", None, " 7.0"])
    [9007199254740993, None, 7]
    """
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    kind = kind_of(strings)
    if kind.is_expression:
        # A query needs the type before it has seen a row.
        fixed = read_type("int64" if to is None else to)
        kind.require_type(fixed.name)
        return _run(
            "parse {}",
            strings,
            lambda rows: _native.cast(rows, fixed, False),
            lambda: {"operation": "parse", "to": fixed.name, "errors": errors},
        )
    if strings is None or isinstance(strings, str):
        return parse([strings], to, errors=errors)[0]
    target = None if to is None else read_type(to)
    kind.require_type(str(getattr(to, "__name__", to)))
    with attempting(f"parse {kind.describe(strings)}"):
        text = kind.read_text(strings) or read_column(strings, numbers_only=False)
        if not isinstance(text, Column):
            raise TypeError("some of its cells are not text; convert those with str")
        wide, raises = _native.type_named(kind.wide_integers), errors == "raise"
        numbers = _native.parse(text, target, wide, raises)
        pending = numbers.pending() if target is None else _native.cast(numbers, target, raises)
        return kind.write(pending, kind.like([strings]))


class ValueSet:
    """The values of `isin`, prepared once for any number of columns, batches and threads.

    It keeps its own copy of them, and can be pickled.

    >>> wanted = ValueSet({2**53, 0.5})
    >>> isin([2.0**53, 2**53 + 1], wanted)
    [True, False]
    """

    def __init__(self, values: object, *, nan: NanRule = "ieee") -> None:
        self._nan = nan
        self._set = _prepare(values, nan, copy=True)

    def __getstate__(self) -> tuple[bytes, NanRule]:
        return self._set.to_ipc(), self._nan

    def __setstate__(self, state: tuple[bytes, NanRule]) -> None:
        values, self._nan = state
        self._set = _native.ValueSet(_native.from_ipc(values), self._nan)


def _prepare(values: object, nan: NanRule, copy: bool) -> _native.ValueSet:
    kind = kind_of(values)
    with attempting(f"make a set of {kind.describe(values)}"):
        if kind is SCALAR and isinstance(values, Iterable) and not isinstance(values, str | bytes):
            column = read_objects(values)
        elif kind.is_scalar(values):
            raise TypeError("pass a column, a list or a set")
        else:
            column, _ = kind.read_alone(values)
        return _native.ValueSet(column.copied() if copy else column, nan)


@gives_membership
def isin(a: object, values: object, *, nan: NanRule | None = None) -> Any:
    """Whether each row equals one of the values. A null row gives a null.

    Args:
        values: A column, list, set or `ValueSet`. It may mix types, and its nulls match nothing.
        nan: With "greatest", NaN is in a set that has one. The default is a `ValueSet`'s own rule,
            and otherwise "ieee".

    >>> isin([1, 2, 3, None], [2.0, 2.5, 10**400])
    [False, True, False, None]
    """
    if not isinstance(values, ValueSet):
        rule = "ieee" if nan is None else nan
        prepared = _prepare(values, rule, copy=kind_of(a).is_expression)
    elif nan in (None, values._nan):
        rule, prepared = values._nan, values._set
    else:
        raise ValueError(f"the ValueSet was made with nan={values._nan!r}, not {nan!r}")
    action = f"look up {{}} in {kind_of(values).describe(values)}"
    return _run(action, a, prepared.contains, lambda: _membership_request(prepared, rule))


def _membership_request(prepared: _native.ValueSet, nan: NanRule) -> Request:
    """The plugin knows a set that it has already built by the digest, which must come first."""
    values = prepared.to_ipc()
    digest = f"{nan} {sha256(values).hexdigest()}"
    return {"digest": digest, "operation": "isin", "nan": nan, "values": values}


@gives_positions
def searchsorted(
    sorted_column: object, values: object, side: Literal["left", "right"] = "left"
) -> Any:
    """For each value, the row before which to insert it. A scalar gives an `int`.

    Args:
        sorted_column: Ascending, with NaN last. That is not checked. Nulls may be at either end.
        side: Whether a value goes before or after the rows that equal it.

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
        pending = _native.searchsorted(kind.read(sorted_column), wanted, side)
        return pending.to_list()[0] if values_kind.is_scalar(values) else kind.write(pending, like)
