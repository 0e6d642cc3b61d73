//! A hash table over the rows of some keys, in shards that threads build side by side.

use ahash::RandomState;
use hashbrown::{HashTable, hash_table};
use rayon::prelude::*;

use super::{HASHER, Keys};
use crate::context::{Context, Grain};

/// Every shard's builder reads all the keys, so more than this gain nothing.
const MAX_SHARDS: usize = 16;
/// Rows whose hashes are computed before any is looked up, so that the cache misses overlap.
const BATCH: usize = 256;

/// What a table keeps of a key's first row.
pub(crate) trait Entry: Copy + Send + Sync {
    fn new(word: i64, row: usize) -> Self;
    fn word(self) -> i64;
    /// `None` if only the word is kept, which then has to be the whole key.
    fn row(self) -> Option<usize>;
}

impl Entry for i64 {
    #[inline(always)]
    fn new(word: i64, _: usize) -> Self {
        word
    }

    #[inline(always)]
    fn word(self) -> i64 {
        self
    }

    #[inline(always)]
    fn row(self) -> Option<usize> {
        None
    }
}

impl Entry for (i64, usize) {
    #[inline(always)]
    fn new(word: i64, row: usize) -> Self {
        (word, row)
    }

    #[inline(always)]
    fn word(self) -> i64 {
        self.0
    }

    #[inline(always)]
    fn row(self) -> Option<usize> {
        Some(self.1)
    }
}

pub(crate) struct Index<E> {
    keys: Keys,
    hasher: RandomState,
    /// A power of two of them.
    shards: Vec<HashTable<E>>,
}

/// A row, and the next one that has its key.
pub(crate) type Link = (usize, usize);

impl<E: Entry> Index<E> {
    pub(crate) fn new(context: Context, keys: Keys) -> (Self, Vec<Link>) {
        let threads = match context.splits(keys.len(), Grain::Coarse) {
            true => rayon::current_num_threads(),
            false => 1,
        };
        let count = 1 << threads.min(MAX_SHARDS).ilog2();
        let mut index = Self { keys, hasher: HASHER.clone(), shards: Vec::new() };
        let build = |shard| index.build(shard, count);
        let (shards, links): (Vec<_>, Vec<_>) = match count {
            1 => (0..1).map(build).unzip(),
            _ => (0..count).into_par_iter().map(build).unzip(),
        };
        index.shards = shards;
        (index, links.concat())
    }

    /// Goes backwards, so that a key ends up with its first row and links lead to later ones.
    fn build(&self, shard: usize, count: usize) -> (HashTable<E>, Vec<Link>) {
        let Self { keys, hasher, .. } = self;
        // A sparse table seldom needs a second probe, and a small one can afford to be sparse.
        let rows = keys.len() / count;
        let mut table = HashTable::with_capacity(rows.max((4 * rows).min(1 << 15)));
        let (mut links, mut ours) = (Vec::new(), [(0, 0); BATCH + 1]);
        for start in (0..keys.len()).step_by(BATCH).rev() {
            let mut found = 0;
            for row in (start..keys.len().min(start + BATCH)).rev() {
                let hash = hasher.hash_one(keys.words[row]);
                ours[found] = (row, hash);
                found += usize::from((shard_of(hash, count) == shard) & keys.is_valid(row));
            }
            for &(row, hash) in &ours[..found] {
                let entry = E::new(keys.words[row], row);
                let rehash = |entry: &E| hasher.hash_one(entry.word());
                match table.entry(hash, self.matcher(keys, row), rehash) {
                    hash_table::Entry::Vacant(slot) => drop(slot.insert(entry)),
                    hash_table::Entry::Occupied(mut slot) => {
                        let later = std::mem::replace(slot.get_mut(), entry);
                        links.extend(later.row().map(|later| (row, later)));
                    }
                }
            }
        }
        (table, links)
    }

    /// The entry for a row of other keys, whether or not that row is null.
    #[inline(always)]
    pub(crate) fn find(&self, keys: &Keys, row: usize) -> Option<E> {
        let hash = self.hasher.hash_one(keys.words[row]);
        self.shards[shard_of(hash, self.shards.len())].find(hash, self.matcher(keys, row)).copied()
    }

    #[inline(always)]
    fn matcher(&self, keys: &Keys, row: usize) -> impl Fn(&E) -> bool {
        let word = keys.words[row];
        move |entry| {
            entry.word() == word
                && entry.row().is_none_or(|ours| self.keys.confirms(ours, keys, row))
        }
    }
}

/// The table itself uses a hash's lowest and highest bits.
#[inline(always)]
fn shard_of(hash: u64, count: usize) -> usize {
    (hash >> 40) as usize & (count - 1)
}
