"""Controls which Python variables DuckDB can see.

When a query names no table, DuckDB looks for a data frame of that name among the variables of the
Python frame that called it. `call_with` calls from a frame that is made for the purpose.
"""

from collections.abc import Callable, Mapping
from types import FrameType
from typing import TypeVar

_T = TypeVar("_T")
_CALL = compile("__exactcmp[0](*__exactcmp[1])", "", "eval")


def call_with(variables: Mapping[str, object], function: Callable[..., _T], *args: object) -> _T:
    """Calls `function` from a frame that has only these variables."""
    names = {**variables, "__exactcmp": (function, args)}
    result: _T = eval(_CALL, {"__name__": __name__}, names)
    return result


def find_variable(frame: FrameType | None, name: str) -> object:
    """The value of a variable in `frame` or in one of its callers, or None.

    DuckDB looks in the callers too when `python_scan_all_frames` is set.
    """
    while frame is not None:
        for names in (frame.f_locals, frame.f_globals):
            if name in names:
                return names[name]
        frame = frame.f_back
    return None
