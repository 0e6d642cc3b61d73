"""Tells the user's code from a library's, and names a line of it."""

import linecache
import os
import re
import site
import sys
import sysconfig
from functools import lru_cache
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import NamedTuple

#: Installed packages that count as the user's code, since the pipeline itself is one of them.
USERS_PACKAGES: set[str] = set()

_INSTALLED = tuple(
    os.path.join(folder, "")
    for folder in (
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "scripts")),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
)
_PACKAGE_FOLDER = re.compile(r"[/\\](site|dist)-packages[/\\]|\.zip[/\\]py(spark|4j)")
_IGNORE = re.compile(r"#\s*exactcmp:\s*ignore\b")


class Place(NamedTuple):
    file: str
    line: int
    source: str


def is_users(module: str, file: str) -> bool:
    """A library's own tests are users like any other."""
    package = module.partition(".")[0]
    if package == "exactcmp" or file.startswith("<frozen "):
        return False
    if package in USERS_PACKAGES or ".tests." in module:
        return True
    if file.startswith(_INSTALLED) or _PACKAGE_FOLDER.search(file):
        return False
    folder, _, within = file.rpartition(os.sep + package + os.sep)
    return not (within and package in _packages_installed_in(folder))


@lru_cache(maxsize=64)
def _packages_installed_in(folder: str) -> set[str]:
    """As by `pip install --target`, which may put them beside the user's own."""
    records = (it.read_text("utf-8") for it in Path(folder).glob("*.dist-info/RECORD"))
    return {line.partition("/")[0] for record in records for line in record.splitlines()}


def is_users_frame(frame: FrameType | None) -> bool:
    """Code that was compiled from a string belongs to its module, or else to whoever runs it."""
    while frame is not None:
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if file.startswith("<frozen ") or (file and not file.startswith("<")):
            # A module that was run with `-m` has its own name only in its spec.
            return is_users(getattr(frame.f_globals.get("__spec__"), "name", module), file)
        if module == "__main__" or module in USERS_PACKAGES:
            return True
        if frame.f_globals.get("__file__"):
            return is_users(module, str(frame.f_globals["__file__"]))
        frame = frame.f_back
    return False


def caller() -> Place | None:
    """The user's line that is running, or `None` if there is none or a comment silences it."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not is_users_frame(frame):
        frame = frame.f_back
    if frame is None:
        return None
    first, last, _, _ = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return place_at(frame.f_code.co_filename, first or frame.f_lineno, last)


def place_at(file: str, line: int, last: int | None = None) -> Place | None:
    """`None` if a comment silences it, which may be on any line of a call that has several."""
    sources = [linecache.getline(file, number) for number in range(line, (last or line) + 1)]
    return None if any(map(_IGNORE.search, sources)) else Place(file, line, sources[0].strip())
