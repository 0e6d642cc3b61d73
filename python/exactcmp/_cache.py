"""Keeps the files that are made on first use. Other programs load them as code."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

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


def cached(name: str, inputs: bytes, make: Callable[[Path], None]) -> Path:
    """The file of this name that was made from these inputs.

    `make` writes to the path that it is given, and may use that path's folder as it likes. The file
    appears whole or not at all, so processes may race for it.
    """
    root = _private_folder()
    path = root / hashlib.sha256(inputs).hexdigest()[:32] / name
    if not path.is_file():
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            make(made := Path(scratch, name))
            with made.open("rb+") as file:
                os.fsync(file.fileno())
            path.parent.mkdir(mode=0o700, exist_ok=True)
            made.replace(path)
    return path
