"""pyarrow's datasets and scanners, as streams."""

import os
import re
from collections.abc import Iterator
from copy import copy
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from exactcmp._columns.streams import Stream

# pyarrow checks its other casts.
_CASTS_UNCHECKED = re.compile("float|double|struct")


def stream_of(table: Any) -> Stream:
    description, scanner = "The rows and columns that a pyarrow Scanner chose", table
    if isinstance(table, ds.Dataset):
        files = getattr(table, "files", None)
        description = "pyarrow dataset" + (f" in {os.path.commonpath(files)}" if files else "")
        if getattr(table, "_scan_options", {}).get("filter") is not None:
            description = f"Some rows of the {description}"
        # By default it holds whole files in memory, and reads far ahead.
        options = None
        if isinstance(getattr(table, "format", None), ds.ParquetFileFormat):
            options = copy(table.format.default_fragment_scan_options)
            options.pre_buffer = False
        scanner = table.scanner(
            batch_readahead=2, fragment_readahead=1, fragment_scan_options=options
        )
    if not scanner.projected_schema.names:
        raise ValueError("this pyarrow dataset has no columns; check that its folder has files")
    head = pa.RecordBatchReader.from_batches(scanner.projected_schema, [])
    return Stream(description, head, _batches(scanner))


def _batches(scanner: Any) -> Iterator[Any]:
    for batch, fragment in scanner.scan_batches():
        if isinstance(fragment, ds.FileFragment):
            _require_whole(scanner, fragment)
        yield batch


def _require_whole(scanner: Any, file: Any) -> None:
    """A dataset has its first file's schema, and makes the other files fit that."""
    declared, chosen = scanner.dataset_schema, scanner.projected_schema.names
    types = dict(zip(declared.names, declared.types, strict=True))
    for field in file.physical_schema:
        own, to = field.type, types.get(field.name)
        if to is None:
            is_lost = chosen == declared.names
        else:
            is_widened = pa.types.is_floating(own) and to == pa.float64()
            may_change = own != to and _CASTS_UNCHECKED.search(f"{own} {to}") is not None
            is_lost = field.name in chosen and may_change and not (is_widened or own == pa.null())
        if is_lost:
            raise ValueError(
                f"{file.path} has column {field.name!r} as {own}, and the dataset would "
                f"{'leave it out' if to is None else f'cast it to {to}'}; pass the folder's path"
            )
