"""The watch's hooks on NumPy."""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial, update_wrapper
from typing import Any

import numpy as np

from exactcmp import _native
from exactcmp._watch import checks
from exactcmp._watch.hooks import Hooks, is_outermost, observe
from exactcmp._watch.reporting import report

_COMPARISONS = {
    "equal": ("==", "eq"),
    "not_equal": ("!=", "ne"),
    "less": ("<", "lt"),
    "less_equal": ("<=", "le"),
    "greater": (">", "gt"),
    "greater_equal": (">=", "ge"),
}
_STACKING = ("concatenate", "stack", "hstack", "vstack", "column_stack")
_KEY_FIX = "keep the keys as integers from where they are read, as xc.read does"


def _is_floats(result: Any) -> bool:
    return type(result) is np.ndarray and result.dtype.kind == "f" and result.itemsize <= 8


def _is_series(value: Any) -> bool:
    return type(value).__module__.startswith(("pandas", "polars")) and hasattr(type(value), "dtype")


def _is_long_series(value: Any) -> bool:
    """Its gaps would make floats of it in `_numbers`."""
    return _is_series(value) and str(value.dtype).lower().startswith(("int64", "uint64"))


def _is_frame(value: Any) -> bool:
    cls = type(value)
    return cls.__module__.startswith(("pandas", "polars")) and cls.__name__ == "DataFrame"


def _numbers(value: Any) -> Any:
    """The value as an array of integers or floats, or `None`. No code of the user's is called."""
    if isinstance(value, int):
        # Beyond 64 bits, it is held as an object.
        return np.array(int(value))
    if _is_series(value):
        value = value.to_numpy()
    elif isinstance(value, list | tuple):
        is_alike = len(set(map(type, value))) == 1 and isinstance(value[0], int | float | np.number)
        value = np.array(value) if is_alike else None
    elif isinstance(value, float | np.number):
        value = np.array(value)
    is_plain = type(value) in (np.ndarray, np.memmap, np.ma.MaskedArray)
    return value if is_plain and value.dtype.kind in "iuf" and value.itemsize <= 8 else None


def _integers_in(source: Any) -> Iterator[Any]:
    """The integers in nested sequences: each typed array, and one list of all the others."""
    loose, waiting = [], [source]
    while waiting:
        each = waiting.pop()
        if isinstance(each, int | np.integer):
            loose.append(each)
        elif isinstance(each, list | tuple | range):
            waiting += reversed(each)
        elif type(each) is np.ndarray and each.dtype.kind == "O":
            waiting += reversed(each.ravel().tolist())
        elif isinstance(each, float):
            continue
        elif _is_frame(each):
            waiting += (
                each.get_columns() if hasattr(each, "get_columns") else (c for _, c in each.items())
            )
        elif _is_long_series(each):
            yield each
        elif (array := _numbers(each)) is not None and array.dtype.kind != "f":
            yield array.ravel()
    yield loose


def _gathered(operation: str, fix: str, result: Any, /, *args: Any, **kwargs: Any) -> None:
    source = (
        args[0] if args else next(map(kwargs.get, kwargs.keys() & {"object", "a", "arrays", "tup"}))
    )
    if not _is_floats(result) or (type(source) is np.ndarray and source.dtype.kind == "f"):
        return
    bits = result.itemsize * 8
    if checks.reaches(result, bits):
        for integers in _integers_in(source):
            report("rounded", operation, checks.rounded(integers, bits), fix)


def _chosen(result: Any, condition: Any, *branches: Any) -> None:
    if not (_is_floats(result) and branches):
        return
    for given, is_taken in zip(branches, (True, False), strict=True):
        if _is_long_series(given):
            given = given.fill_null(0) if hasattr(given, "fill_null") else given.fillna(0)
            given = np.array(given.to_list()) if given.to_numpy().dtype == object else given
        branch = _numbers(given)
        if branch is not None and branch.dtype.kind != "f":
            bits = result.itemsize * 8
            if checks.reaches(branch.ravel(), bits):
                rows = np.broadcast_to(np.asarray(condition, bool) == is_taken, result.shape)
                evidence = checks.rounded(np.broadcast_to(branch, result.shape)[rows], bits)
                fix = "give both branches an integer type, or np.ma.masked_where for a gap"
                report("rounded", "where", evidence, fix)


def _mixed_lists(operation: str, *operands: Any) -> None:
    """NumPy makes floats of all of a list that has one."""
    for cells in operands:
        if isinstance(cells, list | tuple) and any(isinstance(cell, float) for cell in cells):
            report("rounded", operation, checks.rounded(cells), "keep floats out of the list")


