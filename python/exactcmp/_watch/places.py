"""Finds the user's line on the stack."""

import linecache
import re
import site
import sys
import sysconfig
from itertools import islice
from types import FrameType
from typing import NamedTuple

#: Each watched library, and the module that has its `install(hooks)`.
LIBRARIES = {
    "numpy": "exactcmp._watch.libraries.numpy",
    "pandas": "exactcmp._watch.libraries.pandas",
    "polars": "exactcmp._watch.libraries.polars",
    "pyarrow": "exactcmp._watch.libraries.pyarrow",
    "duckdb": "exactcmp._watch.libraries.duckdb",
    "pyspark": "exactcmp._watch.libraries.spark",
}

# A plot has fewer pixels than a float has digits.
_PLOTTING = {"altair", "bokeh", "matplotlib", "plotly", "seaborn"}
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_IGNORE = re.compile(r"#\s*exactcmp:\s*ignore\b")


class Place(NamedTuple):
    file: str
    line: int
    source: str


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_library(module: str) -> bool:
    """Whether it is a watched library's or ours. Their own tests are users like any other."""
    package = module.partition(".")[0]
    return (package in LIBRARIES or package == "exactcmp") and ".tests." not in module


def is_installed(file: str) -> bool:
    return file.startswith((*_INSTALLED, "<frozen "))


def _is_watching(module: str) -> bool:
    return module.startswith("exactcmp._watch.")


def caller(through_ours: bool = False) -> Place | None:
    """The user's line that is running, or `None` if nothing is to be reported of it.

    What exactcmp's own functions ask of a library is not the user's doing, unless `through_ours`.
    """
    frame: FrameType | None = sys._getframe(1)
    nearest = None
    while frame is not None:
        module = module_of(frame)
        package = module.partition(".")[0]
        if package in _PLOTTING or module.startswith("pandas.plotting"):
            return None
        if not is_library(module):
            if module == "__main__" and nearest is not None and _is_launcher(frame):
                break
            if not is_installed(frame.f_code.co_filename):
                return _place(frame)
            # With no file of the user's on the stack, the pipeline is itself installed.
            nearest = nearest or frame
        elif package == "exactcmp" and not (nearest or through_ours or _is_watching(module)):
            return None
        frame = frame.f_back
    return nearest and _place(nearest)


def _is_launcher(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(sysconfig.get_path("scripts"))


def place_at(file: str, line: int) -> Place | None:
    """A line that an engine remembered, or `None` if a comment silences it."""
    source = linecache.getline(file, line)
    return None if _IGNORE.search(source) else Place(file, line, source.strip())


def _place(frame: FrameType) -> Place | None:
    file, line = frame.f_code.co_filename, frame.f_lineno
    # The comment may be on any line of a call that has several.
    first, last, _, _ = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    numbers = range(first or line, (last or line) + 1)
    if any(_IGNORE.search(linecache.getline(file, n, frame.f_globals)) for n in numbers):
        return None
    return Place(file, line, linecache.getline(file, line, frame.f_globals).strip())
