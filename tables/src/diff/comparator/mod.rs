//! Compares the cells of two columns, whatever their types.
//!
//! A `Comparator` brings both columns to a common form, in which each cell is a number or bytes,
//! and compares those exactly. A column is *untyped* if it comes from a text file: its cells are
//! then read as the other column's type.
//!
//! - `class` says which types can be equal at all.
//! - `reading` reads text as a given type, and `times` turns dates and times into numbers.
//! - `nested` compares lists, maps and structs part by part.
//! - `outcome` is the result: a mask of rows for each finding.

mod class;
mod nested;
mod outcome;
mod reading;
mod times;

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{Array, ArrayRef, LargeBinaryArray, NullArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_cast::cast;
use arrow_schema::DataType;
use exactcmp::internal::plain_type;
use exactcmp_batch::layouts::{is_true, mapped, plain, validity};
use exactcmp_batch::spelling::has_point;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Cells, Field, Form, Text, engine, formatting, is_decimal};

use self::class::Class;
use self::outcome::{Outcome, Rounding};
use self::reading::UUID;

/// The limits of the two tables' file formats, which change how text is compared.
#[derive(Clone, Copy, Default)]
pub struct FormatQuirks {
    /// Whether either table is a CSV file, which does not tell a string from a number.
    pub has_csv_side: bool,
    /// Whether either table is a workbook, which can store a nested value only as a string.
    pub has_workbook_side: bool,
}

/// Compares a column of the left table with its counterpart in the right.
pub struct Comparator {
    /// The class of both columns, or `None` if their classes differ.
    class: Option<Class>,
    /// The type that an untyped side is read as.
    stored: DataType,
    has_untyped_side: bool,
    pub quirks: FormatQuirks,
    /// Whether the user wants an empty string to count as a null.
    pub empty_is_null: bool,
}

/// A column in the common form. Each cell that is not null is in one of the two arrays.
pub struct Comparable {
    pub numbers: ArrayRef,
    pub bytes: Option<LargeBinaryArray>,
}

impl Comparator {
    pub fn new(left: &Field, right: &Field) -> Self {
        Self::of_types([left, right].map(|field| field.data_type.as_ref()))
    }

    fn of_types(types: [Option<&DataType>; 2]) -> Self {
        let (objects, has_untyped_side) = (Field::objects_type(), types.contains(&None));
        let typed = || types.into_iter().flatten().map(plain_type).filter(|t| !t.is_null());
        let (class, stored) = if types.contains(&Some(&objects)) {
            // Objects are numbers or words, so they can match a column of either.
            let fits = |t| matches!(Class::of(t), Class::Number | Class::Bytes);
            (typed().all(fits).then_some(Class::Number), DataType::Null)
        } else {
            let stored = typed().find(|t| **t == UUID).or(typed().next());
            let stored = stored.cloned().unwrap_or(DataType::Null);
            let class = Class::of(&stored);
            (typed().all(|t| Class::of(t) == class).then_some(class), stored)
        };
        Self {
            class,
            stored,
            has_untyped_side,
            quirks: FormatQuirks::default(),
            empty_is_null: false,
        }
    }

    /// Makes the comparator for a key column, or fails if the two types cannot be used as a key.
    /// `sides` has the names of the two tables, for the error.
    pub fn of_keys([left, right]: [&Field; 2], sides: [&str; 2]) -> Result<Self> {
        let (comparator, name) = (Self::new(left, right), quoted(&left.name));
        ensure!(
            comparator.class.is_some(),
            "the key {name} is {} on the {} and {} on the {}, which never match",
            left.type_name(),
            sides[0],
            right.type_name(),
            sides[1]
        );
        // Nested keys would be matched by their JSON text, which unequal values can share.
        ensure!(
            !comparator.is_nested(),
            "the key {name} is nested; make a column of each of its parts"
        );
        Ok(comparator)
    }

    fn is_nested(&self) -> bool {
        self.class == Some(Class::Nested)
    }

    pub fn is_numeric(&self) -> bool {
        self.class == Some(Class::Number)
    }

