//! Numbers distinct keys in the order of their first appearance.

use ahash::RandomState;
use anyhow::Result;
use exactcmp::internal::require_room;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::list::KeyList;

#[derive(Default)]
pub struct KeyIndex {
    /// Each entry has 32 bits of a key's hash, and the key's number. With the hash stored, growing
    /// the table reads no keys.
    table: HashTable<(u32, u32)>,
    keys: KeyList,
    hasher: RandomState,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl KeyIndex {
    /// Returns each key's number, and gives the next free number to each new key. The caller must
    /// keep the count of distinct keys below 2^32.
    pub fn numbers(&mut self, keys: &KeyList) -> Result<Vec<u32>> {
        // At worst every key is new, and the table has twice the buckets that it needs.
        require_room((self.table.len() + keys.len()) * 5 * size_of::<u32>())?;
        if self.table.is_empty() {
            self.table.reserve(keys.len(), |&(hash, _)| spread(hash));
        }
        self.keys.reserve_for(keys)?;
        Ok(keys.iter().map(|key| self.number(key)).collect())
    }

    #[inline]
    fn number(&mut self, key: &[u8]) -> u32 {
        let (hash, Self { table, keys, .. }) = (self.hasher.hash_one(key) as u32, self);
        let is_key =
            |&(other, number): &(u32, u32)| other == hash && keys.get(number as usize) == key;
        match table.entry(spread(hash), is_key, |&(hash, _)| spread(hash)) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let number = keys.len() as u32;
                entry.insert((hash, number));
                keys.push(key);
                number
            }
        }
    }
}
