//! Tables over all the parts of some keys, for looking up rows as they come.

use std::hint::black_box;
use std::ops::Range;

use super::partitions::{Partitions, part_of, parts_for};
use super::table::{Entry, Link, Table};
use super::{HASHER, Keys};
use crate::context::{Context, Grain};

/// Rows that pass the filter before any is looked up.
const BATCH: usize = 256;

pub(crate) struct Index<E> {
    keys: Keys,
    tables: Vec<Table<E>>,
    /// A Bloom filter: a power of two of words, in one of which each key sets three bits.
    filter: Vec<u64>,
}

impl<E: Entry> Index<E> {
    pub(crate) fn new(context: Context, keys: Keys) -> (Self, Vec<Link>) {
        let parts = parts_for(keys.len());
        let partitions = Partitions::new(context, &keys, parts);
        let build = |part| Table::<E>::new(&keys, &partitions, part);
        let built = context.tasks(parts, keys.len(), Grain::Coarse, build);
        let (tables, links): (Vec<_>, Vec<_>) = built.into_iter().unzip();

        // A byte for each key, or more while that is free.
        let distinct: usize = tables.iter().map(|table| table.words().len()).sum();
        let mut filter = vec![0; (distinct / 8).max(distinct.min(2048)).next_power_of_two()];
        let hasher = HASHER.clone();
        for table in &tables {
            for word in table.words() {
                let (place, bits) = filter_bits(hasher.hash_one(word), filter.len());
                filter[place] |= bits;
            }
        }
        (Self { keys, tables, filter }, links.concat())
    }

    /// Calls `found` for each of some rows of other keys that has an entry, null or not.
    ///
    /// The filter drops most absent keys without a branch. So the table's own branches are
    /// predictable, and the processor overlaps the cache misses of many rows.
    #[inline(always)]
    pub(crate) fn look_up(&self, keys: &Keys, rows: Range<usize>, mut found: impl FnMut(usize, E)) {
        let (hasher, filter, tables) = (HASHER.clone(), &self.filter[..], &self.tables[..]);
        let mut likely = [(0, 0); BATCH];
        for (start, words) in rows.clone().step_by(BATCH).zip(keys.words[rows].chunks(BATCH)) {
            let mut count = 0;
            for (index, word) in words.iter().enumerate() {
                let hash = hasher.hash_one(word);
                let (place, bits) = filter_bits(hash, filter.len());
                likely[count % BATCH] = (index, hash);
                count += usize::from(filter[place] & bits == bits);
            }
            if tables.len() > 1 {
                let mut guesses = [None; BATCH];
                for (guess, &(_, hash)) in guesses.iter_mut().zip(&likely[..count]) {
                    *guess = tables[part_of(hash, tables.len())].guess(hash);
                }
                // A loop this short has far more misses under way at once than the next one could.
                black_box(guesses.iter().flatten().fold(0, |all, entry| all ^ entry.word()));
            }
            for &(index, hash) in &likely[..count] {
                let (table, row) = (&tables[part_of(hash, tables.len())], start + index);
                if let Some(entry) = table.find(&self.keys, keys, (words[index], row), hash) {
                    found(row, entry);
                }
            }
        }
    }
}

#[inline(always)]
fn filter_bits(hash: u64, words: usize) -> (usize, u64) {
    /// Every way to set three bits would not fit in the cache, and these serve as well.
    static PATTERNS: [u64; 256] = {
        let (mut patterns, mut index) = ([0; 256], 0);
        while index < 256 {
            let (first, gap) = (index % 64, index / 64);
            patterns[index] = (1 | 2_u64 << gap | 1 << (13 + 7 * gap)).rotate_left(first as u32);
            index += 1;
        }
        patterns
    };
    ((hash >> 16) as usize & (words - 1), PATTERNS[(hash >> 8) as usize % 256])
}
