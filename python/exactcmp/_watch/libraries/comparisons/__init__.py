"""Turns any library's comparisons, look-ups and joins into questions for `checks.check`."""

import copy
from collections.abc import Callable, Collection, Iterator
from functools import partial
from types import GeneratorType
from typing import Any

from exactcmp import _native
from exactcmp._watch.findings import Evidence
from exactcmp._watch.libraries.comparisons import pandas_calls
from exactcmp._watch.libraries.comparisons.checks import bits_at_risk, check, reaches
from exactcmp._watch.libraries.comparisons.frames import as_keys, by_column, is_frame, is_pandas
from exactcmp._watch.libraries.comparisons.questions import WORDS, Question, dtype_of, types_of
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.places import is_users
from exactcmp._watch.values import package_of

_UFUNCS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_SYMBOLS = {
    name: symbol
    for (symbol, word), ufunc in zip(WORDS.items(), _UFUNCS, strict=True)
    for name in (symbol, word, f"__{word}__", f"{word}_missing", ufunc)
}
# The tracer keeps so many of a generator's large numbers.
_MOST_YIELDED = 1 << 20
_KINDS_OF_ASSERTION = ("", "array_", "frame_", "series_", "index_", "extension_array_")


def _rounds_a_list(operation: Operation, name: str, call: str, *operands: Any) -> bool:
    """NumPy makes floats of all of a list that has one, before it compares anything."""
    for items in (it for it in operands if type(it) in (list, tuple)):
        if operation.package == "numpy" and {"f"} < {it.letter for it in types_of(items)}:
            whole = [int(it) for it in items if it is not None and types_of(it)[0].letter != "f"]
            # With a `None` or an integer beyond 64 bits, the items stay Python's own.
            is_kept = None in items or not -(2**63) <= min(whole) <= max(whole) < 2**64
            if not is_kept and (lost := [it for it in whole if float(it) != it]):
                evidence = Evidence(len(lost), f"{lost[0]} became {float(lost[0]):.1f}")
                fix = f"use {call}, which reads each item of a list as it is"
                operation.report("rounded", evidence, fix, name=name)
                return True
    return False


def _compare(operation: Operation, result: Any) -> None:
    symbol, options = _SYMBOLS[operation.name], operation.kwargs
    a, b = (*operation.args, options.get("other"))[:2]
    if type(b) is str or (type(b) in (int, float) and not reaches(b, 16)):
        return
    if dtype_of(a) is not None and dtype_of(b) is not None and not bits_at_risk(a, b):
        return
    # pyarrow's `==` is of whole arrays. A ufunc may have skipped rows, or overwritten an operand.
    is_partial = "where" in options or result is a or result is b
    if type(result) is bool or result is NotImplemented or is_partial:
        return
    if not _rounds_a_list(operation, symbol, f"xc.{WORDS[symbol]}(a, b)", a, b):
        by_rows = operation.argument(2, "axis") in (0, "index") if is_frame(a) else False
        for column, (x, y, answer) in by_column(operation, (a, b, result), by_rows):
            check(operation, Question(symbol, (x, y), answer), column, symbol)


def _between(operation: Operation, result: Any) -> None:
    low = operation.argument(1, "left", "lower_bound")
    high = operation.argument(2, "right", "upper_bound")
    closed = operation.argument(3, "inclusive", "closed", default="both")
    check(operation, Question("between", (operation.argument(0), low, high), result, closed))


def _yielded(operation: Operation, column: Any, iterator: Any) -> list[float]:
    """The large floats that a spent iterator gave, if nothing else that it gave can matter."""
    floats, numbers = (
        _native.Numbers(operation.sources, it, _MOST_YIELDED).floats() for it in (True, False)
    )
    is_known = type(iterator) is GeneratorType and is_users("", iterator.gi_code.co_filename)
    types, is_known = types_of(column), is_known and len(numbers) < _MOST_YIELDED
    if is_known and (floats == numbers or (types and types[0].letter != "f" and not floats)):
        return floats
    if types and reaches(column, types[0].bits if types[0].letter == "f" else 64):
        operation.note_unwatched(f"{operation.name} used up an iterator; pass a list to check it")
    return []


def _isin(operation: Operation, result: Any) -> None:
    data = operation.argument(0, "element", "a")
    values = operation.argument(1, "values", "other", "test_elements", "value_set")
    is_ours, invert = operation.package == "exactcmp", operation.argument(3, "invert")
    # pandas pairs a frame with a Series or another frame by their labels, as `==` does.
    if is_frame(data) and is_pandas(values):
        return
    if _rounds_a_list(operation, operation.name, "xc.isin(a, values)", data, values):
        return
    for column, (own, answer) in by_column(operation, (data, result)):
        among = values.get(column) if type(values) is dict and is_frame(data) else values
        if package_of(type(among)) == "builtins" and isinstance(among, Collection):
            among = list(among)
        elif isinstance(among, Iterator):
            among = _yielded(operation, own, among)
        operands, answer = (as_keys(own), as_keys(among)), None if is_ours else answer
        name = "xc.isin" if is_ours else None
        check(operation, Question("isin", operands, answer, invert), column, name)


