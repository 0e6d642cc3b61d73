"""Works out the exact answer to a question, and describes where a library's answer differs.

Only rows of large numbers are judged, so each library's own rules for NaN and null stand.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._ops import compare, lookups
from exactcmp._watch.findings import Evidence, FindingKind
from exactcmp._watch.libraries.comparisons.questions import LIMITS, WORDS, Question, types_of

# Each kind of question in words, and the call that answers it exactly.
_KINDS = {
    **{it: (f"{{}} {it} {{}}", f"use xc.{word}(a, b)") for it, word in WORDS.items()},
    "between": ("{} between {} and {}", "use xc.between(a, low, high)"),
    "isin": ("looking for {}", "use xc.isin(a, values)"),
    "searchsorted": ("searching for {}", "use xc.searchsorted(a, values)"),
    "join": ("{} == {}", "use xc.merge(left, right, on=...)"),
    "assertion": ("{} == {}", "assert xc.eq(a, b).all()"),
}
_KEY_FIX = "keep the keys as integers from where they are read, as xc.read does"


def _array(value: Any) -> Any:
    """Any library's numbers, exactly, with its nulls masked."""
    if isinstance(value, np.ndarray | np.generic):
        return np.atleast_1d(value)
    pending = kind_of(value).read(value).numbers().pending()
    try:
        values, nulls = pending.to_numpy()
    except TypeError:
        # NumPy has no type for wide integers, or for a list of integers and floats.
        return np.array(pending.to_list(), object)
    return np.ma.array(values, mask=False if nulls is None else nulls)


def _true(rows: Any) -> Any:
    return np.ma.filled(rows, False)


def is_large(value: Any, bits: int) -> Any:
    numbers = _array(value)
    return _true(compare.ge(numbers, LIMITS[bits])) | _true(compare.le(numbers, -LIMITS[bits]))


def _evidence(rows: Any, template: str, *arrays: Any) -> Evidence | None:
    """Counts the rows, and fills the template from the first."""
    if not rows.any():
        return None
    cells = [np.broadcast_to(it, rows.shape).item(np.argmax(rows)) for it in arrays]
    texts = [f"{it:.1f}" if type(it) is float and 1e16 <= abs(it) < 1e40 else it for it in cells]
    return Evidence(int(rows.sum()), template.format(*texts))


def _wrong(question: Question, bits: int) -> Evidence | None:
    kind, operands, answer, option = question
    a, b, *others = asked = list(map(_array, operands))
    if kind == "join":
        (a, b), answer = (asked := [a[answer[0]], b[answer[1]]]), True
    given = np.asarray(answer)
    if kind == "searchsorted":
        (side, sorter), asked = option, [b]
        a = a if sorter is None else a[np.asarray(sorter)]
        if _true(compare.lt(a[1:], a[:-1])).any():
            return None
        # Polars' side "any" allows every row from the left one to the right one.
        sides: Any = ("left", "right") if side == "any" else (side, side)
        first, last = (lookups.searchsorted(a, b, it) for it in sides)
        exact: Any = np.clip(given, first, last).astype(int)
    elif kind == "isin":
        exact, asked = lookups.isin(a, b.ravel()) != bool(option), [a]
    elif kind == "between":
        exact = compare.between(a, b, others[0], closed=option)
    else:
        exact = getattr(compare, WORDS.get(kind, "eq"))(a, b)
    is_judged = np.broadcast_to(is_large(asked[0], bits), exact.shape)
    for other in asked[1:]:
        is_judged = is_judged & _true(compare.eq(other, other))
    given = np.where(is_judged, given, 0).astype(exact.dtype)
    template = _KINDS[kind][0] + " gave {}, not {}"
    return _evidence(is_judged & (given != _true(exact)), template, *asked, given, exact)


def _only(value: Any, letters: str) -> Any:
    """The value if it is of one of these types, or else those of its items that are."""
    if type(value) in (list, tuple):
        value = [it for it in value if any(own.letter in letters for own in types_of(it))]
    return _array(value) if any(own.letter in letters for own in types_of(value)) else None


def _suspect_keys(a: Any, b: Any, bits: int, is_paired: bool) -> Evidence | None:
    """The large floats of `a` that an integer of `b` rounds to, as its neighbours would too."""
    floats, integers = _only(a, "f"), _only(b, "iu")
    if floats is None or integers is None:
        return None
    if is_paired:
        is_met = _true(compare.eq(floats, integers))
        # A scalar is one key, however many rows equal it.
        is_met = is_met if floats.size > 1 else is_met.any()
    else:
        column = kind_of(integers).read(integers.ravel())
        is_met = lookups.isin(floats, _native.nearest_floats(column, bits == 32).to_arrow())
    rows = is_large(floats, bits) & _true(is_met)
    return _evidence(rows, "{} may have been any integer that rounds to it", floats)


def judge(question: Question, bits: int) -> Iterator[tuple[FindingKind, Evidence | None, str]]:
    """Each kind of finding, with its evidence and its fix. The operands met in `bits` bits."""
    kind, operands, answer, _ = question
    answer = answer() if callable(answer) else answer
    wrong = None if answer is None else _wrong(question._replace(answer=answer), bits)
    yield "miscompared", wrong, _KINDS[kind][1]
    if kind in ("isin", "searchsorted", "join") or (kind in ("==", "!=") and not wrong):
        for a, b in (operands, operands[::-1]):
            yield "suspect_key", _suspect_keys(a, b, bits, kind in WORDS), _KEY_FIX
