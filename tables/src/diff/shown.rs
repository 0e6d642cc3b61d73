//! Turns cells into the text that a report shows for them.

use anyhow::Result;
use exactcmp::Number;
use exactcmp::internal::all_digits;
use exactcmp_batch::{Cells, legible};

use super::report::Key;

/// Returns the text of both cells in a row. If two unequal numbers would print alike, a cell from a
/// text file is shown as it was written, or with every digit.
pub fn shown(cells: &[Cells; 2], row: usize) -> Result<[Option<String>; 2]> {
    let mut pair = [cells[0].shown(row)?, cells[1].shown(row)?];
    if pair[0] == pair[1] {
        for (shown, cells) in pair.iter_mut().zip(cells) {
            if let Some(written) = cells.text.as_ref().and_then(|text| text.get(row)) {
                *shown = Some(legible(written));
            } else if cells.text.is_some()
                && let Some(number) = Number::from_row(&cells.values, row)?
            {
                *shown = Some(all_digits(&number).to_string());
            }
        }
    }
    Ok(pair)
}

pub fn shown_key(keys: &[Cells], row: usize) -> Result<Option<Key>> {
    let key: Key = keys.iter().map(|cells| cells.shown(row)).collect::<Result<_>>()?;
    Ok(Some(key).filter(|key| !key.is_empty()))
}
