"""Tells, without NumPy, whether a library could have got a comparison wrong.

A library compares an integer with a float by rounding the integer. That matters only if both are
so large that floats skip integers there. The types clear most comparisons, and one scan the rest.
"""

import re
import sys
from functools import cache
from typing import Any, NamedTuple

from exactcmp import _native
from exactcmp._watch.operation import Operation
from exactcmp._watch.places import Place
from exactcmp._watch.values import package_of

#: Up to here, a float of so many bits holds every integer.
LIMITS = {16: 2**11, 32: 2**24, 64: 2**53}
WORDS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_TYPE_ATTRIBUTES = {"numpy": "dtype", "pandas": "dtype", "polars": "dtype", "pyarrow": "type"}
_ARROW_FLOATS = {"halffloat": "float16", "float": "float32", "double": "float64"}


class NumberType(NamedTuple):
    #: "i", "u" or "f", as in NumPy.
    letter: str
    bits: int


_INTEGER, _FLOAT = NumberType("i", 64), NumberType("f", 64)
_NUMPY_TYPES = {(it, size): (NumberType(it, 8 * size),) for it in "iuf" for size in (1, 2, 4, 8)}


class Question(NamedTuple):
    """What a library was asked about some columns or scalars, and what it answered."""

    #: An operator, "between", "isin", "searchsorted", "join", or "assertion" of equality.
    kind: str
    operands: tuple[Any, ...]
    #: A join's is the rows that it paired. A function stands for an answer that takes work to get,
    #: and `None` for one that is not to be judged.
    answer: Any
    #: Which ends are `closed`, the `side` and `sorter`, `invert`, or an assertion's tolerance.
    option: Any = None


@cache
def type_named(name: str) -> tuple[NumberType, ...]:
    """The type of numbers that any library's name for a type stands for, if there is one."""
    name = name.lower().removesuffix("[pyarrow]")
    match = re.fullmatch(r"(int|uint|float)(8|16|32|64|128)", _ARROW_FLOATS.get(name, name))
    return (NumberType(match[1][0], int(match[2])),) if match else ()


def is_a(value: object, package: str, name: str) -> bool:
    """Whether it is of the package's class, without importing the package."""
    return issubclass(type(value), getattr(sys.modules.get(package), name, ()))


def dtype_of(value: Any) -> Any:
    """`None` for the classes of other packages, whose attributes could run the user's code."""
    name = _TYPE_ATTRIBUTES.get(package_of(type(value)))
    if name is None and is_a(value, "pandas", "Series"):
        name = "dtype"
    return getattr(value, name) if name and hasattr(type(value), name) else None


def types_of(value: Any) -> tuple[NumberType, ...]:
    """The types of a scalar, column or list of numbers. Any other value has none."""
    cls: type = type(value)
    if cls is int or cls is float:
        return (_INTEGER,) if cls is int else (_FLOAT,)
    if (dtype := dtype_of(value)) is not None:
        if hasattr(dtype, "isnative"):  # NumPy takes several microseconds to name a type.
            return _NUMPY_TYPES.get((dtype.kind, dtype.itemsize), ())
        return type_named(str(dtype))
    if cls is list or cls is tuple:
        samples = dict(zip(map(type, value), value, strict=True)).values()
        found = [() if hasattr(type(it), "__len__") else types_of(it) for it in samples]
        is_numbers = all(types or it is None for types, it in zip(found, samples, strict=True))
        return tuple({it for types in found for it in types}) if is_numbers else ()
    return ()


@cache
def float_bits(*types: NumberType) -> int | None:
    """The width of the float in which these types meet, unless it holds all their integers."""
    bits = min((it.bits for it in types if it.letter == "f"), default=None)
    if bits is None:
        return 64 if {_INTEGER, NumberType("u", 64)} <= set(types) else None
    return bits if any(it.letter != "f" and it.bits >= bits for it in types) else None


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