    /// Whether both columns hold timestamps, dates or durations.
    pub fn is_time(&self) -> bool {
        matches!(self.class, Some(Class::WallClock | Class::Instant | Class::Duration))
    }

    /// Returns one column's numbers as they are compared, with a null for any other cell.
    pub fn numbers(&self, cells: &Cells) -> Result<ArrayRef> {
        Ok(self.read(cells)?.numbers)
    }

    /// Whether a column is untyped, and the other has no type to read it as. Then only the cells
    /// can tell whether a null word, such as `NA`, is a null or text.
    pub fn has_no_type(&self) -> bool {
        self.has_untyped_side && self.stored.is_null()
    }

    /// Turns cells that stand for nulls into nulls. A null word such as `NA` does so if the other
    /// column's type cannot hold text, and an empty string does so if the user asked for that.
    pub fn resolve_nulls(&self, cells: &Cells) -> Result<Cells> {
        let cells = match self.stored.is_null() || self.class == Some(Class::Bytes) {
            true => cells.clone(),
            false => cells.with_null_words_as_nulls(),
        };
        if self.empty_is_null { cells.with_empty_strings_as_nulls() } else { Ok(cells) }
    }

    /// Compares two columns row by row. Both must have been through `resolve_nulls`.
    pub fn outcome(&self, cells: [&Cells; 2]) -> Result<Outcome> {
        let [left, right] = cells.map(Cells::present);
        let unrounded = |same| (same, Rounding::none(left.len()));
        let (same, rounding) = match (self.class, cells.map(|cells| cells.text.as_ref())) {
            (None, _) => unrounded(BooleanBuffer::new_unset(left.len())),
            (Some(Class::Nested), [None, None]) => {
                unrounded(nested::same(&cells[0].values, &cells[1].values, equal_parts)?)
            }
            (_, [None, None]) => self.same_and_rounding(cells)?,
            (_, [Some(text), None]) => self.against_text(cells[1], cells[0], text)?,
            (_, [None, Some(text)]) => self.against_text(cells[0], cells[1], text)?,
            (_, [Some(left), Some(right)]) => self.between_texts(cells, [left, right])?,
        };
        let equal = &same | &!&(&left | &right);
        Ok(Outcome { null_against_value: &(&left ^ &right) & &!&equal, equal, rounding })
    }

    fn same_and_rounding(&self, cells: [&Cells; 2]) -> Result<(BooleanBuffer, Rounding)> {
        let (left, right) = (self.read(cells[0])?, self.read(cells[1])?);
        let mut same =
            is_true(engine().apply(exactcmp::Operator::Eq, &left.numbers, &right.numbers)?);
        let rounding = Rounding::between([&left.numbers, &right.numbers], &same)?;
        if let (Some(left), Some(right)) = (&left.bytes, &right.bytes) {
            // Whole columns are compared far faster than their cells, and are mostly equal.
            let same_bytes = match left == right {
                true => BooleanBuffer::new_set(same.len()),
                false => BooleanBuffer::collect_bool(same.len(), |row| {
                    left.value(row) == right.value(row)
                }),
            };
            same = &same | &(&same_bytes & &(&validity(left) & &validity(right)));
        }
        Ok((same, rounding))
    }

    fn against_text(
        &self,
        typed: &Cells,
        untyped: &Cells,
        text: &Text,
    ) -> Result<(BooleanBuffer, Rounding)> {
        if self.is_nested() {
            let same = nested::text::same_as_typed(&typed.values, text, equal_parts)?;
            let same =
                among(&same, |row| self.quirks.has_workbook_side || !text.is(row, Form::String));
            return Ok((same, Rounding::none(text.written.len())));
        }
        let (same, rounding) = self.same_and_rounding([typed, untyped])?;
        let doubtful = &(&typed.present() & &untyped.present()) & &!&same;
        if doubtful.count_set_bits() == 0 {
            return Ok((same, rounding));
        }
        let spelt = |test: &dyn Fn(usize, &[u8]) -> bool| -> Result<BooleanBuffer> {
            let printed = formatting::as_text(&typed.values)?;
            Ok(&same | &among(&doubtful, |row| test(row, printed.value(row))))
        };
        Ok(match self.class {
            // A cell that is not the decimal itself may be a float that the decimal was rounded to.
            Some(Class::Number) if is_decimal(&self.stored) => {
                let rounding = Rounding::between([&typed.values, &untyped.values], &same)?;
                (same, rounding)
            }
            Some(Class::Bytes) if self.stored.is_binary() => {
                (spelt(&|row, bytes| reading::spells_bytes(text, row, bytes))?, rounding)
            }
            // No parser reads some values, such as an infinite date, so compare their printed text.
            Some(Class::WallClock | Class::Instant | Class::Time | Class::Duration) => {
                (spelt(&|row, printed| text.get(row) == Some(printed))?, rounding)
            }
            _ => (same, rounding),
        })
    }

