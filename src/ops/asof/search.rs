//! Walks through two sides' ascending integers together.

use std::hint::select_unpredictable;
use std::ops::Range;

use rayon::prelude::*;

use super::Direction;
use super::keys::{Key, Keys};
use super::rows::Rows;
use crate::exec::context::{Context, Grain};
use crate::exec::limits::checkpoint;

/// Few enough that a task's rows stay in the cache between its two passes.
const TASK: usize = Grain::Fine as usize;

pub(super) struct Search<'a, T: Key> {
    pub keys: &'a [Keys<'a, T>; 2],
    pub rows: &'a [Rows; 2],
    pub direction: Direction,
    pub limit: Option<T::Distance>,
}

impl<T: Key> Search<'_, T> {
    /// For each left place, the right row that it takes, or -1.
    pub(super) fn run(&self, context: Context) -> Vec<i64> {
        let mut partners = vec![0; self.rows[0].len()];
        let step = |(task, out): (usize, &mut [i64])| {
            checkpoint();
            let start = task * TASK;
            for (group, own) in self.rows[0].groups_in(start..start + out.len()) {
                let out = &mut out[own.start - start..own.end - start];
                self.in_group(&self.keys[0].at(own), self.rows[1].places_of(group), out);
            }
        };
        match context.splits(partners.len(), Grain::Coarse) {
            true => partners.par_chunks_mut(TASK).enumerate().for_each(step),
            false => partners.chunks_mut(TASK).enumerate().for_each(step),
        }
        partners
    }

    /// `group` has the right side's places.
    fn in_group(&self, left: &[T], group: Range<usize>, out: &mut [i64]) {
        let (keys, is_forward) = (&self.keys[1], self.direction == Direction::Forward);
        // Only the keys among the left ones matter, and the next one on each side.
        let [start, end] = [&left[0], &left[left.len() - 1]].map(|ours| {
            keys.first_not(group.clone(), |theirs| theirs < ours || (!is_forward && theirs == ours))
        });
        let places = start.saturating_sub(1).max(group.start)..group.end.min(end + 1);
        let right = &*keys.at(places.clone());
        match is_forward {
            true => count_before(left, right, out, |theirs, ours| theirs < ours),
            false => count_before(left, right, out, |theirs, ours| theirs <= ours),
        }
        // The last of them may repeat beyond these places.
        let repeats =
            right.last().filter(|_| self.direction == Direction::LastNearest).map_or(0, |last| {
                keys.first_not(places.end..group.end, |theirs| theirs == last) - places.end
            });
        if let (Direction::Backward, None, None) =
            (self.direction, &self.limit, self.rows[1].order())
        {
            return out.iter_mut().for_each(|count| *count += places.start as i64 - 1);
        }
        for (key, out) in left.iter().zip(out) {
            let index = self.choose(key, right, *out as usize);
            let is_near = |theirs| self.limit.as_ref().is_none_or(|it| key.distance(theirs) <= *it);
            *out = right.get(index).map_or(-1, |theirs| {
                let place =
                    places.start + index + if index + 1 == right.len() { repeats } else { 0 };
                select_unpredictable(is_near(theirs), self.rows[1].row_at(place) as i64, -1)
            });
        }
    }

    /// The partner's index, which is out of range if there is none. `next` is the index of the first
    /// key that is not before this one.
    #[inline]
    fn choose(&self, key: &T, right: &[T], next: usize) -> usize {
        let previous = next.wrapping_sub(1);
        let nearer = |takes_tie: bool| match (right.get(previous), right.get(next)) {
            (Some(below), Some(above)) => {
                let (down, up) = (key.distance(below), key.distance(above));
                previous + usize::from((up < down) | (takes_tie & (up == down)))
            }
            (Some(_), None) => previous,
            _ => next,
        };
        match self.direction {
            Direction::Backward => previous,
            Direction::Forward => next,
            Direction::Nearest => nearer(false),
            Direction::LastNearest => match (nearer(true), right.get(next..next + 2)) {
                (place, Some([above, repeat])) if above == repeat && place == next => {
                    next + right[next..].partition_point(|it| it == above) - 1
                }
                (place, _) => place,
            },
        }
    }
}

/// For each left key, how many right keys are before it.
///
/// Each step of a walk waits for the one before it, so two halves are walked at once. No branch
/// depends on the keys.
#[inline]
fn count_before<T>(left: &[T], right: &[T], out: &mut [i64], is_before: impl Fn(&T, &T) -> bool) {
    let half = left.len() / 2;
    let start = |at: usize| (at, right.partition_point(|theirs| is_before(theirs, &left[at])));
    let (mut lower, mut upper) = (start(0), start(half));
    let is_open = |(ours, theirs), end| ours < end && theirs < right.len();
    let mut step = |(ours, theirs): (usize, usize)| {
        out[ours] = theirs as i64;
        let passes = is_before(&right[theirs], &left[ours]);
        (ours + usize::from(!passes), theirs + usize::from(passes))
    };
    while is_open(lower, half) && is_open(upper, left.len()) {
        (lower, upper) = (step(lower), step(upper));
    }
    for (walk, end) in [(&mut lower, half), (&mut upper, left.len())] {
        while is_open(*walk, end) {
            *walk = step(*walk);
        }
    }
    out[lower.0..half].fill(right.len() as i64);
    out[upper.0..].fill(right.len() as i64);
}
