//! A folder of Parquet parts, as Spark, Polars, DuckDB and pyarrow write them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{ArrayRef, Int64Array, StringArray};
use indexmap::{IndexMap, IndexSet};
use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use crate::read::Format;

const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The parts, with `part-2` before `part-10`. Markers such as `_SUCCESS` are not among them.
pub fn parts(folder: &Path) -> Result<Vec<PathBuf>> {
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let is_shown = |entry: &DirEntry| {
        let is_partition = entry.file_type().is_dir() && name(entry).contains('=');
        entry.depth() == 0 || is_partition || !name(entry).starts_with(['_', '.'])
    };
    let entries = WalkDir::new(folder).follow_links(true);
    let mut parts = Vec::new();
    for entry in entries
        .sort_by(move |a, b| natord::compare(&name(a), &name(b)))
        .into_iter()
        .filter_entry(is_shown)
    {
        let entry = entry?;
        // Hive leaves the extension out.
        let is_part = entry.path().extension().is_none()
            || Format::of_name(entry.path()) == Some(Format::Parquet);
        if entry.file_type().is_file() && is_part {
            parts.push(entry.into_path());
        }
    }
    ensure!(!parts.is_empty(), "the folder has no Parquet files");
    Ok(parts)
}

/// A column for each `key=value` in the parts' paths, with a row for each part.
pub fn partitions(folder: &Path, parts: &[PathBuf]) -> IndexMap<String, ArrayRef> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs_of = |part: &PathBuf| -> IndexMap<_, _> {
        let folders = part.strip_prefix(folder).ok().and_then(Path::parent).into_iter().flatten();
        let pairs = folders.filter_map(|name| name.to_str()?.split_once('='));
        pairs.map(|(key, value)| (decoded(key), decoded(value))).collect()
    };
    let pairs: Vec<_> = parts.iter().map(pairs_of).collect();
    let keys: IndexSet<_> = pairs.iter().flat_map(IndexMap::keys).collect();
    let column = |key: &String| -> ArrayRef {
        let values =
            pairs.iter().map(|pairs| pairs.get(key).filter(|value| *value != NULL_PARTITION));
        let integer = |text: &String| text.parse::<i64>().ok().filter(|n| n.to_string() == *text);
        if values.clone().flatten().all(|text| integer(text).is_some()) {
            Arc::new(values.map(|text| integer(text?)).collect::<Int64Array>())
        } else {
            Arc::new(values.collect::<StringArray>())
        }
    };
    keys.into_iter().map(|key| (key.clone(), column(key))).collect()
}
