//! Puts a side's rows in order of their groups, and leaves out those that can match nothing.

use std::ops::Range;

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::ArrowError;

use super::keys::{Key, Keys};
use crate::Result;
use crate::column::Values;
use crate::column::operand::Operand;
use crate::exec::context::{Context, Grain};
use crate::ops::join::JoinKind;
use crate::options::Options;

/// For each row of each side, the number of its group among those that the right side has.
pub(super) struct Groups {
    numbers: [Vec<Option<usize>>; 2],
    count: usize,
}

impl Groups {
    pub(super) fn new(
        options: &Options,
        keys: [&dyn Array; 2],
        by: &[[&dyn Array; 2]],
    ) -> Result<Self> {
        if by.iter().any(|pair| pair.map(Array::len) != keys.map(Array::len)) {
            let cause = "a column of groups must have as many rows as its side's keys";
            return Err(ArrowError::InvalidArgumentError(cause.into()));
        }
        let columns = [0, 1].map(|side| by.iter().map(|pair| pair[side]).collect::<Vec<_>>());
        let (mut numbers, mut count) = (keys.map(|side| vec![None; side.len()]), 0);
        // A semi join gives each row the first right row of its group.
        for side in [1, 0] {
            let (rows, firsts) =
                options.join_indices(&columns[side], &columns[1], JoinKind::Semi)?;
            for (&row, &first) in rows.values().iter().zip(firsts.values()) {
                numbers[side][row as usize] = numbers[1][first as usize].or_else(|| {
                    count += 1;
                    Some(count - 1)
                });
            }
        }
        Ok(Self { numbers, count })
    }

    pub(super) fn of_side(&self, side: usize) -> (&[Option<usize>], usize) {
        (&self.numbers[side], self.count)
    }
}

/// The rows that can match. A *place* is an index among those.
pub(super) struct Rows {
    /// The row at each place, unless every row is at its own.
    order: Option<Vec<usize>>,
    /// The place where each group starts, and last the number of places.
    starts: Vec<usize>,
}

impl Rows {
    pub(super) fn new(
        keys: &Operand,
        groups: Option<(&[Option<usize>], usize)>,
        may_have_nan: bool,
    ) -> Self {
        let len = keys.len();
        let usable = if may_have_nan { ordered_rows(keys) } else { keys.nulls(len) };
        let Some((numbers, count)) = groups else {
            let order = usable.map(|usable| usable.valid_indices().collect::<Vec<_>>());
            return Self { starts: vec![0, order.as_ref().map_or(len, Vec::len)], order };
        };
        let is_usable = |&row: &usize| usable.as_ref().is_none_or(|usable| usable.is_valid(row));
        let members = || (0..len).filter(is_usable).filter_map(|row| Some((row, numbers[row]?)));
        let mut starts = vec![0; count + 1];
        members().for_each(|(_, group)| starts[group + 1] += 1);
        (0..count).for_each(|group| starts[group + 1] += starts[group]);
        let (mut next, mut order) = (starts.clone(), vec![0; starts[count]]);
        for (row, group) in members() {
            order[next[group]] = row;
            next[group] += 1;
        }
        Self { order: Some(order), starts }
    }

    pub(super) fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub(super) fn order(&self) -> Option<&[usize]> {
        self.order.as_deref()
    }

    #[inline]
    pub(super) fn row_at(&self, place: usize) -> usize {
        self.order.as_ref().map_or(place, |order| order[place])
    }

    pub(super) fn places_of(&self, group: usize) -> Range<usize> {
        self.starts[group]..self.starts[group + 1]
    }

    /// The groups that have any of these places, each with those that it has.
    pub(super) fn groups_in(
        &self,
        places: Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let first = self.starts.partition_point(|&start| start <= places.start) - 1;
        let groups = (first..self.starts.len() - 1).map(move |group| {
            let own = self.places_of(group);
            (group, own.start.max(places.start)..own.end.min(places.end))
        });
        groups.take_while(move |(_, own)| own.start < places.end).filter(|(_, own)| !own.is_empty())
    }

    /// The partner of each of `len` rows, from that at each place. Other rows get -1.
    pub(super) fn restored(&self, partners: Vec<i64>, len: usize) -> Vec<i64> {
        let Some(order) = &self.order else { return partners };
        let mut by_row = vec![-1; len];
        order.iter().zip(partners).for_each(|(&row, partner)| by_row[row] = partner);
        by_row
    }

    /// The first row whose key is below the one before it in its group, after that earlier row.
    pub(super) fn first_descent<T: Key>(
        &self,
        context: Context,
        keys: &Keys<T>,
    ) -> Option<[usize; 2]> {
        const TASK: usize = Grain::Coarse as usize;
        let firsts = context.tasks(self.len().div_ceil(TASK), self.len(), Grain::Coarse, |task| {
            let places = (task * TASK).saturating_sub(1)..self.len().min((task + 1) * TASK);
            let descents = self.groups_in(places).filter_map(|(_, own)| {
                let own_keys = Some(keys.at(own.clone())).filter(|keys| !keys.is_sorted())?;
                Some(own.start + own_keys.windows(2).position(|pair| pair[0] > pair[1])?)
            });
            descents
                .map(|place| [place, place + 1].map(|it| self.row_at(it)))
                .min_by_key(|it| it[1])
        });
        firsts.into_iter().flatten().min_by_key(|rows| rows[1])
    }
}

/// The rows that are neither null nor NaN, unless all are.
fn ordered_rows(keys: &Operand) -> Option<NullBuffer> {
    let may_have_nan = keys.leaves.iter().any(|leaf| match &leaf.values {
        Values::F64(values) => values.iter().fold(false, |any, value| any | value.is_nan()),
        _ => leaf.precision().is_some(),
    });
    if !may_have_nan {
        return keys.nulls(keys.len());
    }
    let is_ordered = |row| keys.number(row).is_some_and(|number| !number.is_nan());
    Some(BooleanBuffer::collect_bool(keys.len(), is_ordered).into())
}