    fn between_texts(
        &self,
        cells: [&Cells; 2],
        texts: [&Text; 2],
    ) -> Result<(BooleanBuffer, Rounding)> {
        let (same, mut rounding) = self.same_and_rounding(cells)?;
        let strings = |row| texts.iter().filter(|text| text.is(row, Form::String)).count();
        let is_written = |row| texts.iter().all(|text| text.written.is_valid(row));
        // Of two cells with a point, neither is known to be the float. They are equal if they spell
        // one number, as `0.1` and `0.100000000000000000` do, and otherwise different.
        let with_points = among(&rounding.rounded, |row| {
            texts.iter().all(|text| text.get(row).is_some_and(has_point))
        });
        let same = &same | &Cells::spell_one_number(cells, &with_points)?;
        rounding.rounded = among(&(&rounding.rounded & &!&with_points), |row| {
            !(is_written(row) && strings(row) == 2)
        });
        let has_strings = texts.iter().any(|text| text.has_strings());
        let same = if !has_strings {
            same
        } else {
            among(&same, |row| match strings(row) {
                // Two strings are equal only as text, and `"true"` is not `true`.
                2 if is_written(row) => texts[0].get(row) == texts[1].get(row),
                1 => !texts.iter().any(|text| text.is(row, Form::Json) && text.is_word.value(row)),
                _ => true,
            })
        };
        let words = &(&texts[0].is_word & &texts[1].is_word) & &!&same;
        Ok(match words.count_set_bits() {
            0 => (same, rounding),
            _ => (&same | &nested::text::same_texts(texts, &words, equal_parts)?, rounding),
        })
    }

    /// Returns the `equal` rows whose text is a float32's or float16's shortest digits padded with
    /// zeros, as `123456790` is for the float32 123456792. Such a row is equal if the text is an
    /// export of floats, but lost if it is a column of integers. Returns `None` unless text is
    /// compared with such floats.
    pub fn misprinted_integers(
        &self,
        cells: &[Cells; 2],
        equal: &BooleanBuffer,
    ) -> Result<Option<BooleanBuffer>> {
        let text = cells.iter().find_map(|cells| cells.text.as_ref());
        let Some(text) = text.filter(|_| self.is_narrow()) else { return Ok(None) };
        let differ =
            engine().apply(exactcmp::Operator::NotEq, &cells[0].values, &cells[1].values)?;
        let is_integer = |row| text.get(row).is_some_and(|cell| !has_point(cell));
        Ok(Some(among(&(equal & &is_true(differ)), is_integer)))
    }

    /// Whether text is read as float32 or float16.
    pub fn is_narrow(&self) -> bool {
        matches!(self.stored, DataType::Float16 | DataType::Float32)
    }

    /// Brings a key column to the common form. Keys are hashed, so a cell's form must not depend on
    /// the cell that it is compared with.
    pub fn comparable(&self, cells: &Cells) -> Result<Comparable> {
        let cells = self.resolve_nulls(cells)?;
        let Some(text) = &cells.text else { return self.read(&cells) };
        if self.is_narrow() {
            let numbers = reading::as_narrow_key(&cells.values, text, &self.stored)?;
            return Ok(Comparable { numbers, ..self.read(&cells)? });
        }
        match self.has_no_type() && !self.quirks.has_csv_side {
            true => json_key(&cells.values, text),
            false => self.read(&cells),
        }
    }

