"""Puts columns or frames end to end."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

from exactcmp._columns.base import Frames
from exactcmp._columns.containers import FRAME
from exactcmp._columns.kinds import SCALAR, SEQUENCE, kind_of
from exactcmp._columns.registry import ask
from exactcmp._common.errors import attempting
from exactcmp._native import Column, nulls

_Part = TypeVar("_Part")


def concat(columns_or_frames: Iterable[_Part]) -> _Part:
    """Concatenates columns or frames, in the narrowest type that holds every value.

    The type is at least as wide as the widest input's, and is an integer type where one will do.
    Frames' columns pair up by name, and one that a frame lacks is null in its rows.

    Args:
        columns_or_frames: Columns of numbers, or frames of one library. The result is of the first
            one's kind.

    Raises:
        ValueError: Names, for each type that was tried, a value that it cannot hold.

    >>> concat([[2**53 + 1], [2.0, None]])
    [9007199254740993, 2, None]
    """
    kind = kind_of(columns_or_frames)
    if kind not in (SEQUENCE, SCALAR):
        raise TypeError(f"concat takes a list, not {kind.describe(columns_or_frames)}")
    parts = list(columns_or_frames)
    if not parts:
        raise ValueError("concat needs at least one column or frame")
    result: _Part = _of_frames(parts) if kind_of(parts[0]) is FRAME else _of_columns(parts)
    return result


def _of_columns(parts: list[Any]) -> Any:
    columns = []
    for part in parts:
        kind = kind_of(part)
        with attempting(f"concatenate {kind.describe(part)}"):
            if kind.is_scalar(part):
                raise TypeError("pass a list of columns or of frames")
            columns.append(kind.read(part).numbers())
    kind = kind_of(parts[0])
    with attempting("concatenate the columns"):
        return kind.write(kind.concatenated(columns).pending(), kind.like(parts))


def _frames_for(frame: object) -> Frames | None:
    return ask(type(frame), lambda library: library.frames_for(frame))


def _of_frames(parts: list[Any]) -> Any:
    frames = _frames_for(parts[0])
    if frames is None or frames.is_lazy or any(_frames_for(part) is not frames for part in parts):
        raise TypeError(
            "concat takes frames of one library, and none that is lazy; "
            "convert them to one library, and call .collect() on a lazy one"
        )
    parts = [frames.frame(part) for part in parts]
    by_name: dict[Hashable, list[Any]] = {}
    for place, part in enumerate(parts):
        names = frames.names(part)
        if len(set(names)) < len(names):
            raise ValueError(
                f"cannot concatenate frame {place}: two of its columns share a name, "
                f"{next(name for name in names if names.count(name) > 1)!r}; rename one"
            )
        for name in names:
            by_name.setdefault(name, [None] * len(parts))[place] = frames.column(part, name)
    lengths = [len(part) for part in parts]
    columns = {}
    for name, pieces in by_name.items():
        with attempting(f"concatenate column {name!r}"):
            columns[name] = _of_pieces(frames, pieces, lengths)
    return frames.stacked(columns, parts)


def _of_pieces(frames: Frames, pieces: list[Any], lengths: list[int]) -> Any:
    """Concatenates one column across the frames. A piece is `None` where a frame lacks it."""
    present = [piece for piece in pieces if piece is not None]
    first, kind = present[0], kind_of(present[0])
    if len(present) == len(pieces) and all(frames.have_one_type(first, each) for each in present):
        return frames.chained(pieces, lengths)
    try:
        columns: list[Column] = [
            nulls(rows) if piece is None else kind.read(piece).numbers()
            for piece, rows in zip(pieces, lengths, strict=True)
        ]
    except TypeError:
        return frames.chained(pieces, lengths)
    return kind.write(kind.concatenated(columns).pending(), None)
