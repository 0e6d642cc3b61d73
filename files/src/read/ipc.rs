//! Arrow IPC files and streams, one stored batch at a time.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, SchemaRef};
use exactcmp_tables::Field;

use super::bytes::{Input, SharedFile};
use super::guard::guarded;
use super::monitor::{Monitor, Monitored};
use super::request::Plan;
use super::scan::{Piece, Pieces, Sink};
use super::{Format, Reader, Shape, typed};

const FORMAT: &str = "Arrow IPC";

type Decoder = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// Both decoders take their projection on opening, so each is opened once before, for the schema.
pub struct Ipc {
    container: Container,
    schema: SchemaRef,
}

enum Container {
    File(SharedFile),
    Stream(Input),
}

impl Ipc {
    pub fn file(file: SharedFile) -> Result<Self> {
        let schema =
            guarded(FORMAT, || FileReader::try_new(file.clone(), None).map(|r| r.schema()));
        Ok(Self { schema: explained(schema)?, container: Container::File(file) })
    }

    pub fn stream(mut input: Input) -> Result<Self> {
        let start = input.peek();
        let schema = guarded(FORMAT, || StreamReader::try_new(start, None).map(|r| r.schema()));
        Ok(Self { schema: explained(schema)?, container: Container::Stream(input) })
    }

    fn decoder(&mut self, projection: Vec<usize>, monitor: &Arc<dyn Monitor>) -> Result<Decoder> {
        Ok(match &mut self.container {
            Container::File(file) => {
                let file = Monitored::new(file.clone(), Some(file.length), monitor);
                Box::new(guarded(FORMAT, || FileReader::try_new(file, Some(projection)))?)
            }
            Container::Stream(input) => {
                let stream = BufReader::new(input.stream()).chain(PastTheEnd);
                Box::new(guarded(FORMAT, || StreamReader::try_new(stream, Some(projection)))?)
            }
        })
    }
}

fn explained(schema: Result<SchemaRef>) -> Result<SchemaRef> {
    if schema.as_ref().is_err_and(|error| error.to_string().contains("bit width of 128")) {
        bail!(
            "it holds Polars' 128-bit integers, which are not standard Arrow; write it as Parquet"
        );
    }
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

    fn shape(&self) -> Shape {
        Shape::Typed(self.schema.clone(), None)
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let projection = typed::projection(plan.columns.iter().map(|column| column.index));
        let mut decoder = self.decoder(projection.clone(), &plan.monitor)?;
        let mut next_row = 1;
        let batches =
            std::iter::from_fn(move || guarded(FORMAT, || decoder.next().transpose()).transpose());
        Ok(Box::new(batches.map(move |stored| {
            let (stored, plan, first_row) = (stored?, plan.clone(), next_row);
            next_row += stored.num_rows() as u64;
            let position = |index| projection.partition_point(|&other| other < index);
            let columns: Vec<_> = plan
                .columns
                .iter()
                .map(|column| stored.column(position(column.index)).clone())
                .collect();
            let length = stored.num_rows();
            Ok(Box::new(move |sink: Sink| {
                (0..length).step_by(plan.batch_rows).try_for_each(|start| {
                    let rows = plan.batch_rows.min(length - start);
                    let columns = columns.iter().map(|column| column.slice(start, rows)).collect();
                    sink(typed::rows(&plan, columns, rows, first_row + start as u64)?)
                })
            }) as Piece)
        })))
    }
}

/// Fails any read. Arrow's reader takes the end of a file for the end of its stream, and would
/// otherwise report on part of a stream that was cut between two batches.
struct PastTheEnd;

impl Read for PastTheEnd {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the file ends before its end-of-stream marker"))
    }
}
