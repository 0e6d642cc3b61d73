//! Splits one JSON object into its members, and leaves their values as they are written.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::iter;

use anyhow::{Result, anyhow};
use exactcmp_batch::terminal::{grouped, quoted};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::read::chunks::count_line_ends;

/// The words that Python writes for special floats, though JSON does not allow them. Each is paired
/// with a valid JSON value of the same length, which replaces it during parsing so that offsets
/// stay the same.
const FLOAT_WORDS: [(&str, &str); 3] =
    [("NaN", "[ ]"), ("-Infinity", "[       ]"), ("Infinity", "[      ]")];

/// The text of one row, which should be a JSON object. `Display` prints its place in the file.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub text: &'a [u8],
    pub line: u64,
    /// The object's position in its array, counted from 1. Messages need it because a whole array
    /// may be on one line.
    pub number: Option<u64>,
}

impl Display for Object<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.number.map_or(Ok(()), |number| write!(f, " (object {})", grouped(number)))
    }
}

type Member<'a> = (Cow<'a, str>, &'a str);

impl Object<'_> {
    pub fn with_members(&self, take: impl FnOnce(&[Member]) -> Result<()>) -> Result<()> {
        let text = str::from_utf8(self.text).map_err(|error| {
            let place = self.lower_by(count_line_ends(&self.text[..error.valid_up_to()]));
            anyhow!("{place} is not UTF-8, as JSON must be; save the file as UTF-8")
        })?;
        if let Ok(Members(members)) = serde_json::from_str(text) {
            return take(&members);
        }
        let strict = outside_strings(text, |text| {
            let replace =
                |text: String, (word, stand_in): &(&str, &str)| text.replace(word, stand_in);
            FLOAT_WORDS.iter().fold(text.to_owned(), replace)
        });
        let Members(mut members) =
            serde_json::from_str(&strict).map_err(|error| self.refusal(text, &error))?;
        for (_, value) in &mut members {
            *value = &text[value.as_ptr().addr() - strict.as_ptr().addr()..][..value.len()];
        }
        take(&members)
    }

    /// The object as one line of JSON Lines. The object must be valid JSON.
    pub fn as_line(&self) -> Cow<'_, [u8]> {
        match self.number {
            None => self.text.into(),
            Some(_) => (compact(&String::from_utf8_lossy(self.text)) + "\n").into_bytes().into(),
        }
    }

    fn lower_by(&self, lines: u64) -> Self {
        Self { line: self.line + lines, ..*self }
    }

    fn refusal(&self, text: &str, error: &serde_json::Error) -> anyhow::Error {
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        if self.number.is_none() {
            let text = quoted(text.trim());
            return anyhow!(
                "{self} is not one whole JSON object, as JSON Lines requires ({cause}): {text}"
            );
        }
        let lines = error.line().saturating_sub(1);
        let text = quoted(text.lines().nth(lines).unwrap_or(text).trim());
        anyhow!("{} is not valid JSON ({cause}): {text}", self.lower_by(lines as u64))
    }
}

/// A JSON value as a cell's text: a string's contents, and anything else without its spaces.
pub fn unquoted(value: &str) -> Cow<'_, str> {
    match value.as_bytes().first() {
        // Half a surrogate pair has no UTF-8, so such a string stays as it is written.
        Some(b'"') => serde_json::from_str(value).map_or(value.into(), |Key(text)| text),
        Some(b'[' | b'{') => compact(value).into(),
        _ => value.into(),
    }
}

/// Finds a key that occurs twice in one object, at any depth. `json` must be valid.
pub fn repeated_key(json: &str) -> Option<Cow<'_, str>> {
    let (mut open_objects, mut last_string) = (Vec::<Vec<_>>::new(), "");
    for (outside, string) in parts(json) {
        for byte in outside.bytes() {
            match byte {
                b'{' => open_objects.push(Vec::new()),
                b':' => open_objects.last_mut()?.push(unquoted(last_string)),
                b'}' => {
                    let mut keys = open_objects.pop()?;
                    keys.sort_unstable();
                    if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
                        return Some(pair[0].clone());
                    }
                }
                _ => {}
            }
        }
        last_string = string;
    }
    None
}

fn compact(json: &str) -> String {
    outside_strings(json, |text| text.replace([' ', '\t', '\r', '\n'], ""))
}

/// Rewrites the parts of JSON text that are not strings.
fn outside_strings(json: &str, rewrite: impl Fn(&str) -> String) -> String {
    parts(json).fold(String::new(), |all, (outside, string)| all + &rewrite(outside) + string)
}

/// Each stretch of text outside strings, with the string that follows it.
fn parts(mut json: &str) -> impl Iterator<Item = (&str, &str)> {
    iter::from_fn(move || {
        let (outside, rest) = json.split_at(json.find('"').unwrap_or(json.len()));
        let string;
        (string, json) = rest.split_at(string_length(rest.as_bytes()).unwrap_or(rest.len()));
        (outside.len() + string.len() > 0).then_some((outside, string))
    })
}

/// The length of the string that `json` starts with, unless its quote is not closed.
pub fn string_length(json: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', json.get(at..)?)?;
        if json[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Members<'a>(Vec<Member<'a>>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
