"""Reads a file into a frame."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from exactcmp import _native
from exactcmp._columns.registry import library_named
from exactcmp._common.errors import attempting
from exactcmp._common.file_advice import type_names, with_python_arguments
from exactcmp._ops.signatures import gives_frame

# Arrow's name for the strings that each library takes without a copy.
_TEXT_TYPES = {"pyarrow": "Utf8", "pandas": "LargeUtf8", "polars": "Utf8View"}


@gives_frame
def read(
    path: str | os.PathLike[str],
    *,
    into: Literal["pyarrow", "pandas", "polars"] = "pyarrow",
    columns: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
    sheet: str | None = None,
    header_line: int | None = None,
    decimal_mark: Literal["point", "comma"] | None = None,
    separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None,
) -> Any:
    """Reads any file or folder that the `exactcmp` command reads, with no integer rounded.

    In a text file, all of a column's rows decide its type. Integers with nulls stay integers.

    Args:
        into: The library whose frame to give.
        columns: The columns to read, in this order. The default is all.
        types: How to read some columns of text: as "integer", "int64", "uint64", "float32",
            "float64", "decimal" or "text".
        sheet: A workbook's sheet, if several have anything in them.
        header_line: The line of the header, from 1, or 0 if there is none. By default it is found.
        decimal_mark: For numbers like `1.234,5`. The other mark then separates thousands.
        separator: What stands between a CSV file's cells. It is detected, unless it is a space.

    >>> from pathlib import Path
    >>> _ = Path("ids.csv").write_text("id,n\\n9007199254740993,1\\n,2\\n")
    >>> read("ids.csv", into="pandas")["id"].tolist()
    [9007199254740993, <NA>]
    """
    if into not in _TEXT_TYPES:
        raise ValueError(f"into must be 'pyarrow', 'pandas' or 'polars', not {into!r}")
    if decimal_mark not in (None, "point", "comma"):
        raise ValueError(f"decimal_mark must be 'point' or 'comma', not {decimal_mark!r}")
    if header_line is not None and header_line < 0:
        raise ValueError(f"header_line counts from 1, or is 0 for no header, not {header_line}")
    names = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
    library = library_named(into)
    file = os.path.expanduser(os.fsdecode(path))
    layout = sheet, header_line, decimal_mark and decimal_mark == "comma", separator
    try:
        contents, notes = _native.read(file, names, type_names(types), _TEXT_TYPES[into], layout)
    except ValueError as error:
        raise ValueError(with_python_arguments(str(error))) from None
    for note in notes:
        warnings.warn(with_python_arguments(note), stacklevel=2)
    written = {}
    for name, column in contents:
        with attempting(f"read column {name!r} of {file} into {into}"):
            written[name] = library.column_from(column)
    return library.frame_from(written)
