//! Compares nested values part by part, where one side or both are written as text.

use std::collections::HashMap;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StructArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use exactcmp_batch::layouts::{plain, validity};
use exactcmp_batch::{Form, Text};

use super::Equal;
use crate::diff::comparator::class::Class;
use crate::nested::lists::Lists;
use crate::nested::literal::Literal;

static NULL: Literal = Literal::Null;

/// Returns the rows where the typed value is not null, and the text spells the same value.
pub fn same_as_typed(typed: &ArrayRef, text: &Text, equal: Equal) -> Result<BooleanBuffer> {
    let parsed: Vec<_> = text.written.iter().map(|cell| Literal::parse(cell?)).collect();
    let values: Vec<_> = parsed.iter().map(|value| value.as_ref().unwrap_or(&NULL)).collect();
    Ok(&equal_values(typed, &values, equal)? & &validity(typed))
}

/// Returns the rows where the typed value equals the parsed one. Two nulls are equal here.
fn equal_values(typed: &ArrayRef, values: &[&Literal], equal: Equal) -> Result<BooleanBuffer> {
    let typed = plain(typed)?;
    let rows = |test: fn(&Literal) -> bool| -> BooleanBuffer {
        values.iter().map(|value| test(value)).collect()
    };
    if Class::of(typed.data_type()) != Class::Nested {
        return Ok(
            &equal(typed.into(), Literal::column(values))? & &!&rows(|value| value.is_nested())
        );
    }
    let valid = validity(&typed);
    let same = match (typed.as_struct_opt(), Lists::of(&typed)?) {
        (Some(typed), _) => same_structs(typed, values, equal)?,
        (_, Some(lists)) => {
            same_lists(&lists, matches!(typed.data_type(), DataType::Map(..)), values, equal)?
        }
        _ => BooleanBuffer::new_unset(values.len()),
    };
    let are_null = rows(|value| match value {
        Literal::Scalar(text, form) => text == "None" && *form == Form::Bare,
        other => matches!(other, Literal::Null),
    });
    Ok(&(&same & &valid) | &(&are_null & &!&valid))
}

/// Compares structs with parsed objects. A field that an object lacks counts as null.
fn same_structs(typed: &StructArray, values: &[&Literal], equal: Equal) -> Result<BooleanBuffer> {
    let places: HashMap<_, _> = typed.column_names().into_iter().zip(0..).collect();
    let mut fields = vec![vec![None; values.len()]; typed.num_columns()];
    let mut same = BooleanBuffer::collect_bool(values.len(), |row| match values[row] {
        Literal::Object(members) => members.iter().all(|(name, value)| {
            let place = name.text().and_then(|name| places.get(name));
            place.is_some_and(|&place: &usize| fields[place][row].replace(value).is_none())
        }),
        _ => false,
    });
    for (column, field) in typed.columns().iter().zip(fields) {
        let field: Vec<_> = field.into_iter().map(|value| value.unwrap_or(&NULL)).collect();
        same = &same & &equal_values(column, &field, equal)?;
    }
    Ok(same)
}

fn same_lists(
    lists: &Lists,
    is_map: bool,
    values: &[&Literal],
    equal: Equal,
) -> Result<BooleanBuffer> {
    let width = if is_map { 2 } else { 1 };
    let mut parts = Vec::new();
    let alike = BooleanBuffer::collect_bool(values.len(), |row| {
        let own = match values[row] {
            map if is_map => keys_and_values(map),
            Literal::List(items) => Some(items.iter().collect()),
            _ => None,
        };
        let own = own.filter(|own| own.len() == width * lists.length(row));
        own.map(|own| parts.extend(own)).is_some()
    });
    let items = lists.items_of(&alike)?;
    let columns = if is_map { items.as_struct().columns().to_vec() } else { vec![items] };
    let mut same = BooleanBuffer::new_set(parts.len() / width);
    for (first, column) in columns.iter().enumerate() {
        let mut own: Vec<_> = parts.iter().copied().skip(first).step_by(width).collect();
        let keys: Vec<_>;
        if is_map && first == 0 && Class::of(column.data_type()) != Class::Bytes {
            keys = own.iter().map(|key| unquoted(key)).collect();
            own = keys.iter().zip(own).map(|(read, key)| read.as_ref().unwrap_or(key)).collect();
        }
        same = &same & &equal_values(column, &own, equal)?;
    }
    Ok(lists.with_all(&alike, &same))
}

/// Reads a map's key as if it had no quotes, since JSON writes a key of any type as a string.
fn unquoted<'a>(key: &'a Literal) -> Option<Literal<'a>> {
    let text = key.text()?;
    Literal::parse(text.as_bytes()).or(Some(Literal::Scalar(text.into(), Form::Bare)))
}

/// Returns a map's keys and values alternately. A map may be written as an object, as a list of
/// pairs, or as a list of objects with `key` and `value`.
fn keys_and_values<'a>(map: &'a Literal<'a>) -> Option<Vec<&'a Literal<'a>>> {
    let entry = |entry: &'a Literal| match entry {
        Literal::List(pair) if pair.len() == 2 => Some([&pair[0], &pair[1]]),
        Literal::Object(pair) => match &pair[..] {
            [(a, key), (b, value)] if (a.text(), b.text()) == (Some("key"), Some("value")) => {
                Some([key, value])
            }
            _ => None,
        },
        _ => None,
    };
    match map {
        Literal::Object(members) => Some(members.iter().flat_map(|(a, b)| [a, b]).collect()),
        Literal::List(entries) => {
            Some(entries.iter().map(entry).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// Returns the selected `rows` where one cell is a JSON array or object, and the other cell's text
/// has the same parts.
pub fn same_texts(texts: [&Text; 2], rows: &BooleanBuffer, equal: Equal) -> Result<BooleanBuffer> {
    let parse = |row| {
        let is_in = |form| texts.iter().any(|text| text.is(row, form));
        (is_in(Form::Json) && !is_in(Form::String)).then_some(())?;
        Some((row, Literal::parse(texts[0].get(row)?)?, Literal::parse(texts[1].get(row)?)?))
    };
    let parsed: Vec<_> = rows.set_indices().filter_map(parse).collect();
    let (mut scalars, mut alike) = ([Vec::new(), Vec::new()], Vec::new());
    for (row, left, right) in &parsed {
        let start = scalars[0].len();
        if pair_up(left, right, &mut scalars) {
            alike.push((*row, start..scalars[0].len()));
        }
    }
    let are_equal = equal(Literal::column(&scalars[0]), Literal::column(&scalars[1]))?;
    let mut same = vec![false; rows.len()];
    for (row, mut own) in alike {
        same[row] = own.all(|scalar| are_equal.value(scalar));
    }
    Ok(same.into())
}

/// Appends each pair of corresponding scalars to `scalars`, and returns whether the two values have
/// the same shape.
fn pair_up<'a>(
    left: &'a Literal<'a>,
    right: &'a Literal<'a>,
    scalars: &mut [Vec<&'a Literal<'a>>; 2],
) -> bool {
    match (left, right) {
        (Literal::List(left), Literal::List(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| pair_up(a, b, scalars))
        }
        (Literal::Object(left), Literal::Object(right)) => {
            let [left, right] = [left, right].map(|members| {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by_key(|(name, _)| name.text());
                members
            });
            left.len() == right.len()
                && (left.into_iter().zip(right))
                    .all(|(a, b)| a.0.text() == b.0.text() && pair_up(&a.1, &b.1, scalars))
        }
        _ if left.is_nested() || right.is_nested() => false,
        _ => {
            scalars[0].push(left);
            scalars[1].push(right);
            true
        }
    }
}
