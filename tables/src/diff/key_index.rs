//! Numbers distinct keys in the order of their first appearance.

use ahash::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// All keys share one buffer: an allocation for each would triple the memory.
#[derive(Default)]
pub struct KeyIndex {
    /// Half of a key's hash, so that growing reads no key, and its number.
    table: HashTable<(u32, u32)>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    hasher: RandomState,
}

impl KeyIndex {
    /// The caller keeps the count of keys below 2^32.
    pub fn number(&mut self, key: &[u8]) -> usize {
        let Self { table, bytes, ends, hasher } = self;
        let hash = hasher.hash_one(key) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let stored =
            |number: usize| &bytes[number.checked_sub(1).map_or(0, |n| ends[n])..ends[number]];
        let is_key =
            |&(other, number): &(u32, u32)| other == hash && stored(number as usize) == key;
        match table.entry(spread(hash), is_key, |&(hash, _)| spread(hash)) {
            Entry::Occupied(entry) => entry.get().1 as usize,
            Entry::Vacant(entry) => {
                entry.insert((hash, ends.len() as u32));
                bytes.extend_from_slice(key);
                ends.push(bytes.len());
                ends.len() - 1
            }
        }
    }
}
