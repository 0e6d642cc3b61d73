//! Lists the files and partition columns of a folder of Parquet parts, as Spark, Polars, DuckDB and
//! pyarrow write them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, Int64Array, StringArray};
use indexmap::{IndexMap, IndexSet};
use percent_encoding::percent_decode;
use walkdir::{DirEntry, WalkDir};

use super::table_formats;
use crate::read::Format;

const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Lists the folder's data files in natural order (`part-2` before `part-10`). Marker files such as
/// `_SUCCESS` are left out.
pub fn parts(folder: &Path, notes: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let is_shown = |entry: &DirEntry| {
        let is_data = match entry.file_type().is_dir() {
            true => name(entry).contains('='),
            // `._a.parquet` holds macOS's attributes of `a.parquet`.
            false => {
                Format::of_name(entry.path()) == Some(Format::Parquet)
                    && !name(entry).starts_with('.')
            }
        };
        let is_marker = name(entry).starts_with(['_', '.']) || name(entry).ends_with("_$folder$");
        entry.depth() == 0 || is_data || !is_marker
    };
    table_formats::refuse_part_of_table(folder)?;
    let entries = WalkDir::new(folder).follow_links(true);
    let mut parts = Vec::new();
    for entry in entries
        .sort_by(move |a, b| natord::compare(&name(a), &name(b)))
        .into_iter()
        .filter_entry(is_shown)
    {
        let entry = entry?;
        if entry.file_type().is_dir() {
            table_formats::refuse_table(entry.path())?;
            continue;
        }
        let path = entry.path().strip_prefix(folder)?.display();
        ensure!(entry.file_type().is_file(), "{path}: it is not a regular file");
        let lower = name(&entry).to_lowercase();
        if lower.ends_with(".md")
            || ["readme", "readme.txt", "license", "license.txt"].contains(&&*lower)
        {
            notes.push(format!("{path} is not read, since it is not Parquet"));
            continue;
        }
        let is_marked = name(&entry).starts_with('_');
        ensure!(
            !is_marked,
            "{path}: other readers skip a name that starts with _; rename or move it"
        );
        parts.push(entry.into_path());
    }
    ensure!(!parts.is_empty(), "the folder has no Parquet files");
    Ok(parts)
}

/// A column for each `key=value` in the parts' paths, with a row for each part.
pub fn partitions(folder: &Path, parts: &[PathBuf]) -> Result<IndexMap<String, ArrayRef>> {
    let decoded = |text: &[u8]| percent_decode(text).decode_utf8().map(String::from);
    let pairs_of = |part: &PathBuf| -> Result<IndexMap<_, _>> {
        let mut pairs = IndexMap::new();
        for name in part.strip_prefix(folder)?.parent().into_iter().flatten() {
            let bytes = name.as_encoded_bytes();
            let Some(sign) = bytes.iter().position(|&byte| byte == b'=') else { continue };
            let pair = decoded(&bytes[..sign]).ok().zip(decoded(&bytes[sign + 1..]).ok());
            let (key, value) =
                pair.with_context(|| format!("{}: the name is not UTF-8", name.display()))?;
            let is_new = pairs.insert(key, value).is_none();
            ensure!(
                is_new,
                "{}: a folder above it has the same partition key; rename one of them",
                name.display()
            );
        }
        Ok(pairs)
    };
    let pairs = parts.iter().map(pairs_of).collect::<Result<Vec<_>>>()?;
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
    Ok(keys.into_iter().map(|key| (key.clone(), column(key))).collect())
}
