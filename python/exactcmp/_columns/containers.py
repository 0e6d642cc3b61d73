"""Applies a row-wise function to operands that hold several columns.

A frame holds columns, a Dask collection holds partitions, and an xarray object holds an array. Each
such kind passes its parts to the same function again, and puts the results together in its own way.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from exactcmp._columns.base import Kind
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.registry import ask
from exactcmp._common.errors import attempting
from exactcmp._native import Column


class RowWise(NamedTuple):
    """A function of some operands, with its options. It can be pickled for a worker."""

    #: An operator's symbol, or the function's name.
    name: str
    call: Callable[..., Any]
    #: Whether it can give a null for a row that has none.
    makes_nulls: bool = False

    def can_give_nulls(self, gets_nulls: bool) -> bool:
        return self.makes_nulls or (gets_nulls and "DISTINCT" not in self.name)

    def with_scalars(self, scalars: dict[int, Any]) -> "RowWise":
        """The function of the other operands. The scalars are given by their places."""
        return self._replace(call=partial(_call_with, self.call, scalars))


def _call_with(call: Callable[..., Any], scalars: dict[int, Any], *others: Any) -> Any:
    rest, places = iter(others), range(len(scalars) + len(others))
    return call(*(scalars[place] if place in scalars else next(rest) for place in places))


class Container(Kind):
    """A kind of operand that holds columns. It is refused wherever one column is needed."""

    #: What the user can pass in its place.
    advice: str

    def read(self, value: Any) -> Column:
        raise TypeError(f"a {self.describe(value)} is not a column in memory; pass {self.advice}")

    def read_other(self, value: Any, numbers_only: bool) -> Column:
        return self.read(value)

    def cells(self, value: Any) -> list[object]:
        return [self.read(value)]

    def mapped(self, function: RowWise, operands: list[Any], has_null_scalar: bool) -> Any:
        """Applies the function to the parts of `operands`, of which none is a scalar."""
        raise NotImplementedError


class _Frame(Container):
    """A pandas, Polars or pyarrow frame."""

    depth = 1

    def read(self, value: Any) -> Column:
        raise TypeError(f"a {type(value).__name__} is not a column; pass one of its columns")

    def mapped(self, function: RowWise, operands: list[Any], has_null_scalar: bool) -> Any:
        libraries = [ask(type(it), partial(_frames_for, it)) for it in operands]
        frames = libraries[0]
        if frames is None or any(other is not frames for other in libraries):
            given = " with a ".join(kind_of(it).describe(it) for it in operands)
            raise TypeError(
                f"cannot take a {given}: a frame goes with a scalar, or a frame of its own library"
            )
        first, *others = operands = list(map(frames.frame, operands))
        for other in others:
            frames.require_same_labels(first, other)
        if (whole := frames.mapped_at_once(function.call, operands)) is not None:
            return whole
        results = []
        for name, *columns in zip(frames.names(first), *map(frames.columns, operands), strict=True):
            with attempting(f"take column {name!r}"):
                results.append(function.call(*columns))
        return frames.with_values(first, results)


def _frames_for(frame: Any, library: Any) -> Any:
    return library.frames_for(frame)


FRAME = _Frame()
