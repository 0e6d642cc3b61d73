"""Dask as an engine for the reports' plan, which is in `_tables/spread.py`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from exactcmp._columns.any_column import read_column
from exactcmp._columns.clusters import CellOf, Columns
from exactcmp._common.names import require_column
from exactcmp._libraries.dask.distinct import Audited
from exactcmp._libraries.dask.series import dd
from exactcmp._libraries.dask.shuffling import HASH, as_dask, hashes_of, mapped, shuffled, texts
from exactcmp._libraries.pandas import LIBRARY as PANDAS
from exactcmp._libraries.pandas.columns import as_nullable
from exactcmp._native import Column

#: A column that increases with the rows, since a shuffle loses their order.
_ORDER = "exactcmp order"
_Work = Callable[[Any, Any], Columns]


def _columns(part: Any) -> dict[str, Any]:
    """The columns that the reports see, which include a named index."""
    return {str(name): column for name, column in PANDAS.columns_of(part, False) or ()}


def _ids(name: str, part: Any) -> Column:
    ids = read_column(_columns(part)[name], numbers_only=False)
    if not isinstance(ids, Column):
        raise TypeError(f"the IDs in {name!r} mix numbers and text; convert them to one type")
    return ids


def _numbered(part: Any, partition_info: dict[str, int] | None = None) -> Any:
    first = (partition_info or {}).get("number", 0) << 40
    return part.assign(**{_ORDER: np.arange(first, first + len(part))})


def _hashed(keys: list[str], cell_of: CellOf | None, side: int, part: Any) -> Any:
    own = _columns(part)
    columns = [own[name] for name in keys]
    if cell_of is None:
        return part.assign(**{HASH: hashes_of(columns, None)})

    def in_cells(which: int) -> Any:
        cells, is_null = cell_of(which, _ids(keys[0], part)).to_numpy()
        # A row with no ID matches nothing. Its row number spreads such rows over the buckets.
        cells = cells if is_null is None else np.where(is_null, part[_ORDER], cells)
        return part.assign(**{HASH: hashes_of([cells, *columns[1:]], None)})

    if side == 0:
        return in_cells(0)
    # Only its keys are wanted of the right frame.
    part = pd.DataFrame({name: own[name].array for name in [*keys, _ORDER]})
    return pd.concat([in_cells(-1), in_cells(1)], ignore_index=True)


def _in_order(part: Any) -> Any:
    """A right row is in a bucket twice if both cells near it are."""
    _, firsts = np.unique(part[_ORDER].to_numpy(), return_index=True)
    return part.take(firsts)


def _of_bucket(work: Callable[[Any, Any], Any], *parts: Any) -> Any:
    return work(*(_in_order(part).drop(columns=_ORDER) for part in parts))


def _frame_of(columns: Columns) -> Any:
    """Each column has a dtype that holds nulls, so that every bucket gives the same."""
    return PANDAS.frame_from({name: as_nullable(PANDAS.column_from(it)) for name, it in columns})


def _listed(work: _Work, skipped: int, *parts: Any) -> Any:
    return _frame_of(_of_bucket(work, *parts)).iloc[skipped:]


def _extended(work: _Work, left: Any, right: Any) -> Any:
    added = _frame_of(_of_bucket(work, left, right))
    return PANDAS.extended(_in_order(left), dict(added.items()))


def _summary_of_ids(summarise: Callable[[Iterable[Column]], str], name: str, part: Any) -> str:
    return summarise([_ids(name, part)])


@dataclass
class _Pair:
    sides: list[Any]
    keys: list[str]
    right_keys: list[str]
    cell_of: CellOf | None = None

    def no_rows(self) -> list[Any]:
        return [side._meta for side in self.sides]

    def _buckets(self) -> list[Any]:
        placed = []
        for side, frame in enumerate(self.sides):
            frame = mapped(_numbered, _numbered(frame._meta), frame)
            add = partial(_hashed, (self.keys, self.right_keys)[side], self.cell_of, side)
            placed.append(mapped(add, add(frame._meta), frame))
        return shuffled(placed)

    def tallies(
        self, tally: Callable[[Any, Any], str], merge: Callable[[Iterable[str]], str] | None
    ) -> list[str]:
        return texts(partial(_of_bucket, tally), *self._buckets())

    def listed(self, work: _Work, first: Columns) -> Any:
        once = _frame_of(first)
        found = mapped(partial(_listed, work, len(once)), once.iloc[:0], *self._buckets())
        return dd.concat([as_dask(once), found]) if len(once) else found

    def summaries_of_ids(self, summarise: Callable[[Iterable[Column]], str]) -> list[str]:
        return texts(partial(_summary_of_ids, summarise, self.keys[0]), self.sides[0])

    def right_rows(self) -> int:
        return len(self.sides[1])

    def by_cells(self, cell_of: CellOf) -> "_Pair":
        return replace(self, cell_of=cell_of)

    def extended(self, work: _Work, like: Columns) -> Any:
        left, right = self._buckets()
        meta = PANDAS.extended(left._meta, dict(_frame_of(like).items()))
        found = mapped(partial(_extended, work), meta, left, right)
        # The rows go back to the partitions that they came from.
        starts = [number << 40 for number in range(self.sides[0].npartitions + 1)]
        found = mapped(_by_order, _by_order(meta), found)
        found = found.set_index(_ORDER, divisions=starts)
        return mapped(partial(_with_own_index, meta.index.name), meta.drop(columns=_ORDER), found)


#: Holds a frame's own index while the rows are put in order.
_INDEX = "exactcmp index"


def _by_order(part: Any) -> Any:
    return part.assign(**{_INDEX: part.index}).reset_index(drop=True)


def _with_own_index(name: object, part: Any) -> Any:
    return part.set_index(_INDEX).rename_axis(name)


class _Engine:
    def audited(self, frame: Any) -> Audited:
        return Audited(frame)

    def pair(
        self, frames: Sequence[Any], keys: Sequence[list[str]], places: Sequence[str]
    ) -> _Pair:
        sides = list(map(as_dask, frames))
        for side, own, place in zip(sides, keys, places, strict=True):
            for key in own:
                require_column(key, list(_columns(side._meta)), place)
        return _Pair(sides, keys[0], keys[1])


ENGINE = _Engine()
