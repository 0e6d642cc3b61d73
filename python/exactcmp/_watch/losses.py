"""Reports the numbers that an operation rounded. It knows no library's functions, only values.

The exceptions are few, and go by name: a statistic may equal the float of one of its inputs by
chance, a plot has fewer pixels than a float has digits, and a result may be left in an argument.
"""

import re
import sys
import time
import weakref
from collections.abc import Iterator
from functools import partial
from itertools import islice
from numbers import Integral
from types import FunctionType
from typing import Any, NamedTuple

from exactcmp import _native
from exactcmp._watch import origins
from exactcmp._watch.advice import advice
from exactcmp._watch.files import File, names_in, paths_in
from exactcmp._watch.findings import Evidence
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.origins import origin_of, texts_among
from exactcmp._watch.sources import Sources
from exactcmp._watch.statistics import statistics_of
from exactcmp._watch.values import Role, is_data, parts_of, role_of_module

_PLOTTING = ("altair", "bokeh", "matplotlib", "plotly", "seaborn", "pandas.plotting")
_WRITING = re.compile(r"(to|write|sink)_\w+|savetxt|write")
_STORING = ("to_sql", "write_database", "adbc_ingest", "insert_into")
_STORING_SQL = re.compile(r"(?is)\b(insert\s+(or\s+\w+\s+)?into|update\s+\S+\s+set|merge\s+into)\b")
# A statement that stores what a query gives, which Python never sees.
_COPYING_SQL = re.compile(
    r"(?is)(^|;)\s*(insert|merge|update|copy|create[\w\s]+?table)\b[^;]*\b(from|using|to)\b"
)
_GEOMETRIES = re.compile(r"points(_from_xy)?|from_(xy|wkt)|Point")
_ADDING = {"+", "-", "+=", "-=", "add", "sub", "subtract"}
_WORKBOOKS = ("to_excel", "write_excel")
# These leave their result in their first argument, as do assignments and calls with `inplace`.
_FILLING = {
    "__init__",
    "__setitem__",
    "append",
    "copyto",
    "extend",
    "fill",
    "fill_diagonal",
    "insert",
}
_FILLING |= {"place", "put", "load", "put_along_axis", "putmask", "update"}
_DRAWING = ("iteration", "list", "next")
_BUILT_IN = (int, float, str, bytes, list, tuple, dict)
_PLAIN_FUNCTIONS = (FunctionType, type)
# These iterators no longer show their source once they have ended.
_USED_UP = {"map", "zip", "reader", "list_iterator", "tuple_iterator"}
# A loss in more columns than this is one finding.
_MOST_COLUMNS = 3


def observe(operation: Operation) -> Sequel | None:
    """Runs before the operation, and keeps what it is about to use up or overwrite."""
    args, kwargs, name = operation.args, operation.kwargs, operation.name
    if operation.module.startswith(_PLOTTING):
        return None
    is_in_place = operation.site.kind == "operator" and name[-1] == "=" and name[0] not in "=!<>"
    if args and (
        name == "assignment" or name in _FILLING or is_in_place or kwargs.get("inplace") is True
    ):
        return _observe_change(operation)
    inputs = list(args)
    if kwargs:
        inputs += (value for key, value in kwargs.items() if key != "out")
        if kwargs.get("self_destruct") is True:
            inputs[0] = [{column: part} for column, part in parts_of(args[0])]
            operation.args = ()
    if operation.function is not None and not isinstance(operation.function, _PLAIN_FUNCTIONS):
        inputs.append(operation.function)
    for value in args:
        if type(value).__name__ in _USED_UP:
            operation.sources += Sources([value], operation.frame).values
    if operation.site.kind == "call" and _stores_unseen(name, inputs):
        operation.note_unwatched(f"{name} stored numbers, which the database may have rounded")
    return partial(_check, operation, inputs)


