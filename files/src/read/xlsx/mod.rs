//! Reads one sheet of an `.xlsx` workbook. The table's size is found from its cells, and the size
//! that the sheet declares is ignored.

mod package;
mod sheet;
mod value;
mod xml;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use exactcmp_batch::Field;
use exactcmp_batch::terminal::{counted, quoted};

use self::package::{FORMAT, Package};
use self::sheet::{Row, SheetRows, reference};
use self::value::{Value, uncalculated};
use super::bytes::SharedFile;
use super::csv::header;
use super::guard::guarded;
use super::request::Plan;
use super::scan::{Piece, Pieces, Sink};
use super::text_rows::{TextRows, positions};
use super::{FileLayout, Format, ReadOptions, Reader};

/// The sample used to find the header stops at this many cells, unless it would then have too few
/// rows.
const SAMPLE_CELLS: usize = 1 << 18;
/// Header detection looks at only this many characters of each cell.
const SAMPLE_CHARACTERS: usize = 256;

pub struct Xlsx {
    package: Arc<Mutex<Package>>,
    table: Arc<Table>,
}

/// Where the table is in the workbook.
struct Table {
    sheet: String,
    first_line: u64,
    /// The sorted indices of the sheet's columns that have a name, or a value in the sampled rows.
    columns: Vec<u32>,
    names: Vec<String>,
    keeps_blank_rows: bool,
}

impl Xlsx {
    pub fn open(
        file: &SharedFile,
        names: &[&str],
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut package = Package::open(file, options.monitor.as_ref())?;
        let sheet = sheet::choose(&mut package, options.sheet.as_deref())?;
        let table = Table::find(&mut package, &sheet, names, options, notes)
            .with_context(|| format!("sheet {}", quoted(&sheet)))?;
        notes.extend(table.note_on_merges(&mut package)?);
        Ok(Self { package: Arc::new(Mutex::new(package)), table: Arc::new(table) })
    }
}

impl Reader for Xlsx {
    fn format(&self) -> Format {
        Format::Xlsx
    }

    fn fields(&self) -> Vec<Field> {
        self.table.names.iter().map(|name| Field { name: name.clone(), data_type: None }).collect()
    }

    fn layout(&self) -> FileLayout {
        FileLayout::Text(Vec::new())
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let (package, table) = (self.package.clone(), self.table.clone());
        let piece: Piece = Box::new(move |sink: Sink| {
            let mut package = package.lock().unwrap_or_else(PoisonError::into_inner);
            table.read(&mut package, &plan, sink)
        });
        Ok(Box::new([Ok(piece)].into_iter()))
    }
}

impl Table {
    fn find(
        package: &mut Package,
        sheet: &str,
        names: &[&str],
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let sample = sample(SheetRows::new(package, sheet)?, options.header_line.unwrap_or(0))?;
        ensure!(!sample.is_empty(), "it has no header line");
        let line = match options.header_line {
            Some(_) => sample[0].line,
            None => {
                let columns = filled_columns(&sample);
                let rows = sample.iter().map(|row| (row.line, shortened(row, &columns)));
                header::among_rows(rows, names, notes)?
            }
        };
        let rows = &sample[sample.partition_point(|row| row.line < line)..];
        let mut columns = filled_columns(rows);
        let has_header = options.header_line != Some(0);
        let names: Vec<_> = if has_header {
            let name = |&column: &u32| match cell(&rows[0], column).map(Value::text) {
                None => Ok(String::new()),
                Some(text) => (text.map(|text| text.trim().to_owned()))
                    .with_context(|| uncalculated(&format!("cell {}", reference(line, column)))),
            };
            columns.iter().map(name).collect::<Result<_>>()?
        } else {
            columns = (columns[0]..=columns[columns.len() - 1]).collect();
            (1..=columns.len()).map(|number| format!("column_{number}")).collect()
        };
        Ok(Self {
            sheet: sheet.to_owned(),
            first_line: if has_header { line + 1 } else { 1 },
            keeps_blank_rows: options.keeps_blank_rows
                || (options.keeps_blank_rows_if_one_column && names.len() == 1),
            columns,
            names,
        })
    }

