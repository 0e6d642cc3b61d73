//! Arrow IPC files and streams, one stored batch at a time.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use anyhow::{Context, Result};
use arrow_ipc::reader::{FileReader, StreamReader};

use super::typed::{Projection, guarded};
use super::{ReadOptions, Table};

const FORMAT: &str = "Arrow IPC";

// Both readers take their projection on opening, so each is opened once before, for the schema.

pub fn open_file(
    mut file: BufReader<File>,
    names: &[&str],
    options: &ReadOptions,
) -> Result<Table> {
    let schema = guarded(FORMAT, || FileReader::try_new(&mut file, None))?.schema();
    let projection = Projection::new(&schema, names, options)?;
    let reader = guarded(FORMAT, || FileReader::try_new(file, Some(projection.indices())))?;
    Ok(projection.into_table(FORMAT, reader, None))
}

pub fn open_stream(
    mut file: BufReader<File>,
    names: &[&str],
    options: &ReadOptions,
) -> Result<Table> {
    let schema = guarded(FORMAT, || StreamReader::try_new(&mut file, None))?.schema();
    let projection = Projection::new(&schema, names, options)?;
    file.rewind().context("an Arrow IPC stream must be in a regular file")?;
    let reader = guarded(FORMAT, || {
        StreamReader::try_new(file.chain(PastTheEnd), Some(projection.indices()))
    })?;
    Ok(projection.into_table(FORMAT, reader, None))
}

/// Fails any read. Arrow's reader takes the end of a file for the end of its stream, and would
/// otherwise report on part of a stream that was cut between two batches.
struct PastTheEnd;

impl Read for PastTheEnd {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the file ends before its end-of-stream marker"))
    }
}
