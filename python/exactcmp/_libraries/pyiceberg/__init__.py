"""PyIceberg's tables and scans."""

from copy import copy
from typing import Any

from pyiceberg.table import DataScan, Table

from exactcmp._columns.base import Library
from exactcmp._columns.streams import Stream, without_secrets


def _reader(scan: Any, files: list[Any]) -> Any:
    """Reads only these of the scan's files, with the scan's own filter and deletes."""
    part = copy(scan)
    part.plan_files = lambda: files
    return part.to_arrow_batch_reader()


def _description(scan: DataScan) -> str:
    snapshot, place = scan.snapshot(), without_secrets(scan.table_metadata.location)
    text = f"Iceberg table {place}, snapshot {snapshot.snapshot_id if snapshot else 'none'}"
    is_whole = scan.limit is None and type(scan.row_filter).__name__ == "AlwaysTrue"
    if "*" not in scan.selected_fields:
        text += f", with only the columns {', '.join(scan.selected_fields)}"
    return text if is_whole else f"Some rows of the {text}"


class _PyIceberg(Library):
    def stream_of(self, table: Any) -> Stream | None:
        scan = table.scan() if isinstance(table, Table) else table
        if not isinstance(scan, DataScan):
            return None
        if scan.limit is not None:
            return Stream(_description(scan), scan.to_arrow_batch_reader())
        # Left to itself, PyIceberg reads every file into memory at once.
        parts = (_reader(scan, [file]) for file in list(scan.plan_files()))
        return Stream(_description(scan), _reader(scan, []), parts)


LIBRARY = _PyIceberg()
