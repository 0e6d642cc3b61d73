//! Counts what the reports have read in this process, for Python to show.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;

pub static FRAME_ROWS: AtomicU64 = AtomicU64::new(0);
pub static FILE_BYTES: AtomicU64 = AtomicU64::new(0);

/// The rows of frames and streams, and the bytes of files.
#[pyfunction]
pub fn amounts_read() -> (u64, u64) {
    (FRAME_ROWS.load(Relaxed), FILE_BYTES.load(Relaxed))
}
