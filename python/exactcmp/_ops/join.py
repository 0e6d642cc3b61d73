"""`join_indices`: the pairs of row numbers that a join of key columns gives."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from exactcmp._columns.kinds import SEQUENCE, kind_of
from exactcmp._common.conditions import NanRule
from exactcmp._ops.join_keys import read_keys
from exactcmp._ops.rows import Unit
from exactcmp._ops.signatures import gives_row_pairs

How: TypeAlias = Literal["inner", "left", "right", "outer", "semi", "anti"]


def _key_columns(side: Any) -> Sequence[object]:
    """One side's key columns. A list of columns is several keys, and anything else is one key."""
    is_several = kind_of(side) is SEQUENCE and len(side) and not kind_of(side[0]).is_scalar(side[0])
    return list(side) if is_several else [side]


@gives_row_pairs
def join_indices(
    left: object,
    right: object,
    *,
    how: How = "inner",
    nan: NanRule = "ieee",
    unit: Unit | None = None,
) -> tuple[Any, Any]:
    """The left and the right row numbers of each row of a join. A side with no row has a null.

    Rows come in the left side's order, or for a right join in the right's.

    Args:
        left, right: A key column, or a list of them. Numbers and times match exactly, and other
            values as usual. A key with a null in it matches nothing.
        how: "semi" gives each left row that has a partner, with its first, and "anti" the others.
        unit: What a number counts where it meets a time.

    Raises:
        MemoryError: The result is too large.

    >>> join_indices([2**53 + 1, 2**53], [2.0**53], how="left")
    ([0, 1], [None, 0])
    >>> join_indices([[1, 1], ["a", "b"]], [[1.0], ["b"]])
    ([1], [0])
    """
    left_keys, right_keys = _key_columns(left), _key_columns(right)
    left_rows, right_rows = read_keys(left_keys, right_keys, nan, unit).indices(how)
    kind = kind_of(left_keys[0])
    return kind.write(left_rows.pending(), None), kind.write(right_rows.pending(), None)
