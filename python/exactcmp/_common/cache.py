"""Caches the DuckDB extension and the Spark jar, which are made on first use.

The engines load these files as code, so only their owner may be able to write to the cache.

Each cached file (a "copy") has a folder to itself. Beside it, a file named `origin` (its "record")
lists the installed paths that it was made from. A copy is out of date once that installation has
made a newer one, or has been uninstalled. A process holds a shared lock on the record of each copy
that it uses, and an out-of-date copy is removed only if no process holds that lock.
"""

import fnmatch
import hashlib
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_RECORD = "origin"
_FOLDERS = "[0-9a-f]" * 32
#: The descriptor of each record that this process has locked.
_HELD: dict[Path, int] = {}
_ADVICE = "set EXACTCMP_CACHE_DIR to a folder that only you can write to"


def _private_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = Path(os.environ.get("EXACTCMP_CACHE_DIR") or Path(caches, "exactcmp")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(error.errno, f"cannot make {folder}: {error.strerror}; {_ADVICE}") from None
    status = folder.stat()
    is_shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    if os.name == "posix" and (is_shared or status.st_uid != os.getuid()):
        raise PermissionError(f"others can write to {folder}; {_ADVICE}")
    return folder.resolve()


def _hold(record: Path) -> None:
    """Keeps the record's folder from being removed while this process lives."""
    while True:
        record.parent.mkdir(mode=0o700, exist_ok=True)
        # Another process may remove the folder at any point before the lock is ours.
        with suppress(FileNotFoundError), ExitStack() as closing:
            descriptor = os.open(record, os.O_RDONLY | os.O_CREAT, 0o600)
            closing.callback(os.close, descriptor)
            if sys.platform != "win32":
                with suppress(OSError):  # On a file system with no locks, `_remove` fails too.
                    fcntl.flock(descriptor, fcntl.LOCK_SH)
            status = os.fstat(descriptor)
            if os.path.samestat(status, record.stat()):
                if record not in _HELD or not os.path.samestat(status, os.fstat(_HELD[record])):
                    _HELD[record] = os.dup(descriptor)
                return


def _is_old(copy: Path, origin: bytes) -> bool:
    recorded = copy.with_name(_RECORD).read_bytes()
    return recorded == origin or not all(map(os.path.exists, recorded.split(b"\0")))


def _remove(folder: Path) -> None:
    """Removes a copy's folder, or raises `OSError` if a process is using the copy.

    Windows needs no lock for this, since it refuses to rename a folder that has an open file.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            record = stack.enter_context((folder / _RECORD).open("ab"))
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(record.fileno()), (folder / _RECORD).stat()):
                return
        scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=folder.parent))
        folder.rename(Path(scratch, folder.name))


def cached(name: str, origin: Sequence[Path], inputs: bytes, make: Callable[[Path], None]) -> Path:
    """The path of the cached file `name`, made now if need be. Out-of-date copies are removed.

    `origin` tells this installation from others, and `inputs` this version of it from earlier ones.
    `make` writes to the path that it is given, and may use that path's folder as it likes. The file
    appears whole or not at all, so processes may race for it.
    """
    root, paths = _private_folder(), b"\0".join(os.fsencode(each.resolve()) for each in origin)
    path = root / hashlib.sha256(paths + b"\0" + inputs).hexdigest()[:32] / name
    _hold(record := path.with_name(_RECORD))
    if not path.is_file():
        record.write_bytes(paths)
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            make(made := Path(scratch, name))
            with made.open("rb+") as file:
                os.fsync(file.fileno())
            made.replace(path)
    for copy in (root / folder / name for folder in fnmatch.filter(os.listdir(root), _FOLDERS)):
        with suppress(OSError):
            if copy != path and copy.is_file() and _is_old(copy, paths):
                _remove(copy.parent)
    return path
