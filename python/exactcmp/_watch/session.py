"""Starts and ends watches, in this process and in its children."""

import atexit
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import groupby
from typing import Literal

from exactcmp import _native
from exactcmp._watch.children import ANCESTORS, Inbox, tell_ancestors
from exactcmp._watch.findings import Findings
from exactcmp._watch.reporting import LOCK, WATCHES, Watch, note_unwatched, receive

_inbox = Inbox()


def watch(
    errors: Literal["report", "warn", "raise"] = "report",
) -> AbstractContextManager[Findings]:
    """Finds the lines of your code that round numbers or compare them wrongly, in any library.

    It gives a list that fills as the block runs, in any thread. The findings of child processes
    join it when the block ends. Print it for the report. Results are the same as without it. A
    comment `# exactcmp: ignore` silences a line.

    Args:
        errors: With "warn", each finding gives one `RuntimeWarning` at its line. With "raise", the
            first finding raises `RoundingError` there.

    >>> import pandas as pd
    >>> with watch() as findings:
    ...     ids = pd.Series([2**53 + 1, None])
    >>> findings[0].example
    '9007199254740993 became 9007199254740992.0'
    """
    if errors not in ("report", "warn", "raise"):
        raise ValueError(f"errors must be 'report', 'warn' or 'raise', not {errors!r}")
    names = sys._getframe(1).f_globals
    return watching(errors, str(names.get("__package__") or names.get("__name__")))


@contextmanager
def watching(errors: str = "report", module: str | None = None) -> Iterator[Findings]:
    """A watch for which the package of `module` is the user's code, even if it is installed."""
    from exactcmp._watch import tracing  # It would add half to the time of `import exactcmp`.

    this = Watch(errors, [module.partition(".")[0]] if module else [])
    tracing.start(this.packages)
    try:
        _begin(this)
        yield this.findings
        tracing.raise_deferred()
    finally:
        # A forked child has dropped its parent's watches, and is traced until it exits.
        if this in WATCHES and not sys.is_finalizing():
            tracing.stop()
            _end(this)
    for finding in this.pending:
        this.react(finding)


def _begin(this: Watch) -> None:
    with LOCK:
        _take_in()
        WATCHES.append(this)
        try:
            _inbox.open(_packages())
        except OSError as error:
            note_unwatched(f"child processes, for want of a temporary folder: {error}")
        this.children |= _inbox.followed
        for pid in sorted(_inbox.missed):
            note_unwatched(f"child process {pid}, which started before the watch")


def _packages() -> list[str]:
    return sorted({name for each in WATCHES for name in each.packages})


def _end(this: Watch) -> None:
    with LOCK:
        _take_in()
        WATCHES.remove(this)
        this.findings._totals = this.totals + Counter(children=len(this.children))
        # In a child process, the first watch stands for those of its ancestors.
        if _inbox.is_open and len(WATCHES) == bool(ANCESTORS):
            _inbox.close()


def _take_in() -> None:
    """Gives the watches that are on the tracer's latest counts, and the children's messages."""
    with LOCK:
        operations, switched_off = _native.take_counts()
        if operations:
            receive(tell_ancestors(totals={"operations": operations}))
        for file, places in groupby(sorted(set(switched_off)), key=lambda place: place[0]):
            lines = ", ".join(str(line) for _, line in places)
            note_unwatched(f"{file}:{lines}: later runs of a hot loop that had met no large number")
        for message in _inbox.read() if _inbox.is_open else ():
            receive(message)


def start_in_child(inboxes: Sequence[str], packages: Sequence[str]) -> None:
    """Watches this process until it exits, for the ancestors that own `inboxes`."""
    from exactcmp._watch import tracing

    tracing.start(packages)
    ANCESTORS.extend(inboxes)
    WATCHES[:] = [Watch("report", packages)]
    _native.take_counts()
    atexit.register(_take_in)
    tell_ancestors()


def _after_fork() -> None:
    global _inbox
    parents, _inbox = _inbox, Inbox()
    if WATCHES:
        start_in_child([parents.path], _packages())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
