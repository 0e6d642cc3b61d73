"""Carries the watch into child processes, and their messages back.

A process that watches has an inbox: a file in a private folder, which exists only while a watch is
on. Each descendant appends a line of JSON to it for each message, at once, since a child may be
killed. A child writes to all its ancestors itself, so nothing is passed on, or counted twice.

A forked child inherits the tracer. A new Python finds `startup/sitecustomize.py` on `PYTHONPATH`,
and the inboxes in the variable `EXACTCMP_WATCH`.
"""

import atexit
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_STARTUP = os.path.join(os.path.dirname(__file__), "startup")
_PYTHON = re.compile(
    r"(?P<cleared>\benv -i? [^;|&]*?|\bPYTHONPATH=(?!\S*\$)[^;|&]*?)?\bpython[\d.]*t?(?:\.exe)?"
    r"(?P<options>(?: -[XW] \S+| -(?![cm])\S+)*)(?: |$)"
)
#: The inboxes of the processes above this one that were watching when it started.
ANCESTORS: list[str] = []


def tell_ancestors(**message: Any) -> dict[str, Any]:
    for inbox in ANCESTORS:
        # An ancestor with no watch on has no inbox. A single write keeps the line in one piece.
        with suppress(OSError), open(os.open(inbox, os.O_WRONLY | os.O_APPEND), "wb", 0) as file:
            file.write(json.dumps({"pids": [os.getpid()], **message}).encode() + b"\n")
    return message


def unfollowed_python(event: tuple[Any, ...]) -> str | None:
    """The start of a command, if it runs a Python that will not find the watch.

    It takes the arguments of an audit event: a shell's command alone, or else a program, its
    arguments, and at last its environment.
    """
    command, variables = (event[0], None) if len(event) == 1 else (event[1], event[-1])
    words = command if isinstance(command, list | tuple) else [command]
    if not (found := _PYTHON.search(" ".join(map(os.fsdecode, words))[:10_000])):
        return None
    given = {os.fsdecode(k): os.fsdecode(v) for k, v in (variables or {}).items()}
    is_set = "EXACTCMP_WATCH" in given and _STARTUP in given.get("PYTHONPATH", "")
    is_isolated = re.search(r" -(?![XW])[A-Za-z]*[IES]", found["options"]) or found["cleared"]
    return found[0].strip() if is_isolated or not (variables is None or is_set) else None


class Inbox:
    """Its path is the same for all of a process's watches, since a pool may outlive a watch."""

    def __init__(self) -> None:
        self.path, self.is_open = "", False
        #: The running children that started under no watch, and those that started under one.
        self.missed, self.followed = set[int](), set[int]()

    def open(self, packages: list[str]) -> None:
        """Opens it if it is closed, and names the user's packages to later children."""
        if not self.is_open:
            if not os.path.isdir(os.path.dirname(self.path)):
                self.path = os.path.join(_private_folder(), "inbox")
            open(self.path, "wb").close()
            self.is_open, self._offset, running = True, 0, _running_pythons()
            self.missed, self.followed = running - self.followed, running & self.followed
            self._before = {name: os.getenv(name) for name in ("PYTHONPATH", "EXACTCMP_WATCH")}
            self._python_path = os.pathsep.join(filter(None, [_STARTUP, os.getenv("PYTHONPATH")]))
            os.environ["PYTHONPATH"] = self._python_path
        os.environ["EXACTCMP_WATCH"] = json.dumps([[*ANCESTORS, self.path], packages])

    def read(self) -> Iterator[dict[str, Any]]:
        """The messages that have come since the last call."""
        if _STARTUP not in os.getenv("PYTHONPATH", ""):
            yield {"gap": "any Python that started after the program replaced PYTHONPATH"}
        # It passes these options on, and there is no audit event for its children.
        is_isolated = sys.flags.ignore_environment or sys.flags.no_site
        if is_isolated and "multiprocessing.spawn" in sys.modules:
            yield {"gap": "children that multiprocessing spawned from a Python with -I, -E or -S"}
        try:
            with open(self.path, "rb") as file:
                end, _ = os.path.getsize(self.path), file.seek(self._offset)
                while self._offset < end and (line := file.readline()).endswith(b"\n"):
                    self._offset += len(line)
                    yield json.loads(line)
        except (OSError, ValueError) as error:
            yield {"gap": f"child processes, whose reports could not be read: {error}"}

    def close(self) -> None:
        self.is_open, self.followed = False, _running_pythons() - self.missed
        with suppress(OSError):
            os.remove(self.path)
        # A change that the program made to PYTHONPATH stays.
        if (path := os.getenv("PYTHONPATH", "")) != self._python_path:
            entries = [entry for entry in path.split(os.pathsep) if entry != _STARTUP]
            self._before["PYTHONPATH"] = os.pathsep.join(entries) or None
        for name, value in self._before.items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})


def _private_folder() -> str:
    """`tempfile` is not used, as it would remember TMPDIR before the program could set it."""
    from shutil import rmtree

    base, owner = os.getenv("TMPDIR") or os.getenv("TEMP") or "/tmp", os.getpid()
    os.mkdir(folder := os.path.abspath(f"{base}/exactcmp-{os.urandom(12).hex()}"), 0o700)
    atexit.register(lambda: rmtree(folder, ignore_errors=True) if os.getpid() == owner else None)
    return folder


def _running_pythons() -> set[int]:
    """The children that run Python. Without /proc, only those of `multiprocessing` are known."""
    if not os.path.exists("/proc/self/stat"):
        module = sys.modules.get("multiprocessing")
        return {child.pid for child in module.active_children()} if module else set()
    found = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                with open(f"/proc/{pid}/cmdline", "rb") as command:
                    # The resource trackers of `multiprocessing` and joblib run no user's code.
                    is_helper = b"resource_tracker" in command.read()
                if "python" in os.readlink(f"/proc/{pid}/exe") and not is_helper:
                    found.add(int(pid))
    return found
