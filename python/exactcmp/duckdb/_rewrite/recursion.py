"""Lets the traversals, and Python's JSON, follow the deepest tree that DuckDB accepts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from exactcmp._common.forks import new_lock

#: DuckDB's expressions nest 1,000 deep by default, and a level takes up to six frames.
_MORE_FRAMES = 6000
_LOCK = new_lock()
_users = 0


def _count(change: int) -> None:
    global _users
    with _LOCK:
        was_raised, _users = _users > 0, _users + change
        sys.setrecursionlimit(sys.getrecursionlimit() + _MORE_FRAMES * ((_users > 0) - was_raised))


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Raises the interpreter's recursion limit while any thread is in the block."""
    _count(1)
    try:
        yield
    finally:
        _count(-1)
