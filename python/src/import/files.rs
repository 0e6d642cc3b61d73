//! Opens files as the command does.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use exactcmp::internal::require_room;
use exactcmp_files::Monitor;
use exactcmp_files::Origin;
use exactcmp_files::ReadOptions;
use exactcmp_files::Source;
use exactcmp_files::Wanted;

use crate::runtime::interrupt;

/// Lets Ctrl-C stop the reading of a file.
struct Interruptible;

impl Monitor for Interruptible {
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
