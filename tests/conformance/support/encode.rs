//! Puts encodings over given columns.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{DictionaryArray, Int32Array, RunArray, UnionArray};

use super::column::Column;
use super::kind::field;

impl Column {
    /// These rows, as a dictionary. The key beneath a null points outside the values.
    pub fn dictionary(&self, rows: &[Option<usize>]) -> Self {
        let keys = rows.iter().map(|row| row.map_or(i32::MAX, |row| row as i32)).collect();
        let keys = Int32Array::new(keys, Some(rows.iter().map(Option::is_some).collect()));
        let cells = rows.iter().map(|&row| self.cells[row?].clone()).collect();
        Self::new(Arc::new(DictionaryArray::new(keys, self.array.clone())), cells)
    }

    /// Each row one to three times, run-end encoded.
    pub fn runs(&self) -> Self {
        let (mut cells, mut ends) = (vec![], vec![]);
        for (row, cell) in self.cells.iter().enumerate() {
            cells.resize(cells.len() + 1 + row % 3, cell.clone());
            ends.push(cells.len() as i32);
        }
        let array = RunArray::<Int32Type>::try_new(&ends.into(), &self.array).unwrap();
        Self::new(Arc::new(array), cells)
    }

    /// A row from each member in turn. The members have one length.
    pub fn union(members: &[&Self], dense: bool) -> Self {
        let place = |row| (row % members.len(), if dense { row / members.len() } else { row });
        let places: Vec<_> = (0..members[0].len()).map(place).collect();
        let type_id = |member: usize| 100 - 3 * member as i8;
        let fields = members.iter().enumerate().map(|(member, column)| {
            (type_id(member), field(&member.to_string(), column.array.data_type()))
        });
        let array = UnionArray::try_new(
            fields.collect(),
            places.iter().map(|&(member, _)| type_id(member)).collect(),
            dense.then(|| places.iter().map(|&(_, offset)| offset as i32).collect()),
            members.iter().map(|column| column.array.clone()).collect(),
        );
        let cells = places.iter().map(|&(member, row)| members[member].cells[row].clone());
        Self::new(Arc::new(array.unwrap()), cells.collect())
    }
}
