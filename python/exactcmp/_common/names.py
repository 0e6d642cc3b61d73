"""The names of a frame's columns."""

from collections.abc import Collection, Hashable, Sequence
from itertools import count, islice

#: An argument such as `on`: one key column's name, a list of names, or `None` for no keys.
Keys = str | list[str] | None


def key_names(on: Keys) -> list[str]:
    """The names in `on` as a list of strings, without repeats."""
    names = [] if on is None else on if isinstance(on, list | tuple) else [on]
    return list(dict.fromkeys(map(str, names)))


def require_column(name: Hashable, names: Sequence[Hashable], place: str) -> None:
    """Raises unless exactly one column has this name. `place` is a phrase like "the left frame"."""
    if name not in names:
        present = ", ".join(map(repr, names)) or "none"
        raise ValueError(f"{place} has no column {name!r}; it has {present}")
    if names.count(name) > 1:
        raise ValueError(f"{place} has more than one column {name!r}; rename or drop the others")


def unused_names(taken: Collection[Hashable], how_many: int, stem: str = "key") -> list[str]:
    """Names such as `key_1` and `key_2` that are not among `taken`."""
    names = (f"{stem}_{number}" for number in count(1))
    return list(islice((name for name in names if name not in taken), how_many))
