"""Finds what an opaque value was made from: a reader, a lazy query, a grouping or a generator.

Most hold their data where the garbage collector can see it. For the others, an `Origin` remembers
what the operations that made the value were given. It lasts as long as the value does.
"""

import gc
import io
import os
import re
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from decimal import Decimal
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any, NamedTuple

from exactcmp import _native
from exactcmp._watch.files import File, paths_in
from exactcmp._watch.values import is_data, package_of, parts_of

# What an origin remembers of each kind, and how many objects are looked at within opaque values.
_MOST_REMEMBERED = 64
_MOST_OBJECTS = 20_000
_LONG = 1000
# These keep their data alive themselves, so remembering it costs no memory.
_ENGINES = ("polars", "pyarrow", "duckdb", "_duckdb")
_NOT_DATA = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType, FrameType, weakref.ref)
_BUILT_IN = (list, tuple, dict)
_NUMBERS = (int, float, Decimal, bytes)
_QUOTED = re.compile(r"""['"]([^'"\n]+)['"]""")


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
    paths = [it for it in values if isinstance(it, str) or package_of(type(it)) == "pathlib"]
    texts = map(str, paths)
    return [it for it in texts if not it.isidentifier() or os.path.exists(it)]


def remember(value: object, call: str, operands: list[object], origin: Origin) -> None:
    """Records that `call` made an opaque value from the operands, which have that origin."""
    given = list(flattened(operands))
    holds_data = type(value) is GeneratorType or package_of(type(value)) in _ENGINES
    data = [it for it in operands if is_data(it) or type(it) in (list, dict)] if holds_data else []
    data = [it for it in data if type(it) not in (list, dict) or not origin_of([it]).call]
    data += [it for it in given if type(it) in (int, Decimal) and not -(2**24) < it < 2**24]
    texts = texts_among(given)
    if texts or data:
        origin = origin.joined(Origin(call, tuple(texts), tuple(data)))
    set_origin(value, origin)


def set_origin(value: object, origin: Origin) -> None:
    key = id(value)
    if origin is NO_ORIGIN:
        ORIGINS.pop(key, None)
    elif type(value).__weakrefoffset__:
        ORIGINS[key] = weakref.ref(value, lambda _, pop=ORIGINS.pop: pop(key, None)), origin  # type: ignore[misc]


class Sources:
    """All the data, text and files that can be reached from some values."""

    def __init__(
        self, values: Iterable[object], frame: FrameType, reads_files: bool = True
    ) -> None:
        self.values: list[object] = []
        self.files: dict[str, File] = {}
        self._frame, self._reads_files, self._has_stream = frame, reads_files, False
        # Each value comes with whether it lies hidden within an opaque one.
        waiting, seen = deque((it, False) for it in values), dict[int, object]()
        hidden: list[object] = []
        while waiting and len(seen) < _MOST_OBJECTS:
            value, is_hidden = waiting.popleft()
            is_long = isinstance(value, _BUILT_IN) and len(value) > _LONG
            is_ours = package_of(type(value)) == "exactcmp"
            if is_long or is_ours or isinstance(value, _NUMBERS) or is_data(value):
                if not is_hidden or id(value) not in seen:
                    (hidden if is_hidden else self.values).append(value)
            elif id(value) not in seen and not isinstance(value, _NOT_DATA):
                waiting += self._open(value, is_hidden)
            seen[id(value)] = value
        # A reader may keep a sample of its file, whose floats it has rounded itself.
        parts = ({name: part} for value in hidden for name, part in parts_of(value))
        self.values += filter(_native.may_lose, parts) if self.files else hidden

    @property
    def is_complete(self) -> bool:
        """Whether every source could be read. It is known only after a search."""
        lazy = [it for it in self.values if package_of(type(it)) == "exactcmp"]
        has_stream = self._has_stream and not any(map(is_data, self.values))
        return not (has_stream or any(getattr(it, "is_unreadable", False) for it in lazy))

    def _open(self, value: Any, is_hidden: bool) -> Iterable[tuple[object, bool]]:
        """What lies within or behind a value that the scans cannot read."""
        within: Iterable[object]
        if isinstance(value, str) or package_of(type(value)) == "pathlib":
            within = self._take_text(str(value))
        elif isinstance(value, io.StringIO | io.BytesIO):
            within, is_hidden = () if value.closed else [type(value).getvalue(value)], False
        elif isinstance(value, io.FileIO):
            within = paths_in(str(value.name)) if "r" in value.mode else []
            self._has_stream |= "r" in value.mode and not within
        elif isinstance(value, _BUILT_IN):
            # A module's variables are no part of the data.
            is_namespace = isinstance(value, dict) and "__builtins__" in value
            within = () if is_namespace else gc.get_referents(value)
        else:
            self._has_stream |= isinstance(value, io.RawIOBase)
            origin = origin_of([value])
            # A generator's variables may hold what it has converted already.
            within = () if origin.data and type(value) is GeneratorType else gc.get_referents(value)
            known = [(it, False) for it in (*origin.texts, *origin.data)]
            return [*known, *((it, True) for it in within)]
        return [(it, is_hidden) for it in within]

    def _take_text(self, text: str) -> Iterator[object]:
        self.values.append(text)
        if len(text) > 100 * _LONG:
            return
        for name in (text, *_QUOTED.findall(text)) if self._reads_files else ():
            self._has_stream |= bool(re.match(r"(?!file:)\w+://", name))
            for path in paths_in(name):
                if path not in self.files:
                    self.values.append(self.files.setdefault(path, File(path)))
        # A query may read a data frame by the name of its variable.
        for name in re.findall(r"(?i)\b(?:from|join)\s+(\w+)", text):
            variable = self._frame.f_locals.get(name, self._frame.f_globals.get(name))
            yield from [variable] if is_data(variable) or id(variable) in ORIGINS else []
