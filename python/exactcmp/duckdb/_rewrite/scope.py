"""DuckDB looks for data frames among the variables of the Python frame that calls it."""

from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

_CALL = compile("__exactcmp[0](*__exactcmp[1], **__exactcmp[2])", "", "eval")


def call_with(variables: Mapping[str, object], function: Callable[..., Any], *args: Any) -> Any:
    """Calls from a frame that has only these variables."""
    return eval(_CALL, {"__name__": __name__}, {**variables, "__exactcmp": (function, args, {})})


def call_from(frame: FrameType, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls from a frame with the same variables, file and line."""
    code = _CALL.replace(co_filename=frame.f_code.co_filename, co_firstlineno=frame.f_lineno or 1)
    variables = {**frame.f_globals, **frame.f_locals, "__exactcmp": (function, args, kwargs)}
    return eval(code, {"__name__": __name__}, variables)
