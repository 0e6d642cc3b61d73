//! Membership in a set of values of any types.

use std::fmt;
use std::sync::OnceLock;

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, TimeUnit};

use super::keys::{Domain, Entry, Index, Keyed, Keys, room_for_keys};
use crate::Result;
use crate::column::operand::Operand;
use crate::column::{refusal, time_as_number};
use crate::exec::bitmaps::into_buffer;
use crate::exec::context::{Context, Grain};
use crate::exec::limits::require_room;
use crate::options::Options;

/// Whether each row equals one of `values`. A null row gives a null, and nulls among the values
/// match nothing. To test many columns against the same values, use a [`ValueSet`].
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
///
/// let (column, values) = (Int64Array::from(vec![2, 3]), Float64Array::from(vec![2.0, 2.5]));
/// assert_eq!(exactcmp::isin(&column, &values)?, vec![true, false].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If a side is not numeric, or is malformed.
pub fn isin(column: &dyn Array, values: &dyn Array) -> Result<BooleanArray> {
    ValueSet::new(values, Options::new())?.contains(column)
}

/// The values of [`isin`], prepared once for any number of columns and threads.
///
/// ```
/// use arrow_array::{Float32Array, Float64Array};
/// use exactcmp::{NanRule, Options, ValueSet};
///
/// let values = Float64Array::from(vec![f64::NAN, 0.1]);
/// let set = ValueSet::new(&values, Options::new().with_nan(NanRule::Greatest))?;
/// assert_eq!(set.contains(&Float32Array::from(vec![f32::NAN, 0.1]))?, vec![true, false].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub struct ValueSet {
    /// Times are held as their counts.
    values: ArrayRef,
    given_type: DataType,
    context: Context,
    options: Options,
    /// For each domain, made when a column first needs it.
    tables: [OnceLock<Table>; Domain::COUNT],
}

enum Table {
    Words(Index<i64>),
    Bytes(Index<Keyed>),
}

impl ValueSet {
    /// A set of the rows of `values`, which may be a mixed column.
    ///
    /// # Errors
    /// If `values` is not numeric, or is malformed.
    pub fn new(values: &dyn Array, options: Options) -> Result<Self> {
        let (given_type, context) = (values.data_type().clone(), Context::new(&options)?);
        let unit = options.unit_for(&[&given_type])?.unwrap_or(TimeUnit::Second);
        let values = time_as_number(values, unit)?;
        Operand::new(&values)?;
        Ok(Self { values, given_type, context, options, tables: Default::default() })
    }

    /// [`isin`] against this set.
    pub fn contains(&self, column: &dyn Array) -> Result<BooleanArray> {
        let Some(common) = self.options.unit_for(&[column.data_type(), &self.given_type])? else {
            return self.contains_numbers(column);
        };
        let unit = self.options.unit_for(&[&self.given_type])?.unwrap_or(common);
        self.contains_numbers(&time_as_number(column, unit)?)
    }

    fn contains_numbers(&self, column: &dyn Array) -> Result<BooleanArray> {
        if let Some(cause) = refusal(column.data_type()) {
            let types = [column.data_type(), self.values.data_type()];
            let message = format!("cannot look up {} in {}: {cause}", types[0], types[1]);
            return Err(ArrowError::InvalidArgumentError(message));
        }
        // Casting the set once is cheaper than casting every column.
        let domain = match Domain::of(column.data_type()) {
            Domain::Bytes => Domain::of(self.values.data_type()),
            domain => domain,
        };
        let (table, len) = (self.table(domain)?, column.len());
        let operand = Operand::new(column)?;
        // Plain rows are converted a batch at a time, in the cache. Each slice of an encoded column
        // would have all its stored values checked again.
        let all_keys = match operand.plain() {
            Some(_) => None,
            None => Some(domain.keys(self.context, self.options.nan, column)?),
        };
        let [words, ..] = self.context.fill(1, len, Grain::Fine, &|rows, [out, ..]| {
            const BATCH: usize = Grain::Fine as usize;
            for (start, out) in rows.clone().step_by(BATCH).zip(out.chunks_mut(BATCH / 64)) {
                let (rows, context) = (BATCH.min(rows.end - start), self.context.single_threaded());
                let keys = Keys::new(&match &all_keys {
                    Some(keys) => keys.slice(start, rows),
                    None => domain
                        .keys(context, self.options.nan, &column.slice(start, rows))
                        .expect("the whole column was checked"),
                });
                match table {
                    Table::Words(index) => mark(index, &keys, out),
                    Table::Bytes(index) => mark(index, &keys, out),
                }
            }
        });
        Ok(BooleanArray::new(into_buffer(words, len), operand.nulls(len)))
    }

    /// Built outside the lock: a rayon thread that waits inside it may be handed a task that wants
    /// the same lock.
    fn table(&self, domain: Domain) -> Result<&Table> {
        let slot = &self.tables[domain as usize];
        if let Some(table) = slot.get() {
            return Ok(table);
        }
        require_room(room_for_keys(&self.values, domain != Domain::Bytes))?;
        let keys = Keys::new(&domain.keys(self.context, self.options.nan, &self.values)?);
        // The partitions and sparse tables; for bytes also each key's row, and its repeats' links.
        require_room(keys.len() * if keys.are_words() { 52 } else { 128 })?;
        let table = match keys.are_words() {
            true => Table::Words(Index::new(self.context, keys).0),
            false => Table::Bytes(Index::new(self.context, keys).0),
        };
        Ok(slot.get_or_init(|| table))
    }
}

fn mark<E: Entry>(index: &Index<E>, keys: &Keys, out: &mut [u64]) {
    index.look_up(keys, 0..keys.len(), |row, _| out[row / 64] |= 1 << (row % 64));
    if let Some(valid) = keys.nulls.as_ref().map(NullBuffer::inner) {
        out.iter_mut()
            .zip(valid.bit_chunks().iter_padded())
            .for_each(|(word, valid)| *word &= valid);
    }
}

impl fmt::Debug for ValueSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("ValueSet");
        fields.field("values", &self.values).field("nan", &self.options.nan).finish_non_exhaustive()
    }
}
