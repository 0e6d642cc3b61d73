"""What the reports need from an engine whose frames are spread over several processes.

`_tables/spread.py` has the plan, and Spark and Dask each implement these steps. A *part* is some
rows of a frame, in their order, as a frame that is in memory. Functions are pickled for workers.
"""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from exactcmp._native import Column, PendingColumn

if TYPE_CHECKING:
    from exactcmp._native import _DistinctCounts

Columns: TypeAlias = list[tuple[str, Column]]
#: Gives each ID's cell. With 0 that is its own, and with -1 or 1 the lower or upper one near it.
CellOf: TypeAlias = Callable[[int, Column], PendingColumn]


class Pair(Protocol):
    """Two frames, in buckets: the rows of both whose keys have the same hash are in one bucket."""

    #: The keys' names, as the left parts have them.
    keys: list[str]

    def no_rows(self) -> list[Any]:
        """An empty part of each frame."""

    def tallies(
        self, tally: Callable[[Any, Any], str], merge: Callable[[Iterable[str]], str] | None
    ) -> list[str]:
        """What `tally` gives for each bucket's two parts. `merge` may add some of those up."""

    def listed(self, work: Callable[[Any, Any], Columns], first: Columns) -> Any:
        """A frame of `first`, and then each bucket's rows, which all start with those."""

    def summaries_of_ids(self, summarise: Callable[[Iterable[Column]], str]) -> list[str]:
        """What `summarise` gives for each partition of the left frame's first key."""

    def right_rows(self) -> int: ...

    def by_cells(self, cell_of: CellOf) -> "Pair":
        """The pair with a left row in its first key's own cell, and a right row in those near."""

    def extended(self, work: Callable[[Any, Any], Columns], like: Columns) -> Any:
        """The left frame, in order, with the columns that `work` gives for each left part."""


class Audited(Protocol):
    """One frame."""

    def no_rows(self) -> Any: ...

    def summaries(self, summarise: Callable[[Iterable[Any]], str]) -> list[str]:
        """What `summarise` gives for the parts of each partition."""

    def count_distinct(
        self, names: list[str], exact_values: Callable[[Any], Columns]
    ) -> "list[_DistinctCounts]":
        """Groups the distinct integers and decimals by their nearest floats.

        `names` are the audit's columns, and `exact_values` lists a part's values for an engine that
        cannot do that itself.
        """


class Engine(Protocol):
    def audited(self, frame: Any) -> Audited: ...

    def pair(self, frames: Sequence[Any], keys: Sequence[list[str]], places: Sequence[str]) -> Pair:
        """For each frame, `keys` has its keys' names and `places` a phrase, as "the left frame"."""


def collision(nearest: float, *values: str) -> tuple[list[str], str]:
    """Two values that share a float64, in the form of `count_distinct`."""
    return [str(value) for value in sorted(map(Decimal, values))], repr(nearest)