def _stores_unseen(name: str, inputs: list[object]) -> bool:
    """Whether a database is given large numbers to store, or a query whose result it stores."""
    queries = texts_among(inputs) if name.startswith(("execute", "sql")) else []
    if any(map(_COPYING_SQL.search, queries)):
        return True
    return (name in _STORING or any(map(_STORING_SQL.search, queries))) and (
        _native.may_lose(inputs) or any(isinstance(it, Iterator) for it in inputs[1:])
    )


def _observe_change(operation: Operation) -> Sequel | None:
    """pandas warns of a change to a frame that has no other owner, so the target is not held."""
    target, *given = *operation.args, *operation.kwargs.values()
    indexer = target.name if type(target).__name__.endswith("Indexer") else None
    target = target.obj if indexer else target
    if not is_data(target) and type(target) is not list:
        return None
    # A loop may assign each cell in turn, and then only that cell is looked at.
    keys = given[0] if given and type(given[0]) is tuple else given[:1]
    is_cell = (
        operation.site.instruction.opname == "STORE_SUBSCR"
        and bool(indexer or type(target).__name__ == "ndarray")
        and all(isinstance(it, Integral | str) for it in (*keys, given[-1]))
    )
    others = given[1:] if is_cell else Sources(given, operation.frame, False).values
    may_lose = _native.may_lose(others)
    columns: list[object] = [{name: part} for name, part in parts_of(target) if part is not target]
    floats_before = _native.Numbers(target if may_lose and not is_cell else None, True)
    look = weakref.ref(target) if type(target).__weakrefoffset__ else lambda: target
    # `np.append` and the like give a new array, and their first argument may have no other owner.
    kept = None if columns or operation.site.kind == "store" else target
    operation.args = ()

    def check(result: Any) -> None:
        now: Any = look()
        if result is not None and result is not now:
            return _check(operation, [*(columns or [kept]), *others], result)
        # Its own columns may have been converted, and what it was given may have been.
        if columns:
            _check(operation, [*columns, *others], now)
        if may_lose and now is not None:
            changed = (getattr(now, indexer) if indexer else now)[given[0]] if is_cell else now
            _check(operation, [*others, floats_before], changed)

    return check


def _check(operation: Operation, inputs: list[object], result: Any) -> None:
    name, kind = operation.name, operation.site.kind
    if name in _WORKBOOKS:
        chosen = operation.kwargs.get("columns")
        parts = [{key: it} for key, it in parts_of(inputs[0]) if chosen is None or key in chosen]
        _report_converted(operation, parts)
    elif result is None and _WRITING.fullmatch(name):
        paths = [path for text in texts_among(inputs) for path in paths_in(text)[:1]]
        result = paths and File(paths[0]).start()
        inputs = [it for it in inputs if not texts_among([it])]
    elif operation.package in ("geopandas", "shapely") and _GEOMETRIES.fullmatch(name):
        result = sys.modules["shapely"].get_coordinates(result, include_z=True)
    if result is None or type(result) is bool:
        return
    origin = origin_of([*inputs, *operation.sources])
    if not (isinstance(result, _BUILT_IN) or is_data(result)):
        # A connection that returns itself has forgotten its last query.
        if inputs and result is inputs[0] and origin.texts:
            origin = origins.NO_ORIGIN
        if None in statistics_of(operation):
            origin = origin._replace(is_statistic=True)
        if name != "connect":
            origins.remember(result, operation, inputs, origin)
    # Our own functions round only when they are asked to.
    elif not operation.has_rounded and operation.package != "exactcmp":
        nearby: list[object] = [inputs, operation.sources, origin.data]
        if origin.texts or not any(map(is_data, inputs)):
            names = (it for text in (*texts_among(inputs), *origin.texts) for it in names_in(text))
            nearby += [File(path) for name in islice(names, 100) for path in paths_in(name)[:1]]
        # Integer arithmetic may give what looks like a rounded integer, as `id - 1` does.
        takes_integers = kind == "call" or name == "iteration"
        suspects, _ = _native.find_suspects(result, nearby, takes_integers, kind != "get")
        if suspects is not None:
            search(operation, suspects, inputs)
            # A sum is no float of its terms. But if it is this large, their last digits are gone.
            if name in _ADDING and suspects.has_large_floats and not operation.has_rounded:
                _report_converted(operation, inputs)


