//! Brings two columns of any types to one form: numbers, which compare exactly, and bytes.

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

/// What the tables' formats cannot tell apart.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// CSV does not tell a string from a number.
    pub has_bare_side: bool,
    /// A workbook has only strings to keep nested values in.
    pub nests_in_strings: bool,
}

/// How two columns are compared.
pub struct Pairing {
    /// `None` if their classes differ.
    class: Option<Class>,
    /// The type that an untyped side is read as.
    stored: DataType,
    has_untyped_side: bool,
    pub habits: Habits,
    /// Whether the user wants an empty string to count as a null.
    pub empty_is_null: bool,
}

/// A cell that is not null is in one of the two arrays.
pub struct Comparable {
    pub numbers: ArrayRef,
    pub bytes: Option<LargeBinaryArray>,
}

impl Pairing {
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
        Self { class, stored, has_untyped_side, habits: Habits::default(), empty_is_null: false }
    }

    /// For columns that rows are matched by. `sides` name the two tables.
    pub fn of_keys([left, right]: [&Field; 2], sides: [&str; 2]) -> Result<Self> {
        let (pairing, name) = (Self::new(left, right), quoted(&left.name));
        ensure!(
            pairing.class.is_some(),
            "the key {name} is {} on the {} and {} on the {}, which never match",
            left.type_name(),
            sides[0],
            right.type_name(),
            sides[1]
        );
        // They would go by their JSON, which unequal values can share.
        ensure!(
            !pairing.is_nested(),
            "the key {name} is nested; make a column of each of its parts"
        );
        Ok(pairing)
    }

    fn is_nested(&self) -> bool {
        self.class == Some(Class::Nested)
    }

    pub fn is_numeric(&self) -> bool {
        self.class == Some(Class::Number)
    }

    /// A side's numbers as they are compared, with a null for any other cell.
    pub fn numbers(&self, cells: &Cells) -> Result<ArrayRef> {
        Ok(self.read(cells)?.numbers)
    }

    /// Whether only the cells can tell if null words are null.
    pub fn is_undecided(&self) -> bool {
        self.has_untyped_side && self.stored.is_null()
    }

    /// A null word is null where the other side's type has no such value.
    pub fn settled(&self, cells: &Cells) -> Result<Cells> {
        let cells = match self.stored.is_null() || self.class == Some(Class::Bytes) {
            true => cells.clone(),
            false => cells.with_null_words_as_nulls(),
        };
        if self.empty_is_null { cells.with_empty_strings_as_nulls() } else { Ok(cells) }
    }

    /// For cells that are settled.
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
            let same_bytes = BooleanBuffer::collect_bool(same.len(), |row| {
                left.is_valid(row) && right.is_valid(row) && left.value(row) == right.value(row)
            });
            same = &same | &same_bytes;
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
                among(&same, |row| self.habits.nests_in_strings || !text.is(row, Form::String));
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
            // Unless it is the decimal itself, the cell may be a float that was made of it.
            Some(Class::Number) if is_decimal(&self.stored) => {
                let rounding = Rounding::between([&typed.values, &untyped.values], &same)?;
                (same, rounding)
            }
            Some(Class::Bytes) if self.stored.is_binary() => {
                (spelt(&|row, bytes| reading::spells_bytes(text, row, bytes))?, rounding)
            }
            // Such as an infinite date, which no parser reads.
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
        let same = among(&same, |row| match strings(row) {
            // Two strings are equal only as text, and `"true"` is not `true`.
            2 if is_written(row) => texts[0].get(row) == texts[1].get(row),
            1 => !texts.iter().any(|text| text.is(row, Form::Json) && text.is_word.value(row)),
            _ => true,
        });
        let words = &(&texts[0].is_word & &texts[1].is_word) & &!&same;
        Ok(match words.count_set_bits() {
            0 => (same, rounding),
            _ => (&same | &nested::text::same_texts(texts, &words, equal_parts)?, rounding),
        })
    }

    /// The equal rows whose text is a narrow float's shortest digits, filled up with zeros, as
    /// `123456790` is for the float32 123456792. They are equal in an export of floats, and lost in
    /// a column of integers.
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

    fn is_narrow(&self) -> bool {
        matches!(self.stored, DataType::Float16 | DataType::Float32)
    }

    /// For a key, which must have one form whatever it meets.
    pub fn comparable(&self, cells: &Cells) -> Result<Comparable> {
        let cells = self.settled(cells)?;
        let Some(text) = &cells.text else { return self.read(&cells) };
        if self.is_narrow() {
            let numbers = reading::as_narrow_key(&cells.values, text, &self.stored)?;
            return Ok(Comparable { numbers, ..self.read(&cells)? });
        }
        match self.is_undecided() && !self.habits.has_bare_side {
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

    /// Cells that are not of the other side's type stay bytes.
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

/// As numbers, the strings `"1.1"` and `"1.10"` would be one key. Digits alone have one spelling.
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
    // No UTF-8 string has this byte, so it sets `true` apart from `"true"`.
    let marked = |row| {
        let mark: &[u8] = if text.is(row, Form::Json) { b"\xff" } else { b"" };
        are_text.value(row).then(|| [mark, text.written.value(row)].concat())
    };
    let bytes = (are_text.count_set_bits() > 0).then(|| (0..numbers.len()).map(marked).collect());
    Ok(Comparable { numbers, bytes })
}

fn equal_parts(left: Cells, right: Cells) -> Result<BooleanBuffer> {
    let cells = [&left, &right];
    let pairing = Pairing::of_types(
        cells.map(|cells| cells.text.is_none().then(|| cells.values.data_type())),
    );
    Ok(pairing.outcome([&pairing.settled(&left)?, &pairing.settled(&right)?])?.equal)
}

fn among(rows: &BooleanBuffer, test: impl Fn(usize) -> bool) -> BooleanBuffer {
    BooleanBuffer::collect_bool(rows.len(), |row| rows.value(row) && test(row))
}
