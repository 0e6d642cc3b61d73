"""The forms in which an adapter hands over a table that is not in memory."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple


class Stream(NamedTuple):
    """A table whose parts are frames or Arrow streams, each with the columns of `head`."""

    #: What a page calls it.
    description: str
    #: The only part, or else a part whose rows do not count.
    head: Any
    parts: Iterable[Any] | None = None


class Cursor(NamedTuple):
    """The result of a query, as a DB-API cursor has it."""

    description: str
    #: The driver's own cursor, which names the columns.
    own: Any
    #: Gives up to so many more rows, as the driver makes them.
    fetch: Callable[[int], Sequence[Any]]
    #: How many rows the driver has given that `fetch` still has to give.
    buffered_rows: int = 0


def already_read(description: str) -> ValueError:
    return ValueError(f"this {description} has been read already; run its query again")


def without_secrets(uri: str) -> str:
    """The URI without its user and its query, which may hold a password or a signature."""
    # In Azure's URIs, a container stands where the user would.
    user = "" if uri.startswith(("abfs", "wasb")) else "(?<=://).*@|"
    return re.sub(user + r"\?.*", "", uri)
