"""Delays `os.fork` until the child would be able to use this package.

A child has only the thread that forked, so a lock that another thread held stays locked in the
child for ever. The first call of one of our functions holds several locks: one for each module that
it imports, and those of the native module's one-time initialisers. No list of them could stay
complete, so the forking thread looks at the other threads' stacks, and waits for any thread that is
inside one of our functions.

If that thread is importing, the fork waits for the import to end. Other work may take hours, but
holds an initialiser's lock only for an instant, so the fork waits only briefly for it. Our own
locks and the import lock are then held across the fork, so that no thread can start anything new.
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
# The wait has a limit, since the import may itself be waiting for the thread that forks.
_SECONDS_FOR_IMPORTS = 60
_SECONDS_BETWEEN_LOOKS = 0.001
# Our modules whose frames on a thread's stack do not mean that it is in a call of ours.
_NOT_CALLS = {__name__}

# `logging` imports while it holds its lock, and its own fork handler takes that lock after ours has
# taken the import lock. That order could deadlock, so we take the lock of `logging` first.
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
    """Tries to take all our locks, and then the import lock. Gives `False` if one of ours is busy.

    It never blocks on one of our locks while it holds another, so their order cannot deadlock.
    """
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
    # The first lock is that of `logging`, which resets it in a child, so it is not released here.
    del _THREAD.releases[:1]
    _release_locks()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_release_locks, after_in_child=_in_child
    )
