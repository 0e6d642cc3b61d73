"""Traces a lazy column back to before its joins and sorts, so that a check need not repeat them.

Those steps only pick and repeat a column's values. If none was large before, none is after.
"""

from typing import Any, NamedTuple

import polars as pl

_STEP = "_exactcmp_step"
_COSTLY = ("join", "sort", "unique")
_CHEAP = ("filter", "remove", "drop", "drop_nulls", "head", "tail", "limit", "slice")
_ADDING = ("with_columns", "with_columns_seq")
# Other joins may fill the left's key with the right's.
_PLAIN_JOINS = ("inner", "left", "semi", "anti", "cross")


class _Step(NamedTuple):
    inputs: list[pl.LazyFrame]
    is_costly: bool = False
    #: The columns that the step writes anew.
    written: pl.LazyFrame | None = None


def record(name: str, result: Any, frame: Any, /, *args: Any, **kwargs: Any) -> None:
    """Notes how a method made `result` from `frame`, if it is one that can be traced."""
    if not (isinstance(result, pl.LazyFrame) and isinstance(frame, pl.LazyFrame)):
        return
    if name == "join":
        if (args[2] if len(args) > 2 else kwargs.get("how", "inner")) in _PLAIN_JOINS:
            vars(result)[_STEP] = _Step([frame, args[0]], is_costly=True)
    elif name in _ADDING:
        if all(isinstance(each, pl.Expr) for each in (*args, *kwargs.values())):
            vars(result)[_STEP] = _Step([frame], written=frame.select(*args, **kwargs))
    elif name in _COSTLY + _CHEAP and result is not frame:
        vars(result)[_STEP] = _Step([frame], name in _COSTLY)


def origin(frame: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """A frame whose column has all of this one's values. Filters before the first join stay."""
    found = frame
    while step := vars(frame).get(_STEP):
        if step.written is not None and column in step.written.collect_schema():
            break
        holders = [each for each in step.inputs if column in each.collect_schema()]
        if not holders:
            break
        frame = holders[0]
        if step.is_costly:
            found = frame
    return found
