//! Knows how often a side has had each key, and which held rows have no partner yet.

use anyhow::Result;
use exactcmp::internal::require_room;
use exactcmp_batch::memory::reserve;

const NO_ROW: u32 = u32::MAX;

/// The key numbers that one side has had, and those that it has had twice. As bits, they mostly stay
/// in the cache.
#[derive(Default)]
pub struct Seen([Vec<u64>; 2]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Time {
    First,
    Second,
    Later,
}

impl Seen {
    pub fn grow(&mut self, keys: usize) -> Result<()> {
        for bits in &mut self.0 {
            reserve(bits, keys.div_ceil(64) - bits.len())?;
            bits.resize(keys.div_ceil(64), 0);
        }
        Ok(())
    }

    /// Notes one more row with this key.
    #[inline]
    pub fn note(&mut self, key: u32) -> Time {
        let (word, bit) = (key as usize / 64, 1 << (key % 64));
        for (bits, time) in self.0.iter_mut().zip([Time::First, Time::Second]) {
            if bits[word] & bit == 0 {
                bits[word] |= bit;
                return time;
            }
        }
        Time::Later
    }

    fn has(&self, key: u32) -> bool {
        self.0[0][key as usize / 64] >> (key % 64) & 1 == 1
    }
}

/// The held rows that are not paired yet.
pub enum FreeRows {
    /// Each row has a new key, whose number is in this range. It is free until that key is seen.
    Unique(std::ops::Range<u32>),
    /// Each key's first free row, and the next row that has each row's key.
    Chained { first: Vec<u32>, next: Vec<u32> },
}

impl FreeRows {
    /// `keys` has each row's key number, which is below `key_count`.
    pub fn chained(mut keys: Vec<u32>, key_count: usize) -> Result<Self> {
        require_room(key_count * size_of::<u32>())?;
        let mut first = vec![NO_ROW; key_count];
        for (row, key) in keys.iter_mut().enumerate().rev() {
            *key = std::mem::replace(&mut first[*key as usize], row as u32);
        }
        Ok(Self::Chained { first, next: keys })
    }

    /// The partner of a streamed row, which has its key for this `time`.
    #[inline]
    pub fn take(&mut self, key: u32, time: Time) -> Option<u32> {
        match self {
            Self::Unique(keys) => key.checked_sub(keys.start).filter(|_| time == Time::First),
            Self::Chained { first, next } => {
                let first = &mut first[key as usize];
                Some(std::mem::replace(first, *next.get(*first as usize)?))
            }
        }
    }

    /// The rows that are still free, in no fixed order.
    pub fn rest<'a>(&'a self, streamed: &'a Seen) -> Box<dyn Iterator<Item = u32> + 'a> {
        let some = |row: u32| (row != NO_ROW).then_some(row);
        match self {
            Self::Unique(keys) => {
                Box::new(keys.clone().filter(|&key| !streamed.has(key)).map(|key| key - keys.start))
            }
            Self::Chained { first, next } => Box::new(first.iter().flat_map(move |&row| {
                std::iter::successors(some(row), move |&row| some(next[row as usize]))
            })),
        }
    }
}
