"""What PostgreSQL's DB-API drivers would lose: the width of a REAL, and the digits in JSON."""

from typing import Any

from exactcmp._columns.registry import packages_of
from exactcmp._columns.streams import Cursor

# These drivers give a type's OID as its code.
_DRIVERS = {"psycopg", "psycopg2", "pg8000"}
_REAL_AND_ITS_ARRAY = {700, 1021}
_JSON, _JSONB = 114, 3802
_JSON_ARRAYS = {199, 3807}


def _places(own: Any, oids: set[int]) -> list[int]:
    columns = own.description if packages_of(own) & _DRIVERS else ()
    return [place for place, column in enumerate(columns) if column[1] in oids]


def places_of_reals(cursor: Cursor) -> list[int]:
    """The driver gives a REAL as the float64 of its shortest digits, which is another number."""
    return _places(cursor.own, _REAL_AND_ITS_ARRAY)


def places_of_json(cursor: Cursor) -> list[int]:
    """The columns for `json_texts`. Raises if the text of some JSON is out of reach."""
    own = cursor.own
    is_at_hand = "psycopg" in packages_of(own) and not cursor.buffered_rows
    for place in _places(own, _JSON_ARRAYS | (set() if is_at_hand else {_JSON, _JSONB})):
        raise TypeError(
            f"cannot read column {own.description[place][0]!r}: the driver parses JSON, and "
            "rounds its numbers; cast it to text in the query"
        )
    return _places(own, {_JSON, _JSONB})


def json_texts(own: Any, place: int, rows: int) -> list[str | None]:
    """A column's JSON as the server sent it, in the rows that psycopg has just fetched."""
    result, encoding = own.pgresult, own.connection.info.encoding
    # A cursor on the server holds only those rows, and any other holds all.
    end = rows if result.ntuples == rows else own.rownumber
    # Binary JSONB starts with a byte for its version.
    start = result.fformat(place) == 1 and result.ftype(place) == _JSONB
    cells = (result.get_value(row, place) for row in range(end - rows, end))
    return [None if cell is None else str(cell[start:], encoding) for cell in cells]
