"""Reports the numbers that an operation rounded. It knows no library's functions, only values.

The exceptions are few, and go by name: a statistic may equal the float of one of its inputs by
chance, a plot has fewer pixels than a float has digits, and a result may be left in an argument.
"""

import re
import time
import weakref
from collections.abc import Iterator
from itertools import islice
from types import FunctionType
from typing import Any

from exactcmp import _native
from exactcmp._watch import origins
from exactcmp._watch.advice import advice
from exactcmp._watch.files import File, paths_in
from exactcmp._watch.findings import Evidence
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.origins import Sources, flattened, origin_of, texts_among
from exactcmp._watch.values import is_data, parts_of

_STATISTIC = re.compile(
    r"(?i)(?:\b|_|nan|approximate)([ght]?mean|avg|average|median|(quant|percent)iles?|describe"
    r"|summar(y|ize)|histogram\w*|hist|linspace|q?cut|ewm|polyfit|linregress|interp|sigma_clip\w*)(?:\b|_)"
)
_PLOTTING = ("altair", "bokeh", "matplotlib", "plotly", "seaborn", "pandas.plotting")
_WRITING = re.compile(r"(to|write|sink)_\w+|savetxt|write")
_WORKBOOKS = ("to_excel", "write_excel")
# These leave their result in their first argument, as do assignments and calls with `inplace`.
_FILLING = {"__setitem__", "append", "copyto", "extend", "fill", "fill_diagonal", "insert"}
_FILLING |= {"place", "put", "put_along_axis", "putmask", "update"}
_SCALARS = (type(None), bool, int, float, str, bytes, list, tuple, dict)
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
    if kwargs.get("self_destruct") is True:
        operation.args = args = (dict(parts_of(args[0])), *args[1:])
    inputs = [*args, *(value for key, value in kwargs.items() if key != "out")]
    if operation.function is not None and not isinstance(operation.function, FunctionType | type):
        inputs.append(operation.function)
    for value in args:
        if type(value) in (map, zip):
            operation.sources += Sources([value], operation.frame).values
    return lambda result: _check(operation, result, inputs)


def _observe_change(operation: Operation) -> Sequel | None:
    """pandas warns of a change to a frame that has no other owner, so the target is not held."""
    target, *others = *operation.args, *operation.kwargs.values()
    if type(target).__name__.endswith("Indexer"):
        target = target.obj
    if not is_data(target) and type(target) is not list:
        return None
    before = parts_of(target)
    may_lose = _native.may_lose(others := Sources(others, operation.frame, False).values)
    earlier = _native.Numbers(target if may_lose else None, True)
    look = weakref.ref(target) if type(target) is not list else lambda: target
    operation.args = ()

    def check(result: Any) -> None:
        named = [{name: part} for name, part in before]
        if result is not None and result is not look():
            _check(operation, result, [*named, *others])
        elif may_lose:
            _check(operation, look(), [*others, earlier])
        elif before[0][1] is not look() and operation.name != "insert":
            _check(operation, look(), [*named, *others])

    return check


def _statistics(operation: Operation) -> Iterator[object]:
    """The columns that the arguments ask a statistic of. `None` stands for all of them."""
    if _STATISTIC.search(operation.name):
        yield None
    for key, value in [*((None, it) for it in operation.args), *operation.kwargs.items()]:
        keyed = (
            value.items()
            if type(value) is dict
            else [(key if type(value) is tuple else None, value)]
        )
        for column, asked in islice(keyed, 100):
            for word in flattened([asked]):
                word = (
                    getattr(word, "__name__", "")
                    if callable(word)
                    and not is_data(word)
                    and type(word).__name__ in ("function", "_ArrayFunctionDispatcher")
                    else word
                )
                if type(word) is str and len(word) < 10_000 and _is_statistic(word):
                    yield column


def _is_statistic(text: str) -> bool:
    """Whether it names a statistic, or is a query that calls one."""
    calls = [text] if text.isidentifier() else re.findall(r"(\w+)\s*\(", text)
    return any(map(_STATISTIC.fullmatch if text.isidentifier() else _STATISTIC.search, calls))


