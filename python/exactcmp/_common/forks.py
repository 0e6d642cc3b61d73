"""Has a fork wait for a moment at which the child can use this package.

A child has only the thread that forked, and a lock that another thread held stays locked there for
ever. A first call holds several: that of each module that it imports, itself or through a library,
and those of the native module's one-time initialisers. No list of them could stay complete, so the
forking thread looks at the other threads' stacks, and waits for those that are in a call of ours.

It waits for an import to end. Other work may take hours, and holds an initialiser only for an
instant, so that gets a short while to end or to move past its start. Our own locks and the import
system's are then held across the fork, so that no thread can start on anything new.
"""

import _imp
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType

_SECONDS_FOR_A_CALL = 0.1
# The import may itself be waiting for the thread that forks.
_SECONDS_FOR_IMPORTS = 60
_SECONDS_BETWEEN_LOOKS = 0.001
# Our modules whose frames on a thread's stack do not mean that it is in a call of ours.
_NOT_CALLS = {__name__}

# `logging` imports while it holds its lock, and takes that lock at a fork, after this module has
# taken the import system's. So we take it first. A child gets it back from `logging` unlocked.
_LOGGING_LOCK: "threading.RLock" = getattr(logging, "_lock", None) or threading.RLock()
_LOCKS = [_LOGGING_LOCK]


class _Thread(threading.local):
    def __init__(self) -> None:
        self.releases: list[Callable[[], None]] = []


_THREAD = _Thread()


def new_lock() -> "threading.RLock":
    """A reentrant lock that no other thread holds at a fork. Each lock of ours comes from here."""
    _LOCKS.append(lock := threading.RLock())
    return lock


def never_wait_for(module: str) -> None:
    """For a module that runs the user's whole program, and so is always on the stack."""
    _NOT_CALLS.add(module)


def _modules(frame: FrameType | None) -> Iterator[str]:
    while frame is not None:
        yield str(frame.f_globals.get("__name__"))
        frame = frame.f_back


def _calls() -> list[bool]:
    """For each other thread that is in a call of ours, whether that call is importing."""
    calls = []
    for thread, frame in sys._current_frames().items():
        modules = list(_modules(frame)) if thread != threading.get_ident() else []
        ours = [
            depth
            for depth, name in enumerate(modules)
            if name.partition(".")[0] == "exactcmp" and name not in _NOT_CALLS
        ]
        if ours:
            calls.append(any("importlib" in name for name in modules[: ours[-1]]))
    return calls


def _take_locks() -> bool:
    """Never waits for one of ours while it holds another, so their order does not matter."""
    for lock in _LOCKS:
        if not lock.acquire(blocking=False):
            return False
        _THREAD.releases.append(lock.release)
    _imp.acquire_lock()
    _THREAD.releases.append(_imp.release_lock)
    return True


def _release_locks() -> None:
    while _THREAD.releases:
        _THREAD.releases.pop()()


def _before_fork() -> None:
    start = last_import = time.monotonic()
    while (now := time.monotonic()) < start + _SECONDS_FOR_IMPORTS:
        has_locks, calls = _take_locks(), _calls()
        if any(calls):
            last_import = now
        elif has_locks and (not calls or now > last_import + _SECONDS_FOR_A_CALL):
            return
        _release_locks()
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _in_child() -> None:
    del _THREAD.releases[:1]  # That of `logging`.
    _release_locks()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_release_locks, after_in_child=_in_child
    )
