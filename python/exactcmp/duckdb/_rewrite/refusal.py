"""The exception for SQL that cannot be checked or rewritten."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb


class Refusal(Exception):
    """Some SQL cannot be checked or rewritten. `Script` turns this into the user's `ValueError`."""

    def __init__(self, reason: str, position: int | None = None) -> None:
        #: What happened and what to do instead. It follows "cannot check '...' (line 1, ...): ".
        self.reason = reason
        #: An index into the SQL text, if the code that refuses knows one.
        self.position = position


@contextmanager
def refusing_at(position: int) -> Iterator[None]:
    """Makes each failure in the block a `Refusal`, at `position` unless it has its own position."""
    try:
        yield
    except Refusal as refusal:
        refusal.position = refusal.position or position
        raise
    except (duckdb.Error, RecursionError) as error:
        raise Refusal(str(error).partition("\n")[0], position) from error
