"""What `merge` and `merge_asof` both ask of their frames: the library, the keys and the names."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from exactcmp._columns.base import Frames
from exactcmp._columns.registry import ask
from exactcmp._common.names import require_column

Names = Hashable | list[Hashable]


class RecordBatch(Protocol):
    """A pyarrow RecordBatch. It has its own overload, since merging it gives a `Table`."""

    def __arrow_c_array__(self) -> object: ...


def frames_for(frame: object) -> Frames:
    frames = ask(type(frame), lambda library: library.frames_for(frame))
    if frames is None:
        advice = "collect it first" if hasattr(frame, "collect") else "pass one of those"
        name = type(frame).__name__
        raise TypeError(f"{name} is not a pandas, Polars, pyarrow or Dask frame; {advice}")
    return frames


def library_of(left: object, right: object) -> Frames:
    """The library that joins the two frames."""
    ours, theirs = frames_for(left), frames_for(right)
    if ours is theirs or ours.partitions is theirs:
        return ours
    if theirs.partitions is ours:
        return theirs
    advice = "; make both lazy, or collect it first" if ours.is_lazy or theirs.is_lazy else ""
    raise TypeError(f"cannot merge a {ours.name} frame with a {theirs.name} frame{advice}")


def key_names(
    on: Names | None, left_on: Names | None, right_on: Names | None
) -> tuple[list[Hashable], list[Hashable]]:
    if (on is None) == (left_on is None) or (on is None) == (right_on is None):
        raise ValueError("name the keys either with on, or with both left_on and right_on")
    left, right = (
        names if isinstance(names, list) else [names]
        for names in ((left_on, right_on) if on is None else (on, on))
    )
    if len(left) != len(right) or not left:
        counts = f"{len(left)} and {len(right)}"
        raise ValueError(
            f"the sides need as many keys as each other, and at least one, not {counts}"
        )
    return left, right


def key_columns(library: Frames, frame: Any, names: Sequence[Hashable], place: str) -> list[Any]:
    for name in names:
        require_column(name, library.names(frame), place)
    return [library.column(frame, name) for name in names]


def right_names(library: Frames, left: Any, right: Any, suffix: str) -> list[Hashable]:
    taken, own = set(library.names(left)), library.names(right)
    names = [f"{name}{suffix}" if name in taken else name for name in own]
    for old, new in zip(own, names, strict=True):
        if old in taken and (new in taken or new in own):
            raise ValueError(
                f"the right column {old!r} cannot become {new!r}, since that name is taken; "
                "pass another suffix"
            )
    return names
