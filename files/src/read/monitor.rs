//! Lets a front end follow the reading of a file, and stop it.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::guard::unguarded;

/// Receives the progress of reading. Its methods are called often, and on any thread.
pub trait Monitor: Send + Sync {
    /// Announces that this many more bytes are about to be read. `None` is for a pipe, whose length
    /// is not known.
    fn expect(&self, _bytes: Option<u64>) {}

    fn advance(&self, _bytes: u64) {}

    /// Called regularly during reading. Returning an error stops the reading.
    fn may_go_on(&self) -> io::Result<()> {
        Ok(())
    }
}

/// Tells a monitor of the bytes that are read.
pub struct Monitored<R> {
    reader: R,
    monitor: Arc<dyn Monitor>,
}

impl<R> Monitored<R> {
    pub fn new(reader: R, length: Option<u64>, monitor: &Arc<dyn Monitor>) -> Self {
        monitor.expect(length);
        Self { reader, monitor: monitor.clone() }
    }
}

impl<R: Read> Read for Monitored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        unguarded(|| {
            self.monitor.may_go_on()?;
            self.reader.read(buffer).inspect(|&read| self.monitor.advance(read as u64))
        })
    }
}

impl<R: Seek> Seek for Monitored<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}
