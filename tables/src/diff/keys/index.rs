//! Numbers distinct keys in the order of their first appearance.
//!
//! The table has open addressing. A lone integer lies in its slot, so finding it reads one line of
//! memory, and that line is fetched while earlier keys are searched. Integers that lie close
//! together, as a database's own IDs do, need no search: each has its place in a direct table.

use std::ops::RangeInclusive;

use ahash::RandomState;
use anyhow::Result;
use exactcmp::internal::{prefetch, require_room};

use super::list::{KeyList, lone_integer};

/// In place of the number of a key that the index lacks.
pub const ABSENT: u32 = u32::MAX;
/// A key's slot is fetched so many keys before it is searched.
const AHEAD: usize = 16;

/// The halves of a key's word, and one more than its number. A free slot has 0 for that.
type Slot = [u32; 3];

/// A key that is looked for.
#[derive(Clone, Copy, Default)]
struct Probe<'a> {
    /// A lone integer, or else the hash of `bytes`.
    word: u64,
    /// Empty for a lone integer.
    bytes: &'a [u8],
    /// The first slot to search, or else its place in the direct table.
    home: usize,
    is_direct: bool,
}

#[derive(Default)]
pub struct KeyIndex {
    slots: Vec<Slot>,
    used_slots: usize,
    /// For each integer from `least` on, one more than its number, or 0.
    direct: Vec<u32>,
    least: i64,
    len: usize,
    /// Each number's `Probe::bytes`, up to the last that is not empty.
    bytes: KeyList,
    hasher: RandomState,
}

impl KeyIndex {
    /// What a key takes, besides the bytes of one that is not a lone integer.
    pub const BYTES_PER_KEY: usize = 17;

    /// An index with room for `rows` keys, of which `integers` are expected to lie in `range`.
    pub fn expecting(rows: usize, integers: usize, range: RangeInclusive<i64>) -> Result<Self> {
        let (mut index, places) = (Self::default(), range.end().abs_diff(*range.start()));
        if places >= (integers * Self::BYTES_PER_KEY / size_of::<u32>()) as u64 {
            return index.reserve(rows).map(|()| index);
        }
        require_room(places as usize * size_of::<u32>())?;
        (index.direct, index.least) = (vec![0; places as usize + 1], *range.start());
        index.reserve(rows - integers).map(|()| index)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for so many more keys.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let needed = (self.used_slots + more) * Self::BYTES_PER_KEY / size_of::<Slot>() + 1;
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
        let mut probes = Probes::new(keys);
        while let Some(probe) = probes.next(self) {
            if probe.is_direct {
                let known = &mut self.direct[probe.home];
                if *known == 0 {
                    self.len += 1;
                    *known = self.len as u32;
                }
                numbers.push(*known - 1);
                continue;
            }
            let at = self.search(probe);
            if self.slots[at][2] == 0 {
                self.used_slots += 1;
                if !probe.bytes.is_empty() {
                    self.bytes.push_at(self.len, probe.bytes)?;
                }
                self.len += 1;
                self.slots[at] = [probe.word as u32, (probe.word >> 32) as u32, self.len as u32];
            }
            numbers.push(self.slots[at][2] - 1);
        }
        Ok(numbers)
    }

    /// Returns each key's number, or `ABSENT`.
    pub fn find(&self, keys: &KeyList) -> Vec<u32> {
        if self.len == 0 {
            return vec![ABSENT; keys.len()];
        }
        let (mut numbers, mut probes) = (Vec::with_capacity(keys.len()), Probes::new(keys));
        while let Some(probe) = probes.next(self) {
            let known = match probe.is_direct {
                true => self.direct[probe.home],
                false => self.slots[self.search(probe)][2],
            };
            numbers.push(known.wrapping_sub(1));
        }
        numbers
    }

    /// Starts to fetch the slots in which the search for a key will most likely end.
    #[inline(always)]
    fn probe<'a>(&self, key: &'a [u8]) -> Probe<'a> {
        let (word, bytes) = match lone_integer(key) {
            Some(integer) => (integer.cast_unsigned(), &[][..]),
            None => (self.hasher.hash_one(key), key),
        };
        let place = word.wrapping_sub(self.least.cast_unsigned());
        if bytes.is_empty() && place < self.direct.len() as u64 {
            prefetch(&self.direct[place as usize]);
            return Probe { word, bytes, home: place as usize, is_direct: true };
        }
        let home = self.home(word);
        prefetch(&self.slots[home][0]);
        prefetch(&self.slots[(home + 5).min(self.slots.len() - 1)][0]);
        Probe { word, bytes, home, is_direct: false }
    }

    #[inline]
    fn home(&self, word: u64) -> usize {
        ((u128::from(self.hasher.hash_one(word)) * self.slots.len() as u128) >> 64) as usize
    }

    /// The key's slot, or the free one that it would get.
    #[inline(always)]
    fn search(&self, Probe { word, bytes, home: mut at, .. }: Probe) -> usize {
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

/// The probes of a list's keys, each made `AHEAD` keys before it is given out.
struct Probes<'a> {
    keys: &'a KeyList,
    waiting: [Probe<'a>; AHEAD],
    made: usize,
    given: usize,
}

impl<'a> Probes<'a> {
    fn new(keys: &'a KeyList) -> Self {
        Self { keys, waiting: Default::default(), made: 0, given: 0 }
    }

    #[inline(always)]
    fn next(&mut self, index: &KeyIndex) -> Option<Probe<'a>> {
        while self.made < self.keys.len().min(self.given + AHEAD) {
            self.waiting[self.made % AHEAD] = index.probe(self.keys.get(self.made));
            self.made += 1;
        }
        self.given += 1;
        (self.given <= self.made).then(|| self.waiting[(self.given - 1) % AHEAD])
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn list(keys: &[Vec<u8>]) -> KeyList {
        KeyList::from_array(&keys.iter().map(Some).collect())
    }

    #[test]
    fn keys_are_numbered_as_they_come_whatever_range_was_expected() {
        for least in [i64::MIN, -40, i64::MAX - 99] {
            let integer = |at: i64| [&[3], &least.wrapping_add(at).to_le_bytes()[..]].concat();
            let key = |at: i64| if at % 9 == 0 { format!("\x02{at}").into() } else { integer(at) };
            let held = Vec::from_iter((0..900).map(|at| key(at * at % 311 - 100)));
            let probed = Vec::from_iter((-150..250).map(key));
            let mut expected = HashMap::new();
            for key in &held {
                let next = expected.len() as u32;
                expected.entry(key).or_insert(next);
            }
            let numbers = |keys: &[Vec<u8>]| {
                Vec::from_iter(keys.iter().map(|key| expected.get(key).map_or(ABSENT, |&it| it)))
            };
            for (integers, direct_places) in [(0, 0), (50, 100)] {
                let mut index = KeyIndex::expecting(50, integers, least..=least + 99).unwrap();
                assert_eq!(index.direct.len(), direct_places);
                for part in [&held[..5], &[], &held[5..]] {
                    assert_eq!(index.numbers(&list(part)).unwrap(), numbers(part));
                }
                assert_eq!(index.find(&list(&probed)), numbers(&probed));
            }
        }
    }
}
