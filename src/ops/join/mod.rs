//! Equi-joins on exact keys.

use arrow_array::{Array, ArrayRef, Int64Array};

use self::columns::{exact_pair, row_keys};
use self::matches::Matches;
use crate::Result;
use crate::exec::context::Context;
use crate::exec::limits::require_room;
use crate::ops::keys::{Domain, room_for_keys};
use crate::options::Options;
use crate::options::names::named_enum;

mod columns;
mod matches;
mod rounded;

named_enum! {
    /// Which rows a join gives.
    ///
    /// ```
    /// assert_eq!("anti".parse::<exactcmp::JoinKind>()?, exactcmp::JoinKind::Anti);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    #[non_exhaustive]
    pub enum JoinKind ("kind of join") {
        /// Every pair of rows with equal keys.
        Inner = "inner",
        /// Those, and each left row that is in none.
        Left = "left",
        /// Those, and each right row that is in none.
        Right = "right",
        /// Those, and each row of either side that is in none.
        Outer = "outer",
        /// Each left row that has a partner, with its first.
        Semi = "semi",
        /// Each left row that has no partner.
        Anti = "anti",
    }
}

/// The left and the right row of each row of a join, and a null for a side that has none.
///
/// Each side has one or more key columns. Numbers and times match exactly, whatever their types;
/// others need the same type, apart from encoding. A key with a null in it matches nothing.
///
/// Rows come in the left side's order, and then the right's. A right join is the other way round,
/// and an outer join ends with the right rows that have no partner.
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
///
/// let ids = Int64Array::from(vec![(1 << 53) + 1, 1 << 53]);
/// let floats = Float64Array::from(vec![2_f64.powi(53)]);
/// let (left, right) = exactcmp::join_indices(&[&ids], &[&floats], exactcmp::JoinKind::Left)?;
/// assert_eq!((left, right), (vec![0, 1].into(), vec![None, Some(0)].into()));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the key columns do not pair up, and `ArrowError::MemoryError` if there is no memory
/// for the work or its result.
pub fn join_indices(
    left: &[&dyn Array],
    right: &[&dyn Array],
    kind: JoinKind,
) -> Result<(Int64Array, Int64Array)> {
    Options::new().join_indices(left, right, kind)
}

/// [`Options::join_indices`], unless `check` refuses the number of rows before any is made.
pub fn join_indices_if(
    options: &Options,
    left: &[&dyn Array],
    right: &[&dyn Array],
    kind: JoinKind,
    check: impl FnOnce(u128) -> Result<()>,
) -> Result<(Int64Array, Int64Array)> {
    let (first, second) = options.matches(left, right, kind)?.rows(kind, check)?;
    Ok(if kind == JoinKind::Right { (second, first) } else { (first, second) })
}

impl Options {
    /// [`join_indices`] with these options. Under the `greatest` rule NaN matches NaN.
    pub fn join_indices(
        &self,
        left: &[&dyn Array],
        right: &[&dyn Array],
        kind: JoinKind,
    ) -> Result<(Int64Array, Int64Array)> {
        join_indices_if(self, left, right, kind, |_| Ok(()))
    }

    /// How many rows [`join_indices`] would give, in memory that does not grow with that number.
    ///
    /// ```
    /// let ones = arrow_array::Int8Array::from(vec![1; 1000]);
    /// let rows = exactcmp::Options::new().join_len(&[&ones], &[&ones], exactcmp::JoinKind::Inner)?;
    /// assert_eq!(rows, 1_000_000);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub fn join_len(
        &self,
        left: &[&dyn Array],
        right: &[&dyn Array],
        kind: JoinKind,
    ) -> Result<u128> {
        Ok(self.matches(left, right, kind)?.len(kind))
    }

    /// Two numeric columns as keys of one type, `Int64` or `LargeBinary`, for another engine to
    /// join on. Keys are equal exactly when the values are, and null where a row can match nothing.
    ///
    /// They are cheaper than those of [`key`](crate::key), but mean nothing outside this pair of
    /// types.
    ///
    /// ```
    /// use arrow_array::{Float64Array, Int32Array};
    ///
    /// let (integers, floats) = (Int32Array::from(vec![Some(2), None]), Float64Array::from(vec![2.0, 2.5]));
    /// let (left, right) = exactcmp::Options::new().join_keys(&integers, &floats)?;
    /// assert_eq!(&left, &right);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub fn join_keys(&self, left: &dyn Array, right: &dyn Array) -> Result<(ArrayRef, ArrayRef)> {
        if let Some([left, right]) = self.counts([left, right])? {
            return self.join_keys(&left, &right);
        }
        require_room(room_for_sides(&[left], &[right]))?;
        Ok(exact_pair(Context::new(self)?, self.nan, left, right)?.into())
    }

    /// For each left row and each right row, how many rows of the other side it would match only
    /// after rounding: once the wider of each pair of key columns is converted to the float type of
    /// the other. A mixed column with floats in it counts as their widest type.
    ///
    /// ```
    /// use arrow_array::{Float64Array, Int64Array};
    ///
    /// let ids = Int64Array::from_iter_values((1 << 60)..(1 << 60) + 3);
    /// let floats = Float64Array::from(vec![2_f64.powi(60)]);
    /// let (left, right) = exactcmp::Options::new().rounded_matches(&[&ids], &[&floats])?;
    /// assert_eq!((left, right), (vec![0, 1, 1].into(), vec![2].into()));
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub fn rounded_matches(
        &self,
        left: &[&dyn Array],
        right: &[&dyn Array],
    ) -> Result<(Int64Array, Int64Array)> {
        let rows = left.iter().chain(right).map(|column| column.len()).max().unwrap_or(0);
        require_room(2 * room_for_sides(left, right) + Matches::room(rows, rows) + 40 * rows)?;
        rounded::count(self, left, right)
    }

    /// From the right side's point of view, for a right join.
    fn matches(
        &self,
        left: &[&dyn Array],
        right: &[&dyn Array],
        kind: JoinKind,
    ) -> Result<Matches> {
        let context = Context::new(self)?;
        require_room(room_for_sides(left, right))?;
        let [left, right] =
            row_keys(self, left, right, &|left, right| exact_pair(context, self.nan, left, right))?;
        let (left, right) = if kind == JoinKind::Right { (right, left) } else { (left, right) };
        require_room(Matches::room(left.len(), right.len()))?;
        Ok(Matches::new(context, &left, right))
    }
}

fn room_for_sides(left: &[&dyn Array], right: &[&dyn Array]) -> usize {
    let columns = || left.iter().chain(right);
    let are_words = matches!((left, right), ([left], [right])
        if Domain::of_pair(*left, *right) != Domain::Bytes);
    columns().map(|&column| room_for_keys(column, are_words)).sum()
}
