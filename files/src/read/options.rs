//! The user's options for reading a file.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use exactcmp_batch::layouts::is_bytes;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Field, postgres};

use super::text::{DecimalMark, TextType, TypeOverride};
use super::{FileLayout, Monitor, Source};

/// What stands between the cells of a CSV file's row.
#[derive(Clone, Copy)]
pub struct Separator(pub(crate) u8);

impl FromStr for Separator {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(Self(match name.to_ascii_lowercase().as_str() {
            "comma" => b',',
            "semicolon" => b';',
            "tab" => b'\t',
            "pipe" => b'|',
            "space" => b' ',
            _ => return Err("the separators are comma, semicolon, tab, pipe and space"),
        }))
    }
}

pub struct ReadOptions {
    /// With `None`, the separator is detected. A space is never detected, because spaces also
    /// separate thousands.
    pub separator: Option<Separator>,
    pub decimal_mark: Option<DecimalMark>,
    /// The line of a CSV file's or a sheet's header, or 0 if it has none. With `None`, the header
    /// is detected.
    pub header_line: Option<u64>,
    /// Whether the blank rows of a CSV file or a sheet are read as rows of nulls instead of
    /// skipped.
    pub keeps_blank_rows: bool,
    /// Like `keeps_blank_rows`, but only for a table of one column, where a blank row is the only
    /// way to write an empty cell.
    pub keeps_blank_rows_if_one_column: bool,
    /// The sheet to read from a workbook. With `None`, exactly one sheet must have contents.
    pub sheet: Option<String>,
    /// Whether Parquet's strings are decoded as views, which is how Polars holds them.
    pub strings_as_views: bool,
    pub monitor: Arc<dyn Monitor>,
}

impl ReadOptions {
    pub fn new(monitor: Arc<dyn Monitor>) -> Self {
        Self {
            separator: None,
            decimal_mark: None,
            header_line: None,
            keeps_blank_rows: false,
            keeps_blank_rows_if_one_column: false,
            sheet: None,
            strings_as_views: false,
            monitor,
        }
    }
}

/// Applies each `--type` to a source.
pub fn apply_types(types: &[TypeOverride], source: &mut Source) -> Result<()> {
    for TypeOverride { column, text_type } in types {
        let index = source.find(column)?;
        apply_type(*text_type, &mut source.fields[index], &mut source.text_types[index])
            .with_context(|| source.name.clone())?;
    }
    Ok(())
}

/// Has a column of text read as a type. `given` is the type that it has so far.
pub fn apply_type(
    text_type: TextType,
    field: &mut Field,
    given: &mut Option<TextType>,
) -> Result<()> {
    ensure!(
        field.data_type.as_ref().is_none_or(|it| is_bytes(it) || *it == Field::objects_type()),
        "--type says how to read text, but column {} is stored as {}",
        quoted(&field.name),
        field.type_name()
    );
    ensure!(
        given.replace(text_type).is_none_or(|other| other == text_type),
        "--type gives column {} two different types; give it only one",
        quoted(&field.name)
    );
    field.data_type = None;
    Ok(())
}

impl Source {
    /// Has the strings that a file marks as PostgreSQL's NUMERIC read as decimals.
    pub fn read_postgres_numerics(&mut self) {
        let FileLayout::Typed(schema, _) = self.layout() else { return };
        let columns = self.fields.iter_mut().zip(&mut self.text_types).zip(schema.fields());
        for ((field, text_type), stored) in columns {
            if text_type.is_none() && postgres::is_numeric_field(stored) {
                (field.data_type, *text_type) =
                    (Some(postgres::any_decimal()), Some(TextType::Decimal));
            }
        }
    }
}