def _report_converted(operation: Operation, values: list[Any]) -> None:
    """Reports the integers among values that the operation is known to have made floats of."""
    if (suspects := _native.suspects_as_floats(values)) is not None:
        search(operation, suspects, values)


def search(operation: Operation, suspects: _native.Suspects, inputs: list[object]) -> None:
    """Looks for the suspects' sources, and reports the columns that lost some.

    A loop that searches a whole frame for each of its rows would take time in the square of its
    length. So a site's searches may take 0.3 ms each and 10 us for a suspect, and 2 s more in all.
    """
    site, started = operation.site, time.perf_counter()
    is_lazy = origin_of(inputs).is_statistic
    statistics = {*statistics_of(operation), *[None] * is_lazy}
    if operation.module.startswith(_PLOTTING):
        return
    if None in statistics and not suspects.has_integers:
        # A query may give other columns beside its statistic. Polars' are checked by their plan.
        is_query = is_lazy or any(re.search(r"(?i)\bselect\b", it) for it in texts_among(inputs))
        if is_query and suspects.has_large_floats and operation.package != "polars":
            why = "gave large floats, from a query in which a loss would pass for its statistic"
            operation.note_unwatched(f"{operation.name} {why}")
        return
    # The workers of a pool are watched themselves, and have reported what their function lost.
    if operation.package == "multiprocessing" and any(map(_is_users_function, inputs)):
        return
    if site.allowance < 0:
        operation.note_unwatched(f"{operation.name} took too long to check, so later runs were not")
        return
    reads_files, thousands = not operation.is_handed_over, operation.kwargs.get("thousands")
    sources = Sources([*inputs, *operation.sources], operation.frame, reads_files, thousands)
    losses = [
        loss
        for loss in map(Loss._make, suspects.losses(sources.values))
        if loss.came_back_as_integer or statistics.isdisjoint((None, loss.column))
    ]
    site.allowance += 3e-4 + 1e-5 * len(suspects) - min(time.perf_counter() - started, 0.5)
    if len(losses) > _MOST_COLUMNS:
        losses = [losses[0]._replace(column=None, values=sum(it.values for it in losses))]
    if not losses and not sources.is_complete and suspects.has_large_floats:
        why = "gave floats that may have been rounded, from a source that cannot be read again"
        operation.note_unwatched(f"{operation.name} {why}")
    # A reader or a generator does its work when its values are drawn, at another call.
    origin = sources.origin
    is_drawn = operation.name in _DRAWING or (origin.texts and operation.name == "concat")
    call = origin.call if is_drawn and origin.call else operation.call
    cause = origin.call if origin.call.partition(".")[2].startswith(("read", "scan")) else call
    paths = [path for path, file in sources.files.items() if not file.is_unreadable]
    for loss in losses:
        fix = advice(operation, cause, paths, loss.column, loss.largest)
        operation.report("rounded", loss.evidence(), fix, loss.column, call.partition(".")[2])


def _is_users_function(value: object) -> bool:
    return type(value) is FunctionType and role_of_module(value.__module__) == Role.USER


class Loss(NamedTuple):
    """What one column lost, with the first such number and what it became."""

    column: Any
    values: int
    number: str
    became: float
    came_back_as_integer: bool
    largest: float

    def evidence(self) -> Evidence:
        # `repr` would hide the digits of a large float.
        places = 0 if self.came_back_as_integer else 1
        became = f"{self.became:.{places}f}" if self.became.is_integer() else self.became
        noun = "integer" if re.fullmatch(r"-?\d+(\.0*)?", self.number) else "decimal"
        return Evidence(self.values, f"{self.number} became {became}", noun)
