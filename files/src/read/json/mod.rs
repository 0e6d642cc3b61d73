//! Reads JSON Lines, and JSON arrays of objects. Numbers are parsed from their text, never through
//! a float.

mod array;
mod object;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use exactcmp_batch::Field;
use exactcmp_batch::terminal::{grouped, quoted};
use indexmap::IndexSet;

use self::array::Elements;
pub use self::object::unquoted;
use self::object::{Object, repeated_key};
use super::bytes::{Input, as_utf8};
use super::chunks::{TextChunk, TextChunks};
use super::names::{distinctive, simplified};
use super::request::Plan;
use super::scan::{Piece, Pieces, Sink};
use super::separators::BYTE_ORDER_MARK;
use super::text_rows::{TextRows, positions};
use super::{FileLayout, Format, Reader, Reading, Wanted};

/// The most distinct keys that a file may have. Every row gets a cell for every key, so the time
/// grows with rows times keys.
const MAX_KEYS: usize = 10_000;

pub struct Json {
    input: Input,
    format: Format,
    keys: Arc<IndexSet<String>>,
}

/// Some whole objects, which a thread can read by itself.
pub enum ObjectChunk {
    Lines(TextChunk),
    /// Elements of an array. `elements` has each one's line and its byte range in `text`. `first`
    /// is the first one's position in the array, counted from 1.
    Elements {
        text: Vec<u8>,
        elements: Vec<(u64, Range<usize>)>,
        first: u64,
    },
}

impl Json {
    /// Finds the file's keys, which become its columns. Any object may add a key, so this reads
    /// until it has seen the wanted keys, or to the end if all columns are wanted.
    pub fn open(mut input: Input, format: Format, wanted: Wanted) -> Result<Self> {
        input.make_rereadable()?;
        let (mut keys, mut missing) = (IndexSet::new(), distinctive(wanted.names));
        for chunk in object_chunks(&mut input, format) {
            for object in chunk?.objects() {
                object.with_members(|members| {
                    for (key, _) in members {
                        if !keys.contains(key.as_ref()) {
                            missing.retain(|name| *name != simplified(key));
                            keys.insert(key.clone().into_owned());
                        }
                    }
                    let limit = || grouped(MAX_KEYS as u64);
                    ensure!(
                        keys.len() <= MAX_KEYS,
                        "{object} takes the file over the limit of {} different keys",
                        limit()
                    );
                    Ok(())
                })?;
            }
            if !wanted.all && missing.is_empty() {
                break;
            }
        }
        Ok(Self { input, format, keys: Arc::new(keys) })
    }
}

impl Reader for Json {
    fn format(&self) -> Format {
        self.format
    }

    fn fields(&self) -> Vec<Field> {
        self.keys.iter().map(|key| Field { name: key.clone(), data_type: None }).collect()
    }

    fn layout(&self) -> FileLayout {
        FileLayout::Text(Vec::new())
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let positions = positions(&plan, self.keys.len());
        let columns = Arc::new(Columns { keys: self.keys.clone(), positions, plan });
        Ok(Box::new(object_chunks(&mut self.input, self.format).map(move |chunk| {
            let (chunk, columns) = (chunk?, columns.clone());
            Ok(Box::new(move |sink: Sink| columns.read(&chunk, sink)) as Piece)
        })))
    }
}

fn object_chunks(
    input: &mut Input,
    format: Format,
) -> Box<dyn Iterator<Item = Result<ObjectChunk>> + Send> {
    let text = as_utf8(input.stream());
    match format {
        Format::JsonArray => Box::new(Elements::new(text)),
        _ => Box::new(TextChunks::new(text, None, 1).map(|chunk| chunk.map(ObjectChunk::Lines))),
    }
}

impl ObjectChunk {
    fn objects(&self) -> Box<dyn Iterator<Item = Object<'_>> + '_> {
        match self {
            Self::Lines(chunk) => {
                Box::new(lines(chunk).map(|(line, text)| Object { text, line, number: None }))
            }
            Self::Elements { text, elements, first } => {
                Box::new(elements.iter().zip(*first..).map(|((line, bytes), number)| Object {
                    text: &text[bytes.clone()],
                    line: *line,
                    number: Some(number),
                }))
            }
        }
    }
}

/// Maps each key to the columns of the batch that receive its values.
struct Columns {
    keys: Arc<IndexSet<String>>,
    positions: Vec<Vec<usize>>,
    plan: Arc<Plan>,
}

impl Columns {
    fn read(&self, chunk: &ObjectChunk, sink: Sink) -> Result<()> {
        let mut rows = TextRows::new(&self.plan);
        let mut last_seen_in = vec![usize::MAX; self.keys.len()];
        for (row, object) in chunk.objects().enumerate() {
            object.with_members(|members| {
                for (position, (key, value)) in members.iter().enumerate() {
                    let Some(index) = self.index_of(key, position) else { continue };
                    let is_repeated = std::mem::replace(&mut last_seen_in[index], row) == row;
                    ensure!(!is_repeated, "{object} has the key {} twice", quoted(key));
                    if *value != "null" {
                        let place = || format!("{object}, key {}", quoted(key));
                        for &position in &self.positions[index] {
                            self.push(&mut rows, position, value, &place)?;
                        }
                    }
                }
                Ok(())
            })?;
            let raw = if self.plan.raw_rows { object.as_line() } else { Default::default() };
            if rows.end_row(object.line, &raw, object.text.len()) {
                sink(rows.finish())?;
            }
        }
        sink(rows.finish())
    }

    /// Finds a key's index. It tries `position` first, because most objects list their keys in the
    /// same order.
    fn index_of(&self, key: &str, position: usize) -> Option<usize> {
        let is_in_place = self.keys.get_index(position).is_some_and(|usual| usual == key);
        is_in_place.then_some(position).or_else(|| self.keys.get_index_of(key))
    }

    fn push(
        &self,
        rows: &mut TextRows,
        position: usize,
        value: &str,
        place: &dyn Fn() -> String,
    ) -> Result<()> {
        let is_nested = value.starts_with(['[', '{']);
        if is_nested && let Some(key) = repeated_key(value) {
            bail!("{} holds an object that has the key {} twice", place(), quoted(&key));
        }
        let column = rows.column(position);
        if self.plan.columns[position].style.reading == Reading::Verbatim {
            column.push(value.as_bytes(), place)
        } else if is_nested {
            column.push_nested(unquoted(value).as_bytes(), place)
        } else if value.starts_with('"') {
            column.push_string(unquoted(value).as_bytes(), place)
        } else {
            column.push_in_plain_notation(value.as_bytes(), place)
        }
    }
}

/// The lines that are not blank, with their numbers and their line ends.
fn lines(chunk: &TextChunk) -> impl Iterator<Item = (u64, &[u8])> {
    let (text, mut start) = (&chunk.text, 0);
    let ends =
        memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
    let lines = ends.map(|end| end + 1).chain([text.len()]).map(move |end| {
        let line = &text[std::mem::replace(&mut start, end)..end];
        line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
    });
    (chunk.first_line..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty())
}
