"""Reads a file into a frame."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from exactcmp import _native
from exactcmp._errors import attempting
from exactcmp._libraries import library_named
from exactcmp._signatures import gives_frame

# Arrow's name for the strings that each library takes without a copy.
_TEXT_TYPES = {"pyarrow": "Utf8", "pandas": "LargeUtf8", "polars": "Utf8View"}


@gives_frame
def read(
    path: str | os.PathLike[str],
    *,
    into: Literal["pyarrow", "pandas", "polars"] = "pyarrow",
    columns: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
) -> Any:
    """Any file or folder that the `exactcmp` command reads, with no integer rounded.

    A text column's type is settled by all its rows, and integers with gaps stay integers.

    Args:
        into: The library whose frame to give.
        columns: Those to read, in this order. The default is all.
        types: How to read some columns of text: as "integer", "int64", "uint64", "float32",
            "float64", "decimal" or "text".

    >>> from pathlib import Path
    >>> _ = Path("ids.csv").write_text("id,n\\n9007199254740993,1\\n,2\\n")
    >>> read("ids.csv", into="pandas")["id"].tolist()
    [9007199254740993, <NA>]
    """
    if into not in _TEXT_TYPES:
        raise ValueError(f"into must be 'pyarrow', 'pandas' or 'polars', not {into!r}")
    names = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
    for name, text_type in (types or {}).items():
        if not isinstance(text_type, str):
            raise TypeError(
                f"the type of {name!r} must be a name such as 'int64', not {text_type!r}"
            )
    library = library_named(into)
    file = os.path.expanduser(os.fsdecode(path))
    try:
        contents, notes = _native.read(file, names, list((types or {}).items()), _TEXT_TYPES[into])
    except ValueError as error:
        advice = "pass types={COLUMN: 'text'} to xc.read, or --type COLUMN=text"
        raise ValueError(str(error).replace("pass --type COLUMN=text", advice)) from None
    for note in notes:
        warnings.warn(note, stacklevel=2)
    written = {}
    for name, column in contents:
        with attempting(f"read column {name!r} of {file} into {into}"):
            written[name] = library.column_from(column)
    return library.frame_from(written)
