//! What the user may say of how to read a file.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use exactcmp_batch::terminal::quoted;

use super::text::{DecimalMark, TypeOverride};
use super::{Monitor, Source};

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
    /// Without it, the separator is looked for. A space never is, since it also groups thousands.
    pub separator: Option<Separator>,
    pub decimal_mark: Option<DecimalMark>,
    /// The line of a CSV file's or a sheet's header, or 0 if it has none. Without it, the header is looked for.
    pub header_line: Option<u64>,
    /// Whether their blank rows are rows of nulls.
    pub keeps_blank_rows: bool,
    /// The same for a table of one column only, where a gap can be written in no other way.
    pub keeps_lone_gaps: bool,
    /// A workbook's sheet. Without it, only one may have anything in it.
    pub sheet: Option<String>,
    pub monitor: Arc<dyn Monitor>,
}

impl ReadOptions {
    pub fn new(monitor: Arc<dyn Monitor>) -> Self {
        Self {
            separator: None,
            decimal_mark: None,
            header_line: None,
            keeps_blank_rows: false,
            keeps_lone_gaps: false,
            sheet: None,
            monitor,
        }
    }
}

/// Applies each type wherever it can. It must apply to one of the sources.
pub fn apply_types(types: &[TypeOverride], sources: &mut [Source]) -> Result<()> {
    for requested in types {
        let outcomes: Vec<_> = sources.iter_mut().map(|source| apply(requested, source)).collect();
        outcomes.into_iter().reduce(|first, second| second.or(first)).transpose()?;
    }
    Ok(())
}

fn apply(requested: &TypeOverride, source: &mut Source) -> Result<()> {
    let index = source.find(&requested.column)?;
    let (field, earlier) = (&mut source.fields[index], &mut source.text_types[index]);
    let mut check = || {
        ensure!(
            field.data_type.as_ref().is_none_or(exactcmp_batch::layouts::is_bytes),
            "--type says how to read text, but column {} is stored as {}",
            quoted(&field.name),
            field.type_name()
        );
        ensure!(
            earlier.replace(requested.text_type).is_none_or(|other| other == requested.text_type),
            "--type gives column {} two different types",
            quoted(&field.name)
        );
        Ok(())
    };
    check().with_context(|| source.name.clone())?;
    field.data_type = None;
    Ok(())
}
