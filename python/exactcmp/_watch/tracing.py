"""Starts and stops the native tracer, answers its questions, and runs the checks of an operation.

Nothing that the program can see is replaced. The tracer is told of each instruction of the user's
code that can convert or compare values: by `sys.monitoring`, or in Python 3.11 as a trace function.
"""

import atexit
import re
import sys
import threading
import time
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import chain
from types import CodeType, FrameType
from typing import Any, TypeAlias

from exactcmp import _native
from exactcmp._common.forks import new_lock
from exactcmp._watch import children, losses, origins, values
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.places import USERS_PACKAGES, is_users_frame
from exactcmp._watch.reporting import Watch, note_unwatched
from exactcmp._watch.sites import Site, find_sites

# The native tracer calls these three, and the functions below from `sites_of` on.
describe_class, role_of_module = values.describe_class, values.role_of_module
may_convert = values.may_convert
raise_deferred = _native.raise_deferred

Running: TypeAlias = tuple[Operation, list[Sequel]]

#: The modules of `libraries` that see each package's operations. Each has an `observe(operation)`,
#: which may give a function to call with the result.
_OBSERVERS = {
    "numpy": ("comparisons",),
    "pandas": ("comparisons",),
    "polars": ("polars", "comparisons"),
    "pyarrow": ("comparisons",),
    "operator": ("comparisons",),
    "exactcmp": ("comparisons",),
    "duckdb": ("duckdb",),
    "pyspark": ("spark",),
}
GATHERING = "polars.functions.eager"
#: The functions of libraries that hold what an engine hands over, or what is drawn from an
#: iterator, before it is converted. Each has it at its entry, or at its return.
_HAND_OVERS = {
    ("pandas.io.sql", "_convert_arrays_to_dataframe"): "entry",
    ("pyarrow.pandas_compat", "table_to_dataframe"): "entry",
    (GATHERING, "concat"): "return",
    (GATHERING, "union"): "return",
}
_MONITORING: Any = getattr(sys, "monitoring", None)
_OUR_WARNINGS = ("ignore", None, Warning, re.compile(r"exactcmp\._watch\."), 0)
_LOCK = new_lock()
_holders = 0
# The tool's number in `sys.monitoring`, and the code that it follows, by `id`.
_tool: int | None = None
_FOLLOWED: weakref.WeakValueDictionary[int, CodeType] = weakref.WeakValueDictionary()
# While the tracer is being tried, this gets what it sees.
_trial: list[object] | None = None


def start(packages: Iterable[str] = ()) -> None:
    """Follows the user's code in every thread. Installed `packages` count as the user's."""
    global _holders
    with _LOCK:
        _prepare_process()
        if not _holders or not USERS_PACKAGES.issuperset(packages := set(packages)):
            USERS_PACKAGES.update(packages)
            _switch(True)
        _holders += 1


def stop() -> None:
    global _holders
    with _LOCK:
        _holders -= 1
        if not _holders:
            _switch(False)
            for memory in (USERS_PACKAGES, origins.ORIGINS, values.OPENERS):
                memory.clear()


def _running_frames() -> Iterator[FrameType]:
    for top in sys._current_frames().values():
        frame: FrameType | None = top
        while frame is not None:
            yield frame
            frame = frame.f_back


def _switch(is_on: bool) -> None:
    _native.set_tracing(is_on)
    if _MONITORING is None:
        # A thread that sets a tracer is heard of at once, and so is followed from its first line.
        if threading.gettrace() in (None, _untraced):
            threading.settrace(_untraced if is_on else None)
        for frame in _running_frames():
            _native.follow_frame(frame, is_on)
        return
    events = _MONITORING.events
    _MONITORING.set_events(_tool, (events.PY_START | events.PY_RESUME | events.RAISE) * is_on)
    for code in list(_FOLLOWED.values()):
        # Setting the events anew also undoes the switching off of quiet sites.
        _MONITORING.set_local_events(_tool, code, 0)
        _MONITORING.set_local_events(_tool, code, events.INSTRUCTION * is_on)
    for frame in _running_frames() if is_on else ():
        _follow(frame)


def _untraced(*_: object) -> None:
    sys.settrace(None)


def _follow(frame: FrameType) -> None:
    if is_users_frame(frame) or _hand_over_in(frame) or frame.f_code is _known.__code__:
        code = _FOLLOWED[id(frame.f_code)] = frame.f_code
        # CPython drops a lone tool's instruction events when a second tool starts, as a debugger
        # does. It keeps them if the code had two tools when they were set.
        with _LOCK:
            second = _take_tool()
            _MONITORING.set_local_events(second, code, _MONITORING.events.PY_START)
            _MONITORING.set_local_events(_tool, code, _MONITORING.events.INSTRUCTION)
            _MONITORING.set_local_events(second, code, 0)
            _MONITORING.free_tool_id(second)


def _take_tool() -> int:
    """A free number in `sys.monitoring`. Those that no kind of tool is meant to use come first."""
    for tool in (4, 3, 5, 2, 1, 0):
        if _MONITORING.get_tool(tool) is None:
            _MONITORING.use_tool_id(tool, "exactcmp")
            return tool
    raise RuntimeError("the watch cannot start, since other tools use all of sys.monitoring")


def _on_start(code: CodeType, offset: int) -> object:
    _follow(sys._getframe(1))
    return _MONITORING.DISABLE


def _known(marker: object, function: Callable[..., object]) -> bool:
    """A frame for the trial. It has more variables than any header has words."""
    a = b = c = d = e = f = g = h = i = j = k = m = n = o = None  # noqa: F841
    return _native.find_variables(marker) if function is None else bool(function(marker, -7))


