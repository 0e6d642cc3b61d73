//! Keeps a column's values within bounds of any types, and in its own type.
//!
//! `edges` moves a bound inward to a value of the column's type. `words` clips the usual columns in
//! one pass. For any other, the comparison kernels find the rows that are outside, and only those
//! are replaced.

mod edges;
mod words;

use arrow_array::{Array, ArrayRef, BooleanArray, Datum, Scalar, make_array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{ArrowError, DataType, TimeUnit};
use arrow_select::interleave::interleave;

use self::edges::{Edge, Edges};
use crate::Result;
use crate::column::operand::Operand;
use crate::column::time::{is_time, number_as_time, time_as_number};
use crate::column::{ColumnBuilder, plain_type, type_name};
use crate::exec::context::Context;
use crate::exec::limits::require_room;
use crate::number::Number;
use crate::options::{NanRule, Operator, Options};

/// The column with each value below `low` raised, and each above `high` lowered.
///
/// The result has the column's type, without any encoding. A bound that the type cannot hold moves
/// inward, to the nearest value that it can. A null or NaN is no bound, and a row that is null or
/// NaN stays so.
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
///
/// let ids = Int64Array::from(vec![0, (1 << 60) + 1]);
/// let clipped = exactcmp::clip(&ids, Some(&Float64Array::new_scalar(0.5)), None)?;
/// assert_eq!(*clipped, Int64Array::from(vec![1, (1 << 60) + 1]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the type has no value between two scalar bounds, or between the bounds of a row that has a
/// value. Also as [`eq`](crate::eq) does.
pub fn clip(
    column: &dyn Array,
    low: Option<&dyn Datum>,
    high: Option<&dyn Datum>,
) -> Result<ArrayRef> {
    Options::new().clip(column, low, high)
}

/// The low bound or the high one, as a number.
struct Limit {
    values: ArrayRef,
    is_scalar: bool,
    is_low: bool,
}

impl Limit {
    fn operator_beyond(&self) -> Operator {
        if self.is_low { Operator::Lt } else { Operator::Gt }
    }

    /// A row's bound, if it has one.
    fn at(&self, row: usize) -> Result<Option<Number>> {
        let number = Number::from_row(&self.values, if self.is_scalar { 0 } else { row })?;
        Ok(number.filter(|number| !number.is_nan()))
    }
}

impl Datum for Limit {
    fn get(&self) -> (&dyn Array, bool) {
        (self.values.as_ref(), self.is_scalar)
    }
}

impl Options {
    /// [`clip`] with these options. The NaN rule makes no difference.
    pub fn clip(
        &self,
        column: &dyn Array,
        low: Option<&dyn Datum>,
        high: Option<&dyn Datum>,
    ) -> Result<ArrayRef> {
        let none = Scalar::new(arrow_array::NullArray::new(1));
        let [low, high] = [low, high].map(|bound| bound.unwrap_or(&none).get());
        let types = [column, low.0, high.0].map(Array::data_type);
        let unit = self.unit_for(&types)?.unwrap_or(TimeUnit::Second);
        let limit = |(values, is_scalar), is_low| -> Result<Limit> {
            Ok(Limit { values: time_as_number(values, unit)?, is_scalar, is_low })
        };
        let (numbers, limits) =
            (time_as_number(column, unit)?, [limit(low, true)?, limit(high, false)?]);
        for limit in &limits {
            super::arrays::check((&numbers, false), limit.get()).map_err(|cause| {
                ArrowError::InvalidArgumentError(format!("cannot clip {}: {cause}", types[0]))
            })?;
        }
        if plain_type(types[0]).is_null() {
            return Ok(arrow_array::new_null_array(&DataType::Null, column.len()));
        }
        let options = self.with_nan(NanRule::Ieee);
        let edges = Edges::new(Context::new(self)?, numbers.data_type(), types[0]);
        let clip =
            Clip { options, numbers: edges.plain(numbers)?, limits, edges, own: types[0], unit };
        number_as_time(clip.run()?, types[0])
    }
}

struct Clip<'a> {
    options: Options,
    /// The column, plain.
    numbers: ArrayRef,
    limits: [Limit; 2],
    edges: Edges<'a>,
    /// The column's type as it was given.
    own: &'a DataType,
    /// What times are counted in.
    unit: TimeUnit,
}

