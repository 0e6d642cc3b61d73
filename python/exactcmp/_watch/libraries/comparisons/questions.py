"""What a library was asked to compare, and the types of the numbers in it."""

import re
import sys
from functools import cache
from typing import Any, NamedTuple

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