def _in_doubt(a: Any, b: Any) -> tuple[Any, Any] | None:
    """Both sides as arrays, if NumPy brings them to a float type that skips integers there."""
    if (a := _numbers(a)) is None or (b := _numbers(b)) is None or a.dtype.kind == b.dtype.kind:
        return None
    bits = min((each.itemsize * 8 for each in (a, b) if each.dtype.kind == "f"), default=64)
    is_large = all(checks.reaches(each.ravel(), bits) for each in sorted((a, b), key=np.size))
    return (a, b) if is_large else None


def _compared(symbol: str, word: str, result: Any, /, *operands: Any, **options: Any) -> None:
    # With `out` or `where`, an operand may have been overwritten, or a row left out.
    if len(operands) != 2 or options or not isinstance(result, np.ndarray | np.bool_):
        return
    _mixed_lists(symbol, *operands)
    if sides := _in_doubt(*operands):
        evidence = checks.miscompared(symbol, *_spread(sides, result.shape), result)
        report("miscompared", symbol, evidence, f"xc.{word}(a, b)")


def _spread(sides: tuple[Any, Any], shape: tuple[int, ...]) -> tuple[Any, Any]:
    def spread(side: Any) -> Any:
        if side.ndim == 0:
            return side[()]
        values = np.broadcast_to(side, shape)
        return (
            np.ma.array(values, mask=np.broadcast_to(side.mask, shape))
            if np.ma.isMA(side)
            else values
        )

    return spread(sides[0]), spread(sides[1])


def _asserted(result: None, *args: Any, **kwargs: Any) -> None:
    if len(args) >= 2 and (sides := _in_doubt(*args[:2])):
        shape = np.broadcast_shapes(*map(np.shape, sides))
        evidence = checks.miscompared("==", *_spread(sides, shape), np.ones(shape, bool))
        report("miscompared", "assert_array_equal", evidence, "assert xc.eq(a, b).all()")


def _suspect(operation: str, a: Any, b: Any) -> None:
    for floats, integers in ((a, b), (b, a)):
        if floats.dtype.kind == "f":
            evidence = checks.suspect_keys(floats.ravel(), integers.ravel())
            report("suspect_key", operation, evidence, _KEY_FIX)


def _found(
    result: Any,
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    **options: Any,
) -> None:
    _mixed_lists("isin", element, test_elements)
    if sides := _in_doubt(element, test_elements):
        evidence = checks.misfound(sides[0].ravel(), sides[1].ravel(), result != bool(invert))
        report("miscompared", "isin", evidence, "xc.isin(a, values)")
        _suspect("isin", *sides)


def _searched(result: Any, a: Any, v: Any, side: str = "left", sorter: Any = None) -> None:
    if sides := _in_doubt(a, v):
        ascending = sides[0] if sorter is None else sides[0][sorter]
        if not (ascending[1:] < ascending[:-1]).any():
            evidence = checks.misplaced(ascending, sides[1].ravel(), side, result)
            report("miscompared", "searchsorted", evidence, "xc.searchsorted(a, values)")
        _suspect("searchsorted", *sides)


def _follow(hooks: Hooks, name: str, check: Callable[..., None]) -> None:
    """Like `hooks.wrap`, but the function stays the same object, and operators reach it too."""

    def observer(*args: Any, **kwargs: Any) -> None:
        if is_outermost(sys._getframe().f_back):
            observe(check, *args, **kwargs)

    with hooks.attempt(f"numpy.{name}"):
        function = getattr(np, name)
        _native.observe_calls(function, observer)
        hooks.on_undo(partial(_native.observe_calls, function, None))


@cache
def _stand_in(builtin: Any) -> Any:
    """An object to follow in place of a built-in function, whose calls the interpreter shortcuts.

    It adds no Python frame, so NumPy's warnings still name the user's line.
    """
    stand_in = update_wrapper(partial(builtin), builtin)
    # It is pickled by name, as the function is.
    vars(stand_in)["__reduce_ex__"] = lambda protocol: builtin.__name__
    return stand_in


def install(hooks: Hooks) -> None:
    for name in ("array", "asarray"):
        hooks.replace(np, name, _stand_in)
        _follow(hooks, name, partial(_gathered, name, 'dtype="int64", "uint64" or object'))
    for name in _STACKING:
        _follow(
            hooks,
            name,
            partial(
                _gathered, name, "give the arrays one integer dtype, or use xc.concat on columns"
            ),
        )
    for name, (symbol, word) in _COMPARISONS.items():
        _follow(hooks, name, partial(_compared, symbol, word))
        hooks.wrap("numpy.ma.MaskedArray", f"__{word}__", partial(_compared, symbol, word))
    _follow(hooks, "where", _chosen)
    _follow(hooks, "isin", _found)
    _follow(hooks, "searchsorted", _searched)
    hooks.wrap("numpy.testing", "assert_array_equal", _asserted)
