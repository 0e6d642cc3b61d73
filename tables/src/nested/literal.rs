//! Parses the text of a nested value. The parser reads JSON, and the similar forms that DuckDB and
//! Python print: `{'a': [1, NULL, word]}` and `{key=value}`. Numbers keep their text.

use std::borrow::Cow;

use exactcmp::ColumnBuilder;
use exactcmp_batch::spelling::{is_code, read_cell};
use exactcmp_batch::{Cells, Form, TextBuilder};
use memchr::memmem;

/// Text that is nested deeper than this is not parsed. A diff compares it as it is written.
pub const MAX_DEPTH: usize = 100;

pub enum Literal<'a> {
    Null,
    Scalar(Cow<'a, str>, Form),
    List(Vec<Literal<'a>>),
    /// An object's keys and values. The keys are never lists or objects.
    Object(Vec<(Literal<'a>, Literal<'a>)>),
}

impl<'a> Literal<'a> {
    /// Returns `None` unless the whole text is one list or object.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut rest = Parser(str::from_utf8(text).ok()?);
        let mut value = rest.value(0, &[])?;
        if rest.0.trim().is_empty()
            && memmem::find(text, b"None").is_some()
            && value.is_python_repr()
        {
            value.make_none_null();
        }
        (value.is_nested() && rest.0.trim().is_empty()).then_some(value)
    }

    /// Whether Python, and not DuckDB, printed this value. A bare `None` is a null from Python, but
    /// the string "None" from DuckDB. Python quotes every string and DuckDB only where it must, so
    /// needless quotes show that it was Python.
    fn is_python_repr(&self) -> bool {
        match self {
            Self::Scalar(text, Form::String) => {
                !text.is_empty()
                    && !text.eq_ignore_ascii_case("null")
                    && text.chars().all(char::is_alphanumeric)
            }
            Self::List(items) => items.iter().any(Self::is_python_repr),
            Self::Object(members) => members.iter().any(|(_, value)| value.is_python_repr()),
            _ => false,
        }
    }

    fn make_none_null(&mut self) {
        match self {
            Self::Scalar(text, Form::Bare) if text == "None" => *self = Self::Null,
            Self::List(items) => items.iter_mut().for_each(Self::make_none_null),
            Self::Object(members) => {
                members.iter_mut().for_each(|(_, value)| value.make_none_null())
            }
            _ => {}
        }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    /// Makes a column of the values, reading each as a file's cell is read. A list or an object
    /// becomes a null.
    pub fn column(values: &[&Self]) -> Cells {
        let (mut numbers, mut texts) = (ColumnBuilder::new(), TextBuilder::default());
        for value in values {
            let Self::Scalar(text, form) = value else {
                numbers.push_null();
                texts.push_unwritten();
                continue;
            };
            let may_be_number = match form {
                Form::String => exactcmp_batch::spelling::is_plain_number(text.as_bytes()),
                _ => !is_code(text.as_bytes()),
            };
            let number = may_be_number.then(|| read_cell(text).ok()).flatten();
            texts.push(text.as_bytes(), *form, number.is_none());
            match number {
                Some(number) => numbers.push(number),
                None => numbers.push_null(),
            }
        }
        Cells { values: numbers.finish(), text: Some(texts.finish()) }
    }
}

/// A recursive-descent parser, which holds the text that it has not read yet.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn eat(&mut self, token: char) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    /// Parses one value. A word without quotes runs up to one of the characters in `ends`.
    fn value(&mut self, depth: usize, ends: &[char]) -> Option<Literal<'a>> {
        if depth > MAX_DEPTH {
            return None;
        }
        for (opening, closing) in [('[', ']'), ('(', ')')] {
            if self.eat(opening) {
                let item = |rest: &mut Self| rest.value(depth + 1, &[',', closing]);
                return self.items(closing, item).map(Literal::List);
            }
        }
        if self.eat('{') {
            let member = |rest: &mut Self| {
                let key = rest.value(depth + 1, &[':', '=']).filter(|key| !key.is_nested())?;
                (rest.eat(':') || rest.eat('=')).then_some(())?;
                Some((key, rest.value(depth + 1, &[',', '}'])?))
            };
            return self.items('}', member).map(Literal::Object);
        }
        if self.0.starts_with(['"', '\'']) {
            return Some(Literal::Scalar(self.string()?, Form::String));
        }
        let word;
        (word, self.0) = self.0.split_at(self.0.find(ends)?);
        match word.trim_end() {
            "" => None,
            "null" | "NULL" => Some(Literal::Null),
            word @ ("true" | "false") => Some(Literal::Scalar(word.into(), Form::Json)),
            word => Some(Literal::Scalar(word.into(), Form::Bare)),
        }
    }

    fn items<T>(&mut self, closing: char, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            (items.is_empty() || self.eat(',')).then_some(())?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let (quote, mut is_escaped) = (self.0.as_bytes()[0], true);
        let end = self.0.bytes().position(|byte| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && byte == b'\\';
            !was_escaped && byte == quote
        })?;
        let quoted;
        (quoted, self.0) = self.0.split_at(end + 1);
        let inside = &quoted[1..end];
        if !inside.contains('\\') {
            return Some(inside.into());
        }
        if quote == b'"' {
            return serde_json::from_str::<String>(quoted).ok().map(Cow::from);
        }
        // Python and DuckDB agree on these two escapes alone.
        let pieces = inside.split(r"\\").map(|piece| piece.replace(r"\'", "'"));
        let pieces: Vec<_> = pieces.collect();
        pieces.iter().all(|piece| !piece.contains('\\')).then(|| pieces.join(r"\").into())
    }
}
