"""Tells, without NumPy, whether a library could have got a comparison wrong.

A library compares an integer with a float by rounding the integer. That matters only if both are
so large that floats skip integers there. The types clear most comparisons, and one scan the rest.
"""

from typing import Any

from exactcmp import _native
from exactcmp._watch.libraries.comparisons.questions import (
    LIMITS,
    NumberType,
    Question,
    dtype_of,
    float_bits,
    types_of,
)
from exactcmp._watch.operation import Operation
from exactcmp._watch.places import Place
from exactcmp._watch.values import package_of


def reaches(value: Any, bits: int) -> bool:
    """Whether any of the numbers is so large that floats of so many bits skip integers there."""
    limit = LIMITS[bits]
    if type(value) in (int, float):
        return not -limit < value < limit
    if type(value) in (list, tuple):
        return any(limit <= it or it <= -limit for it in filter(None, value))
    if types_of(value) == (NumberType("f", bits),):
        return _native.find_suspects(value, None, False, False)[0] is not None
    if package_of(type(value)) == "polars":
        return reaches([value.min(), value.max()], bits)
    from exactcmp._watch.libraries.comparisons.answers import is_large  # Needs NumPy.

    return bool(is_large(value, bits).any())


def bits_at_risk(a: Any, b: Any) -> int | None:
    """The width of the float in which the two meet, if both are large enough to be misjudged."""
    first, second = types_of(a), types_of(b)
    if not (first and second and (bits := float_bits(*first, *second))):
        return None
    # A scalar is the cheapest to look at, and floats are less often large than integers.
    if type(b) in (int, float, list) or (type(a) not in (int, float) and second[0].letter == "f"):
        a, b = b, a
    return bits if reaches(a, bits) and reaches(b, bits) else None


def name_of(*columns: Any) -> object:
    """The first name that one of the columns has. Polars gives "literal" to a scalar."""
    names = (getattr(it, "name", None) for it in columns if dtype_of(it) is not None)
    return next((it for it in names if it is not None and str(it) not in ("", "literal")), None)


def check(
    operation: Operation,
    question: Question,
    column: object = None,
    name: str | None = None,
    place: Place | None = None,
    fix: str | None = None,
) -> None:
    """Reports the wrong answers, and the float keys that cannot be trusted."""
    first, *others = operands = question.operands
    widths = [bits for other in others if (bits := bits_at_risk(first, other))]
    if question.kind == "assertion" and question.option and all(map(types_of, operands)):
        # A tolerance that nobody asked for also lets large integers pass that differ.
        widths += [64 for it in operands if types_of(it)[0].letter != "f" and reaches(it, 64)]
    if not widths:
        return
    try:
        from exactcmp._watch.libraries.comparisons.answers import judge
    except ImportError:
        operation.note_unwatched("large integers met large floats; install NumPy to check them")
        return
    column = name_of(*operands) if column is None else column
    for kind, evidence, usual_fix in judge(question, min(widths)):
        advice = fix if fix and kind == "miscompared" else usual_fix
        operation.report(kind, evidence, advice, column, name, place)
