"""Controls which Python variables DuckDB can see.

When a query names no table, DuckDB looks for a data frame of that name among the variables of the
Python frame that called it. These functions call from a frame that is made for the purpose.
"""

from collections.abc import Callable, Mapping
from types import FrameType
from typing import TypeVar

_T = TypeVar("_T")
_CALL = compile("__exactcmp[0](*__exactcmp[1], **__exactcmp[2])", "", "eval")


def call_with(variables: Mapping[str, object], function: Callable[..., _T], *args: object) -> _T:
    """Calls `function` from a frame that has only these variables."""
    names = {**variables, "__exactcmp": (function, args, {})}
    result: _T = eval(_CALL, {"__name__": __name__}, names)
    return result


def call_from(
    frame: FrameType, function: Callable[..., _T], /, *args: object, **kwargs: object
) -> _T:
    """Calls `function` from a frame with the same variables, file and line as `frame`."""
    code = _CALL.replace(co_filename=frame.f_code.co_filename, co_firstlineno=frame.f_lineno or 1)
    names = {**frame.f_globals, **frame.f_locals, "__exactcmp": (function, args, kwargs)}
    result: _T = eval(code, {"__name__": __name__}, names)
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
