//! Writes batches to a temporary file and reads them back. The file has no name, so it disappears
//! however the process ends.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use exactcmp::internal::require_room;
use exactcmp_batch::{Batch, Cells, Text};

/// A batch encoded as an Arrow IPC stream. Each batch needs a stream of its own, since the next
/// batch's columns may have other types.
pub struct EncodedBatch(Vec<u8>);

impl EncodedBatch {
    pub fn new(batch: &Batch) -> Result<Self> {
        let mut columns: Vec<(&str, ArrayRef)> = Vec::new();
        for Cells { values, text } in &batch.columns {
            columns.push(("values", values.clone()));
            columns.extend(text.iter().map(|text| ("text", Arc::new(text.to_struct()) as _)));
        }
        let columns = columns.into_iter().map(|(name, column)| (name, column, true));
        let record = RecordBatch::try_from_iter_with_nullable(columns)?;
        let bytes = Vec::with_capacity(batch.bytes() + 1024);
        let mut writer = StreamWriter::try_new(bytes, &record.schema())?;
        writer.write(&record)?;
        Ok(Self(writer.into_inner()?))
    }
}

/// A temporary file of batches. Write all the batches first, and then read them once, in order.
pub struct SpillFile {
    file: File,
    lengths: VecDeque<usize>,
    is_reading: bool,
}

fn cannot_write() -> String {
    let folder = std::env::temp_dir();
    format!(
        "cannot write a temporary file in {}; set TMPDIR to a folder with more room, or allow more \
         memory",
        folder.display()
    )
}

impl SpillFile {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().with_context(cannot_write)?;
        Ok(Self { file, lengths: VecDeque::new(), is_reading: false })
    }

    pub fn write(&mut self, EncodedBatch(bytes): EncodedBatch) -> Result<()> {
        self.lengths.push_back(bytes.len());
        self.file.write_all(&bytes).with_context(cannot_write)
    }

    pub fn read(&mut self) -> Result<Option<Batch>> {
        let Some(length) = self.lengths.pop_front() else { return Ok(None) };
        if !std::mem::replace(&mut self.is_reading, true) {
            self.file.rewind()?;
        }
        require_room(length)?;
        let mut bytes = MutableBuffer::from_len_zeroed(length);
        self.file.read_exact(&mut bytes).context("cannot read a temporary file")?;
        let record = StreamDecoder::new().decode(&mut Buffer::from(bytes))?;
        let record = record.context("a temporary file was cut short")?;
        let mut columns: Vec<Cells> = Vec::new();
        for (field, column) in record.schema_ref().fields().iter().zip(record.columns()) {
            match columns.last_mut().filter(|_| field.name() == "text") {
                Some(cells) => cells.text = Some(Text::from_struct(column.as_struct())),
                None => columns.push(column.clone().into()),
            }
        }
        Ok(Some(Batch { columns, rows: record.num_rows(), lines: None }))
    }
}

/// Batches that wait their turn. The first ones stay in memory, and the rest go to a file.
pub struct Backlog {
    held: Vec<Batch>,
    room: usize,
    spilled: Option<SpillFile>,
}

impl Backlog {
    /// Holds about `room` bytes in memory.
    pub fn new(room: usize) -> Self {
        Self { held: Vec::new(), room, spilled: None }
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        batch.require_room()?;
        if self.room > 0 {
            self.room = self.room.saturating_sub(batch.bytes());
            self.held.push(batch);
            return Ok(());
        }
        let file = self.spilled.take().map_or_else(SpillFile::new, Ok)?;
        self.spilled.insert(file).write(EncodedBatch::new(&batch)?)
    }

    pub fn held_bytes(&self) -> usize {
        self.held.iter().map(Batch::bytes).sum()
    }

    pub fn into_batches(mut self) -> impl Iterator<Item = Result<Batch>> {
        let spilled = std::iter::from_fn(move || self.spilled.as_mut()?.read().transpose());
        self.held.into_iter().map(Ok).chain(spilled)
    }
}
