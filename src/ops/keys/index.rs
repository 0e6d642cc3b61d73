//! Tables over all the parts of some keys, for looking up rows as they come.

use std::ops::Range;

use super::partitions::{PART_SHIFT, Partitions, part_of, parts_for};
use super::table::{Entry, Link, Table};
use super::{HASHER, Keys};
use crate::exec::context::{Context, Grain};
use crate::exec::simd::{Simd, vectorize};
use crate::options::Token;

/// Rows that pass the filter before any is looked up.
const BATCH: usize = 256;

pub(crate) struct Index<E> {
    token: Token,
    keys: Keys,
    tables: Vec<Table<E>>,
    /// A Bloom filter: for each part a power of two of words, in one of which a key sets three bits.
    filter: Vec<u64>,
}

impl<E: Entry> Index<E> {
    pub(crate) fn new(context: Context, keys: Keys) -> (Self, Vec<Link>) {
        let parts = parts_for(keys.len());
        let partitions = Partitions::new(context, &keys, parts);
        // A byte for each key, or more while that is free.
        let words = (keys.len() / 8).max(keys.len().min(2048)).next_power_of_two() / parts;
        let build = |part| {
            let (table, links) = Table::<E>::new(&keys, &partitions, part);
            let (hasher, mut filter) = (HASHER.clone(), vec![0; words]);
            for word in table.words() {
                let hash = hasher.hash_one(word);
                filter[word_of(hash, words) & (words - 1)] |= pattern(hash);
            }
            (table, filter, links)
        };
        let (mut tables, mut filter, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for built in context.tasks(parts, keys.len(), Grain::Coarse, build) {
            tables.push(built.0);
            filter.extend(built.1);
            links.extend(built.2);
        }
        (Self { token: context.token, keys, tables, filter }, links)
    }

    /// Calls `found` for each of some rows of other keys that has an entry, null or not.
    ///
    /// The filter drops most absent keys without a branch. So the table's own branches are
    /// predictable, and the processor overlaps the cache misses of many rows.
    #[inline(always)]
    pub(crate) fn look_up(&self, keys: &Keys, rows: Range<usize>, mut found: impl FnMut(usize, E)) {
        let (hasher, filter, tables) = (HASHER.clone(), &self.filter[..], &self.tables[..]);
        let words_per_part = filter.len() / tables.len();
        let mut likely = [(0, 0); BATCH];
        for (start, words) in rows.clone().step_by(BATCH).zip(keys.words[rows].chunks(BATCH)) {
            let mut count = 0;
            for (index, word) in words.iter().enumerate() {
                let hash = hasher.hash_one(word);
                let (place, bits) =
                    (word_of(hash, words_per_part) & (filter.len() - 1), pattern(hash));
                likely[count % BATCH] = (index, hash);
                count += usize::from(filter[place] & bits == bits);
            }
            if tables.len() > 1 {
                // These tables are larger than the cache, so ask for all the entries first.
                let likely = &likely[..count];
                vectorize!(self.token, |simd| for &(_, hash) in likely {
                    if let Some(entry) = tables[part_of(hash, tables.len())].guess(hash) {
                        simd.prefetch(std::ptr::from_ref(entry).cast());
                    }
                });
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

/// The bits that choose a part, followed by those that choose one of its words.
#[inline(always)]
fn word_of(hash: u64, words_per_part: usize) -> usize {
    (hash >> (PART_SHIFT - words_per_part.trailing_zeros())) as usize
}

#[inline(always)]
fn pattern(hash: u64) -> u64 {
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
    PATTERNS[(hash >> 8) as usize % 256]
}
