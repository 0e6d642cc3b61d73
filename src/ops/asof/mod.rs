//! As-of joins: each left row's nearest right row, in a direction.
//!
//! `rows` puts each side's rows in order of their groups. `grid` turns the keys of both sides into
//! integers of one unit (`keys`), so that order and distance are those of integers. `search` then walks
//! through both sides together.

mod grid;
mod keys;
mod rows;
mod search;

use arrow_array::{Array, Int64Array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, TimeUnit};
use num_bigint::BigInt;

use self::grid::Grid;
use self::keys::{Key, Keys};
use self::rows::{Groups, Rows};
use crate::Result;
use crate::column::operand::Operand;
use crate::column::plain_type;
use crate::column::time::{common_unit, is_time, time_as_number};
use crate::exec::context::Context;
use crate::exec::limits::require_room;
use crate::number::Number;
use crate::options::names::named_enum;
use crate::options::{Operator, Options};

named_enum! {
    /// Which right row a left row of an as-of join takes.
    ///
    /// ```
    /// assert_eq!("forward".parse::<exactcmp::Direction>()?, exactcmp::Direction::Forward);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub enum Direction ("direction") {
        /// The last whose key is at most its own.
        Backward = "backward",
        /// The first whose key is at least its own.
        Forward = "forward",
        /// The nearer of those two, and in a tie the first, as in pandas.
        Nearest = "nearest",
        /// The last of all the nearest rows, as in Polars.
        LastNearest = "last_nearest",
    }
}

/// For each row of `left`, the row of `right` that it takes, or a null if there is none.
///
/// The keys are numbers or times of any types. `by` has pairs of a left and a right column, which
/// must be equal as in [`join_indices`](crate::join_indices). The keys must ascend within each
/// such group. A row with a null or NaN key matches nothing.
///
/// `tolerance` has one row, a number or a duration: the greatest distance between two keys.
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
/// use exactcmp::{Direction, asof_indices};
///
/// let ids = Int64Array::from(vec![(1 << 60) - 1, (1 << 60) + 1]);
/// let floats = Float64Array::from(vec![2_f64.powi(60)]);
/// let rows = asof_indices(&ids, &floats, &[], Direction::Backward, None)?;
/// assert_eq!(rows, vec![None, Some(0)].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If a side is not sorted, with the row. Also if the keys cannot be compared, if together they
/// span over 65,536 bits, or if the tolerance is negative, NaN or null.
pub fn asof_indices(
    left: &dyn Array,
    right: &dyn Array,
    by: &[[&dyn Array; 2]],
    direction: Direction,
    tolerance: Option<&dyn Array>,
) -> Result<Int64Array> {
    Options::new().asof_indices(left, right, by, direction, tolerance)
}

/// The unit that an as-of join works in, if a key or the tolerance is a time. Fails with the cause,
/// as [`common_unit`] does.
pub fn asof_unit(
    keys: [&DataType; 2],
    tolerance: &DataType,
    unit: Option<TimeUnit>,
    option: &str,
) -> std::result::Result<Option<TimeUnit>, String> {
    if is_time(tolerance) && !matches!(plain_type(tolerance), DataType::Duration(_)) {
        return Err(format!("a tolerance is a number or a duration, not {tolerance}"));
    }
    let of_keys = common_unit(&keys, unit, option)?;
    let distance = of_keys.map_or(DataType::Int64, DataType::Duration);
    common_unit(&[&distance, tolerance], unit, option)
        .map_err(|it| format!("in the tolerance, {it}"))
}

impl Options {
    /// [`asof_indices`] with these options.
    pub fn asof_indices(
        &self,
        left: &dyn Array,
        right: &dyn Array,
        by: &[[&dyn Array; 2]],
        direction: Direction,
        tolerance: Option<&dyn Array>,
    ) -> Result<Int64Array> {
        let keys = [left, right];
        let limit_type = tolerance.map_or(&DataType::Null, Array::data_type);
        let unit =
            asof_unit(keys.map(Array::data_type), limit_type, self.unit, "Options::with_unit");
        let unit = unit.map_err(ArrowError::InvalidArgumentError)?.unwrap_or(TimeUnit::Second);
        let tolerance = tolerance.map(|limit| read_tolerance(&time_as_number(limit, unit)?));
        let tolerance = tolerance.transpose()?;
        let counts = [time_as_number(left, unit)?, time_as_number(right, unit)?];
        let sides = [Operand::new(&counts[0])?, Operand::new(&counts[1])?];

        let context = Context::new(self)?;
        let grid = Grid::new(context, &sides)?;
        require_room((left.len() + right.len()) * (32 + 2 * grid.bytes_per_key()))?;
        let groups = (!by.is_empty()).then(|| Groups::new(self, keys, by)).transpose()?;
        let rows = [0, 1].map(|at| {
            Rows::new(&sides[at], groups.as_ref().map(|it| it.of_side(at)), grid.may_descend)
        });
        let join = Join { context, sides, rows, direction, tolerance, grid };
        let partners = match join.grid.bits() {
            ..=63 => join.run::<i64>(),
            64..=127 => join.run::<i128>(),
            _ => join.run::<BigInt>(),
        }?;
        let found = super::slice::apply(Operator::GtEq, &partners, 0_i64, self)?;
        let nulls = Some(NullBuffer::new(found)).filter(|nulls| nulls.null_count() > 0);
        Ok(Int64Array::new(partners.into(), nulls))
    }
}

fn read_tolerance(limit: &dyn Array) -> Result<Number> {
    let number = Number::from_row(limit, 0)?.filter(|it| limit.len() == 1 && *it >= 0.into());
    number.ok_or_else(|| {
        ArrowError::InvalidArgumentError("a tolerance must be one value, of zero or more".into())
    })
}

struct Join<'a> {
    context: Context,
    sides: [Operand<'a>; 2],
    rows: [Rows; 2],
    direction: Direction,
    tolerance: Option<Number>,
    grid: Grid,
}

impl Join<'_> {
    /// Each left row's partner, or -1.
    fn run<T: Key>(&self) -> Result<Vec<i64>> {
        let keys = [0, 1].map(|at| {
            Keys::<T>::new(self.context, self.grid, &self.sides[at], self.rows[at].order())
        });
        let sides = self.rows.iter().zip(&keys).zip(["left", "right"]);
        for ((rows, keys), name) in sides.filter(|_| self.grid.may_descend) {
            if let Some([earlier, row]) = rows.first_descent(self.context, keys) {
                return Err(ArrowError::InvalidArgumentError(format!(
                    "the {name} keys are not sorted: row {row} is below row {earlier}"
                )));
            }
        }
        let limit = self.tolerance.as_ref().and_then(|limit| self.grid.limit(limit));
        let search =
            search::Search { keys: &keys, rows: &self.rows, direction: self.direction, limit };
        Ok(self.rows[0].restored(search.run(self.context), self.sides[0].len()))
    }
}
