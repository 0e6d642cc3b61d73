//! Chooses a workbook's sheet, and streams its rows.

use std::io::BufReader;

use anyhow::{Result, bail, ensure};
use calamine::{DataRef, Reader, SheetType, XlsxCellReader};
use exactcmp_batch::terminal::{listed, quoted};

use super::package::{FORMAT, Package};
use super::value::Value;
use super::xml::CellTexts;
use crate::read::bytes::SharedFile;
use crate::read::guard::{guarded, unreadable};
use crate::read::names::simplified;

/// A row that is not blank.
pub struct Row<'a> {
    /// The row's number, counted from 1 as a spreadsheet shows it.
    pub line: u64,
    /// The cells that are not empty, with their columns from 0.
    pub cells: Vec<(u32, Value<'a>)>,
}

pub struct SheetRows<'a> {
    cells: XlsxCellReader<'a, BufReader<SharedFile>>,
    texts: CellTexts,
    cells_read: u64,
    is_1904: bool,
    awaits_calculation: bool,
    /// The row that is being gathered. `None` after the last.
    row: Option<Row<'a>>,
    last_position: Option<(u32, u32)>,
}

impl<'a> SheetRows<'a> {
    pub fn new(package: &'a mut Package, sheet: &str) -> Result<Self> {
        let Package { workbook, file, index, .. } = package;
        let path = index.sheets.get(sheet).cloned().unwrap_or_default();
        Ok(Self {
            is_1904: workbook.has_1904_epoch(),
            cells: guarded(FORMAT, move || workbook.worksheet_cells_reader(sheet))?,
            texts: CellTexts::new(file.clone(), path)?,
            cells_read: 0,
            awaits_calculation: index.awaits_calculation,
            row: Some(Row { line: 0, cells: Vec::new() }),
            last_position: None,
        })
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'a>>> {
        while let Some(mut row) = self.row.take() {
            while let Some((line, cell)) = self.next_cell()? {
                if line != row.line {
                    self.row = Some(Row { line, cells: vec![cell] });
                    break;
                }
                row.cells.push(cell);
            }
            if !row.cells.iter().all(|(_, value)| value.is_blank()) {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    fn next_cell(&mut self) -> Result<Option<(u64, (u32, Value<'a>))>> {
        while let Some(cell) = guarded(FORMAT, || self.cells.next_cell_with_formula_metadata())? {
            let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1);
            ensure!(
                self.last_position.replace(cell.pos) < Some(cell.pos),
                unreadable(FORMAT, format!("cell {} is out of order", reference(line, column)))
            );
            self.cells_read += 1;
            let written =
                || self.texts.of_cell(self.cells_read).map_err(|error| unreadable(FORMAT, error));
            let value = match (cell.formula, cell.value) {
                (Some(_), DataRef::Empty) => Some(Value::Uncalculated),
                // XlsxWriter stores 0 as the result of every formula, and asks for a recalculation
                // on opening.
                (Some(_), DataRef::Float(0.0)) if self.awaits_calculation => {
                    Some(Value::Uncalculated)
                }
                (Some(_), DataRef::DateTime(time))
                    if self.awaits_calculation && time.as_f64() == 0.0 =>
                {
                    Some(Value::Uncalculated)
                }
                (_, data) => Value::of(data, self.is_1904, written)?,
            };
            if let Some(value) = value {
                return Ok(Some((line, (column, value))));
            }
        }
        Ok(None)
    }
}

/// Formats a cell's reference, such as `AB12`. `line` counts from 1, and `column` from 0.
pub fn reference(line: u64, column: u32) -> String {
    let (mut text, mut rest) = (line.to_string(), u64::from(column) + 1);
    while rest > 0 {
        text.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
        rest = (rest - 1) / 26;
    }
    text
}

/// The sheet that is asked for, or else the only one with anything in it.
pub fn choose(package: &mut Package, wanted: Option<&str>) -> Result<String> {
    let sheets = package.workbook.sheets_metadata().iter();
    let names: Vec<_> =
        sheets.filter(|it| it.typ == SheetType::WorkSheet).map(|it| it.name.clone()).collect();
    if let Some(wanted) = wanted {
        let mut alike = names.iter().filter(|name| simplified(name) == simplified(wanted));
        let only_alike = alike.next().filter(|_| alike.next().is_none());
        let Some(name) = names.iter().find(|name| *name == wanted).or(only_alike) else {
            bail!("no sheet {}; the sheets are {}", quoted(wanted), listed(&names));
        };
        return Ok(name.clone());
    }
    let mut filled = Vec::new();
    for name in names {
        if SheetRows::new(package, &name)?.next_row()?.is_some() {
            filled.push(name);
        }
    }
    match filled.len() {
        0 => bail!("the spreadsheet is empty"),
        1 => Ok(filled.remove(0)),
        _ => bail!("the spreadsheet has the sheets {}; choose one with --sheet", listed(&filled)),
    }
}
