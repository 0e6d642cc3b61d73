//! Numbers distinct keys in the order of their first appearance.
//!
//! The table has open addressing. A lone integer lies in its slot, so finding it reads one line of
//! memory, and the lines of many keys are fetched together.

use std::hint::black_box;
use std::ops::Range;

use ahash::RandomState;
use anyhow::Result;
use exactcmp::internal::require_room;

use super::list::{KeyList, lone_integer};

/// In place of the number of a key that the index lacks.
pub const ABSENT: u32 = u32::MAX;
/// How many keys' slots are fetched before any is searched.
const AT_ONCE: usize = 256;

/// The halves of a key's word, and one more than its number. A free slot has 0 for that.
type Slot = [u32; 3];

/// A key that is looked for.
#[derive(Clone, Copy)]
struct Probe<'a> {
    /// A lone integer, or else the hash of `bytes`.
    word: u64,
    /// Empty for a lone integer.
    bytes: &'a [u8],
    home: usize,
}

#[derive(Default)]
pub struct KeyIndex {
    slots: Vec<Slot>,
    len: usize,
    /// Each number's `Probe::bytes`, up to the last that is not empty.
    bytes: KeyList,
    hasher: RandomState,
}

impl KeyIndex {
    /// What a key takes, besides the bytes of one that is not a lone integer.
    pub const BYTES_PER_KEY: usize = 17;

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for so many more keys.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let needed = (self.len + more) * Self::BYTES_PER_KEY / size_of::<Slot>() + 1;
        if needed > self.slots.len() {
            let count = needed.max(2 * self.slots.len());
            require_room(count * size_of::<Slot>())?;
            let old = std::mem::replace(&mut self.slots, vec![[0; 3]; count]);
            for slot in old.into_iter().filter(|slot| slot[2] != 0) {
                let mut at = self.home(word_of(&slot));
                while self.slots[at][2] != 0 {
                    at = (at + 1) % count;
                }
                self.slots[at] = slot;
            }
        }
        Ok(())
    }

    /// Returns each key's number, and gives the next free number to each new key. The caller must
    /// keep the count of distinct keys below `ABSENT`.
    pub fn numbers(&mut self, keys: &KeyList) -> Result<Vec<u32>> {
        self.reserve(keys.len())?;
        let mut numbers = Vec::with_capacity(keys.len());
        for rows in turns(keys) {
            for probe in self.probes(keys, rows) {
                let at = self.search(probe);
                if self.slots[at][2] == 0 {
                    if !probe.bytes.is_empty() {
                        self.bytes.push_at(self.len, probe.bytes)?;
                    }
                    self.len += 1;
                    self.slots[at] =
                        [probe.word as u32, (probe.word >> 32) as u32, self.len as u32];
                }
                numbers.push(self.slots[at][2] - 1);
            }
        }
        Ok(numbers)
    }

    /// Returns each key's number, or `ABSENT`.
    pub fn find(&self, keys: &KeyList) -> Vec<u32> {
        if self.len == 0 {
            return vec![ABSENT; keys.len()];
        }
        let mut numbers = Vec::with_capacity(keys.len());
        for probes in turns(keys).map(|rows| self.probes(keys, rows)) {
            numbers.extend(
                probes.into_iter().map(|it| self.slots[self.search(it)][2].wrapping_sub(1)),
            );
        }
        numbers
    }

    fn probes<'a>(&self, keys: &'a KeyList, rows: Range<usize>) -> Vec<Probe<'a>> {
        let probes = Vec::from_iter(rows.map(|row| {
            let (word, bytes) = match lone_integer(keys.get(row)) {
                Some(integer) => (integer.cast_unsigned(), &[][..]),
                None => (self.hasher.hash_one(keys.get(row)), keys.get(row)),
            };
            Probe { word, bytes, home: self.home(word) }
        }));
        // No read here waits for another, so their cache misses overlap.
        let last = self.slots.len() - 1;
        let read =
            |probe: &Probe| self.slots[probe.home][0] ^ self.slots[last.min(probe.home + 2)][2];
        black_box(probes.iter().fold(0, |all, probe| all ^ read(probe)));
        probes
    }

    #[inline]
    fn home(&self, word: u64) -> usize {
        ((u128::from(self.hasher.hash_one(word)) * self.slots.len() as u128) >> 64) as usize
    }

    /// The key's slot, or the free one that it would get.
    #[inline]
    fn search(&self, Probe { word, bytes, home: mut at }: Probe) -> usize {
        let has_bytes = |number: usize| match number < self.bytes.len() {
            true => self.bytes.get(number) == bytes,
            false => bytes.is_empty(),
        };
        loop {
            let slot = &self.slots[at];
            if slot[2] == 0 || (word_of(slot) == word && has_bytes(slot[2] as usize - 1)) {
                return at;
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }
}

#[inline]
fn word_of(slot: &Slot) -> u64 {
    u64::from(slot[0]) | u64::from(slot[1]) << 32
}

fn turns(keys: &KeyList) -> impl Iterator<Item = Range<usize>> {
    (0..keys.len()).step_by(AT_ONCE).map(|start| start..keys.len().min(start + AT_ONCE))
}