    fn read(&self, cells: &Cells) -> Result<Comparable> {
        let mut read = match &cells.text {
            Some(text) => self.read_text(cells, text)?,
            None => self.read_typed(plain(&cells.values)?)?,
        };
        if self.stored == UUID && *plain_type(cells.values.data_type()) != UUID {
            read.bytes = read.bytes.as_ref().map(reading::with_uuids_as_bytes);
        }
        Ok(read)
    }

    fn read_typed(&self, values: ArrayRef) -> Result<Comparable> {
        let numbers = match Class::of(values.data_type()) {
            Class::Number => values,
            Class::Boolean => cast(&values, &DataType::UInt8)?,
            Class::WallClock | Class::Instant | Class::Time | Class::Duration => {
                times::nanoseconds(&values)?
            }
            _ => return Ok(Comparable::of_bytes(formatting::as_text(&values)?)),
        };
        Ok(Comparable { numbers, bytes: None })
    }

    /// Reads untyped cells as the other column's type. A cell that is not a value of that type
    /// stays as bytes.
    fn read_text(&self, cells: &Cells, text: &Text) -> Result<Comparable> {
        let numbers = reading::as_numbers(&cells.values, text, &self.stored)?;
        let numbers = numbers.unwrap_or_else(|| Arc::new(NullArray::new(text.written.len())));
        let rest = &(&!&validity(&numbers) & &validity(&text.written)) & &cells.present();
        let (offsets, bytes, _) = text.written.clone().into_parts();
        let bytes = (rest.count_set_bits() > 0)
            .then(|| LargeBinaryArray::new(offsets, bytes, Some(NullBuffer::new(rest))));
        Ok(Comparable { numbers, bytes })
    }
}

impl Comparable {
    fn of_bytes(bytes: LargeBinaryArray) -> Self {
        Self { numbers: Arc::new(NullArray::new(bytes.len())), bytes: Some(bytes) }
    }
}

/// Brings an untyped key column to the common form, for formats that tell strings from numbers,
/// such as JSON. A string stays text, because `"1.1"` and `"1.10"` would be one key as numbers. A
/// string that is an integer is read as a number, since an integer has only one spelling.
fn json_key(numbers: &ArrayRef, text: &Text) -> Result<Comparable> {
    let is_integer = |cell: &[u8]| match cell {
        [b'-', b'1'..=b'9', rest @ ..] | rest => rest.iter().all(u8::is_ascii_digit),
    };
    let are_text = BooleanBuffer::collect_bool(numbers.len(), |row| {
        text.is_word.value(row)
            || text.is(row, Form::String) && !text.get(row).is_none_or(is_integer)
    });
    let numbers = match (&are_text & &!&text.is_word).count_set_bits() {
        0 => numbers.clone(),
        _ => mapped(numbers, |row, number| (!are_text.value(row)).then_some(number))?,
    };
    // No UTF-8 string has the byte 0xFF, so that prefix sets `true` apart from `"true"`.
    let marked = |row| {
        let mark: &[u8] = if text.is(row, Form::Json) { b"\xff" } else { b"" };
        are_text.value(row).then(|| [mark, text.written.value(row)].concat())
    };
    let bytes = (are_text.count_set_bits() > 0).then(|| (0..numbers.len()).map(marked).collect());
    Ok(Comparable { numbers, bytes })
}

/// Compares two columns of values that were taken out of nested values.
fn equal_parts(left: Cells, right: Cells) -> Result<BooleanBuffer> {
    let cells = [&left, &right];
    let comparator = Comparator::of_types(
        cells.map(|cells| cells.text.is_none().then(|| cells.values.data_type())),
    );
    Ok(comparator
        .outcome([&comparator.resolve_nulls(&left)?, &comparator.resolve_nulls(&right)?])?
        .equal)
}

/// Returns the selected `rows` that pass the test.
fn among(rows: &BooleanBuffer, test: impl Fn(usize) -> bool) -> BooleanBuffer {
    if rows.count_set_bits() == 0 {
        return rows.clone();
    }
    BooleanBuffer::collect_bool(rows.len(), |row| rows.value(row) && test(row))
}
