//! Copies some rows of a source to a target, with each cell as faithful as the format allows.

mod added;
mod infer_schema;
mod to_binary;
mod to_text;

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, BooleanArray};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::FilterBuilder;
use exactcmp_batch::Cells;
use exactcmp_batch::terminal::{counted, grouped};
use serde::Serialize;

pub use self::added::AddedColumns;
use super::Target;
use super::writer::NO_SPREADSHEETS;
use crate::read::{ColumnStats, Format, Reading, Request, Source};

/// Decides which rows a copy keeps.
pub trait Selection: Send + Sync {
    /// The numeric columns that the decision needs, as indices into the source's fields.
    fn operands(&self) -> Vec<usize>;

    /// Returns whether to keep each row. The result must have no nulls.
    fn keeps(&self, operands: &[ArrayRef], rows: usize) -> Result<BooleanArray>;

    /// Whether a row group could hold a row to keep, given each column's statistics.
    fn may_match(&self, stats: &dyn Fn(usize) -> ColumnStats) -> bool;
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub rows: u64,
    pub kept: u64,
    pub row_groups_skipped: u64,
}

impl Display for Counts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Kept {} of {}", grouped(self.kept), counted(self.rows, "row"))?;
        if self.row_groups_skipped > 0 {
            write!(f, ", and skipped {} unread", counted(self.row_groups_skipped, "row group"))?;
        }
        writeln!(f, ".")
    }
}

/// Copies the selected rows to `target` in the format `to`. The source is consumed so that it is
/// closed before the caller commits the target, which may be the same file.
pub fn copy(
    mut source: Source,
    selection: Arc<dyn Selection>,
    to: Format,
    target: &mut Target,
) -> Result<Counts> {
    write(&mut source, &selection, &mut AddedColumns::none(), to, target)
}

/// Copies every row, with the `added` columns after the source's own.
pub fn copy_with(
    mut source: Source,
    mut added: AddedColumns,
    to: Format,
    target: &mut Target,
) -> Result<()> {
    write(&mut source, &(Arc::new(Everything) as _), &mut added, to, target)?;
    added.finish().with_context(|| source.name.clone())
}

fn write(
    source: &mut Source,
    selection: &Arc<dyn Selection>,
    added: &mut AddedColumns,
    to: Format,
    target: &mut Target,
) -> Result<Counts> {
    ensure!(to != Format::Xlsx, NO_SPREADSHEETS);
    match to.is_text() {
        true => to_text::write(source, selection, added, to, target),
        false => to_binary::write(source, selection, added, to, target),
    }
}

struct Everything;

impl Selection for Everything {
    fn operands(&self) -> Vec<usize> {
        Vec::new()
    }

    fn keeps(&self, _: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        Ok(BooleanBuffer::new_set(rows).into())
    }

    fn may_match(&self, _: &dyn Fn(usize) -> ColumnStats) -> bool {
        true
    }
}

impl dyn Selection {
    /// Scans `request`'s columns, calls `convert` on each batch's kept rows (on several threads),
    /// and hands the results to `take` in order.
    fn for_each_kept_batch<T: Send + 'static>(
        self: &Arc<Self>,
        source: &mut Source,
        mut request: Request,
        convert: impl Fn(Vec<ArrayRef>) -> Result<T> + Send + Sync + 'static,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<Counts> {
        let operands = self.operands();
        let first_wanted = operands.len();
        request.columns.splice(..0, operands.iter().map(|&index| (index, Reading::Numbers)));
        let (row_group_filter, selection) = (self.clone(), self.clone());
        request.row_group_filter = Some(Box::new(move |stats| row_group_filter.may_match(stats)));

        let mut scan = source.scan(request, move |batch| {
            let values = |cells: &[Cells]| cells.iter().map(|it| it.values.clone()).collect();
            let (operands, wanted) = batch.columns.split_at(first_wanted);
            let wanted: Vec<_> = values(wanted);
            let columns = match operands {
                [left, right] => Cells::comparable_values([left, right])?.into(),
                _ => values(operands),
            };
            let filter =
                FilterBuilder::new(&selection.keeps(&columns, batch.rows)?).optimize().build();
            let kept = || {
                convert(
                    wanted.iter().map(|column| filter.filter(column)).collect::<Result<_, _>>()?,
                )
            };
            Ok((batch.rows, filter.count(), (filter.count() > 0).then(kept).transpose()?))
        })?;
        let mut counts = Counts::default();
        for result in &mut scan {
            let (rows, kept, converted) = result?;
            (counts.rows, counts.kept) = (counts.rows + rows as u64, counts.kept + kept as u64);
            converted.map(&mut take).transpose()?;
        }
        counts.rows += scan.observed.skipped_rows;
        counts.row_groups_skipped = scan.observed.skipped_row_groups;
        Ok(counts)
    }
}
