//! Numbers distinct keys in the order of their first appearance.

use std::hint::black_box;

use ahash::RandomState;
use anyhow::Result;
use exactcmp::internal::require_room;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::memory::reserve;

/// Few enough that what was fetched for them is still in cache when it is used.
const LOOKAHEAD: usize = 128;

/// Keys in one buffer: an allocation for each would triple the memory.
#[derive(Default)]
pub struct KeyList {
    /// Ends with the key that is being written.
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeyList {
    pub fn end_key(&mut self) {
        self.ends.push(self.bytes.len());
    }

    fn get(&self, index: usize) -> Option<&[u8]> {
        let end = *self.ends.get(index)?;
        Some(&self.bytes[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..end])
    }
}

#[derive(Default)]
pub struct KeyIndex {
    /// Half of a key's hash, so that growing reads no key, and its number.
    table: HashTable<(u32, u32)>,
    keys: KeyList,
    hasher: RandomState,
    /// The number after the last one given.
    next: usize,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl KeyIndex {
    /// The caller keeps the count of keys below 2^32.
    pub fn numbers(&mut self, keys: &KeyList) -> Result<Vec<u32>> {
        self.reserve_for(keys)?;
        let keys: Vec<_> = (0..).map_while(|index| keys.get(index)).collect();
        let mut numbers = Vec::with_capacity(keys.len());
        for mut block in keys.chunks(LOOKAHEAD) {
            // A copy of a table mostly has its rows in the same order.
            while let [key, rest @ ..] = block
                && self.keys.get(self.next) == Some(key)
            {
                numbers.push(self.next as u32);
                (self.next, block) = (self.next + 1, rest);
            }
            let hashes: Vec<_> = block.iter().map(|key| self.hasher.hash_one(key) as u32).collect();
            // In a loop this short, the waits for memory overlap.
            for &hash in &hashes {
                black_box(self.table.find(spread(hash), |&(other, _)| other == hash));
            }
            numbers.extend(block.iter().zip(hashes).map(|(key, hash)| self.number(key, hash)));
        }
        Ok(numbers)
    }

    /// As if all the keys were new.
    fn reserve_for(&mut self, keys: &KeyList) -> Result<()> {
        let more = keys.ends.len();
        if self.table.capacity() - self.table.len() < more {
            // A power of two of buckets, an eighth of them empty, each with a control byte.
            let buckets = ((self.table.len() + more) * 8 / 7).next_power_of_two();
            require_room(buckets * (size_of::<(u32, u32)>() + 1))?;
            self.table.reserve(more, |&(hash, _)| spread(hash));
        }
        reserve(&mut self.keys.bytes, keys.bytes.len())?;
        reserve(&mut self.keys.ends, more)
    }

    fn number(&mut self, key: &[u8], hash: u32) -> u32 {
        let Self { table, keys, .. } = self;
        let is_key =
            |&(other, number): &(u32, u32)| other == hash && keys.get(number as usize) == Some(key);
        let number = match table.entry(spread(hash), is_key, |&(hash, _)| spread(hash)) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let number = keys.ends.len() as u32;
                entry.insert((hash, number));
                keys.bytes.extend_from_slice(key);
                keys.end_key();
                number
            }
        };
        self.next = number as usize + 1;
        number
    }
}