def _contains(operation: Operation, result: bool) -> None:
    """`number in array`. For a Series, `in` asks about the labels."""
    number, array = operation.args
    if package_of(type(array)) == "numpy" and not hasattr(number, "__len__"):
        answer = [result == (operation.name == "in")]
        check(operation, Question("isin", ([number], array), answer, False))


def _searchsorted(operation: Operation, result: Any) -> None:
    operands = operation.argument(0, "a"), operation.argument(1, "v", "value", "element")
    side = operation.argument(2, "side", default="any" if operation.package == "polars" else "left")
    answer = None if operation.kwargs.get("descending") else result
    option = side, operation.argument(3, "sorter")
    check(operation, Question("searchsorted", operands, answer, option))


def _asserted(operation: Operation, result: Any) -> None:
    """It has passed. With a tolerance that was asked for, that is no claim of equality."""
    left = operation.argument(0, "left", "actual", "x", "a1")
    right = operation.argument(1, "right", "desired", "y", "a2")
    options, package = operation.kwargs, operation.package
    is_exact = options.get("check_exact", package != "polars" and not {"rtol", "atol"} & {*options})
    keeps_order = options.get("check_row_order", options.get("check_order", True))
    if result is False or not (is_exact and keeps_order):
        return
    if options.get("check_like"):
        left = left.reindex_like(right)
    elif options.get("check_column_order") is False and is_frame(left):
        left = left[right.columns]
    fix = "use xc.assert_frame_equal(left, right)" if is_frame(left) else None
    for column, operands in by_column(operation, (left, right), is_paired=True):
        question = Question("assertion", operands, True, package == "pandas")
        check(operation, question, column, fix=fix)


def _merge(operation: Operation, result: Any) -> None:
    left, right = operation.argument(0, "left"), operation.argument(1, "right", "other")
    if operation.package == "pandas" and is_pandas(left) and is_frame(left):
        pandas_calls.merge(operation, left, right)
    elif operation.package == "exactcmp" and not hasattr(type(left), "collect"):
        on = operation.argument(2, "on")
        sides = [operation.kwargs[it] if on is None else on for it in ("left_on", "right_on")]
        for a, b in zip(*(it if isinstance(it, list) else [it] for it in sides), strict=True):
            question = Question("join", (as_keys(left[a]), as_keys(right[b])), None)
            check(operation, question, a, "xc.merge")


def _piped(operation: Operation) -> Sequel | None:
    """`frame.pipe(pd.merge, other)` is the call `pd.merge(frame, other)`."""
    inner, function = copy.copy(operation), operation.argument(1)
    if not str(getattr(function, "__module__", "")).startswith(("numpy", "pandas", "exactcmp")):
        return None
    inner.function, inner.name = function, getattr(function, "__name__", "")
    inner.args = (operation.args[0], *operation.args[2:])
    inner.package = function.__module__.partition(".")[0]
    return observe(inner)


def _after(read: Callable[[Operation, Any], None]) -> Callable[[Operation], Sequel]:
    return partial(partial, read)


_OBSERVERS: dict[str, Callable[[Operation], Sequel | None]] = {
    **dict.fromkeys(_SYMBOLS, _after(_compare)),
    **dict.fromkeys(["between", "is_between"], _after(_between)),
    **dict.fromkeys(["isin", "is_in", "in1d"], _after(_isin)),
    **dict.fromkeys(["in", "not in"], _after(_contains)),
    **dict.fromkeys(["searchsorted", "search_sorted"], _after(_searchsorted)),
    **dict.fromkeys([f"assert_{it}equal" for it in _KINDS_OF_ASSERTION], _after(_asserted)),
    **dict.fromkeys(["merge", "merge_ordered", "join"], _after(_merge)),
    **dict.fromkeys(["loc", "at"], _after(pandas_calls.look_up)),
    **dict.fromkeys(["query", "eval"], pandas_calls.query),
    "array_equal": _after(_asserted),
    "pipe": _piped,
}


def observe(operation: Operation) -> Sequel | None:
    if (observer := _OBSERVERS.get(operation.name)) is None:
        return None
    # An attribute or a column may have a method's name. Of our own functions, only look-ups count.
    is_ours = operation.package == "exactcmp" and operation.name not in ("isin", "merge")
    if is_ours or (operation.site.kind == "get") != (operation.name in ("loc", "at")):
        return None
    return observer(operation)