    /// Returns a note for the user if the table has merged cells. A merged range shows its value
    /// across all its cells, but stores it only in the first.
    fn note_on_merges(&self, package: &mut Package) -> Result<Option<String>> {
        if !package.may_have_merges {
            return Ok(None);
        }
        let mut merges =
            guarded(FORMAT, || package.workbook.merge_cells_by_sheet_name(&self.sheet))?;
        // Keep the ranges that reach the header or below. The header is on line `first_line - 1`,
        // and a range counts its rows from 0.
        merges.retain(|range| u64::from(range.end.0) + 2 >= self.first_line);
        Ok(merges.iter().min().map(|first| {
            let [start, end] =
                [first.start, first.end].map(|(row, column)| reference(u64::from(row) + 1, column));
            format!(
                "the table has {}, from {start}:{end} on; only the first cell of a range gets its value",
                counted(merges.len() as u64, "merged range")
            )
        }))
    }

    fn read(&self, package: &mut Package, plan: &Plan, sink: Sink) -> Result<()> {
        let mut sheet = SheetRows::new(package, &self.sheet)?;
        let positions = positions(plan, self.columns.len());
        let (mut rows, mut next_line, mut blank_rows) = (TextRows::new(plan), self.first_line, 0);
        while let Some(Row { line, cells }) = sheet.next_row()? {
            if line < self.first_line {
                continue;
            }
            if self.keeps_blank_rows {
                for blank in next_line..line {
                    if rows.end_row(blank, b"", 0) {
                        sink(rows.finish())?;
                    }
                }
            } else {
                blank_rows += line - next_line;
            }
            next_line = line + 1;

            let mut bytes = 0;
            for (column, value) in &cells {
                let Ok(index) = self.columns.binary_search(column) else {
                    ensure!(
                        value.is_blank(),
                        "cell {} is outside the table; give its column a name, or clear it",
                        reference(line, *column)
                    );
                    continue;
                };
                let place = || {
                    format!(
                        "cell {}, column {}",
                        reference(line, *column),
                        quoted(&self.names[index])
                    )
                };
                for &position in &positions[index] {
                    bytes +=
                        value.push(rows.column(position), plan.columns[position].style, &place)?;
                }
            }
            if rows.end_row(line, b"", bytes) {
                sink(rows.finish())?;
            }
        }
        let mut last = rows.finish();
        last.observed.blank_rows = blank_rows;
        sink(last)
    }
}

/// The first rows that are not blank, from this line on.
fn sample(mut sheet: SheetRows<'_>, from_line: u64) -> Result<Vec<Row<'_>>> {
    let (mut rows, mut columns) = (Vec::new(), BTreeSet::new());
    while rows.len() < header::SAMPLE_RECORDS
        && (rows.len() <= header::MAX_TITLE_LINES || rows.len() * columns.len() < SAMPLE_CELLS)
        && let Some(row) = sheet.next_row()?
    {
        if row.line >= from_line {
            columns.extend(row.cells.iter().map(|(column, _)| *column));
            rows.push(row);
        }
    }
    Ok(rows)
}

fn filled_columns(rows: &[Row]) -> Vec<u32> {
    let cells = rows.iter().flat_map(|row| &row.cells).filter(|(_, value)| !value.is_blank());
    cells.map(|(column, _)| *column).collect::<BTreeSet<_>>().into_iter().collect()
}

fn cell<'a>(row: &'a Row, column: u32) -> Option<&'a Value<'a>> {
    let at = row.cells.binary_search_by_key(&column, |(column, _)| *column).ok()?;
    Some(&row.cells[at].1)
}

/// The start of each cell's text in a row, for header detection. An uncalculated formula is given
/// as `0.0`, so that it counts as a number.
fn shortened(row: &Row, columns: &[u32]) -> Vec<String> {
    let text = |&column: &u32| match cell(row, column).map(Value::text) {
        None => String::new(),
        Some(None) => "0.0".to_owned(),
        Some(Some(text)) => text.chars().take(SAMPLE_CHARACTERS).collect(),
    };
    columns.iter().map(text).collect()
}
