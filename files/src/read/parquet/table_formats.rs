//! Refuses the folders of Delta Lake, Hudi and Iceberg tables and of Spark streams. Their logs say
//! which Parquet files belong to the table, so reading every file could include deleted rows.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

/// Refuses a folder that is the root of such a table.
pub fn refuse_table(folder: &Path) -> Result<()> {
    let path = format!("{:?}", folder.display().to_string());
    let (format, line) = if folder.join("_delta_log").is_dir() {
        ("a Delta Lake table", format!("deltalake.DeltaTable({path})"))
    } else if folder.join(".hoodie").is_dir() {
        ("a Hudi table", format!("spark.read.format(\"hudi\").load({path})"))
    } else if let Some(newest) = newest_iceberg_metadata(folder) {
        let line = format!(
            "pyiceberg.table.StaticTable.from_metadata({:?})",
            newest.display().to_string()
        );
        (
            "an Iceberg table",
            format!("its catalog's load_table(...), or for its newest metadata {line}"),
        )
    } else if folder.join("_spark_metadata").is_dir() {
        ("the output of a Spark stream", format!("spark.read.parquet({path})"))
    } else {
        return Ok(());
    };
    bail!(
        "{} is {format}, whose files may hold rows that are not in the table. In Python, pass this \
         in place of the path: {line}",
        folder.display()
    )
}

/// Refuses a folder inside such a table.
pub fn refuse_part_of_table(folder: &Path) -> Result<()> {
    folder.canonicalize()?.ancestors().skip(1).try_for_each(refuse_table)
}

fn newest_iceberg_metadata(folder: &Path) -> Option<PathBuf> {
    let entries = folder.join("metadata").read_dir().into_iter().flatten().flatten();
    // A version, as in `v3` or `00003-` and a UUID, sets it apart from other JSON.
    let version = |name: &str| -> Option<u64> {
        name.trim_end_matches(".gz").ends_with(".metadata.json").then_some(())?;
        name.trim_start_matches('v').split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
    };
    let versions =
        entries.filter_map(|it| Some((version(&it.file_name().to_string_lossy())?, it.path())));
    versions.max().map(|(_, path)| path)
}
