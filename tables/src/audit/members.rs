//! Extracts the values inside a column of structs, lists or maps, as columns of their own.

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt64Array};
use arrow_schema::DataType;
use arrow_select::take::take;
use exactcmp::internal::plain_type;
use exactcmp_batch::layouts::{is_bytes, leaves, plain, validity};
use exactcmp_batch::{Batch, Cells, Field, Form, Text};
use indexmap::IndexMap;

use crate::damage::Traces;
use crate::nested::lists::Lists;
use crate::nested::literal::{Literal, MAX_DEPTH};

/// The values at one place within a nested column. Its name is the column's, then `.name` for a
/// struct's field and `[]` for a list's items: `order.lines[].id`. A map is a list of structs with
/// `key` and `value`.
pub struct Member {
    pub field: Field,
    pub cells: Cells,
    /// Each value's row in the batch.
    pub rows: Vec<usize>,
}

pub fn is_nested(data_type: &DataType) -> bool {
    plain_type(data_type).is_nested() && !exactcmp::is_numeric(data_type)
}

/// Whether an audit reads values of this type: numbers, strings that may spell them, and times.
pub fn may_show_damage(data_type: &DataType) -> bool {
    exactcmp::is_numeric(data_type) || is_bytes(data_type) || Traces::tick_of(data_type).is_some()
}

/// Returns the members of a nested column that may hold numbers. A typed column has the same
/// members in every batch, but the members of text depend on its rows.
pub fn members(field: &Field, cells: &Cells, batch: &Batch) -> Result<Vec<Member>> {
    let mut found = Vec::new();
    match (&field.data_type, &cells.text) {
        (None, Some(text)) if cells.has_words() => return of_text(&field.name, text, batch),
        (Some(data_type), _) if is_nested(data_type) => {
            of_typed(field.name.clone(), &cells.values, (0..batch.rows).collect(), &mut found)?;
        }
        _ => {}
    }
    Ok(found)
}

fn of_typed(
    name: String,
    values: &ArrayRef,
    rows: Vec<usize>,
    found: &mut Vec<Member>,
) -> Result<()> {
    let data_type = values.data_type();
    if !is_nested(data_type) {
        if may_show_damage(data_type) {
            let field = Field { name, data_type: Some(data_type.clone()) };
            found.push(Member { field, cells: values.clone().into(), rows });
        }
        return Ok(());
    }
    // Whatever is stored beneath a null is no part of the table.
    let values = plain(values)?;
    let valid = validity(&values);
    if let Some(lists) = Lists::of(&values)? {
        let repeated = |at: usize| std::iter::repeat_n(rows[at], lists.length(at));
        let rows = valid.set_indices().flat_map(repeated).collect();
        of_typed(name + "[]", &lists.items_of(&valid)?, rows, found)
    } else if let Some(structs) = values.as_struct_opt() {
        let indices = UInt64Array::from_iter_values(valid.set_indices().map(|at| at as u64));
        let rows: Vec<_> = valid.set_indices().map(|at| rows[at]).collect();
        structs.fields().iter().zip(structs.columns()).try_for_each(|(field, column)| {
            let name = format!("{name}.{}", field.name());
            of_typed(name, &take(column, &indices, None)?, rows.clone(), found)
        })
    } else {
        leaves(&values)?.iter().try_for_each(|leaf| {
            let rows = (0..leaf.values.len()).map(|index| rows[leaf.row(index)]).collect();
            of_typed(format!("{name}.{}", leaf.values.data_type()), &leaf.values, rows, found)
        })
    }
}

/// For each member's name, the scalars that were found there, and their rows.
type Places<'a> = IndexMap<String, (Vec<&'a Literal<'a>>, Vec<usize>)>;

fn of_text(name: &str, text: &Text, batch: &Batch) -> Result<Vec<Member>> {
    let mut parsed = Vec::new();
    for row in text.is_word.set_indices() {
        let Some(cell @ [b'[' | b'{', ..]) = text.get(row) else { continue };
        match Literal::parse(cell) {
            Some(value) => parsed.push((row, value)),
            // In CSV, any text may start with a bracket.
            None => ensure!(
                !text.is(row, Form::Json),
                "the value on line {} is nested over {MAX_DEPTH} deep, or has a broken escape",
                batch.line(row).unwrap_or_default()
            ),
        }
    }
    let (mut places, mut path) = (Places::new(), name.to_owned());
    parsed.iter().for_each(|(row, value)| gather(value, *row, &mut path, &mut places));
    let members = places.into_iter().map(|(name, (scalars, rows))| Member {
        field: Field { name, data_type: None },
        cells: Literal::column(&scalars),
        rows,
    });
    Ok(members.collect())
}

fn gather<'a>(value: &'a Literal<'a>, row: usize, path: &mut String, places: &mut Places<'a>) {
    let length = path.len();
    match value {
        Literal::List(items) => {
            path.push_str("[]");
            items.iter().for_each(|item| gather(item, row, path, places));
        }
        Literal::Object(members) => {
            for (key, member) in members {
                path.truncate(length);
                path.extend([".", key.text().unwrap_or_default()]);
                gather(member, row, path, places);
            }
        }
        scalar => {
            let at = places.get_index_of(path.as_str());
            let at = at.unwrap_or_else(|| places.insert_full(path.clone(), Default::default()).0);
            places[at].0.push(scalar);
            places[at].1.push(row);
        }
    }
    path.truncate(length);
}
