"""The watch on our own `merge` and `isin`: an exact match with a rounded key may still be wrong."""

from typing import Any

from exactcmp._columns.kinds import kind_of
from exactcmp._watch.hooks import Hooks
from exactcmp._watch.reporting import report

SUSPECT_FIX = "keep the keys as integers from where they are read; no match can undo the rounding"


def _only(column: Any, cls: type, words: tuple[str, ...]) -> Any:
    """The column if its type has one of the words, or else its cells of that class, or `None`."""
    name = str(getattr(column, "dtype", getattr(column, "type", "object"))).lower()
    if name != "object":
        return column if any(word in name for word in words) else None
    is_many = isinstance(column, list | tuple | set | frozenset) or hasattr(column, "dtype")
    cells = getattr(column, "flat", column) if is_many else [column]
    return [cell for cell in cells if isinstance(cell, cls)] or None


def _check(operation: str, a: Any, b: Any, column: object) -> None:
    if kind_of(a).is_expression:
        return
    for one, other in ((a, b), (b, a)):
        floats = _only(one, float, ("float", "double"))
        if floats is not None and (integers := _only(other, int, ("int",))) is not None:
            # It needs NumPy, which a watch must not load for nothing.
            from exactcmp._watch.checks import suspect_keys

            report("suspect_key", operation, suspect_keys(floats, integers), SUSPECT_FIX, column)


def _merge(_: Any, left: Any, right: Any, on: Any = None, **options: Any) -> None:
    if hasattr(type(left), "collect"):
        return
    sides = (options["left_on"], options["right_on"]) if on is None else (on, on)
    names = [side if isinstance(side, list) else [side] for side in sides]
    for a, b in zip(*names, strict=True):
        _check("xc.merge", left[a], right[b], a)


def _isin(_: Any, a: Any, values: Any, **__: Any) -> None:
    _check("xc.isin", a, values, getattr(a, "name", None))


def install(hooks: Hooks) -> None:
    hooks.wrap("exactcmp", "merge", _merge)
    hooks.wrap("exactcmp", "isin", _isin)
