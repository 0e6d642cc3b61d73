"""The watch's checks of values, for any library's columns. Each gives `None` if all is well."""

from collections.abc import Callable
from typing import Any

import numpy as np

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._native import Column, PendingColumn
from exactcmp._watch.findings import Evidence

# Up to here, a float of so many bits holds every integer.
_LIMITS = {16: 2**11, 32: 2**24, 64: 2**53}


def _read(value: Any) -> Column:
    if isinstance(value, np.ndarray) and value.ndim > 1:
        value = value.ravel()
    return kind_of(value).read(value)


def _true(pending: PendingColumn) -> Any:
    values, nulls = pending.to_numpy()
    return values if nulls is None else values & ~nulls


def _holds(operator: str, a: Column, b: Column) -> Any:
    return _true(_native.compare(operator, a, b, "ieee", "auto"))


def _column(pending: PendingColumn) -> Column:
    return _native.from_arrow_array(pending.to_arrow())


def _cell(column: Column, row: int) -> Any:
    at = _read(np.array([row if len(column) > 1 else 0]))
    return column.at(at).decoded().pending().to_list()[0]


def cell(column: Any, row: int) -> Any:
    """One row as a Python number. A scalar stands for every row."""
    return _cell(_read(column), row)


def _evidence(rows: Any, describe: Callable[[int], str]) -> Evidence | None:
    count = int(np.count_nonzero(rows))
    return Evidence(count, describe(int(np.argmax(rows)))) if count else None


def reaches(values: Any, bits: int = 64) -> bool:
    """Whether any value is so large that floats skip integers there."""
    limit = _LIMITS[bits]
    if type(values) is np.ndarray and values.dtype.kind in "iuf":
        return values.size > 0 and (
            np.fmax.reduce(values, axis=None).item() >= limit
            or np.fmin.reduce(values, axis=None).item() <= -limit
        )
    column = _read(values)
    return bool(
        _holds(">=", column, _read(limit)).any() or _holds("<=", column, _read(-limit)).any()
    )


def _nearest(column: Column, bits: int) -> Column:
    nearest = _native.nearest_floats(column, bits == 32)
    if bits != 16:
        return _column(nearest)
    values, nulls = nearest.to_numpy()
    return _read(np.ma.array(values.astype(np.float16), mask=False if nulls is None else nulls))


def _rounded(integers: Any, bits: int, floats: Any) -> Evidence | None:
    if isinstance(integers, list | tuple) or getattr(integers, "dtype", None) == np.dtype(object):
        cells = integers.ravel() if isinstance(integers, np.ndarray) else integers
        integers = [int(n) for n in cells if isinstance(n, int | np.integer)]
    if not reaches(integers, bits):
        return None
    column = _read(integers)
    nearest = _nearest(column, bits)
    changed = _holds("!=", column, nearest)
    if floats is not None and changed.any():
        changed = changed & _true(_native.ValueSet(_read(floats), "ieee").contains(nearest))
    evidence = _evidence(changed, lambda n: f"{_cell(column, n)} became {_cell(nearest, n):.1f}")
    return evidence and with_range(evidence, integers)


def with_range(evidence: Evidence, integers: Any) -> Evidence:
    """Adds which type the integers need, for the fix to name."""

    def has(operator: str, limit: int) -> bool:
        return bool(_holds(operator, _read(integers), _read(limit)).any())

    unsigned = has(">=", 2**63)
    wide = has(">=", 2**64) or has("<", 0 if unsigned else -(2**63))
    return evidence._replace(needs_unsigned=unsigned, needs_wide=wide)


def rounded(integers: Any, bits: int = 64) -> Evidence | None:
    """The integers that a float of so many bits cannot hold."""
    return _rounded(integers, bits, None)


def lost(integers: Any, floats: Any) -> Evidence | None:
    """The integers that are among a NumPy array of floats, but only as rounded."""
    bits = floats.dtype.itemsize * 8
    return _rounded(integers, bits, floats) if bits in _LIMITS and reaches(floats, bits) else None


def differing(exact: Any, answer: Any, describe: Callable[[int], str]) -> Evidence | None:
    """The rows where two NumPy arrays differ."""
    return _evidence(np.ravel(exact) != np.ravel(answer), describe)


def _wrong(pending: PendingColumn, answer: Any, ask: Callable[[int], str]) -> Evidence | None:
    exact, nulls = pending.to_numpy()
    given = np.ravel(np.asarray(answer))
    wrong = exact != given
    return _evidence(
        wrong if nulls is None else wrong & ~nulls,
        lambda n: f"{ask(n)} gave {given[n]}, not {exact[n]}",
    )


def _text(column: Column, row: int) -> str:
    value = _cell(column, row)
    return f"{value:.1f}" if isinstance(value, float) and 1e16 <= abs(value) < 1e40 else str(value)


def miscompared(operator: str, a: Any, b: Any, answer: Any, nan: str = "ieee") -> Evidence | None:
    """The rows where a library's answer to `a operator b` is not the exact one."""
    left, right = _read(a), _read(b)
    exact = _native.compare(operator, left, right, nan, "auto")
    return _wrong(exact, answer, lambda n: f"{_text(left, n)} {operator} {_text(right, n)}")


def misfound(a: Any, values: Any, answer: Any) -> Evidence | None:
    """The rows where a library's `isin` is wrong. Each has its own rule for NaN, which stands."""
    column = _read(a)
    exact = _true(_native.ValueSet(_read(values), "ieee").contains(column))
    given = np.ravel(np.asarray(answer))
    return _evidence(
        (exact != given) & _holds("==", column, column),
        lambda n: f"looking for {_text(column, n)} gave {given[n]}, not {exact[n]}",
    )


def misplaced(ascending: Any, values: Any, side: str, answer: Any) -> Evidence | None:
    """The values that a library's `searchsorted` puts at the wrong row."""
    wanted = _read(values)
    exact = _native.searchsorted(_read(ascending), wanted, side)
    return _wrong(exact, answer, lambda n: f"searching for {_text(wanted, n)}")


def suspect_keys(floats: Any, integers: Any) -> Evidence | None:
    """The floats that one of the integers rounds to, where its neighbours would too."""
    name = str(getattr(floats, "dtype", getattr(floats, "type", ""))).lower()
    bits = 32 if name == "float" or name.startswith(("float32", "float[")) else 64
    if not reaches(floats, bits):
        return None
    keys, limit = _read(floats), _LIMITS[bits]
    is_large = _holds(">=", keys, _read(limit)) | _holds("<=", keys, _read(-limit))
    met = _true(_native.ValueSet(_nearest(_read(integers), bits), "ieee").contains(keys))
    return _evidence(
        is_large & met, lambda n: f"{_text(keys, n)} may have been any integer that rounds to it"
    )
