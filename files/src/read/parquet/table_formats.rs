//! Refuses the folders of Delta Lake, Hudi and Iceberg tables and of Spark streams. Their logs say
//! which Parquet files belong to the table, so reading every file could include deleted rows.

use std::path::Path;

use anyhow::{Result, bail};

/// Refuses a folder that is the root of such a table.
pub fn refuse_table(folder: &Path) -> Result<()> {
    let (format, reader) = if folder.join("_delta_log").is_dir() {
        ("a Delta Lake table", "DuckDB's delta_scan or Polars' read_delta")
    } else if folder.join(".hoodie").is_dir() {
        ("a Hudi table", "Spark's format(\"hudi\")")
    } else if is_iceberg(folder) {
        ("an Iceberg table", "DuckDB's iceberg_scan or PyIceberg")
    } else if folder.join("_spark_metadata").is_dir() {
        ("the output of a Spark stream", "Spark's read.parquet")
    } else {
        return Ok(());
    };
    bail!(
        "{} is {format}, whose files may hold rows that are not in the table; read it with \
         {reader}, and save that as Parquet or pass it to exactcmp in Python",
        folder.display()
    )
}

/// Refuses a folder inside such a table.
pub fn refuse_part_of_table(folder: &Path) -> Result<()> {
    folder.canonicalize()?.ancestors().skip(1).try_for_each(refuse_table)
}

fn is_iceberg(folder: &Path) -> bool {
    let mut entries = folder.join("metadata").read_dir().into_iter().flatten().flatten();
    let names_snapshot = |name: &str| {
        // A version, as in `v3` or `00003-` and a UUID, sets it apart from other JSON.
        name.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
            && name.trim_end_matches(".gz").ends_with(".metadata.json")
    };
    entries.any(|entry| names_snapshot(&entry.file_name().to_string_lossy()))
}
