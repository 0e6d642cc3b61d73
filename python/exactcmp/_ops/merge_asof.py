"""`merge_asof`: the core finds each left row's partner, and the frames' library fetches it."""

from typing import Any, Literal, TypeAlias, TypeVar, get_args, overload

from exactcmp._columns.kinds import kind_of
from exactcmp._common.errors import attempting
from exactcmp._ops.frame_pairs import (
    Names,
    RecordBatch,
    key_columns,
    key_names,
    library_of,
    right_names,
)
from exactcmp._ops.join_keys import read_keys
from exactcmp._ops.rows import Unit

Direction: TypeAlias = Literal["backward", "forward", "nearest"]
_Frame = TypeVar("_Frame")


@overload
def merge_asof(
    left: RecordBatch,
    right: object,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    by: Names | None = None,
    direction: Direction = "backward",
    tolerance: object = None,
    unit: Unit | None = None,
    suffix: str = "_right",
) -> Any: ...
@overload
def merge_asof(
    left: _Frame,
    right: object,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    by: Names | None = None,
    direction: Direction = "backward",
    tolerance: object = None,
    unit: Unit | None = None,
    suffix: str = "_right",
) -> _Frame: ...
def merge_asof(
    left: Any,
    right: Any,
    on: Names | None = None,
    *,
    left_on: Names | None = None,
    right_on: Names | None = None,
    by: Names | None = None,
    direction: Direction = "backward",
    tolerance: object = None,
    unit: Unit | None = None,
    suffix: str = "_right",
) -> Any:
    """Joins each row of a pandas, Polars or pyarrow frame with the nearest row of another.

    The result has every left row, in order, and then the right frame's columns but those of `by`.
    They are null where a row has no partner.

    Args:
        on: The key column, of numbers or times. It must ascend within each group of `by`. If its
            names differ, give `left_on` and `right_on`.
        by: A column, or a list of them, that must be equal too.
        direction: "backward" takes the last right key that is at most the left one, "forward" the
            first that is at least it, and "nearest" the nearer of those.
        tolerance: The greatest distance between the keys, as a number or a duration.
        unit: What a number counts where it meets a time.
        suffix: Goes after the name of a right column that the left frame has too.

    Raises:
        ValueError: Names the first row that is out of order.

    >>> import polars as pl
    >>> ids, floats = pl.DataFrame({"id": [2**60 - 1, 2**60 + 1]}), pl.DataFrame({"id": [2.0**60]})
    >>> merge_asof(ids, floats, on="id")["id_right"].to_list()
    [None, 1.152921504606847e+18]
    """
    library = library_of(left, right)
    if library.is_lazy:
        raise TypeError(f"merge_asof takes no {library.name} frame; {library.how_to_load} first")
    if direction not in get_args(Direction):
        known = ", ".join(get_args(Direction))
        raise ValueError(f"unknown direction={direction!r}: expected one of {known}")
    left, right = library.frame(left), library.frame(right)
    names = key_names(on, left_on, right_on)
    if len(names[0]) > 1:
        raise ValueError("an as-of join has one key; pass the columns that must be equal as `by`")
    groups = [] if by is None else by if isinstance(by, list) else [by]
    left_keys = key_columns(library, left, names[0] + groups, "the left frame")
    right_keys = key_columns(library, right, names[1] + groups, "the right frame")
    keys = read_keys(left_keys, right_keys, "ieee", unit)
    with attempting(f"join {names[0][0]!r} with {names[1][0]!r}"):
        for column in (left_keys[0], right_keys[0]):
            kind_of(column).read(column)
        if isinstance(tolerance, str) or not kind_of(tolerance).is_scalar(tolerance):
            raise TypeError("the tolerance must be one number or duration, such as a timedelta")
        limit = None if tolerance is None else kind_of(tolerance).read(tolerance)
        rows = keys.asof(library.nearest if direction == "nearest" else direction, limit)
    payload = library.without(right, groups)
    payload = library.renamed(payload, right_names(library, left, payload, suffix))
    return library.beside(left, library.taken(payload, rows))
