//! Reads Arrow IPC files and streams, one stored batch at a time.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow_array::RecordBatch;
use arrow_ipc::Block;
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_schema::{ArrowError, SchemaRef};
use exactcmp::internal::{plain_bytes, require_room};
use exactcmp_batch::Field;

use super::bytes::{Input, SharedFile, first_bytes};
use super::guard::guarded;
use super::monitor::{Monitor, Monitored};
use super::request::Plan;
use super::scan::{Piece, Pieces, Sink};
use super::typed::pandas::{self, RangeIndex};
use super::{FileLayout, Format, Reader, typed};

const FORMAT: &str = "Arrow IPC";
const OTHER_BYTE_ORDER: &str = "its byte order (big-endian or little-endian) is not this \
    machine's, which is not supported; read it with pyarrow, and write it again";

/// With more wanted columns than this, all columns are decoded. The decoder's projection takes time
/// proportional to the number of stored columns times the number of wanted ones.
const MOST_PROJECTED: usize = 256;

type Decoder = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// An Arrow IPC file or stream. Arrow's decoders must be told which columns to read when they are
/// opened, so the input is opened once for its schema and again for its rows.
pub struct Ipc {
    container: Container,
    /// The stored columns, followed by pandas' range index if there is one.
    schema: SchemaRef,
    index: Option<RangeIndex>,
}

enum Container {
    File(SharedFile),
    Stream(Input),
}

impl Ipc {
    pub fn file(file: SharedFile) -> Result<Self> {
        let is_old = first_bytes(file.clone(), 4)? == b"FEA1";
        ensure!(!is_old, "it is Feather version 1, which is not supported; write version 2");
        let schema =
            guarded(FORMAT, || FileReader::try_new(file.clone(), None).map(|r| r.schema()));
        Self::new(Container::File(file), explained(schema)?)
    }

    pub fn stream(mut input: Input) -> Result<Self> {
        let start = input.peek();
        let schema = guarded(FORMAT, || StreamReader::try_new(start, None).map(|r| r.schema()));
        let schema = explained(schema)?;
        // Arrow's file decoder checks the byte order, but its stream decoder does not.
        ensure!(!has_other_byte_order(&mut input)?, OTHER_BYTE_ORDER);
        Self::new(Container::Stream(input), schema)
    }

    fn new(mut container: Container, stored: SchemaRef) -> Result<Self> {
        let mut index = RangeIndex::of(&stored).filter(RangeIndex::holds_data);
        if let Some(range) = &index {
            let rows = container.count_rows()?;
            index = (range.rows == rows).then(|| range.clone());
        }
        Ok(Self { container, schema: Arc::new(pandas::with_index(&stored, index.as_ref())), index })
    }

    fn decoder(&mut self, only: Option<Vec<usize>>, monitor: &Arc<dyn Monitor>) -> Result<Decoder> {
        Ok(match &mut self.container {
            Container::File(file) => {
                require_room(largest_batch(file).map_or(0, |block| stored_bytes(file, block)))?;
                let file = Monitored::new(file.clone(), Some(file.length), monitor);
                Box::new(guarded(FORMAT, || FileReader::try_new(file, only))?)
            }
            Container::Stream(input) => {
                let stream =
                    TruncationCheck { stream: BufReader::new(input.stream()), position: 0 };
                Box::new(guarded(FORMAT, || StreamReader::try_new(stream, only))?)
            }
        })
    }
}

impl Container {
    fn count_rows(&mut self) -> Result<u64> {
        let rows = |batch: Result<RecordBatch, ArrowError>| Ok(batch?.num_rows() as u64);
        let count = |batches: &mut dyn Iterator<Item = _>| -> Result<u64, ArrowError> {
            batches.map(rows).sum()
        };
        let no_columns = Some(Vec::new());
        match self {
            Self::File(file) => {
                guarded(FORMAT, || count(&mut FileReader::try_new(file.clone(), no_columns)?))
            }
            Self::Stream(input) => {
                input.make_rereadable()?;
                let stream = input.peek();
                guarded(FORMAT, || count(&mut StreamReader::try_new_buffered(stream, no_columns)?))
            }
        }
    }
}

/// The batch that takes the most of the file. The decoder allocates memory for a whole batch at once.
fn largest_batch(file: &SharedFile) -> Option<Block> {
    let end = file.length.checked_sub(10)?;
    let length = read_footer_length(first_bytes(file.at(end), 10).ok()?.try_into().ok()?).ok()?;
    let footer = first_bytes(file.at(end.checked_sub(length as u64)?), length as u64).ok()?;
    let batches = arrow_ipc::root_as_footer(&footer).ok()?.recordBatches()?;
    batches.iter().max_by_key(|block| block.bodyLength() as u64).copied()
}

fn stored_bytes(file: &SharedFile, batch: Block) -> usize {
    (batch.bodyLength() as u64).min(file.length) as usize
}

