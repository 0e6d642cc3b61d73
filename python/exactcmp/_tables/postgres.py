"""What PostgreSQL's drivers would lose, such as the width of a REAL and the digits in JSON."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from exactcmp._columns.registry import packages_of
from exactcmp._columns.streams import Cursor

# These drivers give a type's OID as its code.
_DRIVERS = {"psycopg", "psycopg2", "pg8000"}
_REAL_AND_ITS_ARRAY = {700, 1021}
_JSON, _JSONB = 114, 3802
_JSON_ARRAYS = {199, 3807}
_INTERVAL_AND_ITS_ARRAY = {1186, 1187}
# ADBC gives these as integers of another value.
_MISREAD_BY_ADBC = {b"money", b"oid", b"_money", b"_oid"}


def _places(own: Any, oids: set[int]) -> list[int]:
    columns = own.description if packages_of(own) & _DRIVERS else ()
    return [place for place, column in enumerate(columns) if column[1] in oids]


def _refusal(column: str, loss: str, to: str) -> TypeError:
    return TypeError(
        f"cannot read column {column!r}: the driver {loss}; cast it to {to} in the query"
    )


def require_faithful(adbc_stream: object) -> None:
    for field in import_module("pyarrow").schema(adbc_stream) if find_spec("pyarrow") else ():
        if (field.metadata or {}).get(b"POSTGRESQL:type") in _MISREAD_BY_ADBC:
            raise _refusal(field.name, "gives other numbers for money and oid", "numeric")


def places_of_reals(cursor: Cursor) -> list[int]:
    """The driver gives a REAL as the float64 of its shortest digits, which is another number."""
    return _places(cursor.own, _REAL_AND_ITS_ARRAY)


def places_of_json(cursor: Cursor) -> list[int]:
    """The columns for `json_texts`. Raises if the driver loses a part of some column."""
    own = cursor.own
    is_at_hand = "psycopg" in packages_of(own) and not cursor.buffered_rows
    losses = {
        "parses JSON, and rounds its numbers": _JSON_ARRAYS
        | (set() if is_at_hand else {_JSON, _JSONB}),
        "makes 30 days of a month": _INTERVAL_AND_ITS_ARRAY,
    }
    for loss, oids in losses.items():
        for place in _places(own, oids):
            raise _refusal(own.description[place][0], loss, "text")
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
