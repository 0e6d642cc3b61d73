//! Opens files as the command does.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use anyhow::Result;
use exactcmp_files::{Monitor, Origin, ReadOptions, Source, Wanted};
use pyo3::prelude::*;

/// Lets Ctrl-C stop a reading. Only the thread that called us can learn of it.
struct Interruptible(ThreadId);

impl Monitor for Interruptible {
    fn may_go_on(&self) -> io::Result<()> {
        if thread::current().id() == self.0 {
            Python::attach(|py| py.check_signals()).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

/// For all of its columns. `names` are some that it is known to have.
pub fn open(path: &Path, names: &[&str]) -> Result<Source> {
    let options = ReadOptions::new(Arc::new(Interruptible(thread::current().id())));
    Source::open(Origin::Path(path), Wanted { names, all: true }, &options)
}
