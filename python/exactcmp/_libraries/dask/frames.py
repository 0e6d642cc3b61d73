"""`merge` of Dask's frames: a shuffle by exact keys, then an exact merge in each bucket."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from exactcmp._columns.base import Frames
from exactcmp._libraries.dask.shuffling import as_dask, hashed, mapped, shuffled
from exactcmp._libraries.pandas import frames as pandas


def _with_nulls(join: Callable[[Any, Any], Any], places: range, *parts: Any) -> Any:
    """The columns at `places` may gain a null in some partition, so they are nullable in all."""
    return pandas.able_to_miss(join(*parts), places)


class _Frames(Frames):
    name = "Dask"
    is_lazy = True
    how_to_load = "call .compute()"
    partitions = pandas.FRAMES

    def join_partitions(
        self,
        frames: list[Any],
        keys: tuple[list[Hashable], list[Hashable]],
        how: str,
        unit: str | None,
        join: Callable[[Any, Any], Any],
    ) -> Any:
        left, right = sides = list(map(as_dask, frames))
        width, total = left._meta.shape[1], join(left._meta, right._meta).shape[1]
        places = {"left": range(width, total), "right": range(width), "outer": range(total)}
        call = partial(_with_nulls, join, places.get(how, range(0)))
        # A side in one partition can meet each of the other's, unless its unmatched rows count.
        is_whole = (right.npartitions == 1 and how not in ("right", "outer")) or (
            left.npartitions == 1 and how in ("inner", "right")
        )
        if not is_whole:
            sides = shuffled([hashed(*side, unit) for side in zip(sides, keys, strict=True)])
        return mapped(call, call(left._meta, right._meta), *sides)


FRAMES = _Frames()