/// The size of a batch's buffers once decompressed, or `None` if they are not compressed. Each
/// such buffer starts with its size, or with -1 if it is stored as it is.
fn decompressed_bytes(file: &SharedFile, batch: Block) -> Option<usize> {
    let (start, length) = (batch.offset() as u64, batch.metaDataLength() as u64);
    let message = first_bytes(file.at(start), length).ok()?;
    let header = arrow_ipc::root_as_message(message.get(8..)?).ok()?.header_as_record_batch()?;
    header.compression()?;
    let size = |buffer: &arrow_ipc::Buffer| {
        let at = start.checked_add(length)?.checked_add(buffer.offset() as u64)?;
        let size = i64::from_le_bytes(first_bytes(file.at(at), 8).ok()?.try_into().ok()?);
        usize::try_from(size).ok()
    };
    let buffers = header.buffers()?.iter().filter(|buffer| buffer.length() > 0);
    Some(buffers.filter_map(size).fold(0, usize::saturating_add))
}

fn has_other_byte_order(input: &mut Input) -> Result<bool> {
    let (mut stream, mut length) = (input.peek(), [0xff; 4]);
    // Skip the continuation marker before the length. Streams from before Arrow 0.15 have none.
    while length == [0xff; 4] {
        stream.read_exact(&mut length)?;
    }
    let message = first_bytes(stream, u32::from_le_bytes(length).into())?;
    let schema = arrow_ipc::root_as_message(&message).ok().and_then(|it| it.header_as_schema());
    Ok(schema.is_some_and(|schema| !schema.endianness().equals_to_target_endianness()))
}

/// Replaces two of the decoder's errors about a schema with messages that say what to do.
fn explained(schema: Result<SchemaRef>) -> Result<SchemaRef> {
    let says = |words| schema.as_ref().is_err_and(|error| error.to_string().contains(words));
    if says("bit width of 128") {
        bail!(
            "it holds Polars' 128-bit integers, which are not standard Arrow; write it as Parquet"
        );
    }
    ensure!(!says("endianness"), OTHER_BYTE_ORDER);
    schema
}

impl Reader for Ipc {
    fn format(&self) -> Format {
        match self.container {
            Container::File(_) => Format::IpcFile,
            Container::Stream(_) => Format::IpcStream,
        }
    }

    fn fields(&self) -> Vec<Field> {
        typed::fields(&self.schema)
    }

    fn layout(&self) -> FileLayout {
        FileLayout::Typed(self.schema.clone(), None)
    }

    fn bytes_per_thread(&self, _plan: &Arc<Plan>) -> usize {
        let Container::File(file) = &self.container else { return 0 };
        largest_batch(file).map_or(0, |batch| {
            stored_bytes(file, batch).saturating_add(decompressed_bytes(file, batch).unwrap_or(0))
        })
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let stored_columns = self.schema.fields().len() - usize::from(self.index.is_some());
        let wanted = plan.columns.iter().map(|column| column.index);
        let projection = typed::projection(wanted.filter(|&index| index < stored_columns));
        let projection = Some(projection).filter(|columns| columns.len() <= MOST_PROJECTED);
        let mut decoder = self.decoder(projection.clone(), &plan.monitor)?;
        let (range, mut next_row) = (self.index.clone(), 1);
        let batches =
            std::iter::from_fn(move || guarded(FORMAT, || decoder.next().transpose()).transpose());
        Ok(Box::new(batches.map(move |stored| {
            let (stored, plan, first_row) = (stored?, plan.clone(), next_row);
            let length = stored.num_rows();
            next_row += length as u64;
            let column = |index| match (&range, &projection) {
                (Some(range), _) if index == stored_columns => {
                    range.after(first_row - 1).first(length)
                }
                (_, Some(only)) => stored.column(only.partition_point(|&at| at < index)).clone(),
                (_, None) => stored.column(index).clone(),
            };
            let columns: Vec<_> =
                plan.columns.iter().map(|planned| column(planned.index)).collect();
            Ok(Box::new(move |sink: Sink| {
                let bytes = columns
                    .iter()
                    .map(|column| plain_bytes(column) as u64)
                    .fold(0, u64::saturating_add);
                let batch_rows = typed::batch_rows(&plan, length as u64, bytes);
                (0..length).step_by(batch_rows).try_for_each(|start| {
                    let rows = batch_rows.min(length - start);
                    let columns = columns.iter().map(|column| column.slice(start, rows)).collect();
                    sink(typed::rows(&plan, columns, rows, first_row + start as u64)?)
                })
            }) as Piece)
        })))
    }
}

/// Detects a stream that is cut off inside the four bytes that start a message. A stream may
/// validly end between two messages, and the decoder would mistake such a cut for that.
struct TruncationCheck<R> {
    stream: R,
    position: u64,
}

impl<R: Read> Read for TruncationCheck<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        self.position += read as u64;
        if read == 0 && !buffer.is_empty() && !self.position.is_multiple_of(4) {
            return Err(io::Error::other("the file ends inside a message"));
        }
        Ok(read)
    }
}
