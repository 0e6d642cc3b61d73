//! Opens the files that a command names, as its flags say.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use exactcmp_batch::terminal::listed;
use exactcmp_files::{
    DecimalMark, Format, Origin, ReadOptions, Separator, Source, TypeOverride, Wanted, apply_types,
};
use exactcmp_tables::inputs::ColumnOptions;

use crate::output;
use crate::progress::Bar;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Parses the argument of `--rename`.
pub fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split('=').collect::<Vec<_>>()[..] {
        [first, second] => Ok((first.to_owned(), second.to_owned())),
        _ => Err("expected two names with one = between them, such as order_id=OrderNo"),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading text")]
pub struct ReadFlags {
    /// Read a column as integer, int64, uint64, float32, float64, decimal or text (repeatable)
    #[arg(long = "type", value_name = "COLUMN=TYPE")]
    types: Vec<TypeOverride>,
    /// The separator of a CSV file's cells: comma, semicolon, tab, pipe or space. All but space are detected without this flag
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark of numbers in text; the other mark then separates thousands
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,
    /// The line of a CSV file's or a sheet's header, or 0 if it has none; diff also takes one for each file: 2,1
    #[arg(long, value_name = "LINE", value_delimiter = ',')]
    header_line: Vec<u64>,
    /// Read a CSV file's or a sheet's blank rows as rows of nulls, and do not skip them
    #[arg(long)]
    keep_blank_rows: bool,
    /// The sheet of an .xlsx workbook; diff also takes one for each file: --sheet Jan --sheet Feb
    #[arg(long, value_name = "NAME")]
    sheet: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl ReadFlags {
    pub fn open(&self, path: &Path, wanted: Wanted) -> Result<Source> {
        let mut source = self.open_for_report(path, wanted)?;
        apply_types(&self.types, &mut source)?;
        Ok(source)
    }

    /// What a report applies itself, to the files from `open_for_report` and `open_pair`.
    pub fn column_options(&self, rename: &[(String, String)]) -> ColumnOptions {
        ColumnOptions { rename: rename.to_vec(), types: self.types.clone() }
    }

    /// For a page, a sentence for each flag that changes which cells are read, or what they mean.
    pub fn rules(&self) -> Vec<String> {
        let lines = Vec::from_iter(self.header_line.iter().map(u64::to_string)).join(" and ");
        let header =
            format!("The header's line is given as {lines}, and no line above it is read.");
        let mark = self.decimal_mark.map(|mark| match mark {
            Mark::Point => "A comma in a number separates thousands.".to_owned(),
            Mark::Comma => {
                "A comma in a number is its decimal mark, and a point separates thousands."
                    .to_owned()
            }
        });
        let sheets = (!self.sheet.is_empty())
            .then(|| format!("Of a workbook, only {} is read.", listed(&self.sheet)));
        (!lines.is_empty()).then_some(header).into_iter().chain(mark).chain(sheets).collect()
    }

    pub fn open_for_report(&self, path: &Path, wanted: Wanted) -> Result<Source> {
        let source = self.open_nth(0, path, wanted)?;
        self.check_sheets(std::slice::from_ref(&source))?;
        Ok(source)
    }

    pub fn open_pair(&self, paths: [&Path; 2], wanted: Wanted) -> Result<[Source; 2]> {
        if paths.into_iter().all(is_standard_stream) {
            bail!("only one of the two files can be standard input");
        }
        let open = |file| self.open_nth(file, paths[file], wanted);
        let sources = [open(0)?, open(1)?];
        self.check_sheets(&sources)?;
        Ok(sources)
    }

    fn check_sheets(&self, sources: &[Source]) -> Result<()> {
        ensure!(
            self.sheet.len() <= sources.len(),
            "--sheet is given more often than there are files; give it at most once for each file"
        );
        ensure!(
            self.sheet.is_empty() || sources.iter().any(|source| source.format == Format::Xlsx),
            "--sheet names a sheet, but no file is an .xlsx workbook"
        );
        Ok(())
    }

    fn open_nth(&self, file: usize, path: &Path, wanted: Wanted) -> Result<Source> {
        let options = ReadOptions {
            strings_as_views: false,
            separator: self.separator,
            decimal_mark: self.decimal_mark.map(|mark| match mark {
                Mark::Point => DecimalMark::Point,
                Mark::Comma => DecimalMark::Comma,
            }),
            header_line: self.header_line.get(file).or(self.header_line.last()).copied(),
            keeps_blank_rows: self.keep_blank_rows,
            keeps_blank_rows_if_one_column: false,
            sheet: self.sheet.get(file).or(self.sheet.last()).cloned(),
            monitor: Arc::new(Bar),
        };
        let origin =
            if is_standard_stream(path) { Origin::StandardInput } else { Origin::Path(path) };
        let source = Source::open(origin, wanted, &options)?;
        output::notes(&source.notes);
        Ok(source)
    }
}