@cache
def _prepare_process() -> None:
    """Registers the tracer, and tries it on a known call."""
    global _tool, _trial
    sys.addaudithook(_native.on_audit)
    if _MONITORING and _tool is None:
        _tool = _take_tool()
        callbacks = {
            "PY_START": _on_start,
            "PY_RESUME": _on_start,
            "RAISE": _native.on_raise,
            "INSTRUCTION": partial(_native.on_instruction, _MONITORING.DISABLE),
        }
        for event, callback in callbacks.items():
            _MONITORING.register_callback(_tool, getattr(_MONITORING.events, event), callback)
    marker, _trial = map(abs, [0]), []
    try:
        if _known(marker, None):  # type: ignore[arg-type]
            _switch(True)
            _known(marker, slice)
    finally:
        _switch(False)
        seen, _trial = _trial, None
    if (slice, marker, -7) not in seen or slice(marker, -7) not in seen:
        raise RuntimeError(f"the watch cannot follow code in this Python, {sys.version}")
    atexit.register(_leave)


def _leave() -> None:
    """Python ends a daemon thread wherever it stands, which must not be inside the tracer."""
    _switch(False)
    deadline = time.monotonic() + 5
    while _native.threads_in_checks() and time.monotonic() < deadline:
        time.sleep(0.001)


def _hand_over_in(frame: FrameType) -> str | None:
    return _HAND_OVERS.get((frame.f_globals.get("__name__", ""), frame.f_code.co_name))


def sites_of(frame: FrameType) -> tuple[CodeType, int, list[Site]]:
    code, sites = frame.f_code, list[Site]()
    if kind := _hand_over_in(frame):
        sites = [replace(it, kind="hand-over") for it in find_sites(code) if it.kind == kind]
    elif code is _known.__code__ or (_trial is None and is_users_frame(frame)):
        try:
            sites = find_sites(code)
        except ValueError as error:
            failed(error, frame)
    return code, code.co_firstlineno, sites


def handed_over(frame: FrameType, arguments: tuple[object, ...]) -> list[object] | None:
    if _hand_over_in(frame) == "return":
        names = frame.f_locals
        return names.get("elems") if isinstance(names.get("items"), Iterator) else None
    return [{name: part} for value in arguments for name, part in values.parts_of(value)]


@cache
def _observers(package: str) -> list[Callable[[Operation], Sequel | None]]:
    paths = [f"exactcmp._watch.libraries.{name}" for name in _OBSERVERS.get(package, ())]
    return [*(import_module(path).observe for path in paths), losses.observe]


def begin(site: Site, frame: FrameType, operands: tuple[object, ...]) -> Running | None:
    operation = Operation(site, frame, operands)
    if _trial is not None:
        _trial.append(operands)
        return operation, [_trial.append]
    # An array refuses to be resized while anything else holds it.
    if operation.name == "resize" and operation.package == "numpy":
        return None
    return operation, _quietly(_observers(operation.package), operation)


def _quietly(checks: Iterable[Callable[[Any], Any]], argument: object) -> list[Any]:
    """Runs checks, and gives their answers. Warnings that a library blames on them are dropped.

    `catch_warnings` would disturb other threads.
    """
    filters: Any = warnings.filters
    filters.insert(0, _OUR_WARNINGS)
    try:
        return [answer for check in checks if (answer := check(argument))]
    finally:
        if _OUR_WARNINGS in filters:
            filters.remove(_OUR_WARNINGS)


def end(
    running: Running, result: object, given: object, handed: object, has_inner_finding: bool
) -> bool:
    """Gives whether a rounding was found, in the operation or within it."""
    operation, sequels = running
    operation.has_rounded |= has_inner_finding
    # What is handed over is a copy of the argument, if that is data. It must not count twice.
    handed = None if handed is None or any(map(values.is_data, operation.args)) else handed
    operation.is_handed_over = handed is not None
    operation.sources += filter(None, (given, handed))
    _quietly(sequels, result)
    return operation.has_rounded


def called_back(running: Running, frame: FrameType, arguments: tuple[object, ...]) -> bool:
    """Checks what an operation passes to the user's function, such as a row in `apply`."""
    operation = running[0]
    inputs = [*operation.args, *operation.kwargs.values()]
    if not is_users_frame(frame.f_back):
        suspects, _ = _native.find_suspects(arguments, inputs, False, False)
        if suspects is not None:
            losses.search(operation, suspects, inputs)
    return operation.has_rounded


def child_starts(arguments: tuple[Any, ...]) -> None:
    if command := children.unfollowed_python(arguments):
        note_unwatched(f"the child `{command}`, whose options or environment keep the watch out")


def _is_signal_handler(frame: FrameType) -> bool:
    """Python gives a handler the frame that it interrupts. No check calls the user's code."""
    if str(frame.f_globals.get("__name__")).startswith("exactcmp."):
        return False
    given = (it if type(it) is tuple else (it,) for it in frame.f_locals.values())
    frames = (it for it in chain.from_iterable(given) if type(it) is FrameType)
    return any(it is frame.f_back for it in frames) or is_users_frame(frame)


def failed(error: BaseException, frame: FrameType) -> None:
    """A check that fails is a gap in the report, and not the program's error."""
    frames = [it for it, _ in traceback.walk_tb(error.__traceback__)]
    is_meant = any(it.f_code is Watch.react.__code__ or _is_signal_handler(it) for it in frames)
    if is_meant or not isinstance(error, Exception):
        raise error.with_traceback(None)
    note_unwatched(f"{frame.f_code.co_filename}:{frame.f_lineno}: the check failed with {error!r}")
