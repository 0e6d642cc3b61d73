"""Parquet files that show whether a filter skips row groups."""

import pyarrow as pa
import pyarrow.parquet as pq


def write_groups_of_two(path, column):
    pq.write_table(pa.table({"x": column, "row": range(len(column))}), path, row_group_size=2)


def destroy_group(path, group):
    """Overwrites its pages, so that only a reader that skips it succeeds."""
    metadata = pq.read_metadata(path).row_group(group)
    with path.open("r+b") as file:
        for chunk in map(metadata.column, range(metadata.num_columns)):
            file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            file.write(b"\xff" * chunk.total_compressed_size)
