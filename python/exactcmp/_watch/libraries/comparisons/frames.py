"""Splits an operation on pandas or Polars frames into one for each column."""

import sys
from collections.abc import Iterator
from typing import Any

from exactcmp._watch.libraries.comparisons.checks import bits_at_risk
from exactcmp._watch.libraries.comparisons.questions import dtype_of, is_a, types_of
from exactcmp._watch.operation import Operation


def is_frame(value: object) -> bool:
    return is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame")


def is_pandas(value: object) -> bool:
    return is_a(value, "pandas", "DataFrame") or is_a(value, "pandas", "Series")


def as_keys(column: Any) -> Any:
    """A column of Python's own numbers as a list, whose items tell their types."""
    is_objects = type(dtype_of(column)).__name__ == "ObjectDType" and column.ndim == 1
    first = next((it for it in column if it is not None), None) if is_objects else None
    return list(column) if type(first) in (int, float) else column


def _columns(value: Any, frame: Any, by_rows: bool) -> list[Any]:
    """What each of the frame's columns meets in the value."""
    if is_frame(value):
        # pandas would count a Series as a view of the frame, so the bare arrays are taken.
        return list(value._iter_column_arrays() if is_pandas(value) else value)
    if types_of(value) and is_pandas(frame):
        np = sys.modules["numpy"]
        if np.ndim(value) == 2:
            return list(np.broadcast_to(value, frame.shape).T)
        if np.ndim(value) == 1 and not by_rows:
            return list(value)
    return [value] * frame.shape[1]


def _is_aligned(a: Any, b: Any, by_rows: bool) -> bool:
    if not (is_pandas(a) and is_pandas(b)):
        return True
    a, b = (a, b) if a.ndim >= b.ndim else (b, a)
    axes = a.axes if a.ndim == b.ndim else [a.axes[0 if by_rows else 1]]
    return all(own.equals(other) for own, other in zip(axes, b.axes, strict=True))


def by_column(
    operation: Operation, values: tuple[Any, ...], by_rows: bool = False, is_paired: bool = False
) -> Iterator[tuple[object, tuple[Any, ...]]]:
    """Each column's name, and its part of each value. A column alone has `None` for a name.

    `is_paired` says that the first two values' rows go together, whatever their labels.
    """
    frame = next(filter(is_frame, values), None)
    if frame is None:
        split = [[it] for it in values]
    else:
        split = [_columns(it, frame, by_rows) for it in values]
    # Only methods such as `eq` align their operands. The operators refuse to.
    if is_paired or operation.site.kind != "call" or _is_aligned(values[0], values[1], by_rows):
        names = [None] if frame is None else frame.columns
        yield from zip(names, zip(*split, strict=False), strict=False)
    elif any(bits_at_risk(a, b) for a in split[0] for b in split[1]):
        operation.note_unwatched(f"{operation.name} aligned large integers with large floats")
