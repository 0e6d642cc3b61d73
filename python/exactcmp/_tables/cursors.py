"""Reads a DB-API cursor in batches, with each value as its driver gave it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain
from operator import itemgetter, length_hint
from typing import Any, NamedTuple
from uuid import UUID

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.kinds import read_objects
from exactcmp._columns.streams import Cursor
from exactcmp._columns.times import TIME_TYPES, viewed
from exactcmp._common.errors import attempting
from exactcmp._native import Column, Table, UntypedColumn
from exactcmp._tables import postgres

#: The rows in the first batch. Each later one has twice as many, until it has about `_BATCH_BYTES`.
_FIRST_ROWS = 256
_BATCH_BYTES = 2**20
#: So many rows of a batch tell how large its rows are.
_SAMPLE_ROWS = 32
#: What SQLite stores. Any of its columns may mix them.
_STORAGE_CLASSES = {int, float, str, bytes}


class Rows(NamedTuple):
    """A cursor's rows, in batches of one list for each column."""

    names: list[str]
    #: Whether each column's values are all of one type, as they are everywhere but in SQLite.
    are_typed: list[bool]
    places_of_reals: list[int]
    batches: Iterator[list[list[Any]]]

    @classmethod
    def of(cls, cursor: Cursor) -> "Rows":
        columns = list(cursor.own.description)
        names, are_typed = [str(it[0]) for it in columns], [it[1] is not None for it in columns]
        return cls(names, are_typed, postgres.places_of_reals(cursor), _batches(cursor, len(names)))

    def table(self) -> Table:
        first: list[list[Any]] = next(self.batches, [[] for _ in self.names])
        mixed = _native.untyped_column(_native.nulls(0), [])
        # SQLite's driver gives other classes only for a column that it has been told to convert.
        head = [
            _native.nulls(0) if is_typed or _classes(cells) - _STORAGE_CLASSES else mixed
            for is_typed, cells in zip(self.are_typed, first, strict=True)
        ]
        parts = map(self._part, chain([first], self.batches))
        named = list(zip(self.names, head, strict=True))
        return _native.table_of_parts(_native.table_of_columns(named), parts, True)

    def _part(self, batch: list[list[Any]]) -> Table:
        columns = []
        for place, (name, cells) in enumerate(zip(self.names, batch, strict=True)):
            with attempting(f"read column {name!r}"):
                columns.append((name, _column(cells, place in self.places_of_reals)))
        return _native.table_of_columns(columns)


def _batches(cursor: Cursor, width: int) -> Iterator[list[list[Any]]]:
    size, places_of_json = _FIRST_ROWS, postgres.places_of_json(cursor)
    while rows := cursor.fetch(size):
        if isinstance(rows[0], Mapping):
            rows = [tuple(row.values()) for row in rows]
        first = rows[0]
        is_row = hasattr(first, "__len__") and not isinstance(first, str | bytes)
        if not is_row or set(map(len, rows)) != {width}:
            raise TypeError(
                f"a row of this cursor is a {type(first).__name__}, and not its {width} "
                "values; use the driver's default row factory"
            )
        columns = [list(map(itemgetter(place), rows)) for place in range(width)]
        for place in places_of_json:
            columns[place] = postgres.json_texts(cursor.own, place, len(rows))
        sample = [cell for column in columns for cell in column[:: 1 + len(rows) // _SAMPLE_ROWS]]
        cell_bytes = sum(16 + length_hint(cell) for cell in sample) // len(sample)
        size = min(2 * size, 1 + _BATCH_BYTES // (cell_bytes * width))
        yield columns


def _classes(cells: Sequence[Any]) -> set[type]:
    return set(map(type, cells)) - {type(None)}


def _each(convert: Callable[[Any], Any], cells: list[Any]) -> list[Any]:
    return [None if cell is None else convert(cell) for cell in cells]


def _column(cells: list[Any], is_real: bool, are_items: bool = False) -> Column | UntypedColumn:
    """A column whose type depends on the cells' class, and not on their values."""
    classes = _classes(cells)
    if classes <= {int, float}:
        numbers = read_objects(cells)
        if not is_real or not classes:
            return numbers
        return _native.from_arrow_any(_native.nearest_floats(numbers, True).to_arrow())
    if classes == {str}:
        return _native.string_column(cells)
    if classes == {Decimal}:
        return _native.decimal_column(_each(str, cells), are_items)
    if classes <= {bytes, bytearray, memoryview}:
        return _native.binary_column(_each(bytes, cells))
    if classes == {UUID}:
        return _native.uuid_column(_each(lambda cell: cell.bytes, cells))
    if classes == {datetime}:
        return _timestamps(cells)
    if classes == {list}:
        items = _column([item for cell in cells if cell for item in cell], is_real, True)
        if not isinstance(items, Column):
            raise TypeError("its lists mix numbers and text; cast it to text in the query")
        return _native.list_column(_each(len, cells), items)
    if classes <= _STORAGE_CLASSES:
        words = [cell if isinstance(cell, str | bytes) else None for cell in cells]
        pairs = zip(cells, words, strict=True)
        numbers = read_objects([cell if word is None else None for cell, word in pairs])
        return _native.untyped_column(numbers, words)
    try:
        return read_column(cells, numbers_only=False)
    except TypeError:
        names = ", ".join(sorted(cls.__name__ for cls in classes))
        advice = "cast it to text in the query, or leave it out"
        raise TypeError(f"its values are of type {names}; {advice}") from None


def _timestamps(cells: list[Any]) -> Column:
    is_zoned = next(filter(None, cells)).utcoffset() is not None
    epoch = datetime(1970, 1, 1, tzinfo=UTC if is_zoned else None)
    # Dividing by a microsecond takes twice as long.
    ticks = [
        cell and ((span := cell - epoch).days * 86_400 + span.seconds) * 10**6 + span.microseconds
        for cell in cells
    ]
    name = TIME_TYPES["zoned datetime" if is_zoned else "datetime"]
    return viewed(ticks, "int64", name.format("us"))
