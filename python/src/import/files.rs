//! Opens files as the command does.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, anyhow};
use exactcmp::internal::require_room;
use exactcmp_files::Monitor;
use exactcmp_files::Origin;
use exactcmp_files::ReadOptions;
use exactcmp_files::Source;
use exactcmp_files::TypeOverride;
use exactcmp_files::Wanted;

use crate::runtime::{interrupt, progress};

/// Counts the bytes that are read, and lets Ctrl-C stop the reading.
struct Interruptible;

impl Monitor for Interruptible {
    fn advance(&self, bytes: u64) {
        progress::FILE_BYTES.fetch_add(bytes, Relaxed);
    }

    fn may_go_on(&self) -> io::Result<()> {
        // The caller gets what the signal's handler raised, and never this.
        if interrupt::is_stopping() { Err(io::Error::other("interrupted")) } else { Ok(()) }
    }
}

/// The memory that a reader's threads need before they yield their first batch.
const STARTING_BYTES: usize = 32 << 20;

pub fn options() -> ReadOptions {
    ReadOptions::new(Arc::new(Interruptible))
}

pub fn open(path: &Path, wanted: Wanted, options: &ReadOptions) -> Result<Source> {
    require_room(STARTING_BYTES)?;
    Source::open(Origin::Path(path), wanted, options)
}

/// Reads the option `types`, which has each column's name and its type's.
pub fn text_types(types: &[(String, String)]) -> Result<Vec<TypeOverride>> {
    let read = |(column, name): &(String, String)| {
        let text_type = name.parse().map_err(|cause| anyhow!("no type {name:?}: {cause}"))?;
        Ok(TypeOverride { column: column.clone(), text_type })
    };
    types.iter().map(read).collect()
}
