"""`merge`: the core pairs the rows, and the frames' library fetches them.

If the frames are lazy, or some key holds neither numbers nor times, the library joins too, on keys
that we convert to a form that compares exactly.
"""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, get_args, overload

from exactcmp import _native
from exactcmp._columns.base import Frames, Request
from exactcmp._columns.kinds import kind_of
from exactcmp._common.conditions import NanRule
from exactcmp._common.errors import attempting
from exactcmp._common.names import unused_names
from exactcmp._ops.frame_pairs import (
    Names,
    RecordBatch,
    frames_for,
    key_columns,
    key_names,
    library_of,
    right_names,
)
from exactcmp._ops.join import How
from exactcmp._ops.join_keys import read_keys, read_numbers
from exactcmp._ops.rows import Unit, with_unit

# The memory that a join needs for each result row beyond its columns: two row numbers.
_BOOKKEEPING_BYTES = 16
# A join whose largest possible result is below this size runs with no check of free memory.
_SURELY_AVAILABLE_BYTES = 2**26


if TYPE_CHECKING:
    # The default lets users write `RoundedKeys` with no type argument under a strict checker.
    from typing_extensions import TypeVar

    _Frame = TypeVar("_Frame", default=Any)
else:
    from typing import TypeVar

    _Frame = TypeVar("_Frame")


class RoundedKeys(NamedTuple, Generic[_Frame]):
    """The keys that would match only after rounding.

    `left` and `right` are frames, with a row for each row of that side that has such a key. They
    hold the key columns, and `candidates`: how many rows of the other side the key would match
    after rounding. `pairs` is the sum of `candidates` on either side.
    """

    pairs: int
    left: _Frame
    right: _Frame


@overload
def merge(
    left: RecordBatch,
    right: object,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    how: How = "inner",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
    suffix: str = "_right",
    report_rounded: bool = False,
) -> Any: ...
@overload
def merge(
    left: _Frame,
    right: object,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    how: How = "inner",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
    suffix: str = "_right",
    report_rounded: Literal[False] = False,
) -> _Frame: ...
@overload
def merge(
    left: _Frame,
    right: object,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    how: How = "inner",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
    suffix: str = "_right",
    report_rounded: Literal[True],
) -> tuple[_Frame, RoundedKeys[_Frame]]: ...
@overload
def merge(
    left: _Frame,
    right: object,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    how: How = "inner",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
    suffix: str = "_right",
    report_rounded: bool,
) -> Any: ...
def merge(
    left: Any,
    right: Any,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    how: How = "inner",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
    suffix: str = "_right",
    report_rounded: bool = False,
) -> Any:
    """Joins two pandas, Polars, pyarrow or Dask frames on exactly equal keys.

    The result has the left frame's columns and then the right's, keys included, each in its own
    type. A key with a null in it matches nothing. The order of rows is not fixed.
    Two Polars `LazyFrame`s give a `LazyFrame`, and a Dask frame stays lazy too.

    Args:
        on: The key column, or a list of them. If their names differ, give `left_on` and `right_on`.
        how: "semi" and "anti" give the left rows that have a partner, and that have none.
        unit: What a number counts where it meets a time.
        suffix: Goes after the name of a right column that the left frame has too.
        report_rounded: Gives `(frame, RoundedKeys)`. With lazy frames, this computes the key
            columns at once.

    Raises:
        MemoryError: The result is too large.

    >>> import polars as pl
    >>> ids, floats = pl.DataFrame({"id": [2**53, 2**53 + 1]}), pl.DataFrame({"id": [2.0**53]})
    >>> joined, rounded = merge(ids, floats, on="id", report_rounded=True)
    >>> joined.rows(), rounded.left.rows()
    ([(9007199254740992, 9007199254740992.0)], [(9007199254740993, 1)])
    """
    library = library_of(left, right)
    if how not in get_args(How):
        raise ValueError(f"unknown how={how!r}: expected one of {', '.join(get_args(How))}")
    if nan not in get_args(NanRule):
        raise ValueError(f"unknown nan={nan!r}: expected one of {', '.join(get_args(NanRule))}")
    left, right = library.frame(left), library.frame(right)
    left_names, other_names = key_names(on, left_on, right_on)
    if library.partitions is not None:
        if report_rounded:
            raise TypeError(
                f"report_rounded takes no {library.name} frame; {library.how_to_load} on its keys"
            )
        join = partial(
            merge,
            left_on=left_names,
            right_on=other_names,
            how=how,
            nan=nan,
            unit=unit,
            suffix=suffix,
        )
        return library.join_partitions([left, right], (left_names, other_names), how, unit, join)
    left_keys = key_columns(library, left, left_names, "the left frame")
    right_keys = key_columns(library, right, other_names, "the right frame")
    pairs = list(zip(zip(left_names, other_names, strict=True), left_keys, right_keys, strict=True))
    numeric = [_numeric_keys(*pair, nan, unit) for pair in pairs]

    has_right_columns = how not in ("semi", "anti")
    new_names = right_names(library, left, right, suffix) if has_right_columns else None
    if library.is_lazy:
        columns = zip(left_keys, right_keys, numeric, strict=True)
        keys = [_deferred_keys(library, a, b, it and it.exact(), nan, unit) for a, b, it in columns]
        joined = library.join_lazily(left, right, keys, how, new_names)
    else:
        payload = library.renamed(right, new_names) if new_names else library.select(right, [])
        row_bytes = _BOOKKEEPING_BYTES + library.row_bytes(left) + library.row_bytes(payload)
        if all(numeric):
            whole = numeric[0] if len(numeric) == 1 else None
            whole = whole or read_keys(left_keys, right_keys, nan, unit)
            left_rows, right_rows = whole.rows_of_merge(how, row_bytes)
            kept = left if left_rows is None else library.taken(left, left_rows)
            joined = library.beside(kept, library.taken(payload, right_rows))
        else:
            if new_names and len(left) * len(right) * row_bytes > _SURELY_AVAILABLE_BYTES:
                read_keys(left_keys, right_keys, nan, unit).require_room(how, row_bytes)
            keys = [
                tuple(kind_of(a).write(key.pending(), None) for key in it.exact()) if it else (a, b)
                for it, a, b in zip(numeric, left_keys, right_keys, strict=True)
            ]
            joined = library.join(left, payload, [a for a, _ in keys], [b for _, b in keys], how)
    if not report_rounded:
        return joined
    return joined, _rounded_keys(library, (left, right), (left_names, other_names), nan, unit)