impl Clip<'_> {
    fn run(&self) -> Result<ArrayRef> {
        let [low, high] = self.limits.each_ref().map(|limit| match limit.is_scalar {
            true => self.edges.inward(limit.at(0)?.as_ref(), limit.is_low).map(Some),
            false => Ok(None),
        });
        let scalars = [low?, high?];
        match &scalars {
            [Some(Edge::At(low)), Some(Edge::At(high))] if low > high => return self.refusal(None),
            [Some(Edge::Beyond), _] | [_, Some(Edge::Beyond)] => return self.refusal(None),
            _ => {}
        }
        if let Some(clipped) = words::clip(&self.edges, &self.numbers, &self.limits, &scalars)? {
            return Ok(clipped);
        }
        let clipped = self.replace_rows(&scalars)?;
        let [low, high] = self.limits.each_ref().map(|limit| self.beyond(&clipped, limit));
        match (&low? | &high?).set_indices().next() {
            Some(row) => self.refusal(Some(row)),
            None => Ok(clipped),
        }
    }

    fn beyond(&self, numbers: &ArrayRef, limit: &Limit) -> Result<BooleanBuffer> {
        Ok(true_rows(&self.options.apply(limit.operator_beyond(), numbers, limit)?))
    }

    /// Replaces each value that is beyond a bound, unless the type has nothing within that bound.
    fn replace_rows(&self, scalars: &[Option<Edge>; 2]) -> Result<ArrayRef> {
        let len = self.numbers.len();
        require_room(96 * len)?;
        // Each row's source, and its index there. The last source has values found one by one.
        let mut picks: Vec<_> = (0..len).map(|row| (0, row)).collect();
        let (mut sources, mut others) = (vec![self.numbers.clone()], ColumnBuilder::new());
        for (limit, scalar) in self.limits.iter().zip(scalars) {
            let outside = self.beyond(&self.numbers, limit)?;
            let held = self.edges.held(&limit.values)?;
            let shared = others.len();
            if let Some(Edge::At(edge)) = scalar {
                others.push(edge);
            }
            for row in outside.set_indices() {
                if limit.is_scalar {
                    picks[row] = (3, shared);
                } else if held.as_ref().is_some_and(|held| held.is_valid(row)) {
                    picks[row] = (sources.len(), row);
                } else if let Edge::At(edge) =
                    self.edges.inward(limit.at(row)?.as_ref(), limit.is_low)?
                {
                    picks[row] = (3, others.len());
                    others.push(edge);
                }
            }
            sources.push(held.unwrap_or_else(|| self.numbers.clone()));
        }
        sources.push(others.finish());
        match self.edges.written(&sources[3])? {
            Some(written) => {
                sources[3] = written;
                interleave(&sources.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &picks)
            }
            None => mixed(&sources, &picks),
        }
    }

    fn refusal(&self, row: Option<usize>) -> Result<ArrayRef> {
        let mut bounds = Vec::new();
        for limit in self.limits.iter().filter(|limit| limit.is_scalar || row.is_some()) {
            let word = if limit.is_low { "at least" } else { "at most" };
            bounds.extend(limit.at(row.unwrap_or(0))?.map(|it| format!("{word} {}", it.excerpt())));
        }
        let unit = if is_time(self.own) {
            format!(", counted in {:?}s", self.unit).to_lowercase()
        } else {
            String::new()
        };
        let cause =
            format!("no value of {} is {}{unit}", type_name(self.own), bounds.join(" and "));
        Err(ArrowError::CastError(match row {
            Some(row) => format!("row {row} cannot be clipped: {cause}"),
            None => cause,
        }))
    }
}

/// The picked values, each in its own type.
fn mixed(sources: &[ArrayRef], picks: &[(usize, usize)]) -> Result<ArrayRef> {
    if picks.iter().all(|&(source, _)| source == 0) {
        return Ok(make_array(sources[0].to_data()));
    }
    let sources = sources.iter().map(|source| Operand::new(source)).collect::<Result<Vec<_>>>()?;
    let mut builder = ColumnBuilder::with_capacity(picks.len());
    for &(source, index) in picks {
        match sources[source].number(index) {
            Some(number) => builder.push(number),
            None => builder.push_null(),
        }
    }
    Ok(builder.finish())
}

fn true_rows(answers: &BooleanArray) -> BooleanBuffer {
    answers.nulls().map_or_else(|| answers.values().clone(), |it| answers.values() & it.inner())
}
