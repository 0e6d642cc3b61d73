//! Cuts a JSON array into chunks of whole elements. The syntax between elements is checked here.
//! Within an element, only brackets and strings are matched, to find its end.

use std::io::Read;
use std::mem;
use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use exactcmp_batch::terminal::{grouped, quoted};

use super::ObjectChunk;
use super::object::string_length;
use crate::read::bytes::ByteStream;
use crate::read::chunks::{CHUNK_BYTES, MAX_LINE_BYTES, count_line_ends};
use crate::read::separators::is_line_end;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Start,
    ObjectOrEnd,
    Object,
    CommaOrEnd,
    Nothing,
}

pub struct Elements {
    text: ByteStream<'static>,
    /// The start of an element whose end has not been read.
    unfinished: Vec<u8>,
    expected: Expected,
    line: u64,
    objects: u64,
    is_over: bool,
    /// An error that is held back until the elements before it have been returned, because a
    /// malformed element among them may be the real cause.
    failure: Option<anyhow::Error>,
}

impl Elements {
    pub fn new(text: ByteStream<'static>) -> Self {
        Self {
            text,
            unfinished: Vec::new(),
            expected: Expected::Start,
            line: 1,
            objects: 0,
            is_over: false,
            failure: None,
        }
    }

    fn read(&mut self, text: &mut Vec<u8>, elements: &mut Vec<(u64, Range<usize>)>) -> Result<()> {
        ensure!(
            text.len() <= MAX_LINE_BYTES,
            "{} is longer than the limit of {} MiB, or is not closed",
            self.next_object(),
            MAX_LINE_BYTES >> 20
        );
        // Doubling the buffer keeps the total time spent searching one long element linear.
        let wanted = CHUNK_BYTES.max(text.len()).min(MAX_LINE_BYTES + 1 - text.len());
        text.reserve(wanted);
        self.is_over = self.text.by_ref().take(wanted as u64).read_to_end(text)? < wanted;
        // A CR at the very end may be half of a CRLF.
        let settled = text.strip_suffix(b"\r").filter(|_| !self.is_over).unwrap_or(text);
        let end = self.split(settled, elements)?;
        self.unfinished = text.split_off(end);
        if self.is_over {
            ensure!(
                self.unfinished.is_empty(),
                "{} is not closed; the file may be cut short",
                self.next_object()
            );
            ensure!(
                self.expected == Expected::Nothing,
                "the JSON array is not closed on line {}, where the file ends; it may be cut short",
                self.line
            );
        }
        Ok(())
    }

    /// Adds each complete element of `text` to `elements`. Returns the offset of the remaining
    /// text, which is the start of an incomplete element.
    fn split(&mut self, text: &[u8], elements: &mut Vec<(u64, Range<usize>)>) -> Result<usize> {
        use Expected::{CommaOrEnd, Nothing, Object, ObjectOrEnd, Start};
        let mut at = 0;
        while let Some(&byte) = text.get(at) {
            match (byte, self.expected) {
                (b' ' | b'\t', _) => {}
                (b'\r' | b'\n', _) => self.line += u64::from(!text[at..].starts_with(b"\r\n")),
                (b'[', Start) => self.expected = ObjectOrEnd,
                (b',', CommaOrEnd) => self.expected = Object,
                (b']', ObjectOrEnd | CommaOrEnd) => self.expected = Nothing,
                (b'{', ObjectOrEnd | Object) => {
                    let Some(length) = bracketed_length(&text[at..]) else { break };
                    elements.push((self.line, at..at + length));
                    self.line += count_line_ends(&text[at..at + length]);
                    (self.expected, self.objects) = (CommaOrEnd, self.objects + 1);
                    at += length - 1;
                }
                _ => bail!(self.refusal(&text[at..])),
            }
            at += 1;
        }
        Ok(at)
    }

    fn next_object(&self) -> String {
        format!(
            "the JSON object that starts on line {} (object {})",
            self.line,
            grouped(self.objects + 1)
        )
    }

    fn refusal(&self, rest: &[u8]) -> anyhow::Error {
        let rest: Vec<_> = rest.iter().take_while(|b| !is_line_end(b)).take(30).copied().collect();
        let wrong = match self.expected {
            Expected::Start => "where a JSON array should start".to_owned(),
            Expected::Object if rest.starts_with(b"]") => {
                "after a comma, which JSON does not allow".to_owned()
            }
            Expected::ObjectOrEnd | Expected::Object => format!(
                "where object {} should start; each element of the JSON array must be an object",
                grouped(self.objects + 1)
            ),
            Expected::CommaOrEnd => {
                format!("after object {}, where JSON needs a comma or ]", grouped(self.objects))
            }
            Expected::Nothing => "after the end of the JSON array".to_owned(),
        };
        anyhow!("line {} has {} {wrong}", self.line, quoted(&String::from_utf8_lossy(&rest)))
    }
}

impl Iterator for Elements {
    type Item = Result<ObjectChunk>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over {
            return self.failure.take().map(Err);
        }
        let (mut text, mut elements) = (mem::take(&mut self.unfinished), Vec::new());
        let first = self.objects + 1;
        self.failure = self.read(&mut text, &mut elements).err();
        self.is_over |= self.failure.is_some();
        Some(Ok(ObjectChunk::Elements { text, elements, first }))
    }
}

/// The length of the object that `json` starts with, unless it is not closed.
fn bracketed_length(json: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match json.get(at)? {
            b'"' => at += string_length(&json[at..])? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}