def _numeric_keys(
    names: tuple[Hashable, Hashable], a: object, b: object, nan: NanRule, unit: Unit | None
) -> _native.JoinKeys | None:
    """One pair of key columns, if they hold numbers or times."""
    left, right = kind_of(a).describe(a), kind_of(b).describe(b)
    with attempting(f"join {names[0]!r} ({left}) with {names[1]!r} ({right})"):
        numbers = read_numbers(a, b)
        return numbers and _native.JoinKeys([numbers[0]], [numbers[1]], nan, unit)


def _deferred_keys(
    library: Frames,
    a: Any,
    b: Any,
    exact: tuple[_native.Column, ...] | None,
    nan: NanRule,
    unit: Unit | None,
) -> tuple[Any, ...]:
    """An expression for each side's exact key.

    `a` and `b` are empty columns of the keys' types, and `exact` is what `JoinKeys.exact` gave
    for them. It tells which type the exact keys have.
    """

    def request(other: Any) -> Request | None:
        if exact is None:
            return None
        column = kind_of(other).read(other)
        described: Request = {
            "operation": "join_key",
            "other": "int64" if column.is_untyped else column.type_name,
            "to": "int64" if exact[0].is_numeric else "bytes",
            "nan": nan,
        }
        return with_unit(described, unit)

    return library.deferred_key(a, request(b), b), library.deferred_key(b, request(a), a)


def _rounded_keys(
    library: Frames,
    frames: Sequence[Any],
    names: Sequence[list[Hashable]],
    nan: NanRule,
    unit: Unit | None,
) -> RoundedKeys:
    sides = list(zip(frames, names, strict=True))
    if library.is_lazy:
        # Counting needs the rows, so the key columns are computed now.
        keys = [library.select(frame, list(dict.fromkeys(own))).collect() for frame, own in sides]
        pairs, left, right = _rounded_keys(frames_for(keys[0]), keys, names, nan, unit)
        return RoundedKeys(pairs, left.lazy(), right.lazy())
    left_keys, right_keys = ([library.column(frame, name) for name in own] for frame, own in sides)
    left_counts, right_counts = read_keys(left_keys, right_keys, nan, unit).rounded_matches()
    left, pairs = _report(library, *sides[0], left_counts)
    right, _ = _report(library, *sides[1], right_counts)
    return RoundedKeys(pairs, left, right)


def _report(
    library: Frames, frame: Any, names: list[Hashable], counts: _native.Column
) -> tuple[Any, int]:
    """One side's frame for `RoundedKeys`, and its number of pairs."""
    keys = list(dict.fromkeys(names))
    candidates = kind_of(library.column(frame, keys[0])).write(counts.pending(), None)
    name = "candidates" if "candidates" not in keys else unused_names(keys, 1, "candidates")[0]
    return library.with_counts(library.select(frame, keys), name, candidates)
