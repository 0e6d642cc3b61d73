"""Remembers what an opaque value was made from: a reader, a lazy query, a model or a generator.

Most hold their data where the garbage collector can see it, but not all. An `Origin` has what the
operations that made the value were given, and lasts as long as the value does.
"""

import io
import os
import re
import weakref
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from exactcmp import _native
from exactcmp._watch.operation import Operation
from exactcmp._watch.values import is_data, package_of

# An origin has at most so many texts and so many pieces of data, of at most these sizes.
_MOST_REMEMBERED = 64
LONGEST_TEXT = 100_000
_MOST_COPIED = 1 << 16
# The classes that keep their data alive themselves, so that remembering it costs no memory.
_HOLDS_DATA = re.compile(
    r"builtins\.generator|(polars|pyarrow|_?duckdb)\..*"
    r"(Lazy|GroupBy|Expr|Then|When|Context|Relation|Connection|Dataset|Scanner|Reader).*"
)


class Origin(NamedTuple):
    #: The call that was given the data or the file, as `package.name`.
    call: str = ""
    #: Paths and queries.
    texts: tuple[str, ...] = ()
    data: tuple[object, ...] = ()
    #: Whether a mean or another statistic is among its steps.
    is_statistic: bool = False

    def joined(self, other: "Origin") -> "Origin":
        texts = tuple(dict.fromkeys((*self.texts, *other.texts)))[-_MOST_REMEMBERED:]
        data = tuple({id(it): it for it in (*self.data, *other.data)}.values())[-_MOST_REMEMBERED:]
        return Origin(self.call or other.call, texts, data, self.is_statistic or other.is_statistic)


NO_ORIGIN = Origin()
#: By the value's `id`. The weak reference removes the entry.
ORIGINS: dict[int, tuple[object, Origin]] = {}


def flattened(values: Iterable[Any]) -> Iterator[Any]:
    """The values, each followed by its items if it is a short list, tuple or dictionary."""
    for value in values:
        yield value
        if type(value) in (list, tuple, dict) and len(value) <= _MOST_REMEMBERED:
            yield from list(value.values() if type(value) is dict else value)


def origin_of(values: Iterable[object]) -> Origin:
    origin = NO_ORIGIN
    for value in flattened(values) if ORIGINS else ():
        if entry := ORIGINS.get(id(value)):
            origin = entry[1] if origin is NO_ORIGIN else origin.joined(entry[1])
    return origin


def texts_among(values: Iterable[object]) -> list[str]:
    """The arguments that may be a path, an address or a query."""
    paths = (str(it) if package_of(type(it)) == "pathlib" else it for it in values)
    texts = (str.__str__(it) for it in paths if isinstance(it, str) and len(it) <= LONGEST_TEXT)
    return [it for it in texts if not it.isidentifier() or os.path.exists(it)]


def remember(value: object, operation: Operation, operands: list[object], origin: Origin) -> None:
    """Records that an operation made an opaque value from the operands, which have that origin."""
    given, data = list(flattened(operands)), list[object]()
    holds_data = _HOLDS_DATA.fullmatch(f"{package_of(type(value))}.{type(value).__name__}")
    # A Spark frame's copy of its data is in the JVM, where it cannot be read.
    if origin.data and not holds_data and package_of(type(value)) != "pyspark":
        ours = (it for it in origin.data if package_of(type(it)) in ("exactcmp", "builtins"))
        origin = origin._replace(data=tuple(it for it in ours if not isinstance(it, list | dict)))
    if holds_data:
        lists = [it for it in operands if type(it) in (list, dict) and not origin_of([it]).call]
        data += *filter(is_data, operands), *lists
    elif isinstance(operation.function, type) and _native.may_lose(operands):
        # A constructor may keep only the floats of what it was given.
        data.append(_native.Numbers(operands, False, _MOST_COPIED))
    data += [it for it in given if type(it) in (int, Decimal) and not -(2**24) < it < 2**24]
    given += [
        it.name
        for it in given
        if type(it) in (io.BufferedReader, io.TextIOWrapper) and hasattr(it, "name")
    ]
    if (texts := texts_among(given)) or data:
        origin = origin.joined(Origin(operation.call, tuple(texts), tuple(data)))
    set_origin(value, origin)


def set_origin(value: object, origin: Origin) -> None:
    key = id(value)
    if origin is NO_ORIGIN:
        ORIGINS.pop(key, None)
    elif type(value).__weakrefoffset__:
        ORIGINS[key] = weakref.ref(value, lambda _, pop=ORIGINS.pop: pop(key, None)), origin  # type: ignore[misc]