def _check(operation: Operation, result: Any, inputs: list[object]) -> None:
    name = operation.name
    if name in _WORKBOOKS:
        chosen = operation.kwargs.get("columns")
        parts = [it for it in parts_of(inputs[0]) if chosen is None or it[0] in chosen]
        result = [{column: _native.Numbers(part, False).floats()} for column, part in parts]
    elif result is None and _WRITING.fullmatch(name):
        result = _written_text(inputs)
        inputs = [it for it in inputs if not texts_among([it])]
    if result is None or type(result) is bool:
        return
    origin = origin_of(inputs)
    if not (isinstance(result, _SCALARS) or is_data(result)):
        is_statistic = origin.is_statistic or None in _statistics(operation)
        # A connection that returns itself has forgotten its last query.
        origin = origins.NO_ORIGIN if inputs and result is inputs[0] and origin.texts else origin
        origin = origin._replace(is_statistic=True) if is_statistic else origin
        if name != "connect":
            origins.remember(result, name, inputs, origin)
        return
    if operation.has_rounded:
        return
    nearby = [inputs, operation.sources, origin.data]
    if origin.texts or not any(map(is_data, inputs)):
        texts = [*texts_among(inputs), *origin.texts]
        nearby += [File(path) for text in texts for path in paths_in(text)[:1]]
    takes_integers = operation.site.kind == "call" or name == "iteration"
    suspects, _ = _native.find_suspects(
        result, nearby, takes_integers, operation.site.kind != "get"
    )
    if suspects is not None:
        search(operation, suspects, inputs)


def _written_text(inputs: list[object]) -> str | None:
    """The start of the file that a writer was given."""
    for text in texts_among(inputs):
        for path in paths_in(text)[:1]:
            pieces = (piece for _, piece in File(path).parts("peek"))
            return b"".join(pieces).decode("latin-1")  # type: ignore[arg-type]
    return None


def search(operation: Operation, suspects: _native.Suspects, inputs: list[object]) -> None:
    """Looks for the suspects' sources, and reports the columns that lost some.

    A loop that searches a whole frame for each of its rows would take time in the square of its
    length. So a site's searches may take 1 ms each and 10 us for a suspect, and 2 s more in all.
    """
    site, origin, started = operation.site, origin_of(inputs), time.perf_counter()
    statistics = set(_statistics(operation))
    if origin.is_statistic or None in statistics or operation.module.startswith(_PLOTTING):
        return
    if site.allowance < 0:
        operation.note_unwatched(f"{operation.name} took too long to check, so later runs were not")
        return
    sources = Sources([*inputs, *operation.sources], operation.frame, not operation.is_handed_over)
    for file in sources.files.values():
        file.thousands = operation.kwargs.get("thousands")
    losses = [
        loss
        for loss in suspects.losses(sources.values)
        if statistics.isdisjoint(loss[0] if type(loss[0]) is tuple else [loss[0]])
    ]
    site.allowance += 1e-3 + 1e-5 * len(suspects) - min(time.perf_counter() - started, 0.5)
    if len(losses) > _MOST_COLUMNS:
        losses = [(None, sum(loss[1] for loss in losses), *losses[0][2:])]
    if not losses and not sources.is_complete and suspects.has_large_floats:
        operation.note_unwatched(
            f"{operation.name} gave floats that may have been rounded, "
            "from a source that cannot be read again"
        )
    for column, count, number, became, is_integer in losses:
        is_whole = re.fullmatch(r"-?\d+(\.0*)?", number) is not None
        shown = (
            f"{became:.{0 if is_integer else 1}f}"
            if abs(became) >= 2**24 and became % 1 == 0
            else became
        )
        evidence = Evidence(count, f"{number} became {shown}", "integer" if is_whole else "decimal")
        call = (
            origin.call
            if operation.name in ("iteration", "list", "next") and origin.call
            else operation.name
        )
        operation.report(
            "rounded", evidence, advice(operation, origin, sources, column, number), column, call
        )
