//! A table that a report reads: a file, or a frame or stream from Python.

use anyhow::{Context, Result, bail};
use exactcmp_batch::terminal::{listed, quoted};
use exactcmp_batch::{Batch, Field};
use exactcmp_files::{Format, Needless, Reading, Request, Scan, Source, TextType, find, read_as};

pub type Batches = Box<dyn Iterator<Item = Result<Batch>>>;

pub enum InputTable<'a> {
    File(Source),
    Frame(Frame<'a>),
}

pub struct Frame<'a> {
    /// Its part in the job, such as "the left table", for messages.
    pub name: &'a str,
    /// What it is, for a page.
    pub description: String,
    pub fields: Vec<Field>,
    /// For each field, the type that the user gave its text.
    pub text_types: Vec<Option<TextType>>,
    /// Whether it is a stream that would give no rows if it had been read before.
    pub may_be_spent: bool,
    /// Takes the indices of columns, and yields batches of those columns.
    pub batches: Box<dyn Fn(Vec<usize>) -> Batches + 'a>,
}

/// An input table whose batches are being read.
pub(super) enum OpenTable {
    File(Scan<Batch>),
    Frame(Batches),
}

impl Frame<'_> {
    /// Starts reading the columns at `needed`. An error in a cell counts rows from 0.
    pub fn open(&self, needed: &[usize]) -> Batches {
        let typed = needed.iter().enumerate().filter_map(|(at, &index)| {
            Some((at, self.text_types[index]?, self.fields[index].name.clone()))
        });
        let (typed, name, mut first_row) = (Vec::from_iter(typed), self.name.to_owned(), 0);
        let read = move |batch: Result<Batch>| {
            let mut batch = batch.with_context(|| format!("cannot read {name}"))?;
            for (at, text_type, column) in &typed {
                let cells = read_as(*text_type, &batch.columns[*at], column, first_row);
                batch.columns[*at] = cells.with_context(|| name.clone())?;
            }
            first_row += batch.rows as u64;
            Ok(batch)
        };
        Box::new((self.batches)(needed.to_vec()).map(read))
    }

    pub fn note_if_spent(&self, rows: u64) -> Option<String> {
        (self.may_be_spent && rows == 0).then(|| {
            format!("{} gave no rows; if it had been read before, run its query again", self.name)
        })
    }
}

impl InputTable<'_> {
    pub(super) fn fields(&mut self) -> &mut [Field] {
        self.columns().0
    }

    /// The fields, and the type that the user gave each one's text.
    pub(super) fn columns(&mut self) -> (&mut [Field], &mut [Option<TextType>]) {
        match self {
            Self::File(Source { fields, text_types, .. })
            | Self::Frame(Frame { fields, text_types, .. }) => (fields, text_types),
        }
    }

    pub(super) fn format(&self) -> Option<Format> {
        match self {
            Self::File(source) => Some(source.format),
            Self::Frame(_) => None,
        }
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::File(source) => &source.name,
            Self::Frame(frame) => frame.name,
        }
    }

    pub(super) fn description(&self) -> String {
        match self {
            Self::File(source) => source.name.clone(),
            Self::Frame(frame) => frame.description.clone(),
        }
    }

    /// A column's index. With `any_spelling`, its letter case and spacing may differ.
    pub(super) fn find(&mut self, column: &str, any_spelling: bool) -> Result<usize> {
        let (table, fields) = (self.name().to_owned(), self.fields());
        if any_spelling {
            return find(fields, column).context(table);
        }
        let names = Vec::from_iter(fields.iter().map(|field| &field.name));
        match names.iter().position(|name| *name == column) {
            Some(index) => Ok(index),
            None => bail!(
                "{table} has no column {}; its columns are {}",
                quoted(column),
                listed(&names)
            ),
        }
    }

    /// Starts reading the columns at `needed`. `counterparts` are the other table's matching
    /// columns: text is parsed as numbers only if its counterpart may hold numbers. The
    /// reader should hold no more than `memory` bytes of a file.
    pub(super) fn open(
        &mut self,
        needed: &[usize],
        counterparts: &[&Field],
        needless: Needless,
        memory: usize,
    ) -> Result<OpenTable> {
        let source = match self {
            Self::File(source) => source,
            Self::Frame(frame) => return Ok(OpenTable::Frame(frame.open(needed))),
        };
        let reading = |other: &&Field| match other.may_hold_numbers() {
            true => Reading::Exact,
            false => Reading::Words,
        };
        let columns = needed.iter().copied().zip(counterparts.iter().map(reading)).collect();
        let request = Request { columns, needless, memory: Some(memory), ..Request::default() };
        source.scan(request, Ok).map(OpenTable::File)
    }
}

impl OpenTable {
    pub(super) fn held_bytes(&self) -> usize {
        match self {
            Self::File(scan) => scan.held_bytes,
            Self::Frame(_) => 0,
        }
    }

    pub(super) fn batches(&mut self) -> &mut dyn Iterator<Item = Result<Batch>> {
        match self {
            Self::File(scan) => scan,
            Self::Frame(batches) => batches,
        }
    }
}
