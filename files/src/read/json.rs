//! JSON Lines: an object on each line. Numbers are read from their text, never through a float.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use exactcmp_tables::Field;
use exactcmp_tables::terminal::{grouped, quoted};
use indexmap::IndexSet;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::bytes::{Input, as_utf8};
use super::chunks::{BYTE_ORDER_MARK, Chunk, Chunks};
use super::names::{distinctive, simplified};
use super::request::Plan;
use super::scan::{Piece, Pieces, Sink};
use super::text_rows::TextRows;
use super::{Format, Reader, Reading, Shape, Wanted};

/// Every row has a cell for every key, so time grows with their product.
const MAX_KEYS: usize = 10_000;
/// Python writes these, though JSON has no such words.
const FLOAT_WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub struct JsonLines {
    input: Input,
    keys: Arc<IndexSet<String>>,
}

impl JsonLines {
    /// Any line may bring a new key, so this reads on until it has the ones that are wanted.
    pub fn open(mut input: Input, wanted: Wanted) -> Result<Self> {
        input.make_rereadable()?;
        let (mut keys, mut missing) = (IndexSet::new(), distinctive(wanted.names));
        for chunk in Chunks::new(as_utf8(input.stream()), None, 1) {
            for (line, text) in lines(&chunk?) {
                with_members(line, text, |members| {
                    for (Key(key), _) in members {
                        if !keys.contains(key.as_ref()) {
                            missing.retain(|name| *name != simplified(key));
                            keys.insert(key.clone().into_owned());
                        }
                    }
                    let limit = || grouped(MAX_KEYS as u64);
                    ensure!(
                        keys.len() <= MAX_KEYS,
                        "line {line} passes the limit of {} different keys",
                        limit()
                    );
                    Ok(())
                })?;
            }
            if !wanted.all && missing.is_empty() {
                break;
            }
        }
        Ok(Self { input, keys: Arc::new(keys) })
    }
}

impl Reader for JsonLines {
    fn format(&self) -> Format {
        Format::JsonLines
    }

    fn fields(&self) -> Vec<Field> {
        self.keys.iter().map(|key| Field { name: key.clone(), data_type: None }).collect()
    }

    fn shape(&self) -> Shape {
        Shape::Text(Vec::new())
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let keys = self.keys.clone();
        Ok(Box::new(Chunks::new(as_utf8(self.input.stream()), None, 1).map(move |chunk| {
            let (chunk, keys, plan) = (chunk?, keys.clone(), plan.clone());
            Ok(Box::new(move |sink: Sink| read(&chunk, &keys, &plan, sink)) as Piece)
        })))
    }
}

fn read(chunk: &Chunk, keys: &IndexSet<String>, plan: &Plan, sink: Sink) -> Result<()> {
    let mut rows = TextRows::new(plan);
    for (line, text) in lines(chunk) {
        with_members(line, text, |members| {
            let mut values = vec![None; keys.len()];
            for (position, (Key(key), value)) in members.iter().enumerate() {
                let is_in_place = keys.get_index(position).is_some_and(|usual| usual == key);
                if let Some(index) =
                    is_in_place.then_some(position).or_else(|| keys.get_index_of(key.as_ref()))
                {
                    values[index] = Some(value.get());
                }
            }
            for (column, planned) in rows.columns.iter_mut().zip(&plan.columns) {
                let place = || format!("line {line}, key {}", quoted(&planned.name));
                match values[planned.index].map(float_word) {
                    None | Some("null") => column.push_null(),
                    Some(value) if planned.style.reading == Reading::Verbatim => {
                        column.push(value.as_bytes(), &place)?;
                    }
                    Some(value) if value.starts_with(['"', '[', '{']) => {
                        column.push(unquoted(value).as_bytes(), &place)?;
                    }
                    Some(number) => column.push_in_plain_notation(number.as_bytes(), &place)?,
                }
            }
            Ok(())
        })?;
        if rows.end_row(line, text) {
            sink(rows.finish())?;
        }
    }
    sink(rows.finish())
}

/// The lines that are not blank, with their numbers and their line ends.
fn lines(chunk: &Chunk) -> impl Iterator<Item = (u64, &[u8])> {
    let (text, mut start) = (&chunk.text, 0);
    let ends =
        memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
    let lines = ends.map(|end| end + 1).chain([text.len()]).map(move |end| {
        let line = &text[std::mem::replace(&mut start, end)..end];
        line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
    });
    (chunk.first_line..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// A JSON value as a cell's text: a string's contents, and anything else without its spaces.
pub fn unquoted(value: &str) -> Cow<'_, str> {
    match value.as_bytes().first() {
        // Half a surrogate pair has no UTF-8, so such a string stays as it is written.
        Some(b'"') => serde_json::from_str(value).map_or(value.into(), |Key(text)| text),
        Some(b'[' | b'{') => outside_strings(value, |text| text.replace([' ', '\t'], "")).into(),
        _ => value.into(),
    }
}

/// The mark that [`with_members`] puts on a quoted float word. No writer escapes a space so.
const WAS_BARE: &str = r"\u0020";

fn float_word(value: &str) -> &str {
    let inside =
        value.strip_prefix('"').and_then(|rest| rest.strip_prefix(WAS_BARE)?.strip_suffix('"'));
    inside.filter(|word| FLOAT_WORDS.contains(word)).unwrap_or(value)
}

fn with_members(
    line: u64,
    text: &[u8],
    take: impl FnOnce(&[(Key, &RawValue)]) -> Result<()>,
) -> Result<()> {
    let text = String::from_utf8_lossy(text);
    let error = match serde_json::from_str(&text) {
        Ok(Members(members)) => return take(&members),
        Err(error) => error,
    };
    let quoted_words = outside_strings(&text, |text| {
        let tokens = text.split_inclusive([':', ',', '[', ']', '}']);
        let quote = |token: &str| {
            let word = token.trim_end_matches([':', ',', '[', ']', '}']).trim();
            match FLOAT_WORDS.contains(&word) {
                true => token.replace(word, &format!("\"{WAS_BARE}{word}\"")),
                false => token.to_owned(),
            }
        };
        tokens.map(quote).collect()
    });
    let Members(members) = serde_json::from_str(&quoted_words).map_err(|_| {
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        let text = quoted(text.trim());
        anyhow!(
            "line {line} is not one whole JSON object, as JSON Lines requires ({cause}): {text}"
        )
    })?;
    take(&members)
}

/// Rewrites the parts of JSON text that are not strings.
fn outside_strings(mut json: &str, rewrite: impl Fn(&str) -> String) -> String {
    let mut rewritten = String::new();
    while let Some(start) = json.find('"') {
        let mut is_escaped = true;
        let closing = json[start..].bytes().position(|byte| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && byte == b'\\';
            !was_escaped && byte == b'"'
        });
        let end = closing.map_or(json.len(), |closing| start + closing + 1);
        rewritten += &rewrite(&json[..start]);
        rewritten += &json[start..end];
        json = &json[end..];
    }
    rewritten + &rewrite(json)
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members, with their values unparsed.
struct Members<'a>(Vec<(Key<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
