"""Gathers all the data, text and files that an operation's result may have been made from."""

import gc
import io
import re
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from decimal import Decimal
from types import CodeType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

from exactcmp import _native
from exactcmp._watch.files import File, names_in, paths_in, ungrouped
from exactcmp._watch.origins import LONGEST_TEXT, NO_ORIGIN, ORIGINS, origin_of
from exactcmp._watch.values import is_data, package_of, parts_of

# How many objects are looked at. A container that is longer than `_LONG` is left to the scans.
_MOST_OBJECTS = 20_000
_LONG = 1000
_NOT_DATA = (type, ModuleType, FunctionType, CodeType, FrameType, weakref.ref)
_BUILT_IN = (list, tuple, dict)


class Sources:
    """What can be reached from some values. The garbage collector shows what opaque ones hold."""

    def __init__(
        self,
        values: Iterable[object],
        frame: FrameType,
        reads_files: bool = True,
        thousands: str | None = None,
    ) -> None:
        self.values: list[object] = []
        self.files: dict[str, File] = {}
        #: The first origin that was met, which names the call behind the values.
        self.origin = NO_ORIGIN
        self._frame, self._reads_files, self._thousands = frame, reads_files, thousands
        self._has_stream = False
        # Each value comes with whether it lies hidden within an opaque one.
        waiting, seen = deque((it, False) for it in values), dict[int, object]()
        hidden: list[object] = []
        while waiting:
            value, is_hidden = waiting.popleft()
            is_full = len(seen) >= _MOST_OBJECTS
            is_long = isinstance(value, _BUILT_IN) and (len(value) > _LONG or is_full)
            is_ours = package_of(type(value)) == "exactcmp"
            if (
                is_long
                or is_ours
                or isinstance(value, int | float | Decimal | bytes)
                or is_data(value)
            ):
                if not is_hidden or id(value) not in seen:
                    (hidden if is_hidden else self.values).append(value)
            elif not (id(value) in seen or isinstance(value, _NOT_DATA) or (is_full and is_hidden)):
                waiting += self._open(value, is_hidden)
            seen[id(value)] = value
        # A reader may keep a sample of its file, and a model a copy of its data. Their floats may
        # have been rounded there, and must not pass for sources.
        if hidden and (self.files or _native.may_lose(list(filter(_is_loaded, self.values)))):
            parts = ({name: part} for value in hidden for name, part in parts_of(value))
            hidden = list(filter(_native.may_lose, parts))
        self.values += hidden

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
            within = self._take_text(str.__str__(value) if isinstance(value, str) else str(value))
        elif isinstance(value, io.StringIO | io.BytesIO):
            text = b"" if value.closed else type(value).getvalue(value)  # type: ignore[arg-type]
            text = text.encode(errors="replace") if isinstance(text, str) else text
            within, is_hidden = [ungrouped(text, self._thousands)], False
        elif isinstance(value, io.FileIO):
            within = paths_in(str(value.name)) if "r" in value.mode else []
            self._has_stream |= "r" in value.mode and not within
        elif isinstance(value, _BUILT_IN):
            # A module's variables are no part of the data.
            is_namespace = isinstance(value, dict) and "__builtins__" in value
            within = () if is_namespace else gc.get_referents(value)
        else:
            is_cursor = hasattr(type(value), "fetchall") and package_of(type(value)) != "_duckdb"
            self._has_stream |= is_cursor or isinstance(value, io.RawIOBase)
            origin = origin_of([value])
            self.origin = self.origin if self.origin.call else origin
            # A generator's variables may hold what it has converted already.
            within = () if origin.data and type(value) is GeneratorType else gc.get_referents(value)
            known = [(it, False) for it in (*origin.texts, *origin.data)]
            return [*known, *((it, True) for it in within)]
        return [(it, is_hidden) for it in within]

    def _take_text(self, text: str) -> Iterator[object]:
        self.values.append(text)
        if len(text) > LONGEST_TEXT or not self._reads_files:
            return
        for name in names_in(text):
            self._has_stream |= bool(re.match(r"(?!file:)\w+://", name))
            for path in paths_in(name):
                if path not in self.files:
                    self.values.append(self.files.setdefault(path, File(path, self._thousands)))
        # A query may read a data frame by the name of its variable.
        for name in re.findall(r"(?i)\b(?:from|join)\s+(\w+)", text):
            variable = self._frame.f_locals.get(name, self._frame.f_globals.get(name))
            yield from [variable] if is_data(variable) or id(variable) in ORIGINS else []


def _is_loaded(value: object) -> bool:
    """Whether it is a column, a frame or a text in memory."""
    is_ours = package_of(type(value)) == "exactcmp"
    return isinstance(value, _native.Numbers | str) or (is_data(value) and not is_ours)
