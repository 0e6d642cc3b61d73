//! Lets a front end follow the reading of a file, and stop it.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::guard::ours;

/// Its methods are called often, and on any thread.
pub trait Monitor: Send + Sync {
    /// A reading of this many more bytes begins. A pipe's length is not known.
    fn expect(&self, _bytes: Option<u64>) {}

    fn advance(&self, _bytes: u64) {}

    /// An error ends the reading.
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
        ours(|| {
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
